"""Feedback on printed lines: the wrong one is picked out, so that it stands beside the right one."""

import difflib
from collections.abc import Iterable

from autograder.marking.feedback import hints
from autograder.marking.feedback.values import clip, clip_pair, write
from autograder.marking.pytest_adapter.asserts import Mismatch
from autograder.sandbox.console import LinesMissing

_NEAREST = "A required line was not printed. This is the nearest one that was."
# Comparing is quadratic in the length of a line, and a loop may have printed a great many.
_MOST_LINES, _LONGEST_LINE = 2000, 300


def missing_lines(error: LinesMissing) -> dict[str, str]:
    """Give the fields of the failure of `console.expect_lines`."""
    message, expected, got = str(error), "\n".join(error.expected), "\n".join(error.printed)
    if not error.untrue and (pair := _first_wrong_line(error.expected, error.printed)):
        message, (expected, got) = _NEAREST, pair
    hint = (
        "Print a line of that form only when it is true." if error.untrue else hints.in_lines(expected, got)
    )
    expected, got = clip_pair(expected, got)
    return {"message": message, "subject": "printed", "expected": expected, "got": got, "hint": hint}


def missing_text(error: Mismatch, printed: str) -> dict[str, str]:
    """Give the fields of a failed `assert text in printed`, or none unless a printed line comes close."""
    wanted, searched = error.left, error.right
    if not (error.relation == "In" and type(wanted) is type(searched) is str and searched in printed):
        return {}
    if "\n" in wanted or not (line := _nearest(wanted, searched.splitlines())):
        return {}
    return {
        "message": "No printed line contains this text. This is the nearest one.",
        "subject": "printed",
        "expected": clip(write(wanted)),
        "got": write(line),
        "hint": hints.in_spelling(wanted, line),
    }


def _first_wrong_line(expected: list[str], printed: list[str]) -> tuple[str, str] | None:
    """Give the first line that is missing, and the one that seems to stand for it."""
    rest = printed
    for line in map(str.rstrip, expected):
        if line not in rest:
            # A line that came too early is a mistake in the order, which only all the lines can show.
            is_early = printed.count(line) >= expected.count(line) and line in printed
            nearest = "" if is_early else _nearest(line, (other for other in rest if other not in expected))
            return (line, nearest) if nearest else None
        rest = rest[rest.index(line) + 1 :]
    return None


def _nearest(wanted: str, lines: Iterable[str]) -> str:
    short = [line for line in dict.fromkeys(lines) if len(line) <= _LONGEST_LINE][:_MOST_LINES]
    likeness = {line: difflib.SequenceMatcher(None, wanted.lower(), line.lower()).ratio() for line in short}
    best = max(short, key=likeness.__getitem__, default="")
    return best if best and likeness[best] >= 0.6 else ""
