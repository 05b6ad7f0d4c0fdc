"""The Python in a notebook, with magics and shell lines set aside."""

import re
import warnings
from textwrap import dedent

from autograder.files import tidy
from autograder.python.lines import logical_lines

_CELL_MAGIC = re.compile(r"(?:\s*+#.*\n)*+\s*+%%(\w+)(.*)\n?")
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun", "ipytest", "python", "python3"}
_NOT_PYTHON = re.compile(r"[%!?]|[\w, ]++=\s*+[%!]|[\w.]++\?\??$")


def read_notebook(text: str, limit: int) -> dict[str, list[str]]:
    """The code cells under "", and those of each `%%writefile` under its file's name. Raises ValueError."""
    files: dict[str, list[str]] = {"": []}
    cells = _code_cells(text)
    if sum(map(len, cells)) > limit:
        raise ValueError(f"its code is over the limit of {limit:,} characters")
    for cell in cells:
        magic = _CELL_MAGIC.match(cell)
        if magic and magic[1] in ("writefile", "file"):
            name, appends = re.subn(r"\s(?:-a|--append)\b", "", magic[2])
            name = name.strip(" \t'\"").replace("\\", "/").removeprefix("./") or "unnamed"
            if not appends:
                files.pop(name, None)
            files.setdefault(name, []).append(cell[magic.end() :])
        elif not magic or magic[1] in _RUNS_ITS_BODY:
            files[""].append(_without_magics(cell[magic.end() :] if magic else cell))
    return files


def _code_cells(text: str) -> list[str]:
    import nbformat

    try:
        # Not `nbformat.reads`, which also validates: that is slow, and a lost cell id should cost nothing.
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        return [tidy(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
    except Exception as error:  # nbformat lets any error out of a damaged file.
        raise ValueError("it is not a valid notebook") from error


def _without_magics(cell: str) -> str:
    # Jupyter runs a cell that is indented as a whole.
    cell = dedent(cell) if cell.lstrip("\n").startswith((" ", "\t")) else cell
    rows = cell.split("\n")
    for line in logical_lines(cell):
        if _NOT_PYTHON.match(line.code):
            rows[line.start : line.stop] = [f"# {row.strip()}" for row in rows[line.start : line.stop]]
            if line.indent:
                rows[line.start] = f"{line.indent}pass  {rows[line.start]}"
    return "\n".join(rows) + "\n"
