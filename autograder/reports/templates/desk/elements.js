// Text only ever becomes text. The one kind of HTML is what the kernel has escaped.

/** `what` is a tag with its classes, such as "p.quiet". */
function h(what, properties, ...children) {
  const [tag, ...classes] = what.split("."), element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  if (children.length) fill(element, ...children);
  return element;
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
}

function button(text, onclick, key, classes = "") {
  return h(`button${classes}`, { type: "button", onclick }, text, key && h("kbd", { ariaHidden: true }, key));
}

/** Draw `element` again only if what it shows has changed, so that a click or the focus is not lost. */
function update(element, shows, children) {
  const signature = JSON.stringify(shows);
  if (element.signature !== signature) fill(element, ...children());
  element.signature = signature;
}

/** Gives whether it took the focus, which nothing that is hidden does. */
function focusOn(element) {
  element?.focus();
  return document.activeElement === element;
}

function setValue(field, value) {
  if (field.value !== value) field.value = value;
}

function plural(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
