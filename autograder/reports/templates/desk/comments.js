// An item's comments: one on the whole, and any number on lines and passages. Merging two markers' versions loses neither's.

const PASSAGE = 0;

/** Names the line or passage that a comment is on. */
function spotOf({ file, line, code }) {
  return JSON.stringify([file, line, line === PASSAGE ? code : ""]);
}

/** Their text, less the lines that I took out of `base`, and then the lines that I added. */
function mergeText(base, mine, theirs) {
  if (theirs.trim() === base.trim()) return mine;
  const linesOf = (text) => text.trim().split("\n");
  const [before, own, other] = [base, mine, theirs].map(linesOf);
  const kept = other.filter((line) => own.includes(line) || !before.includes(line));
  const added = own.filter((line) => !before.includes(line) && !other.includes(line));
  return [...kept, ...added].join("\n").trim();
}

/** Each argument has a `comment` and `lines`. `base` is what both markers started from. */
function mergeComments(base, mine, theirs) {
  const textAt = ({ lines }, spot) => lines.find((comment) => spotOf(comment) === spot)?.text ?? "";
  const spots = new Map([...mine.lines, ...theirs.lines].map((comment) => [spotOf(comment), comment]));
  const lines = [...spots].map(([spot, comment]) => (
    { ...comment, text: mergeText(textAt(base, spot), textAt(mine, spot), textAt(theirs, spot)) }));
  return { comment: mergeText(base.comment, mine.comment, theirs.comment), lines: lines.filter((comment) => comment.text) };
}
