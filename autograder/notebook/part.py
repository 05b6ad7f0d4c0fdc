"""A part that is a notebook, and where its rubric, its stub and its answers come from."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import asdict

from autograder import notebook
from autograder.course import given
from autograder.course.part import MODEL_ANSWER, Part, Pieces
from autograder.course.rubric import Item, Rubric
from autograder.course.stubs import has_markers
from autograder.course.toml import as_record, read_table
from autograder.errors import UserError
from autograder.files import read_text
from autograder.notebook.cells import (
    course_cells,
    mark_schemes,
    rubric_table,
    solved_source,
    student_notebook,
    titled,
)
from autograder.notebook.checks import with_checks
from autograder.notebook.modules import modules_of
from autograder.notebook.outline import Outline
from autograder.notebook.seeding import Seeding, seeding_of
from autograder.notebook.titles import titles_of
from autograder.notebook.unrun import why_not_run
from autograder.source.file import find_problem
from autograder.source.imports import imported_modules
from autograder.source.ipython.translation import translate, writes_in
from autograder.source.notebook import Cell
from autograder.source.rescue import read_python
from autograder.words import some_of


class CellItem(Item, frozen=True, kw_only=True):
    """A notebook's test cell. It often loads data, which a function's test does not."""

    DEFAULT_SECONDS: ClassVar[float] = 10
    DEFAULT_MB: ClassVar[float] = 512


class NotebookPart(Part):
    FEATURE = notebook.FEATURE
    is_notebook = True

    @classmethod
    def found_in(cls, name: str, public: Path, secret: Path) -> Part | None:
        if not secret.is_dir():
            is_listed = given.read_list(public).modules.get(name, "").endswith(".ipynb")
            return super().found_in(name, public, secret) if is_listed else None
        # Beside a module of the same name, a notebook is only one more file.
        modules = [secret / f"{name}.py", secret / name / "__init__.py"]
        if any(map(Path.exists, modules)) or not (reference := _reference_in(secret)):
            return None
        return cls(
            name, as_record(_rubric_table(public, reference), Rubric, public / "rubric.toml"), public, secret
        )

    def with_default_limits(self) -> Part:
        return self.with_items(
            CellItem(**asdict(item)) if item.kind == "code" else item for item in self.items
        )

    @property
    def main_module(self) -> str:
        return "__main__"

    def _staff_modules(self) -> dict[str, str]:
        return {self.name: self._notebook.name} | self._modules_beside()

    @cached_property
    def _notebook(self) -> Path:
        """The reference. It is needed to work out `modules`, from which `reference` comes."""
        return _reference_in(self.secret) or self.secret / f"{self.name}.ipynb"

    @cached_property
    def seeding(self) -> Seeding:
        return seeding_of(self.reference) if self._staff else Seeding()

    def _modules_beside(self) -> dict[str, str]:
        """Give the modules that the rubric lists, and those in `secret` that the course's cells import."""
        found = self._files_of(self.rubric.modules)
        cells = [cell for cell in self.reference_cells if cell.kind == "code"]
        ours = "\n".join(cell.source for cell in cells if cell.role != "answer")
        for name, file in self._files_of(imported_modules(ours)).items():
            # Without markers, a module that is in both folders is a given one.
            is_given = (self.public / file).exists() and not has_markers(self.secret / file)
            if (self.secret / file).is_file() and not is_given and not file.startswith("hidden/"):
                found[name] = file
        # A file that the cells write is only left over from a run of the notebook.
        written = {write.file for write in writes_in(cell.source for cell in cells) if not write.appends}
        return {name: file for name, file in found.items() if file not in written and name != self.name}

    @cached_property
    def written_by_answers(self) -> set[str]:
        answers = [cell.source for cell in self.fullest_cells if cell.role == "answer"]
        return {
            write.file for write in writes_in(answers) if given.module_name(write.file) and not write.appends
        }

    @cached_property
    def generated_stubs(self) -> dict[Path, str]:
        own = {self.stub: student_notebook(self.reference)} if self.reference.is_file() else {}
        return own | self._stubs_from_markers(self.further_modules.values())

    @property
    def released_stubs(self) -> dict[Path, str]:
        return {self.stub: with_checks(self.given(self.stub), self.stub_cells)}

    def generated_rubric(self, with_titles: bool) -> dict[str, Any] | None:
        if not self.reference.is_file():
            return None
        table = _rubric_table(self.public, self.reference)
        if not with_titles:
            return table
        earlier = {}
        # A damaged stub is about to be written again.
        with suppress(UserError):
            earlier = titles_of(course_cells(read_text(self.stub), self.stub))
        return titled(table, titles_of(self.stub_cells), earlier)

    @cached_property
    def stub_source(self) -> str:
        return "\n".join(
            cell.source for cell in self.stub_cells if cell.kind == "code" and cell.role != "test"
        )

    @cached_property
    def stub_cells(self) -> list[Cell]:
        return course_cells(self.given(self.stub), self.stub)

    @cached_property
    def reference_cells(self) -> list[Cell]:
        return course_cells(read_text(self._notebook), self._notebook)

    @property
    def fullest_cells(self) -> list[Cell]:
        return self.reference_cells if self._staff else self.stub_cells

    @property
    def solved_cells(self) -> list[str]:
        return [solved_source(cell) for cell in self.fullest_cells if cell.kind == "code"]

    def outline(self, public: bool) -> Outline:
        """Read the course's cells: as students have them if `public`, and otherwise with their secrets."""
        if public not in self._outlines:
            cells = self.stub_cells if public else self.reference_cells
            self._outlines[public] = Outline(cells, self.given_modules, modules_of(self, cells, public))
        return self._outlines[public]

    @cached_property
    def _outlines(self) -> dict[bool, Outline]:
        return {}

    def cells_tested_by(self, item: Item, public: bool) -> list[str]:
        return self.outline(public).tested_by(item.id) if item.kind == "code" else []

    def guidance_for(self, item: Item) -> list[str]:
        cell = next((cell for cell in self.reference_cells if cell.grade_id == item.id), None)
        if not cell:
            return []
        guidance = [f"Mark scheme:\n{text}" for text in mark_schemes(cell)]
        if cell.role == "answer":
            rest = [other for other in self.reference_cells if other.nbgrader.get("part_of") == item.id]
            guidance.append(f"{MODEL_ANSWER}:\n" + "\n\n".join(map(solved_source, [cell, *rest])))
        return guidance

    def unrun_checks(self) -> list[str]:
        reasons = [(cell.grade_id, why_not_run(cell)) for cell in self.fullest_cells]
        return [f"{self.reference}, cell {name}, {why}" for name, why in reasons if why]

    def _read_pieces(self, piece: str, path: Path, markers: bool) -> Pieces:
        if path.suffix != ".ipynb":
            return super()._read_pieces(self.modules[piece], path, markers)
        cells = [*self.reference_cells, *course_cells(read_text(path), path)]
        answers = {cell.grade_id: solved_source(cell) for cell in cells if _is_code_answer(cell)}
        for name, text in answers.items():
            if problem := find_problem(translate(text).code):
                raise UserError(f"{path}, cell {name}: {problem.message}. Correct that syntax error.")
        return answers

    def stub_pieces(self) -> Pieces:
        answers = {cell.grade_id: cell.source for cell in self.stub_cells if _is_code_answer(cell)}
        return answers | {file: self.stub_sources[module] for module, file in self.further_modules.items()}

    def as_handed_in(self, pieces: Pieces) -> dict[str, bytes]:
        saved = json.loads(self.given(self.stub))
        for cell, saved_cell in zip(self.stub_cells, saved["cells"], strict=True):
            if cell.role == "answer" and cell.grade_id in pieces:
                saved_cell["source"] = pieces[cell.grade_id]
        modules = {piece: text.encode() for piece, text in pieces.items() if not self.is_cell(piece)}
        return {self.stub.name: json.dumps(saved, indent=1).encode()} | modules

    def as_python(self, text: str) -> str:
        """Turn a cell into plain Python. It may have magics, and a stub's cell may not even compile."""
        return read_python("", translate(text).code)[0].code

    def is_cell(self, piece: str) -> bool:
        return piece not in self.modules.values()

    def place_of(self, piece: str) -> str:
        return f"{self.reference}, cell {piece}" if self.is_cell(piece) else str(self.secret / piece)


def _reference_in(secret: Path) -> Path | None:
    """Find the notebook that is named after its folder, or else the one that has graded cells."""
    if (named := secret / f"{secret.name}.ipynb").is_file():
        return named
    notebooks = [path for path in sorted(secret.glob("*.ipynb")) if not path.name.startswith(".")]
    graded = [path for path in notebooks if any(cell.is_item for cell in course_cells(read_text(path), path))]
    if len(graded) > 1:
        raise UserError(
            f"{secret} has several notebooks with graded cells: {some_of([path.name for path in graded])}. "
            "Keep one there, and make each of the others a part of its own."
        )
    return graded[0] if graded else None


def _rubric_table(public: Path, reference: Path) -> dict[str, Any]:
    """Give the rubric with the cells' points, whether or not `stubs` has written them to rubric.toml yet."""
    written = read_table(public / "rubric.toml") if (public / "rubric.toml").exists() else {}
    return rubric_table(reference, course_cells(read_text(reference), reference), written)


def _is_code_answer(cell: Cell) -> bool:
    return cell.kind == "code" and cell.role == "answer"
