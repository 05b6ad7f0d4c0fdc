"""A course's own solutions, in pieces that can be edited and then handed in as a student would."""

import json
from pathlib import Path

from autograder.course.notebook import course_cells, grade_id, role, solved_source
from autograder.course.part import Part
from autograder.course.stubs import parse_source, without_markers
from autograder.errors import UserError
from autograder.files import read_text
from autograder.python.ipython import translate
from autograder.python.notebook import Cell
from autograder.python.rescue import read_python
from autograder.python.source import find_problem

# The code of each module by its name, or of each answer cell by its `grade_id`. A module beside a
# notebook goes by its file's name, which no `grade_id` can be.
Pieces = dict[str, str]


def read_solution(part: Part, path: Path, markers: bool = True) -> Pieces:
    """`path` is one of `Part.correct_solutions`. What it lacks is as in the reference.

    A module keeps its `markers`, so that its lines keep their numbers.
    """
    if not part.reference.is_file():
        raise UserError(
            f"{part.reference} is missing. Grading needs the staff copy of the course, with solutions/."
        )
    pieces: Pieces = {}
    for module, file in part.modules.items():
        own = path / file if path.is_dir() else path if module == part.name else None
        found = own if own and own.is_file() else part.secret / file
        if found.suffix == ".ipynb":
            pieces |= _answers_in(found, part)
        else:
            parse_source(found)  # A syntax error is the author's to correct, and is not rescued.
            piece = file if part.is_notebook else module
            pieces[piece] = read_text(found) if markers else without_markers(read_text(found))
    return pieces


def _answers_in(path: Path, part: Part) -> Pieces:
    cells = [*part.reference_cells, *course_cells(read_text(path), path)]
    answers = {grade_id(cell): solved_source(cell) for cell in cells if _is_code_answer(cell)}
    for name, text in answers.items():
        if problem := find_problem(translate(text).code):
            raise UserError(f"{path}, cell {name}: {problem.message}. Correct that syntax error.")
    return answers


def is_cell(part: Part, piece: str) -> bool:
    return part.is_notebook and piece not in part.modules.values()


def stub_pieces(part: Part) -> Pieces:
    if part.is_notebook:
        answers = {grade_id(cell): cell.source for cell in part.stub_cells if _is_code_answer(cell)}
        return answers | {file: part.stub_sources[module] for module, file in part.further_modules.items()}
    return part.stub_sources


def as_handed_in(part: Part, pieces: Pieces) -> dict[str, bytes]:
    if not part.is_notebook:
        return {part.modules[module]: text.encode() for module, text in pieces.items()}
    notebook = json.loads(part.given(part.stub))
    for cell, saved in zip(part.stub_cells, notebook["cells"], strict=True):
        if role(cell) == "answer" and grade_id(cell) in pieces:
            saved["source"] = pieces[grade_id(cell)]
    modules = {piece: text.encode() for piece, text in pieces.items() if piece in part.modules.values()}
    return {part.stub.name: json.dumps(notebook, indent=1).encode()} | modules


def as_python(part: Part, piece: str) -> str:
    """Without a cell's magics. A stub's cell may not even compile."""
    return read_python("", translate(piece).code)[0].code if part.is_notebook else piece


def place_of(part: Part, piece: str) -> str:
    """For a message to the author."""
    if is_cell(part, piece):
        return f"{part.reference}, cell {piece}"
    return str(part.secret / (piece if part.is_notebook else part.modules[piece]))


def _is_code_answer(cell: Cell) -> bool:
    return cell.kind == "code" and role(cell) == "answer"
