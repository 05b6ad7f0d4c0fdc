"""The secrets of a part that cannot be read as one, such as next month's draft.

Its fault must not stop another release, and its answers must not go out in that release either. So its files
are read as plain text, with no need of a rubric, of code that compiles or of a notebook that opens.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from autograder.authoring.leaks.markers import marked_regions
from autograder.authoring.leaks.passages import Passage, bodies_in, code_passage, in_cells, prose_passage
from autograder.authoring.leaks.texts import Section, as_code
from autograder.errors import UserError
from autograder.files import read_text, readable_files_under
from autograder.source.notebook import Cell, read_notebook

_DEF = re.compile(r"(\s*)(?:async )?def (\w+)")
_JSON_STRING = r'"(?:[^"\\\n]|\\.)*"'
# A list of lines ends at the next key, since its closing bracket may be what is missing.
_CELL_SOURCE = re.compile(r'"source"\s*:(.*?)(?:(?<!\\)"\w+"\s*:|\Z)', re.DOTALL)


def secrets_of_draft(public: Path, secret: Path) -> Iterator[Passage]:
    files = list(readable_files_under(secret))
    public_files = list(readable_files_under(public))
    modules = {file: read_text(file) for file in files if file.suffix == ".py"}
    stubs = [read_text(file) for file in public_files if file.suffix == ".py"]
    given = as_code("\n".join([*stubs, *map(_left_by_markers, modules.values())]))
    for file, source in modules.items():
        yield from _in_module(file, source, given, is_hidden=file.is_relative_to(secret / "hidden"))
    rubric = "".join(read_text(file) for file in public_files if file.name == "rubric.toml")
    for file in files:
        if file.suffix == ".ipynb":
            yield from in_cells(file, _cells_in(read_text(file)))
        elif file.name == "faults.toml":
            yield code_passage(file, "everything", read_text(file))
        elif file.suffix in (".md", ".txt") and file.name in rubric:
            yield prose_passage(file, "the model answer", read_text(file))


def _in_module(file: Path, source: str, given: str, is_hidden: bool) -> Iterator[Passage]:
    for line, _, text in marked_regions(Section(source, is_code=True)):
        yield code_passage(file, f"the region at line {line}", text)
    functions = list(_functions_in(source))
    for name, text in functions:
        body = _body_of(text, file)
        if is_hidden:
            # Public and hidden tests may share helpers.
            if name.startswith("test"):
                yield code_passage(file, name, body)
        elif any(marked_regions(Section(text, is_code=True))):
            yield code_passage(file, name, body)
        elif as_code(body) not in given:
            yield code_passage(file, name, body, may_be_given=True)
    # A program need have no function.
    if not (functions or is_hidden or as_code(source) in given):
        yield code_passage(file, "everything", source, may_be_given=True)


def _left_by_markers(source: str) -> str:
    """Give what a stub would keep of this code. Without markers, nothing is known to be for students."""
    regions = [text for _, _, text in marked_regions(Section(source, is_code=True))]
    if not regions:
        return ""
    code = as_code(source)
    for text in regions:
        code = code.replace(as_code(text), "")
    return code


def _functions_in(source: str) -> Iterator[tuple[str, str]]:
    """Give the name and text of each function. Only the indentation says where one ends."""
    lines = source.split("\n")
    for at, line in enumerate(lines):
        if found := _DEF.match(line):
            # A long signature ends with a bracket at the depth of its `def`.
            goes_on = re.compile(rf"{found[1]}[\s)]|\s*(#|$)")
            yield found[2], "\n".join([line, *takewhile(goes_on.match, lines[at + 1 :])])


def _body_of(function: str, file: Path) -> str:
    try:
        return next(iter(bodies_in(textwrap.dedent(function), file).values()), "")
    except UserError:
        # The mistake may be in the signature, or in the docstring, which a copy may lack.
        return re.sub(r'(?s)\A\s*""".*?"""', "", function.partition("\n")[2])


def _cells_in(text: str) -> list[Cell]:
    """Give a notebook's cells, even if it was cut short, or a merge has left its marks in it."""
    with suppress(ValueError):
        return read_notebook(text)
    cells = []
    for number, saved in enumerate(text.split('"cell_type"')[1:], 1):
        if found := _CELL_SOURCE.search(saved):
            cell = Cell(
                kind="code" if re.match(r'\s*:\s*"code"', saved) else "markdown",
                source="".join(map(_unquoted, re.findall(_JSON_STRING, found[1]))),
                number=number,
                nbgrader={"solution": bool(re.search(r'"solution"\s*:\s*true', saved))},
            )
            cells.append(cell)
    return cells or [Cell(kind="code", source=text, number=1)]


def _unquoted(string: str) -> str:
    try:
        return str(json.loads(string, strict=False))
    except ValueError:
        return string[1:-1]
