"""Where in a student's files an item is, and who made the same mistake on it or gave the same answer."""

from collections.abc import Iterable

from msgspec import Struct

from autograder.gradebook.record import Record
from autograder.gradebook.stored import fingerprint
from autograder.marking.results import NOT_FOUND, Exhibit, ItemResult, Listing, Result
from autograder.reports.wording import STATUSES
from autograder.source.outline import outline, rows_of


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
