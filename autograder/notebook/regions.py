"""The marked regions of a notebook's cell, read as nbgrader reads them.

A marker counts wherever it stands in its line. Each kind of region is taken out in a pass of its own, so
one kind may lie inside another. An end marker that closes nothing is dropped.
"""

import re
from collections.abc import Callable

SOLUTION, HIDDEN_TESTS, MARK_SCHEME = "SOLUTION", "HIDDEN TESTS", "MARK SCHEME"
_MARKERS = {
    SOLUTION: re.compile(r"(BEGIN|END) SOLUTION"),
    # nbgrader hands out what is under BEGIN HIDDEN TEST, or under a module's BEGIN HIDDEN. Nobody means that.
    HIDDEN_TESTS: re.compile(r"(BEGIN|END) HIDDEN(?: TEST|:|[\W_]*$)"),
    MARK_SCHEME: re.compile(r"(BEGIN|END) MARK SCHEME"),
}
# In a solution region, such lines take the place of the usual placeholder. nbgrader has nothing like it.
_PROMPT = re.compile(r"(\s*)#+ STUDENTS GET: ?(.*)")


def replace_regions(lines: list[str], kind: str, replacement: Callable[[list[str]], list[str]]) -> list[str]:
    """Replace each region with what `replacement` makes of its lines, which include its two markers.

    Raise ValueError if a region is never closed.
    """
    kept: list[str] = []
    region: list[str] = []
    for line in lines:
        marker = _MARKERS[kind].search(line)
        edge = marker[1] if marker else ""
        if edge == "BEGIN" and region:
            break
        if edge == "BEGIN" or region:
            region.append(line)
        elif not edge:
            kept.append(line)
        if edge == "END" and region:
            kept += replacement(region)
            region = []
    if region:
        raise ValueError(f"BEGIN {kind} is never closed. Add END {kind}")
    return kept


def without_regions(lines: list[str], kind: str) -> list[str]:
    return replace_regions(lines, kind, lambda region: [])


def regions_in(lines: list[str], kind: str) -> list[str]:
    """Give the text of each region of this kind, without its markers."""
    found = []

    def take(region: list[str]) -> list[str]:
        found.append("\n".join(unmarked(region)))
        return []

    replace_regions(lines, kind, take)
    return found


def prompt_in(region: list[str]) -> list[str] | None:
    """Give the lines that the author has students get for a solution region, or None if there are none."""
    prompt = [found[1] + found[2] for found in map(_PROMPT.match, region) if found]
    if not prompt:
        return None
    return prompt if any(map(str.strip, prompt)) else []


def unmarked(lines: list[str]) -> list[str]:
    markers = _MARKERS.values()
    return [line for line in lines if not (_PROMPT.match(line) or any(one.search(line) for one in markers))]
