"""Places in a notebook as its owner sees them: "lab.ipynb, cell 4, line 2".

Results count lines through all of a notebook's code. They are reworded only on their way to a reader.
"""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from autograder.gradebook.record import Record
from autograder.marking.results import Failure, ItemResult, Listing, Result, in_sentence
from autograder.sandbox.limits import Caller
from autograder.source.file import Cells, Note, in_cell

Placed = TypeVar("Placed", Failure, Note)
_WORDS = {"on line": "in cell", "line": "cell", "Line": "Cell"}


def by_cell(result: Result) -> Result:
    notebooks = {listing.file: listing.cells for listing in result.listings if listing.cells}
    if not notebooks:
        return result
    titles = _titles(result)
    return replace(
        result,
        items=tuple(_item(item, result.listings, titles) for item in result.items),
        notes=tuple(
            replace(_placed(note, notebooks), text=_reworded(note.text, notebooks, note.file, titles))
            for note in result.notes
        ),
    )


def record_by_cell(record: Record) -> Record:
    if (result := by_cell(record.result)) is record.result:
        return record
    marks = (replace(mark, result=item) for mark, item in zip(record.marks, result.items, strict=True))
    notebooks = {listing.file: listing.cells for listing in result.listings if listing.cells}
    titles = _titles(result)
    needs = (replace(need, text=_reworded(need.text, notebooks, "", titles)) for need in record.needs)
    return replace(record, result=result, marks=tuple(marks), needs=tuple(needs))


def _titles(result: Result) -> list[str]:
    """Give the titles that could be taken for a place, such as "The bug on line 3", in their quotes."""
    return [in_sentence(item) for item in result.items if "line " in item.title.lower()]


def _item(item: ItemResult, listings: tuple[Listing, ...], titles: Sequence[str]) -> ItemResult:
    own = [listing for listing in listings if listing.part == item.part]
    notebooks = {listing.file: listing.cells for listing in own if listing.cells}
    # A line that is given without its file is in the file that failed, or else in the only file.
    files = [failure.file for failure in item.failures if failure.file] or [listing.file for listing in own]
    home = files[0] if len(set(files)) == 1 else ""

    def reworded(*texts: str, file: str = "") -> tuple[str, ...]:
        return tuple(_reworded(text, notebooks, file or home, titles) for text in texts)

    failures = (
        replace(
            _placed(failure, notebooks),
            message=reworded(failure.message, file=failure.file)[0],
            hints=reworded(*failure.hints, file=failure.file),
            caller=_caller(failure.caller, notebooks) if failure.caller else None,
        )
        for failure in item.failures
    )
    feedback, *details = reworded(item.feedback, *item.details)
    return replace(item, feedback=feedback, details=tuple(details), failures=tuple(failures))


def _placed(at: Placed, notebooks: Mapping[str, Cells]) -> Placed:
    cell, line = in_cell(notebooks.get(at.file, ()), at.line or 0)
    return replace(at, file=f"{at.file}, cell {cell}", line=line) if cell else at


def _caller(caller: Caller, notebooks: Mapping[str, Cells]) -> Caller:
    cell, line = in_cell(notebooks.get(caller.file, ()), caller.line)
    return dataclasses.replace(caller, file=f"{caller.file}, cell {cell}", line=line) if cell else caller


def _reworded(text: str, notebooks: Mapping[str, Cells], home: str, titles: Sequence[str]) -> str:
    """Reword the grader's own phrases, but not within any of the `titles`.

    They are "line 9 of FILE", and for the file `home`, "on line 9" and "Line 9".
    """
    for file, cells in notebooks.items():
        named = rf"\b(?:on line|[Ll]ine) (\d{{1,9}})(?= of {re.escape(file)})"
        bare = r"|(?:\bon line|^Line) (\d{1,9})\b(?! of )"

        def place(found: re.Match[str], cells: Cells = cells) -> str:
            if found.lastindex is None:  # It is a title.
                return found[0]
            cell, line = in_cell(cells, int(found[found.lastindex]))
            return f"{_WORDS[found[0].rpartition(' ')[0]]} {cell}, line {line}" if cell else found[0]

        pattern = named + bare if file == home else named
        text = re.sub("|".join([*map(re.escape, titles), pattern]), place, text)
    return text
