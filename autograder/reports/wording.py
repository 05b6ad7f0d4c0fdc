"""Phrases that the terminal, the pages and Gradescope share."""

from fractions import Fraction

from autograder.intake.records import Note
from autograder.marking.results import Failure, ItemResult, Status, show_mark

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
    "unchecked": ("staff will mark", "quiet"),
    "fault": ("grader fault", "warn"),
}
# What a person may have to settle, the most urgent first.
NEEDS = {
    "fault": "Grader fault",
    "stale": "Staff mark to look at again",
    "files": "Odd files",
    "late": "Late, time unknown",
    "provisional": "Provisional marks",
}


def mark(score: Fraction | None) -> str:
    return "no mark" if score is None else show_mark(score)


def place(at: Note | Failure) -> str:
    """Such as "shapes.py, line 7"."""
    return ", ".join(filter(None, [at.file, f"line {at.line}" if at.line else ""]))


def note_text(note: Note) -> str:
    where = "" if note.file in note.text and not note.line else place(note)
    return f"{where}: {note.text}" if where else note.text


def fix_first(item: ItemResult) -> str:
    if not item.uses or item.status in ("passed", "unwritten"):
        return ""
    return f"fix {' and '.join(item.uses)} first: {item.id} uses {'it' if len(item.uses) == 1 else 'them'}"


def compared(failure: Failure) -> str:
    return f"what it {failure.subject}" if failure.subject in ("returned", "printed") else failure.subject


def typed(failure: Failure) -> str:
    return ", ".join(map(repr, failure.typed))
