"""The cells that `release` adds to a notebook, with which students check each question."""

import json
import re
from collections.abc import Sequence
from typing import Any

from autograder.source.notebook import Cell

_CALL = re.compile(r"""\bcheck_question\(\s*["']([\w-]+)["']""")


def questions_checked_by(cell: Cell) -> list[str]:
    return _CALL.findall(cell.source) if cell.kind == "code" else []


def with_checks(text: str, cells: Sequence[Cell]) -> str:
    """Put a check below each test cell of the students' notebook, unless the author has written one."""
    notebook = json.loads(text)
    checked = {question for cell in cells for question in questions_checked_by(cell)}
    ids = {cell.id for cell in cells}
    released = []
    for cell, saved in zip(cells, notebook["cells"], strict=True):
        released.append(saved)
        if cell.role == "test" and cell.grade_id not in checked:
            check = _check_of(cell.grade_id)
            # Cells have had ids since format 4.5, and must not have them in an older one.
            if notebook.get("nbformat_minor", 0) >= 5:
                check["id"] = f"check-{cell.number}"
                while check["id"] in ids:
                    check["id"] += "-"
            released.append(check)
    return json.dumps(notebook | {"cells": released}, indent=1, ensure_ascii=False) + "\n"


def _check_of(question: str) -> dict[str, Any]:
    # Each has the import, so that it works whichever cell a student runs first.
    source = ["from autograder import check_question\n", f'check_question("{question}")']
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source}
