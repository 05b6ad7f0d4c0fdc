// Asking before something moves many marks. No single key says yes, so a slip of the hand cannot.

function questionBox(session) {
  const [text, yes] = [h("p"), button("", () => element.close("yes"), "", ".dk-main")];
  const element = h("dialog.dk-question", { tabIndex: -1, ariaLabel: "Are you sure?" },
    text, h("div.dk-row", {}, yes, button("Cancel", () => element.close(), "Esc")));
  let asked;
  element.onclose = () => asked.reply(element.returnValue === "yes");

  function draw() {
    if (!session.question || session.question === asked) return;
    asked = session.question;
    [text.textContent, yes.textContent, element.returnValue] = [asked.text, asked.answer, ""];
    element.showModal();
    element.focus();
  }

  return { element, draw };
}
