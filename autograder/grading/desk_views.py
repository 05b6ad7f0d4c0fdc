"""What the marking desk shows, as text and HTML. All that a student or a marker wrote is escaped."""

from markupsafe import Markup

from autograder.gradebook.decisions import describe, standing
from autograder.gradebook.record import LATE, Mark, Record, Row
from autograder.gradebook.roster import label
from autograder.gradebook.stored import shown
from autograder.reports.code import CODE_CSS, highlighted
from autograder.reports.feedback import item_html
from autograder.reports.text import printable

_CSS = """
.deckmark-desk .widget-html-content { line-height: 1.45; min-width: 0; overflow-wrap: anywhere }
.deckmark-desk .widget-label { width: 5em }
.deckmark-desk p { margin: .25em 0 }
.deckmark-desk .said { margin-right: .6em }
.deckmark-desk .error { color: var(--jp-error-color1, #c00); font-weight: 600 }
.deckmark-desk .student { border-top: 1px solid var(--jp-border-color1, #bbb); padding-top: .5em;
  font-size: 1.2em; font-weight: 600 }
.deckmark-desk .staff, .deckmark-desk .need { padding: .3em .6em; white-space: pre-wrap;
  background: var(--jp-layout-color2, #eee); border-left: 3px solid var(--jp-border-color0, #888) }
.deckmark-desk .need { border-color: var(--jp-warn-color1, #e80) }
.deckmark-desk .files { max-height: 38em; overflow: auto; margin-right: .6em }
.deckmark-desk .item-title { font-weight: 600 }
.deckmark-desk summary { cursor: pointer; font-weight: 600 }
"""
STYLE = f"<style>{CODE_CSS}{_CSS}</style>"
_KINDS = {
    "fault": "grader fault",
    "doubt": "grader in doubt",
    "stale": "look again",
    "files": "odd files",
    "late": "lateness unknown",
    "provisional": "to confirm",
}


def message(text: str, error: bool = False) -> str:
    kind = "said error" if error else "said"
    return (
        str(Markup('<span class="{}" role="status">{}</span>').format(kind, printable(text))) if text else ""
    )


def queue_line(row: Row) -> str:
    needs = ", ".join(dict.fromkeys(_KINDS[need.kind] for need in row.needs))
    return " · ".join(filter(None, [label(row.student, row.name), standing(row), needs]))


def target_lines(record: Record) -> dict[str, str]:
    """All that can be marked, with what waits for a person first."""
    values = {mark.key: _score(mark) for mark in record.marks}
    if record.late.deadline or record.late.days != 0 or any(each.target == LATE for each in record.history):
        values[LATE] = "" if record.late.days is None else f"{record.late.days} days"
    needs = {need.target: _KINDS[need.kind] for need in record.needs}
    return {
        target: " · ".join(filter(None, [target, values.get(target), needs.get(target)]))
        for target in [*needs, *values]
    }


def heading(record: Record) -> str:
    title = f"{label(record.student, record.name)}: {standing(record.row())}"
    notes = [record.late.text, *(note.text for note in record.result.notes)]
    return str(_paragraphs("student", [title]) + _paragraphs("", notes))


def detail(record: Record, target: str) -> str:
    html = _paragraphs("item-title", [target])
    html += _paragraphs("need", [need.text for need in record.needs if need.target == target])
    for mark in record.marks:
        if mark.key == target:
            given = f"The grader gave {shown(mark.result.score) or 'no mark'}." if mark.override else ""
            html += (
                _paragraphs("", [given])
                + item_html(mark.result)
                + _paragraphs("staff", list(mark.result.for_staff))
            )
    if target == LATE:
        times = {"Handed in": record.late.submitted, "Deadline": record.late.deadline}
        html += _paragraphs("", [f"{title}: {time}" for title, time in times.items() if time])
    history = [each for each in reversed(record.history) if each.target == target]
    return str(html + _paragraphs("staff", [describe(each) for each in history]))


def code(record: Record, target: str) -> str:
    """The student's files. The item's own comes first and open, with the lines that raised tinted."""
    failures = [each for mark in record.marks if mark.key == target for each in mark.result.failures]
    part = target.partition(".")[0]
    listings = sorted(record.result.listings, key=lambda each: (each.part != part, each.role != "main"))
    files = [
        Markup("<details{}><summary>{}</summary>{}</details>").format(
            " open" if listing.part == listings[0].part else "",
            printable(listing.file),
            highlighted(
                listing.text, {each.line for each in failures if each.line and each.file == listing.file}
            ),
        )
        for listing in listings
    ]
    skipped = _paragraphs("", [f"Skipped: {path} ({why})." for path, why in record.skipped])
    return f'<div class="files">{Markup().join(files) or "No Python file was found."}{skipped}</div>'


def _score(mark: Mark) -> str:
    staff = " (staff)" if mark.override else ""
    return f"{shown(mark.score) or '?'} / {shown(mark.result.max)}{staff}"


def _paragraphs(kind: str, texts: list[str]) -> Markup:
    return Markup().join(
        Markup('<p class="{}">{}</p>').format(kind, printable(text)) for text in texts if text
    )
