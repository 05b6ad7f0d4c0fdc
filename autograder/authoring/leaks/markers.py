"""Lines that look meant as markers, however they are spelt.

Making a stub removes every true marker. So one that is still in an outgoing file was not understood, and
what it was to hide is there too. These rules share nothing with the code that makes the stubs, so that one
mistake cannot blind both.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import NamedTuple

from autograder.authoring.leaks.texts import Section

_MEANINGS = {
    "begin": ("begin", "begins", "beginning", "start", "starts"),
    "end": ("end", "ends", "stop"),
    "solution": ("solution", "solutions", "soln"),
    "hidden": ("hidden",),
    "tests": ("test", "tests"),
    "mark": ("mark", "marking"),
    "scheme": ("scheme",),
    # These add nothing to a marker. NO PROMPT is otter's.
    "": ("of", "the", "here", "cases", "no", "prompt", "region", "block", "section"),
}
_MEANING_OF = {spelling: meaning for meaning, spellings in _MEANINGS.items() for spelling in spellings}
_KINDS = {"solution": "SOLUTION", "hidden": "HIDDEN TESTS", "hidden tests": "HIDDEN TESTS"}
_KINDS |= {"mark scheme": "MARK SCHEME"}
_RUN_TOGETHER = re.compile(r"\b(begin|start|end)?(hidden|mark)?(solution|tests?|scheme)?\b")
# Most files are data, and this passes over them quickly. A marker has one of its words right, unless it is
# a comment of one word.
_TELLTALE = re.compile(r"begin|solution|hidden|scheme|# *[sh]\w+ *$", re.IGNORECASE | re.MULTILINE)
_LONGEST_LINE = 300
_PLACEHOLDER = re.compile(
    r"(?i)\W*(pass|raise NotImplementedError|(todo|.*your (code|answer|solution))\b.*)?\W*"
)
_COMMENTED_OUT = re.compile(r"\s*#")


class MarkerLine(NamedTuple):
    # The edge is "begin" or "end". It is empty in otter's `# SOLUTION` and `# HIDDEN`.
    edge: str
    kind: str
    # This code stands before the marker on its line.
    code: str


def markers_left_in(name: str, sections: Sequence[Section]) -> list[str]:
    """Report the first marker of each section that has something to hide."""
    leaks = []
    for section in sections:
        for number, line, marker in islice(_markers_over_something(section), 1):
            place = ", ".join(filter(None, [section.place, f"line {number}"]))
            leaks.append(
                f"{name} holds `{line.strip()}` ({place}), and what that was to hide. {_fix(name, marker)}"
            )
    return leaks


def marked_regions(section: Section) -> Iterator[tuple[int, str, str]]:
    """Give the first line, kind and text of each region. One that is never closed runs to the end."""
    lines = section.text.split("\n")
    markers = [_marker(line, section.is_code) for line in lines]
    for at, marker in enumerate(markers):
        if marker and marker.edge == "begin":
            closings = (
                end
                for end in range(at, len(lines))
                if (other := markers[end]) and other[:2] == ("end", marker.kind)
            )
            inside = range(at + 1, next(closings, len(lines)))
            yield at + 1, marker.kind, "\n".join(lines[row] for row in inside if not markers[row])


def _markers_over_something(section: Section) -> Iterator[tuple[int, str, MarkerLine]]:
    """Find the markers that hide something.

    A marker with only a placeholder under it just shows students where to write.
    """
    if not _TELLTALE.search(section.text):
        return
    lines = section.text.split("\n")
    for at, line in enumerate(lines):
        marker = _marker(line, section.is_code) if _TELLTALE.search(line) else None
        if marker and marker.edge != "end" and not _PLACEHOLDER.fullmatch(_under(marker, lines, at, section)):
            yield at + 1, line, marker


def _under(marker: MarkerLine, lines: list[str], at: int, section: Section) -> str:
    """Give the first line that the marker would hide."""
    if marker.code.strip() and not marker.edge:
        return marker.code.rpartition("=")[2]
    for row in range(at + 1, len(lines)):
        line = lines[row]
        if (other := _marker(line, section.is_code)) and other.edge == "end":
            break
        # A mark scheme may be all comments, but a comment under a bare heading says nothing secret.
        if line.strip() and (marker.edge or not _COMMENTED_OUT.match(line)):
            return line
    return ""


def _marker(line: str, is_code: bool) -> MarkerLine | None:
    """Give the marker, if the line is a comment or prose that says nothing but what a marker says."""
    if len(line) > _LONGEST_LINE:
        return None
    code, hash_sign, comment = line.partition("#")
    if code.strip():
        code, hash_sign, comment = line.rpartition("#") if is_code else ("", "", line)
    # What follows a colon is the task, as in "BEGIN SOLUTION: add one."
    said, _, task = comment.partition(":")
    if is_code and not hash_sign and not said.isupper():
        return None
    meanings = [_meaning(word) for word in _words(said)]
    if None in meanings:
        return None
    edges = [meaning for meaning in meanings if meaning in ("begin", "end")]
    kind = _KINDS.get(" ".join(meaning for meaning in meanings if meaning and meaning not in edges))
    # With no BEGIN or END it is an ordinary heading, unless it is written as otter writes it.
    is_otters = is_code and bool(hash_sign) and said.isupper() and not task
    if not kind or len(edges) > 1 or not (edges or is_otters):
        return None
    return MarkerLine("".join(edges), kind, code.rstrip("#"))


def _words(text: str) -> list[str]:
    words: list[str] = []
    for word in re.findall(r"[^\W_]+", text.lower()):
        joined = _RUN_TOGETHER.fullmatch(word)
        words += filter(None, joined.groups()) if joined else [word]
    return words


@cache
def _meaning(word: str) -> str | None:
    """Give the marker word that this word means, allowing for a typo.

    A typo keeps the first letter, which tells it from a word such as "evolution".
    """
    if word in _MEANING_OF:
        return _MEANING_OF[word]
    spellings = [meaning for meaning in _MEANINGS if meaning[:1] == word[0] and meaning != "end"]
    return next(iter(get_close_matches(word, spellings, 1, 0.8)), None)


def _fix(name: str, marker: MarkerLine) -> str:
    kind = "HIDDEN" if name.endswith(".py") and marker.kind != "SOLUTION" else marker.kind
    if name.endswith((".py", ".ipynb")):
        return (
            f"Only `# BEGIN {kind}` to `# END {kind}`, on lines of their own in a file of solutions/, "
            "hides anything. Write that, or reword the line."
        )
    return "Move that file to solutions/, or reword the line."
