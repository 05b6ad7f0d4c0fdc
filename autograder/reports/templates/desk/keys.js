// Telling a key that gives an order from one that is part of a text.
//
// A marker is typing from the moment that they ask for a box or enter one, until Enter, Esc or a click. No key is an order in that
// time, even if the box never opened or has gone. Whatever has no box to go to lands in a spare one, and so does any key that the
// desk cannot obey, since what follows it was meant for another screen.

const TEXT_FIELD = "textarea, input:not([type=checkbox])";

/** Holds what was typed while no box was open. Keys stay off until it is dismissed. */
function spareBox(session, home) {
  const field = h("textarea", { ariaLabel: "Typed with no box open", rows: 1 });
  const add = button("", addToComment, "", ".dk-main");
  const element = h("div.dk-note.dk-row.dk-spare", { role: "alert" },
    h("span", {}, h("b", {}, "Keys are off. "), "This was typed with no box open, and has changed nothing:"), field, add, button("Discard", close, "Esc"));
  const canAdd = () => session.state.kind === "item" && !session.moving && (!session.list || session.list.group);

  field.oninput = () => {
    session.kept.spare.text = field.value;
    session.changed();
  };

  /** `forComment` says that the marker had asked for the comment's box, so that Enter may do what it does there. */
  function open(forComment = false) {
    session.kept.spare ??= { text: "", forComment };
    session.changed();
    field.focus();
  }

  function close() {
    session.kept.spare = null;
    session.changed();
    home();
  }

  function addToComment() {
    if (!canAdd()) return;
    const text = session.kept.spare.text.trim();
    if (text) session.apply({ comment: `${session.choice.comment}\n${text}`.trim() });
    close();
  }

  function draw() {
    const spare = session.kept?.spare;
    element.hidden = !spare;
    if (!spare) return;
    setValue(field, spare.text);
    add.hidden = !session.state || !canAdd();
    if (!add.hidden) fill(add, `Add to the comment for ${session.list ? "this group" : session.state.name}`, spare.forComment && h("kbd", {}, "Enter"));
  }

  const enter = () => session.kept.spare.forComment && addToComment();
  return { element, field, open, close, enter, draw };
}

/**
 * `orders(key)` gives `{ run, kind }`, or nothing if the key is no order. A "move" may be dropped, a "mark" acts on what is on the
 * screen, and a "box" opens something to type in. `isDrawn(event)` says whether the key was pressed after that screen appeared.
 */
function listenToKeys(root, session, { spare, orders, isDrawn, leaveField }) {
  let typing = false;

  function inField({ target, key, shiftKey }) {
    const enter = key === "Enter" && !shiftKey;
    if (target === spare.field) return key === "Escape" ? spare.close : enter && spare.enter;
    return (key === "Escape" || enter) && (() => leaveField(target));
  }

  /** With no action returned, the browser types the key into whatever then has the focus. */
  function outsideFields(event) {
    const key = event.key.toLowerCase(), withControl = event.ctrlKey || event.metaKey;
    const printable = [...key].length === 1 && !withControl;
    if (key === "escape" && session.kept.spare) return spare.close;
    const keysOff = typing || session.kept.spare;
    // Left to the browser, this would take back the last typing in some box that the marker has left.
    if (withControl && key === "z") return () => !keysOff && !event.shiftKey && isDrawn(event) && session.undo();
    if (keysOff || withControl) {
      if (printable) spare.open();
      return null;
    }
    const order = orders(key);
    if (order?.kind === "move") return () => isDrawn(event) && order.run();
    if (order?.kind === "box") return () => openBox(order, key, isDrawn(event));
    if (order && isDrawn(event)) return order.run;
    // The space bar scrolls, and presses a button.
    if (printable && key !== " ") spare.open();
    return null;
  }

  function openBox(order, key, drawn) {
    const opened = drawn && order.run();
    typing = true;
    if (!opened) spare.open(key === "c");
  }

  root.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.isComposing || event.altKey || target.closest("dialog")) return;
    let action;
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s") action = () => session.state && session.save();
    else if (target.matches(TEXT_FIELD)) action = inField(event);
    else if (target.matches("select")) action = event.key === "Escape" && (() => leaveField(target));
    else if (session.state) action = outsideFields(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down would otherwise go on to students whom nobody has seen.
    if (!event.repeat) action();
  });
  // These listen on the way down, since a part of the desk may keep the event to itself.
  const listening = new AbortController();
  addEventListener("keydown", ({ key = "", shiftKey, ctrlKey, metaKey, isComposing }) => {
    if (!isComposing && (key === "Escape" || (key === "Enter" && !shiftKey))) typing = false;
    // A desk that is still opening has not got the focus, and may take it in the middle of a sentence.
    else if (!session.state && [...key].length === 1 && !ctrlKey && !metaKey) typing = true;
  }, { capture: true, signal: listening.signal });
  for (const name of ["pointerdown", "click"]) root.addEventListener(name, () => (typing = false), true);
  for (const name of ["focusin", "input"]) root.addEventListener(name, ({ target }) => {
    if (target.matches(TEXT_FIELD)) typing = true;
    else if (target.matches("select")) typing = false;
  }, true);
  return { stopTyping: () => (typing = false), close: () => listening.abort() };
}
