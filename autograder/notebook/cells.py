"""A notebook as an assignment, in nbgrader's cell format: what each cell is for, and what students get."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from autograder.course.rubric import exact
from autograder.errors import UserError
from autograder.files import read_text
from autograder.notebook import regions, seeding
from autograder.source.notebook import Cell, read_notebook

CODE_STUB, TEXT_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()"), ("YOUR ANSWER HERE",)
# `stubs` writes these settings for an item by itself, or once did. Any other key is the author's.
_GENERATED = {"kind": "manual", "functions": [], "cpu_seconds": 10, "memory_mb": 512}


def course_cells(text: str, path: Path) -> list[Cell]:
    try:
        return read_notebook(text)
    except ValueError:
        raise UserError(f"{path} is not a readable notebook. Open it in Jupyter and save it again.") from None


def student_notebook(reference: Path) -> str:
    """Make the students' copy of the notebook.

    It has no solutions, hidden tests, mark schemes or outputs, and the course's cells are read-only.
    """
    text = read_text(reference)
    cells, notebook = course_cells(text, reference), json.loads(text)
    if notebook["nbformat"] < 4:
        raise UserError(f"{reference} is in an old format. Open it in Jupyter and save it again.")
    for secret in ("widgets", seeding.METADATA_KEY):
        notebook["metadata"].pop(secret, None)
    for cell, saved in zip(cells, notebook["cells"], strict=True):
        try:
            _hand_out(cell, saved)
        except ValueError as mistake:
            raise UserError(f"{reference}, cell {cell.number}: {mistake}.") from None
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _hand_out(cell: Cell, saved: dict[str, Any]) -> None:
    source = student_source(cell)
    saved["source"] = source.splitlines(keepends=True)
    if cell.kind == "code":
        saved.update(outputs=[], execution_count=None)
    if "attachments" in saved:  # A picture may be part of the solution.
        saved["attachments"] = {
            name: picture for name, picture in cell.attachments.items() if _shows(source, name)
        }
    if cell.role != "plain":
        saved["metadata"].update(deletable=False, editable=cell.role == "answer")


def _shows(source: str, attachment: str) -> bool:
    return bool(re.search(rf"attachment:{re.escape(unquote(attachment))}(?![\w.-])", unquote(source)))


def student_source(cell: Cell) -> str:
    """Give the cell's source as students get it. Raise ValueError if its markers are wrong."""
    lines = cell.source.split("\n")
    stub = CODE_STUB if cell.kind == "code" else TEXT_STUB
    has_solution = bool(regions.regions_in(lines, regions.SOLUTION))
    if has_solution and cell.role != "answer":
        raise ValueError('it has a solution region, but is no answer cell. Set "solution": true on it')
    if cell.role == "answer" and not has_solution:
        return "\n".join(stub)

    def placeholder(region: list[str]) -> list[str]:
        indent = region[0].removesuffix(region[0].lstrip())
        prompt = regions.prompt_in(region)
        return [indent + line for line in stub] if prompt is None else prompt

    lines = regions.replace_regions(lines, regions.SOLUTION, placeholder)
    lines = regions.without_regions(lines, regions.HIDDEN_TESTS)
    return "\n".join(regions.without_regions(lines, regions.MARK_SCHEME))


def solved_source(cell: Cell) -> str:
    """Give the cell's source as a student with full marks might have left it."""
    if cell.role != "answer":
        return student_source(cell)

    def helpers(region: list[str]) -> list[str]:
        # As in a module, a plain BEGIN HIDDEN holds what the solution needs.
        return [] if "HIDDEN TEST" in region[0] else regions.unmarked(region)

    lines = _with_solutions(cell)
    # A cell that is all solution is removed whole, so nothing has checked that its other markers pair.
    with suppress(ValueError):
        lines = regions.replace_regions(lines, regions.HIDDEN_TESTS, helpers)
        lines = regions.without_regions(lines, regions.MARK_SCHEME)
    return "\n".join(regions.unmarked(lines))


def mark_schemes(cell: Cell) -> list[str]:
    try:
        return regions.regions_in(_with_solutions(cell), regions.MARK_SCHEME)
    except ValueError:  # The cell is all solution, so its mark scheme is shown with the model answer.
        return []


def _with_solutions(cell: Cell) -> list[str]:
    """Give the cell's lines with the solutions left in.

    Everything inside a solution region belongs to it, whatever other markers stand there.
    """
    return regions.replace_regions(cell.source.split("\n"), regions.SOLUTION, regions.unmarked)


def rubric_table(reference: Path, cells: Sequence[Cell], written: dict[str, Any]) -> dict[str, Any]:
    """Give the `written` rubric, with the ids, marks and kinds that the cells give."""
    listed = written.get("item", [])
    if not (isinstance(listed, list) and all(isinstance(entry, dict) for entry in listed)):
        return written  # The code that reads the rubric will say what is wrong.
    settings = {str(entry.get("id")): entry for entry in listed}
    items = []
    _check_cells(reference, cells)
    for cell in (cell for cell in cells if cell.is_item):
        fixed = {"id": cell.grade_id, "marks": cell.nbgrader["points"]}
        defaults: dict[str, Any] = {"functions": []} if cell.role == "test" else {}
        item = fixed | defaults | settings.pop(cell.grade_id, {}) | fixed
        item.pop("kind", None)
        items.append(item if cell.role == "test" else item | {"kind": "manual"})
    # Each item that is left is either for a cell that has gone, or about the notebook as a whole.
    items += filter(_is_about_the_whole, settings.values())
    gone = [item for item in settings.values() if not _is_about_the_whole(item)]
    listed_ids = {str(item.get("id")) for item in listed}
    _refuse_to_drop_settings(
        reference, gone, [item["id"] for item in items if item.get("id") not in listed_ids]
    )
    counted = [item.get("marks") for item in items if not item.get("bonus")]
    total = sum(exact(marks) for marks in counted if isinstance(marks, int | float))
    whole = int(total) if total == int(total) else float(total)
    return {"format": 1, "title": reference.stem, **written, "total": whole, "item": items}


def titled(table: dict[str, Any], titles: dict[str, str], earlier: dict[str, str]) -> dict[str, Any]:
    """Give the rubric with the headings' `titles`.

    A title that is not the one which the `earlier` headings gave is the author's own, and stays.
    """
    items = []
    for item in table["item"]:
        if item.get("title", earlier.get(item["id"])) == earlier.get(item["id"]):
            title = {"title": titles[item["id"]]} if item["id"] in titles else {}
            item = {"id": item["id"]} | title | {key: value for key, value in item.items() if key != "title"}
        items.append(item)
    return table | {"item": items}


def _is_about_the_whole(item: dict[str, Any]) -> bool:
    return item.get("kind") in ("style", "comments") or "answer" in item


def _refuse_to_drop_settings(reference: Path, gone: list[dict[str, Any]], new_ids: list[str]) -> None:
    """Refuse to drop an item's settings if its cell may have been renamed.

    That is possible when one cell has gone and another has come. Only the author can say.
    """
    if not new_ids:
        return
    for item in gone:
        stated = [key for key in item if key not in ("id", "title", "marks")]
        keys = [key for key in stated if item[key] != _GENERATED.get(key)]
        if keys:
            raise UserError(
                f"{reference} has no cell {item.get('id')}, but rubric.toml sets its `{'`, `'.join(keys)}`. "
                f"If that cell is now {' or '.join(new_ids)}, change the item's `id` to match. "
                "If it has gone, delete the item."
            )


def _check_cells(reference: Path, cells: Sequence[Cell]) -> None:
    if not any(cell.is_item for cell in cells):
        raise UserError(f"{reference} has no graded cell. Give one nbgrader's metadata, with points.")
    seen: set[str] = set()
    for cell in cells:
        place, points = f"{reference}, cell {cell.number}", cell.nbgrader.get("points")
        if (cell.is_item or cell.role == "answer") and not re.fullmatch(r"[\w-]+", cell.grade_id):
            raise UserError(f"{place}: it needs a `grade_id` of letters, digits, _ and -. Give it one.")
        if cell.is_item and not (isinstance(points, int | float) and 0 <= points <= 1_000_000):
            raise UserError(f"{place}: `points` is {points!r}. Give it a number, from 0.")
        if cell.grade_id in seen and cell.role != "plain":
            raise UserError(f"{place}: an earlier cell has the `grade_id` {cell.grade_id!r}. Rename one.")
        if cell.role != "plain" and cell.grade_id:
            seen.add(cell.grade_id)
