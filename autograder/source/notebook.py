"""A notebook's cells, read from its file."""

import warnings
from typing import Any, Literal

from msgspec import Struct

from autograder.files import tidy

# Students write an "answer". The course's copy of a "test" or a "locked" cell is the one that counts.
Role = Literal["answer", "test", "locked", "plain"]


class Cell(Struct, frozen=True, kw_only=True):
    # The kind is "code", "markdown" or "raw".
    kind: str
    source: str
    # The number is the cell's place in the file, from 1. The id is Jupyter's, if the cell has one.
    number: int = 0
    id: str = ""
    # These three are as the file has them, and so are untrusted in shape as well as content.
    nbgrader: dict[str, Any] = {}
    outputs: tuple[Any, ...] = ()
    attachments: dict[str, Any] = {}

    @property
    def role(self) -> Role:
        """What its nbgrader metadata says that it is for."""
        if self.nbgrader.get("solution"):
            return "answer"
        if self.nbgrader.get("grade") and self.kind == "code" and not self.nbgrader.get("task"):
            return "test"
        return "locked" if any(map(self.nbgrader.get, ("locked", "grade", "task"))) else "plain"

    @property
    def grade_id(self) -> str:
        return str(self.nbgrader.get("grade_id") or "")


def read_notebook(text: str) -> list[Cell]:
    """Give a notebook's cells, or raise ValueError if the text is not a valid notebook."""
    import nbformat

    try:
        # `nbformat.reads` is avoided because it also validates: that is slow, and a lost cell id should cost
        # nothing.
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        return [_cell(number, cell) for number, cell in enumerate(notebook.cells, 1)]
    except Exception as error:  # nbformat may raise any exception for a damaged file.
        raise ValueError("it is not a valid notebook") from error


def _cell(number: int, cell: Any) -> Cell:
    return Cell(
        kind=str(cell.cell_type),
        source=tidy(cell.get("source", "")),
        number=number,
        id=str(cell.get("id", "")),
        nbgrader=dict((cell.get("metadata") or {}).get("nbgrader") or {}),
        outputs=tuple(cell.get("outputs") or ()),
        attachments=dict(cell.get("attachments") or {}),
    )
