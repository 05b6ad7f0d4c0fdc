// Passages of a written answer: quoting one, and finding it again.

const LONGEST_QUOTE = 300;
// What stands between the two parts of a formula once it is plain text.
const JOINS = { msup: "^", msub: "_", mfrac: "/" };

/** The paragraphs, lists and tables of an exhibit that is text. */
function blocksOf(figure) {
  if (figure.querySelector(":scope > .code, img, a[download]")) return [];
  return [...figure.children].filter((block) => !block.matches("figcaption, details, aside") && block.textContent.trim());
}

/** `node` is a copy, and is changed. */
function plainText(node) {
  for (const ours of node.querySelectorAll("figcaption, summary, aside")) ours.remove();
  for (const formula of node.querySelectorAll(Object.keys(JOINS).join())) {
    if (formula.children.length !== 2) continue;
    for (const part of formula.children) {
      if (/[-−+ ]/.test(part.textContent)) fill(part, "(", ...part.childNodes, ")");
    }
    formula.firstElementChild.after(JOINS[formula.localName]);
  }
  return node.textContent.replace(/\s+/g, " ").trim();
}

function passageIn(figure, copy) {
  const letters = [...plainText(copy)];
  const code = letters.length > LONGEST_QUOTE ? `${letters.slice(0, LONGEST_QUOTE - 1).join("")}…` : letters.join("");
  return { file: figure.querySelector("figcaption")?.textContent ?? "", line: PASSAGE, code };
}

/** What the marker has selected in `answer`, as far as the end of the exhibit in which it starts. */
function selectedPassage(answer) {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0).cloneRange();
  const figure = [...answer.querySelectorAll("figure")].find((exhibit) => range.intersectsNode(exhibit));
  if (!figure?.contains(range.startContainer) || !blocksOf(figure).length) return null;
  if (!figure.contains(range.endContainer)) range.setEnd(figure, figure.childNodes.length);
  const passage = passageIn(figure, range.cloneContents());
  return passage.code ? passage : null;
}

/** The block in which a comment's passage ends. A new submission may no longer have it. */
function blockOf(answer, { file, code }) {
  const bare = (text) => text.replace(/[\s^_/()…]/g, ""), wanted = bare(code);
  for (const figure of answer.querySelectorAll("figure")) {
    if ((figure.querySelector("figcaption")?.textContent ?? "") !== file) continue;
    let read = "";
    for (const block of blocksOf(figure)) {
      read += bare(block.textContent);
      if (read.includes(wanted)) return block;
    }
    if (bare(figure.querySelector("details")?.textContent ?? "").includes(wanted)) return blocksOf(figure).at(-1);
  }
}
