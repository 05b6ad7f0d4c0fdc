"""Draws what came of the student's calls, with the difference from the rules marked."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from html import escape

from walkthrough.steps import Finding

SIGNS = {"right": "✓", "wrong": "✗"}
TOKEN = re.compile(r"\w+|.")


def tags(findings: Iterable[Finding]) -> str:
    latest = {finding.function: finding.verdict for finding in findings}
    drawn = "".join(tag(function, verdict) for function, verdict in latest.items())
    return f'<div class="dm-tags">{drawn}</div>' if drawn else ""


def tag(function: str, verdict: str) -> str:
    if verdict in SIGNS:
        return f'<span class="dm-tag dm-{verdict}">{SIGNS[verdict]} your {escape(function)}</span>'
    return f'<span class="dm-tag dm-not-yet">○ {escape(function)}: {verdict}</span>'


def side_by_side(finding: Finding) -> str:
    allowed, did = finding.allowed, finding.did
    allowed, did = marked(allowed, did) if finding.comparable else (escape(allowed), escape(did))
    return (
        f'<div class="dm-compare"><pre class="dm-call">{escape(finding.call)}</pre>'
        f'<div class="dm-note dm-right"><b>The rules allow</b><pre>{allowed}</pre></div>'
        f'<div class="dm-note dm-wrong"><b>Your {escape(finding.function)}</b><pre>{did}</pre></div></div>'
    )


def marked(allowed: str, did: str) -> tuple[str, str]:
    """Each allowed line is set against the likest that was done. Lines left over are free, so unmarked."""
    right, got = allowed.split("\n"), did.split("\n")
    left, other = list(map(escape, right)), list(map(escape, got))
    for change, start, end, first, last in SequenceMatcher(None, right, got, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        spare = {got[at]: at for at in range(first, last)}
        for at in range(start, end):
            # Where as many lines are left on each side, they belong together however unlike they are.
            cutoff = 0.0 if len(spare) == end - at else 0.5
            if likest := get_close_matches(right[at], spare, 1, cutoff):
                left[at], other[spare.pop(likest[0])] = marked_line(right[at], likest[0])
            else:
                left[at] = f"<mark>{left[at]}</mark>"
    return "\n".join(left), "\n".join(other)


def marked_line(right: str, got: str) -> tuple[str, str]:
    def drawn(tokens: list[str], change: str) -> str:
        text = escape("".join(tokens))
        return f"<mark>{text}</mark>" if text and change != "equal" else text

    ours, theirs = TOKEN.findall(right), TOKEN.findall(got)
    changes = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return (
        "".join(drawn(ours[start:end], change) for change, start, end, _, _ in changes),
        "".join(drawn(theirs[start:end], change) for change, _, _, start, end in changes),
    )
