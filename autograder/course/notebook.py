"""A notebook as an assignment, in nbgrader's cell format: what each cell is for, and what students get."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from autograder.course.rubric import exact
from autograder.errors import UserError
from autograder.files import read_text
from autograder.python.notebook import Cell, read_notebook

# Students write an "answer". The course's copy of a "test" or a "locked" cell is the one that counts.
Role = Literal["answer", "test", "locked", "plain"]

CODE_STUB, TEXT_STUB = ("# YOUR CODE HERE", "raise NotImplementedError()"), ("YOUR ANSWER HERE",)
_MARKER = re.compile(r"\b(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)")


def role(cell: Cell) -> Role:
    if cell.nbgrader.get("solution"):
        return "answer"
    if cell.nbgrader.get("grade") and cell.kind == "code" and not cell.nbgrader.get("task"):
        return "test"
    return "locked" if any(map(cell.nbgrader.get, ("locked", "grade", "task"))) else "plain"


def grade_id(cell: Cell) -> str:
    return str(cell.nbgrader.get("grade_id") or "")


def is_item(cell: Cell) -> bool:
    return bool(cell.nbgrader.get("grade") or cell.nbgrader.get("task"))


def course_cells(text: str, path: Path) -> list[Cell]:
    try:
        return read_notebook(text)
    except ValueError:
        raise UserError(f"{path} is not a readable notebook. Open it in Jupyter and save it again.") from None


def student_notebook(reference: Path) -> str:
    """Without solutions, hidden tests, mark schemes or outputs, and with the course's cells read-only."""
    text = read_text(reference)
    cells, notebook = course_cells(text, reference), json.loads(text)
    if notebook["nbformat"] < 4:
        raise UserError(f"{reference} is in an old format. Open it in Jupyter and save it again.")
    notebook["metadata"].pop("widgets", None)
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
        saved["attachments"] = {name: each for name, each in cell.attachments.items() if name in source}
    if role(cell) != "plain":
        saved["metadata"].update(deletable=False, editable=role(cell) == "answer")


def student_source(cell: Cell) -> str:
    """Raises ValueError."""
    pieces = _regions(cell.source)
    stub = CODE_STUB if cell.kind == "code" else TEXT_STUB
    solutions = any(region == "SOLUTION" for region, _ in pieces)
    if solutions and role(cell) != "answer":
        raise ValueError('it has a solution region, but is no answer cell. Set "solution": true on it')
    if role(cell) == "answer" and not solutions:
        return "\n".join(stub)
    lines = []
    for region, rows in pieces:
        indent = rows[0][: len(rows[0]) - len(rows[0].lstrip())] if rows else ""
        lines += [indent + line for line in stub] if region == "SOLUTION" else [] if region else rows
    return "\n".join(lines)


def solved_source(cell: Cell) -> str:
    """As a student with full marks might have left it."""
    if role(cell) != "answer":
        return student_source(cell)
    kept = [row for region, rows in _regions(cell.source) if region in ("", "SOLUTION") for row in rows]
    return "\n".join(row for row in kept if not _MARKER.search(row))


def regions_of(cell: Cell, *kinds: str) -> list[str]:
    """The text of its regions of these kinds, without their markers."""
    return ["\n".join(rows[1:-1]) for region, rows in _regions(cell.source) if region in kinds]


def _regions(source: str) -> list[tuple[str, list[str]]]:
    """Runs of lines, each with the region that it is, if any. A region's lines include its markers."""
    pieces: list[tuple[str, list[str]]] = [("", [])]
    for row in source.split("\n"):
        marker, region = _MARKER.search(row), pieces[-1][0]
        if marker and marker[1] == "BEGIN":
            if region:
                break
            pieces.append((marker[2], []))
        pieces[-1][1].append(row)
        if marker and marker[1] == "END":
            if marker[2] != region:
                raise ValueError(f"END {marker[2]} has no BEGIN {marker[2]} above it. Add one")
            pieces.append(("", []))
    if region := pieces[-1][0]:
        raise ValueError(f"BEGIN {region} is never closed. Add END {region}")
    return pieces


def rubric_table(reference: Path, cells: Sequence[Cell], written: dict[str, Any]) -> dict[str, Any]:
    """The rubric that is `written`, with the ids, marks and kinds that the cells give."""
    listed = written.get("item", [])
    if not (isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
        return written  # Reading it will say what is wrong.
    settings, items = {str(each.get("id")): each for each in listed}, []
    _check_cells(reference, cells)
    for cell in filter(is_item, cells):
        fixed = {"id": grade_id(cell), "marks": cell.nbgrader["points"]}
        defaults: dict[str, Any] = {"functions": []} if role(cell) == "test" else {}
        item = fixed | defaults | settings.pop(grade_id(cell), {}) | fixed
        item.pop("kind", None)
        items.append(item if role(cell) == "test" else item | {"kind": "manual"})
    # What is left was either a cell that has gone, or is about the notebook as a whole.
    items += [
        each for each in settings.values() if each.get("kind") in ("style", "comments") or "answer" in each
    ]
    counted = [each.get("marks") for each in items if not each.get("bonus")]
    total = sum(exact(marks) for marks in counted if isinstance(marks, int | float))
    whole = int(total) if total == int(total) else float(total)
    return {"format": 1, "title": reference.stem, **written, "total": whole, "item": items}


def _check_cells(reference: Path, cells: Sequence[Cell]) -> None:
    if not any(map(is_item, cells)):
        raise UserError(f"{reference} has no graded cell. Give one nbgrader's metadata, with points.")
    seen: set[str] = set()
    for cell in cells:
        place, points = f"{reference}, cell {cell.number}", cell.nbgrader.get("points")
        if (is_item(cell) or role(cell) == "answer") and not re.fullmatch(r"[\w-]+", grade_id(cell)):
            raise UserError(f"{place}: it needs a `grade_id` of letters, digits, _ and -. Give it one.")
        if is_item(cell) and not (isinstance(points, int | float) and 0 <= points <= 1_000_000):
            raise UserError(f"{place}: `points` is {points!r}. Give it a number, from 0.")
        if grade_id(cell) in seen and role(cell) != "plain":
            raise UserError(f"{place}: an earlier cell has the `grade_id` {grade_id(cell)!r}. Rename one.")
        seen.update(filter(None, [grade_id(cell)] * (role(cell) != "plain")))
