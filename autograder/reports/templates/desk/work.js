// The student's answer and code, with comments on its lines, and the grader's evidence.

function workPanes(session) {
  const element = h("section.dk-work", { ariaLabel: "The student's work", tabIndex: -1 });
  const evidence = h("section.dk-evidence", { ariaLabel: "What the grader found" });
  // Each file's rows, and the comments that are drawn under them.
  let shown, place, rows = new Map(), boxes = new Map();
  const spot = ({ file, line }) => JSON.stringify([file, line]);

  const rowsOf = (parent) => [...parent.querySelectorAll(".code > div")];

  function fileView({ file, name, html, own }, open) {
    const code = h("div", { innerHTML: html }), lines = rowsOf(code);
    lines.forEach((row, at) => Object.assign(row, { tabIndex: -1, spot: { file, line: at + 1 } }));
    for (const line of own) lines[line - 1]?.classList.add("dk-own");
    rows.set(file, lines);
    return h("details.dk-file", { open }, h("summary", {}, name), code);
  }

  /** Code in an answer is a copy of lines in a file, and takes the comments in their place. */
  function adopt(code) {
    const copy = rowsOf(code), same = (one, other) => one.lastChild.textContent === other?.lastChild.textContent;
    for (const lines of rows.values()) {
      const start = lines.findIndex((_, at) => copy.every((row, more) => same(row, lines[at + more])));
      if (start >= 0) return copy.forEach((row, at) => (lines[start + at] = Object.assign(row, { tabIndex: -1, spot: lines[start + at].spot })));
    }
  }

  function drawWork({ answer, files, evidence: found }) {
    const moved = place !== session.subject.key, scrollTop = moved ? 0 : element.scrollTop, shown = h("div.dk-answer", { innerHTML: answer });
    [rows, boxes, place] = [new Map(), new Map(), session.subject.key];
    const nothing = session.state.handedIn ? "No Python file was found." : "Nothing was handed in. Once one item has a mark, the others count as 0.";
    fill(element, shown, files.map((each) => fileView(each, !answer || each.own.length > 0)), !answer && !files.length && h("p.quiet", {}, nothing));
    shown.querySelectorAll(".code").forEach(adopt);
    evidence.innerHTML = found;
    activateReplays(evidence);
    element.scrollTop = scrollTop;
    if (moved) reveal(shown.querySelector("img") ?? element.querySelector(answer ? ".dk-answer" : ".dk-own"));
  }

  /** A picture comes wholly into view, and anything else to the top. */
  async function reveal(first) {
    if (first?.decode) await first.decode().catch(() => {});
    if (!first?.isConnected) return;
    const { top, bottom } = first.getBoundingClientRect(), pane = element.getBoundingClientRect();
    element.scrollTop += first.decode ? bottom - pane.bottom + 12 : top - pane.top - 48;
  }

  function commentBox(comment) {
    const key = spot(comment), row = rows.get(comment.file)?.[comment.line - 1];
    const write = (text) => {
      const { lines } = session.choice, had = lines.some((each) => spot(each) === key);
      session.edit({ lines: had ? lines.map((each) => (spot(each) === key ? { ...each, text } : each)) : [...lines, { ...comment, text }] });
    };
    const field = h("textarea", { ariaLabel: `Comment on line ${comment.line}`, placeholder: "For the student. Enter saves.", rows: 1 });
    const remove = () => session.apply({ lines: session.choice.lines.filter((each) => spot(each) !== key) });
    // A new submission may have something else on that line.
    const fits = row && (!comment.place || row.lastChild.textContent.trim().startsWith(comment.code.trim()));
    const box = h("aside.dk-line-comment", { field }, !fits && h("p.warn", {}, `This was on ${comment.place}: ${comment.code}`),
      field, button("Remove", remove, "", ".dk-plain"));
    field.oninput = () => write(field.value);
    field.onblur = () => document.hasFocus() && queueMicrotask(() => (session.save(), session.draw()));
    if (fits) row.after(box);
    else element.prepend(box);
    box.closest("details")?.setAttribute("open", "");
    boxes.set(key, box);
    return box;
  }

  function commentOn(row) {
    if (session.state.kind === "item" && !session.moving) (boxes.get(spot(row.spot)) ?? commentBox(row.spot)).field.focus();
  }

  element.onclick = ({ target }) => {
    const row = target.closest(".code > div");
    if (row?.spot && target.matches(".code > div > i")) commentOn(row);
    if (target.matches("img")) target.classList.toggle("dk-whole");
  };
  element.onkeydown = (event) => {
    const { spot: at } = event.target, step = { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key];
    if (!at || step === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    if (step) focusOn(rows.get(at.file)[at.line - 1 + step]);
    else commentOn(event.target);
  };

  function draw() {
    if (shown !== session.work) drawWork((shown = session.work));
    const wanted = new Map(session.choice.lines.map((each) => [spot(each), each]));
    for (const [key, box] of boxes) {
      if (wanted.has(key) || document.activeElement === box.field) continue;
      boxes.delete(key);
      box.remove();
    }
    for (const [key, comment] of wanted) setValue((boxes.get(key) ?? commentBox(comment)).field, comment.text);
  }

  function focusOn(row) {
    row?.closest("details")?.setAttribute("open", "");
    row?.focus();
  }

  const chooseLine = () => focusOn(element.querySelector(".dk-answer [tabindex], .dk-own") ?? element.querySelector(".dk-file [tabindex]"));
  return { element, evidence, draw, chooseLine };
}
