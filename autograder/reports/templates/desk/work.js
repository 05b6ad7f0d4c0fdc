// The student's answer and code, with comments on lines and passages, and the grader's evidence.

function workPanes(session) {
  const element = h("section.dk-work", { ariaLabel: "The student's work", tabIndex: -1 });
  const evidence = h("section.dk-evidence", { ariaLabel: "What the grader found" });
  // Each file's rows, and the comments that are drawn under them.
  let shown, place, answerPane, rows = new Map(), boxes = new Map();
  const offer = button("Comment on this passage", () => commentOnSelection(), "L", ".dk-main.dk-offer");
  // Pressing it must not clear the selection that it is about.
  offer.onmousedown = (event) => event.preventDefault();

  const numberOf = (row) => row.firstChild.textContent;
  const rowsOf = (parent) => [...parent.querySelectorAll(".code > div")];

  function fileView({ file, name, html, own }, open) {
    const code = h("div", { innerHTML: html }), lines = rowsOf(code);
    lines.forEach((row, at) => Object.assign(row, { tabIndex: -1, spot: { file, line: at + 1 } }));
    for (const line of own) lines[line - 1]?.classList.add("dk-own");
    rows.set(file, lines);
    return h("details.dk-file", { open }, h("summary", {}, name), code);
  }

  /** Code in an answer is a copy of lines in a file. It takes their numbers, and the comments in their place. */
  function adopt(code) {
    const copy = rowsOf(code), same = (one, other) => one.lastChild.textContent === other?.lastChild.textContent;
    const matches = [...rows.values()].flatMap((lines) =>
      [...lines.keys()].filter((start) => copy.every((row, more) => same(row, lines[start + more]))).map((start) => ({ lines, start })));
    const match = matches.find(({ lines, start }) => numberOf(lines[start]) === numberOf(copy[0])) ?? matches[0];
    if (!match) return;
    copy.forEach((row, more) => {
      const original = match.lines[match.start + more];
      row.firstChild.textContent = numberOf(original);
      match.lines[match.start + more] = Object.assign(row, { tabIndex: -1, spot: original.spot });
    });
  }

  function drawWork({ answer, files, evidence: found }) {
    const moved = place !== session.subject.key, scrollTop = moved ? 0 : element.scrollTop;
    const writing = !moved && [...boxes.values()].find((box) => box.field === document.activeElement);
    [rows, boxes, place, answerPane] = [new Map(), new Map(), session.subject.key, h("div.dk-answer", { innerHTML: answer })];
    const nothing = session.state.handedIn ? "No Python file was found." : "Nothing was handed in. Once one item has a mark, the others count as 0.";
    offer.hidden = true;
    fill(element, answerPane, files.map((file) => fileView(file, !answer || file.own.length > 0)), !answer && !files.length && h("p.quiet", {}, nothing), offer);
    answerPane.querySelectorAll(".code").forEach(adopt);
    for (const figure of answerPane.querySelectorAll("figure")) {
      for (const block of blocksOf(figure)) {
        block.setAttribute("tabindex", -1);
        block.spot = passageIn(figure, h("div", {}, block.cloneNode(true)));
      }
    }
    evidence.innerHTML = found;
    activateReplays(evidence);
    element.scrollTop = scrollTop;
    if (writing) commentBox(writing.comment).field.focus();
    if (moved) reveal(answerPane.querySelector("img") ?? element.querySelector(answer ? ".dk-answer" : ".dk-own"));
  }

  /** A picture comes wholly into view, and anything else to the top. */
  async function reveal(first) {
    if (first?.decode) await first.decode().catch(() => {});
    if (!first?.isConnected) return;
    const { top, bottom } = first.getBoundingClientRect(), pane = element.getBoundingClientRect();
    element.scrollTop += first.decode ? bottom - pane.bottom + 12 : top - pane.top - 48;
  }

  /** The row or block that a comment goes under. A new submission may have something else there. */
  function anchorOf(comment) {
    if (comment.line === PASSAGE) return blockOf(answerPane, comment);
    const row = rows.get(comment.file)?.[comment.line - 1];
    return row && (!comment.place || row.lastChild.textContent.trim().startsWith(comment.code.trim())) ? row : null;
  }

  function commentBox(comment) {
    const key = spotOf(comment), anchor = anchorOf(comment), onPassage = comment.line === PASSAGE;
    const write = (text) => {
      const { lines } = session.choice, had = lines.some((other) => spotOf(other) === key);
      session.edit({ lines: had ? lines.map((other) => (spotOf(other) === key ? { ...other, text } : other)) : [...lines, { ...comment, text }] });
    };
    const about = onPassage ? `“${comment.code}”` : anchor ? `line ${numberOf(anchor)}` : comment.place;
    const field = h("textarea", { ariaLabel: `Comment on ${about}`, placeholder: "For the student. Enter saves.", rows: 1 });
    const remove = () => {
      element.focus();
      session.apply({ lines: session.choice.lines.filter((other) => spotOf(other) !== key) });
    };
    const caption = anchor ? onPassage && h("p.quiet", {}, about) : h("p.warn", {}, `This was on ${comment.place ?? comment.file}: ${comment.code ?? ""}`);
    const box = h("aside.dk-line-comment", { field, comment }, caption, field, button("Remove", remove, "", ".dk-plain"));
    field.oninput = () => write(field.value);
    box.addEventListener("focusout", ({ relatedTarget }) => {
      if (!document.hasFocus() || box.contains(relatedTarget)) return;
      queueMicrotask(() => {
        // A box that was only drawn again has the focus back, and its marker is still writing.
        if (boxes.get(key)?.field !== document.activeElement) session.save();
        session.draw();
      });
    });
    if (anchor) anchor.after(box);
    else element.prepend(box);
    box.closest("details")?.setAttribute("open", "");
    boxes.set(key, box);
    return box;
  }

  const canComment = () => session.state.kind === "item" && !session.moving && !session.list;

  function commentOn(spot) {
    offer.hidden = true;
    return canComment() && focusOn((boxes.get(spotOf(spot)) ?? commentBox(spot)).field);
  }

  function commentOnSelection() {
    const passage = selectedPassage(answerPane);
    return Boolean(passage) && commentOn(passage);
  }

  /** The button appears under a passage that has just been selected. */
  function offerComment() {
    offer.hidden = !(canComment() && selectedPassage(answerPane));
    if (offer.hidden) return;
    const selected = getSelection().getRangeAt(0).getBoundingClientRect(), pane = element.getBoundingClientRect();
    offer.style.top = `${selected.bottom - pane.top + element.scrollTop + 4}px`;
    offer.style.left = `${Math.max(0, Math.min(selected.left - pane.left, element.clientWidth - offer.offsetWidth))}px`;
  }

  // A click clears the selection only after the button has come up.
  element.onpointerup = () => setTimeout(offerComment);
  element.onclick = ({ target }) => {
    const row = target.closest(".code > div");
    if (row?.spot && target.matches(".code > div > i")) commentOn(row.spot);
    if (target.matches("img")) target.classList.toggle("dk-whole");
  };
  element.onkeydown = (event) => {
    const { target } = event, step = { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key];
    if (!target.spot || step === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    if (!step) return commentOn(target.spot);
    const stops = [...element.querySelectorAll("[tabindex]")];
    goTo(stops[stops.indexOf(target) + step]);
  };

  function draw() {
    if (shown !== session.work) drawWork((shown = session.work));
    const wanted = new Map(session.choice.lines.map((comment) => [spotOf(comment), comment]));
    for (const [key, box] of boxes) {
      if (wanted.has(key) || box.contains(document.activeElement)) continue;
      boxes.delete(key);
      box.remove();
    }
    for (const [key, comment] of wanted) setValue((boxes.get(key) ?? commentBox(comment)).field, comment.text);
  }

  function goTo(stop) {
    stop?.closest("details")?.setAttribute("open", "");
    return focusOn(stop);
  }

  /** Opens a comment on the selected passage, or else starts the choice of a paragraph or line. Gives whether it could. */
  function chooseSpot() {
    if (!canComment()) return false;
    return commentOnSelection() || goTo(element.querySelector(".dk-answer [tabindex], .dk-own") ?? element.querySelector(".dk-file [tabindex]"));
  }

  return { element, evidence, draw, chooseSpot };
}
