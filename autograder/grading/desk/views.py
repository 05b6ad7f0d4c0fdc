"""What the desk shows. In HTML all that a student or a marker wrote is escaped; the rest is plain data."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import takewhile
from typing import Any

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import asdict, replace

from autograder.course.part import MODEL_ANSWER
from autograder.errors import UserError
from autograder.gradebook import choices
from autograder.gradebook.criteria import Scheme, describe_change, signed, within
from autograder.gradebook.decisions import describe, standing
from autograder.gradebook.record import LATE, Criterion, LineComment, Mark, Record, Row, in_force
from autograder.gradebook.roster import label
from autograder.gradebook.stored import fingerprint, shown
from autograder.intake.notes import merged_skips
from autograder.marking.results import NOT_FOUND, Exhibit, ItemResult, Listing, Result
from autograder.reports.cells import record_by_cell
from autograder.reports.code import highlighted
from autograder.reports.feedback import exhibits_html, item_html
from autograder.reports.text import one_line, printable
from autograder.reports.wording import STATUSES, key_in_sentence, note_text, out_of, titles_by_key
from autograder.source.file import in_cell
from autograder.source.outline import outline, rows_of
from autograder.words import count

Data = dict[str, Any]
READY = "Nothing waits for a person now. The marks are ready for `autograder export`."
# A comment on a passage of a written answer has this as its line.
PASSAGE = 0
# The tab shortens a passage to the same length.
_LONGEST_QUOTE = 300
_LONGEST_SYMPTOM = 200


class Likeness(Struct, frozen=True):
    """What groups the students who made the same mistake on an item, or gave the same answer."""

    # Every member of a group has the same key.
    key: str
    title: str


def own_lines(item: ItemResult, listing: Listing) -> set[int]:
    """Give the line numbers of the item's functions or cells, counting from 1."""
    if listing.part != item.part or listing.role == "tests":
        return set()
    if item.cells:
        return {
            line for first, last in item.cells for line in range(first, last + 1) if listing.role == "main"
        }
    blocks = outline(listing.text)
    # A result from an earlier release does not say what the item owns.
    return {row + 1 for name in item.owns or [item.id] for row in rows_of(listing.text, blocks, name)}


def likeness(result: Result, item: ItemResult) -> Likeness | None:
    """Give what the item is grouped by, or None if there is nothing to compare.

    The members of a group also have the same mark from each run.
    """
    if item.status == "fault":
        return None
    if item.answered is not None:
        same = [*map(_content, item.exhibits), *item.details]
        title = _answer_title(item)
    elif item.failed:
        same = [item.failed]
        tests = "; ".join(failure.test.rstrip(".") for failure in item.failures[:2] if failure.test)
        plain = item.status in ("partial", "failed")
        title = (
            f"The same failing tests: {tests}".rstrip(": ")
            if plain
            else STATUSES[item.status][0].capitalize()
        )
    elif code := [line for listing in result.listings for line in _own_code(item, listing)]:
        same = [*code, *map(_content, item.exhibits)]
        title = "The same code"
    elif item.status in ("missing", "unwritten"):
        same = []
        title = STATUSES[item.status][0].capitalize()
    else:
        return None
    found = [item.status, str(item.score), str(item.plain_score), str(bool(item.doubts))]
    return Likeness(fingerprint([*found, *same]), title)


def likeness_on(record: Record, target: str) -> Likeness | None:
    if not (mark := record.mark_of(target)):
        return None
    return likeness(record.result, mark.result) if record.handed_in else Likeness("", "Nothing handed in")


def symptom(item: ItemResult) -> str:
    """Give what the first failing test saw. Where members differ in this, their mistakes may too."""
    first = next(iter(item.failures), None)
    if not first:
        return ""
    return f"got {first.got}" if first.got else first.message


def _answer_title(item: ItemResult) -> str:
    """Title a group of answers, starting with what is missing.

    Code beside a written answer says nothing about that answer.
    """
    missing = [detail for detail in item.details if detail.startswith(NOT_FOUND)]
    prose = [exhibit.content for exhibit in item.exhibits if exhibit.kind in ("markdown", "text")]
    if not item.answered:
        return "No answer"
    if prose:
        same = f"The same answer: {' '.join(prose[0].split())[:70]}".rstrip(": ")
    elif all(exhibit.kind == "code" for exhibit in item.exhibits):
        same = "The same code"
    else:
        same = "The same answer"
    return " ".join([*missing, same])


def _own_code(item: ItemResult, listing: Listing) -> list[str]:
    own = own_lines(item, listing)
    return _tidy(row for line, row in enumerate(listing.text.split("\n"), 1) if line in own)


def _content(exhibit: Exhibit) -> str:
    """Give the exhibit's text in the form that is compared.

    Spacing does not count, except at the start of a line of code. Case does: o(n) is not O(n).
    """
    if exhibit.kind == "code":
        return "\n".join(_tidy(exhibit.content.split("\n")))
    return " ".join(exhibit.content.split())


def _tidy(rows: Iterable[str]) -> list[str]:
    return [row.rstrip() for row in rows if row.strip()]


def name(who: Row | Record) -> str:
    return one_line(label(who.student, who.name)) + ("" if who.handed_in else ", nothing handed in")


def not_copied(students: Collection[str]) -> str:
    if not students:
        return ""
    return (
        f"This folder has no result for {count(len(students), 'student')}, such as {min(students)}. "
        "Copy the whole folder, or grade again."
    )


def titles_of(record: Record) -> dict[str, str]:
    """Give the name of each item that has a title, by its key. The tab shows the others by their keys."""
    return {key: one_line(title) for key, title in titles_by_key(record.result).items()}


def state(record: Record, target: str, scheme: Scheme) -> Data:
    """Give all that can change when the marker saves."""
    needs = [need for need in record_by_cell(record).needs if need.target == target]
    values = {mark.key: f"{shown(mark.score) or '?'}/{shown(mark.result.max)}" for mark in record.marks}
    if record.late.deadline or record.late.days != 0 or LATE in in_force(record.history):
        values[LATE] = "?" if record.late.days is None else count(record.late.days, "day")
    waiting = {need.target: "" for need in record.needs}
    unconfirmable = ("manual", "fault") if record.late.question else ("manual", "fault", "late")
    titles = titles_of(record)
    data = member(record, target) | {
        "titles": titles,
        "standing": standing(record.row()),
        "handedIn": record.handed_in,
        "waits": bool(needs),
        "needs": [printable(need.text) for need in needs if need.kind != "manual"],
        # Confirming keeps a mark as it is, and so needs one.
        "confirmable": any(need.kind not in unconfirmable for need in needs),
        "targets": [[key, values.get(key, ""), key in waiting] for key in {**values, **waiting}],
        "history": [
            printable(describe(override, key_in_sentence(target, titles)))
            for override in reversed(record.history)
            if override.target == target
        ],
    }
    if mark := record.mark_of(target):
        return data | _marking(mark, scheme)
    days = "" if record.late.days is None else str(record.late.days)
    return data | ({"kind": "late", "score": days} if target == LATE else {"kind": "other"})


def member(record: Record, target: str) -> Data:
    """Describe one student's item for a list. The tab sends the version back with any decision about it."""
    mark = record.mark_of(target)
    decision = in_force(record.history).get(target)
    return {
        "student": record.student,
        "item": target,
        "version": choices.version(record, target),
        "name": name(record),
        "score": shown(mark.score) if mark else "",
        "plainScore": shown(mark.result.plain_score) if mark else "",
        "max": out_of(mark.result) if mark else "",
        "marked": bool(decision),
        "automatic": bool(mark and mark.result.score is not None),
    }


def holders(records: Iterable[Record], target: str, criterion_id: str) -> list[Data]:
    return [
        member(record, target)
        for record in records
        if (mark := record.mark_of(target)) and mark.override
        if any(criterion.id == criterion_id for criterion in mark.override.criteria)
    ]


def groups(records: Iterable[Record], target: str) -> list[Data]:
    """Give the groups, the largest first. In each, the members with the commonest symptom come first."""
    likenesses: dict[str, Likeness] = {}
    members: defaultdict[str, list[Data]] = defaultdict(list)
    for record in records:
        if (alike := likeness_on(record, target)) and (mark := record.mark_of(target)):
            likenesses.setdefault(alike.key, alike)
            seen = one_line(symptom(mark.result))[:_LONGEST_SYMPTOM]
            members[alike.key].append(member(record, target) | {"symptom": seen})
    for group in members.values():
        ranks = [seen for seen, _ in Counter(entry["symptom"] for entry in group).most_common()]
        group.sort(key=lambda entry: ranks.index(entry["symptom"]))
    return [
        {"key": f"{target} {key}", "title": one_line(likenesses[key].title), "members": group}
        for key, group in sorted(members.items(), key=lambda pair: -len(pair[1]))
        if len(group) > 1
    ]


def work(record: Record, target: str) -> Data:
    """Give the item's answer or figures and the student's files, and what the grader made of them."""
    item = mark.result if (mark := record.mark_of(target)) else None
    listings = sorted(record.result.listings, key=lambda listing: listing.part != target.partition(".")[0])
    by_file = {listing.file: listing for listing in listings}
    files = [
        {
            "file": listing.file,
            "name": one_line(listing.file),
            "own": sorted(own_lines(item, listing)) if item else [],
            "html": _code(item, listing),
        }
        for listing in by_file.values()
    ]
    answer = exhibits_html(item) if item and item.exhibits else ""
    return {"answer": answer, "files": files, "evidence": _evidence(record, target)}


def example(record: Record, target: str) -> str:
    """Give only the item's own answer or code, so a marker can tell if the student belongs in a group."""
    if not (mark := record.mark_of(target)):
        return ""
    item = mark.result
    html = Markup()
    if item.answered is None:
        for listing in record.result.listings:
            if own := own_lines(item, listing):
                html += _excerpts(listing, own)
    html += exhibits_html(item) if item.exhibits else ""
    return html + Markup("<details{}><summary>What the grader found</summary>{}</details>").format(
        "" if html else " open", _evidence(record, target)
    )


def placed(record: Record, comment: LineComment) -> LineComment:
    """Give a new comment its place in words, and the line or passage that it is about."""
    if comment.place:
        return comment
    if comment.line == PASSAGE:
        if not comment.code.strip():
            raise UserError("Select the passage that this comment is about.")
        return replace(comment, place=comment.file, code=comment.code[:_LONGEST_QUOTE])
    listing = next((listing for listing in record.result.listings if listing.file == comment.file), None)
    if not listing or not 0 < comment.line <= len(rows := listing.text.split("\n")):
        raise UserError(f"{comment.file} has no line {comment.line} any more. Remove that comment.")
    cell, line = in_cell(listing.cells, comment.line)
    place = f"{comment.file}, cell {cell}, line {line}" if cell else f"{comment.file}, line {line}"
    return replace(comment, place=place, code=rows[comment.line - 1][:_LONGEST_QUOTE])


def nobody_left(
    rows: list[Row], student: str, item: str, order: str, markers: Sequence[str], titles: Mapping[str, str]
) -> str:
    if markers:
        return f"Nobody else is free: the rest are with {' and '.join(markers)}."
    waiting = {(row.student, need.target) for row in rows for need in row.needs}
    if not waiting:
        return READY
    others = [key_in_sentence(key, titles) for key in sorted({target for _, target in waiting} - {item})]
    said = "Nobody else is left"
    if order != "across":
        said += f" for {key_in_sentence(item, titles)}"
    said += ", but this one still waits." if (student, item) in waiting else "."
    if others:
        said += f" Still waiting: {', '.join(others)}."
    return said


def _marking(mark: Mark, scheme: Scheme) -> Data:
    item, latest = mark.result, mark.latest
    chosen = mark.override.criteria if mark.override else ()
    applied = [criterion for criterion in chosen if not criterion.removed]
    listed = sorted(scheme.numbers, key=scheme.numbers.__getitem__)
    criteria = [
        *map(scheme.criteria.__getitem__, listed),
        *(criterion for criterion in applied if criterion.id not in listed),
    ]
    adjustment = choices.adjustment(mark, scheme)
    return {
        "kind": "item",
        "isPlain": mark.is_plain and not applied,
        "upwards": scheme.upwards,
        "start": shown(within(scheme.start(item.score, item.max), item.max)),
        "criteria": [_criterion(criterion, scheme.numbers.get(criterion.id)) for criterion in criteria],
        "applied": [criterion.id for criterion in applied],
        "adjustment": signed(adjustment) if adjustment else "",
        "comment": latest.comment if latest else "",
        "lines": [asdict(line) for line in latest.lines] if latest else [],
        "changes": [
            printable(
                f"{describe_change(change)}, by {change.who}, {change.when.astimezone():%Y-%m-%d %H:%M}"
            )
            for change in reversed(scheme.changes)
            if change.rubric is None
        ],
    }


def _criterion(criterion: Criterion, number: int | None) -> Data:
    return asdict(criterion) | {
        "marks": _exact(criterion.marks),
        "shown": signed(criterion.marks),
        "number": number,
    }


def _exact(marks: Fraction) -> str:
    """Write the marks without rounding, since the tab sends them back as what the marker saw."""
    return f"{Decimal(marks.numerator) / marks.denominator:f}"


def _excerpts(listing: Listing, lines: Collection[int]) -> Markup:
    """Draw each run of these lines, numbered as the file or its cell has them."""
    rows = listing.text.split("\n")
    html = Markup()
    for first in sorted(line for line in lines if line - 1 not in lines):
        run = takewhile(lambda numbered: numbered[0] in lines, enumerate(rows[first - 1 :], first))
        html += highlighted("\n".join(row for _, row in run), cells=listing.cells, first_line=first)
    return html


def _code(item: ItemResult | None, listing: Listing) -> Markup:
    """Draw the file, and tint the lines that raised an exception."""
    failures = item.failures if item else ()
    raised = {failure.line for failure in failures if failure.line and failure.file == listing.file}
    return highlighted(listing.text, raised, listing.cells)


def _evidence(record: Record, target: str) -> Markup:
    record = record_by_cell(record)
    html = Markup()
    if mark := record.mark_of(target):
        item = mark.result
        if not item.answered or item.details:
            # The desk lists the criteria itself.
            html += item_html(replace(item, criteria=()), exhibits=False)
        html += _paragraphs("panel lines", item.for_staff) if item.answered is None else _guide(item)
    if target == LATE:
        times = {"Handed in": record.late.submitted, "Deadline": record.late.deadline}
        html += _paragraphs("", [f"{title}: {time}" for title, time in times.items() if time])
    notes = [record.late.text, *map(note_text, record.result.notes)]
    return html + _paragraphs(
        "quiet", [*notes, *(f"Skipped: {path} ({why})." for path, why in merged_skips(record.skipped))]
    )


def _guide(item: ItemResult) -> Markup:
    """Draw the mark scheme, and the model answer in the same way as the student's."""
    guide = []
    code = any(exhibit.kind == "code" for exhibit in item.exhibits)
    for title, _, text in (note.partition(":\n") for note in item.for_staff):
        guide.append(
            Exhibit(kind="code" if code and title == MODEL_ANSWER else "markdown", title=title, content=text)
        )
    return exhibits_html(replace(item, exhibits=tuple(guide))) if guide else Markup()


def _paragraphs(kind: str, texts: Sequence[str]) -> Markup:
    return Markup().join(
        Markup('<p class="{}">{}</p>').format(kind, printable(text)) for text in texts if text
    )
