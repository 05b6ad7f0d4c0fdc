"""Phrases that the terminal, the pages and Gradescope share."""

from collections import Counter
from fractions import Fraction
from itertools import groupby

from autograder.marking.results import Failure, ItemResult, Result, Status, show_mark
from autograder.python.source import Note
from autograder.reports.text import visible

_MOST_EXAMPLES = 3
# Each status in a word or two, and its tone: good, warn, bad or quiet.
STATUSES: dict[Status, tuple[str, str]] = {
    "passed": ("passed", "good"),
    "partial": ("partly right", "warn"),
    "failed": ("failed", "bad"),
    "unwritten": ("not written", "quiet"),
    "missing": ("missing", "bad"),
    "signature": ("wrong parameters", "bad"),
    "syntax": ("syntax error", "bad"),
    "provisional": ("provisional", "warn"),
    "unchecked": ("marked later", "quiet"),
    "fault": ("grader fault", "warn"),
}
# What a person may have to settle, the most urgent first.
NEEDS = {
    "fault": "Grader fault",
    "doubt": "Loss that may be the grader's doing",
    "stale": "Staff mark to look at again",
    "files": "Odd files",
    "late": "Lateness to settle",
    "provisional": "Provisional marks",
}


def mark(score: Fraction | None) -> str:
    return "no mark" if score is None else show_mark(score)


def place(at: Failure) -> str:
    """Such as "shapes.py, line 7"."""
    return ", ".join(filter(None, [at.file, f"line {at.line}" if at.line else ""]))


def code(at: Failure) -> str:
    return visible(at.code.strip(" \t").replace("\t", " "))


def note_text(note: Note) -> str:
    """With as much of its place as the text does not give."""
    file = "" if note.file in note.text else note.file
    line = f"line {note.line}" if note.line and f"line {note.line}" not in note.text else ""
    where = ", ".join(filter(None, [file, line]))
    return f"{where}: {note.text}" if where else note.text


def lead(result: Result, first: ItemResult) -> str:
    """What to call the first thing to fix: the item, unless its whole file is missing."""
    absent = all(item.status in ("missing", "unchecked") for item in result.items if item.part == first.part)
    return f"{first.part}.py" if absent else first.id


def fix_first(item: ItemResult) -> str:
    if not item.uses or item.status in ("passed", "unwritten"):
        return ""
    *others, last = item.uses
    names = f"{', '.join(others)} and {last}" if others else last
    return f"fix {names} first: {item.id} uses {'them' if others else 'it'}"


def compared(failure: Failure) -> str:
    return f"what it {failure.subject}" if failure.subject in ("returned", "printed") else failure.subject


def examples(item: ItemResult) -> tuple[list[Failure], list[str]]:
    """The failures that are worth drawing, and the descriptions of the rest. One error is drawn once."""
    if item.status == "unwritten":
        return [], []
    shown: list[Failure] = []
    named = []
    for failure in item.failures:
        again = failure.line and any(
            (each.line, each.message) == (failure.line, failure.message) for each in shown
        )
        if again or len(shown) == _MOST_EXAMPLES:
            named.append(failure.test)
        else:
            shown.append(failure)
    return shown, list(dict.fromkeys(filter(None, named)))


def grouped(details: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """Three or more lines that start with the same "Words: " go under those words, said once."""
    starts = Counter(line.partition(": ")[0] for line in details if ": " in line)

    def heading(line: str) -> str:
        return start if starts[start := line.partition(": ")[0]] >= 3 else ""

    return [
        (start, [line.removeprefix(f"{start}: ") for line in lines])
        for start, lines in groupby(details, heading)
    ]


def typed(failure: Failure) -> str:
    return ", ".join(map(repr, failure.typed))
