"""The cells that `release` adds to a notebook, with which students check each question."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from autograder.notebook.outline import statements_of
from autograder.notebook.unrun import has_checks
from autograder.source.notebook import Cell

_CALL = re.compile(r"""\bcheck_question\(\s*["']([\w-]+)["']""")


def questions_checked_by(cell: Cell) -> list[str]:
    return _CALL.findall(cell.source) if cell.kind == "code" else []


def with_checks(text: str, cells: Sequence[Cell]) -> str:
    """Put a check below each test cell of the students' notebook, unless the author has written one.

    Test cells that stand together get one cell of checks, below the last.
    """
    notebook = json.loads(text)
    checked = {question for cell in cells for question in questions_checked_by(cell)}
    ids = {cell.id for cell in cells}
    released = []
    for are_tests, run in groupby(cells, key=lambda cell: cell.role == "test"):
        together = list(run)
        released += [notebook["cells"][cell.number - 1] for cell in together]
        if are_tests and (questions := [name for name in _worth_checking(together) if name not in checked]):
            check = _check_of(questions)
            # Cells have had ids since format 4.5, and must not have them in an older one.
            if notebook.get("nbformat_minor", 0) >= 5:
                check["id"] = f"check-{together[-1].number}"
                while check["id"] in ids:
                    check["id"] += "-"
            released.append(check)
    return json.dumps(notebook | {"cells": released}, indent=1, ensure_ascii=False) + "\n"


def _worth_checking(tests: list[Cell]) -> list[str]:
    """Leave out the tests that are wholly hidden. If all are, one check stays, to tell the student so."""
    visible = [cell for cell in tests if has_checks(statements_of(cell))]
    return [cell.grade_id for cell in visible or tests[:1]]


def _check_of(questions: list[str]) -> dict[str, Any]:
    # Each has the import, so that it works whichever cell a student runs first.
    lines = ["from autograder import check_question", *(f'check_question("{name}")' for name in questions)]
    source = "\n".join(lines).splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}
