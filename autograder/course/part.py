"""One part of an assignment, and where each of its files lives."""

import ast
import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from autograder.course import given, hidden
from autograder.course.given import GivenList
from autograder.course.rubric import Item, Rubric
from autograder.course.stubs import has_markers, make_stub, parse_source, without_markers
from autograder.course.toml import read_toml
from autograder.errors import UserError
from autograder.features import Feature
from autograder.files import files_under, read_text
from autograder.source.bindings import bound_by
from autograder.source.imports import without_prose
from autograder.source.notebook import Cell
from autograder.source.written import is_placeholder

# The text of `Part.guidance_for` that holds the model answer begins with this.
MODEL_ANSWER = "Model answer"
# A solution is held in pieces that can be edited, and then handed in as a student would. A piece is the code
# of a module, by its name. In a notebook it is an answer cell by its `grade_id`, or a module by the name of
# its file.
Pieces = dict[str, str]


def _gives_a_stub(solution: Path) -> bool:
    """Say whether a stub is made from this file: it has markers, or it only holds a package together."""
    if solution.name == "__init__.py" and solution.is_file() and not has_markers(solution):
        return all(
            isinstance(node, ast.Import | ast.ImportFrom)
            or is_placeholder(node)
            or bound_by(node) == ["__all__"]
            for node in parse_source(solution).body
        )
    return has_markers(solution)


@dataclass(frozen=True)
class Part:
    """The modules that students write. `public` is all that they get, and `secret` never leaves staff.

    A feature may have a subclass for coursework of another form, such as a notebook.
    """

    # A subclass belongs to this feature, which names what intake and marking use for such a part.
    FEATURE: ClassVar[Feature] = Feature()
    is_notebook: ClassVar[bool] = False

    name: str
    rubric: Rubric
    public: Path
    secret: Path

    @property
    def items(self) -> tuple[Item, ...]:
        return self.rubric.items

    def items_of(self, kind: str) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    @property
    def has_code(self) -> bool:
        """Whether the part has code. It has none if all that it asks for is, say, an essay."""
        by_hand = all(item.kind == "manual" for item in self.items)
        return not by_hand or self.stub.exists() or self.reference.exists()

    @classmethod
    def found_in(cls, name: str, public: Path, secret: Path) -> "Part | None":
        """Give the part that these folders hold, or None if they hold none of this form."""
        return (
            cls(name, read_toml(public / "rubric.toml", Rubric), public, secret) if public.is_dir() else None
        )

    def with_items(self, items: Iterable[Item]) -> "Part":
        return dataclasses.replace(self, rubric=replace(self.rubric, items=tuple(items)))

    def with_default_limits(self) -> "Part":
        """Give the part with the limits that its items have where the rubric states none."""
        return self

    @property
    def main_module(self) -> str:
        """The name under which the student's main file is run."""
        return self.name

    @cached_property
    def modules(self) -> dict[str, str]:
        """The file of each module that students fill in, the main one first.

        A package gives all its modules.
        """
        return self._list.modules or self._staff_modules()

    def _staff_modules(self) -> dict[str, str]:
        return self._files_of([self.name, *self.rubric.modules])

    @property
    def further_modules(self) -> dict[str, str]:
        return {name: file for name, file in self.modules.items() if name != self.name}

    def _files_of(self, modules: Iterable[str]) -> dict[str, str]:
        folder = self.secret
        found: dict[str, str] = {}
        for name in modules:
            package = folder / name.replace(".", "/")
            if (package / "__init__.py").is_file() or (name != self.name and package.is_dir()):
                paths = [file.relative_to(folder).as_posix() for file in files_under(package)]
                found |= dict(
                    sorted((given.module_name(path), path) for path in paths if given.module_name(path))
                )
            else:
                found[name] = f"{name.replace('.', '/')}.py"
        return found

    @cached_property
    def owners(self) -> dict[str, str]:
        """The id of the item that owns each name."""
        return {name: item.id for item in self.items for name in item.owns}

    @cached_property
    def top_level_names(self) -> set[str]:
        """The top-level names that items own, or own methods of."""
        return {name.partition(".")[0] for name in self.owners}

    def owned_in(self, module: str) -> set[str]:
        return {
            name for item in self.items for name in item.owns if item.homes.get(name, self.name) == module
        }

    @cached_property
    def generated_stubs(self) -> dict[Path, str]:
        """The text that each stub should hold. If a solution has no markers, the author writes its stub."""
        return self._stubs_from_markers([*self.modules.values(), self.test_stub.name])

    def _stubs_from_markers(self, files: Iterable[str]) -> dict[Path, str]:
        return {
            self.public / file: make_stub(self.secret / file)
            for file in files
            if _gives_a_stub(self.secret / file)
        }

    def given(self, stub: Path) -> str:
        """Give the text that students were given as one of the stubs.

        The markers and a handout's list come first, since someone may have worked in the file. The file
        itself is read only for a stub that the author wrote by hand.
        """
        known = self.generated_stubs | {self.public / file: text for file, text in self._list.stubs.items()}
        return known.get(stub) or (read_text(stub) if stub.is_file() else "")

    @property
    def released_stubs(self) -> dict[Path, str]:
        """The stubs that a handout has in another form than the staff's course does."""
        return {}

    @cached_property
    def stub_source(self) -> str:
        """The code of the main file, as students were given it."""
        return self.given(self.stub)

    @cached_property
    def stub_sources(self) -> dict[str, str]:
        return {
            name: self.stub_source if name == self.name else self.given(self.public / file)
            for name, file in self.modules.items()
        }

    def read_solution(self, path: Path, markers: bool = True) -> Pieces:
        """Read one of `correct_solutions`. Any module that it lacks is taken from the reference.

        A module keeps its `markers`, so that its lines keep their numbers.
        """
        if not self.reference.is_file():
            raise UserError(
                f"{self.reference} is missing. Grading needs the staff copy of the course, with solutions/."
            )
        pieces: Pieces = {}
        for module, file in self.modules.items():
            own: Path | None = None
            if path.is_dir():
                own = path / file
            elif module == self.name:
                own = path
            pieces |= self._read_pieces(module, own if own and own.is_file() else self.secret / file, markers)
        return pieces

    def _read_pieces(self, piece: str, path: Path, markers: bool) -> Pieces:
        parse_source(path)  # A syntax error is the author's to correct, and is not rescued.
        return {piece: read_text(path) if markers else without_markers(read_text(path))}

    def stub_pieces(self) -> Pieces:
        return self.stub_sources

    def as_handed_in(self, pieces: Pieces) -> dict[str, bytes]:
        return {self.modules[module]: text.encode() for module, text in pieces.items()}

    def as_python(self, text: str) -> str:
        """Give the text of a piece as plain Python."""
        return text

    def place_of(self, piece: str) -> str:
        """Say where a piece of the reference is, in a message to the author."""
        return str(self.secret / self.modules[piece])

    # The next few methods give empty answers here. A part that has cells overrides them.

    def is_cell(self, piece: str) -> bool:
        return False

    @cached_property
    def stub_cells(self) -> list[Cell]:
        return []

    @property
    def fullest_cells(self) -> list[Cell]:
        """The course's cells: with their secrets for staff, and without them in a handout."""
        return []

    @property
    def solved_cells(self) -> list[str]:
        """The source of each code cell, as a student with full marks might have left it."""
        return []

    @cached_property
    def written_by_answers(self) -> set[str]:
        """The files of the modules that answer cells make with `%%writefile`."""
        return set()

    def cells_tested_by(self, item: Item, public: bool) -> list[str]:
        """Give the `grade_id` of each answer cell that the item's test is about."""
        return []

    def guidance_for(self, item: Item) -> list[str]:
        """Give what only the person who marks the item sees beside the answer, such as a mark scheme."""
        return []

    def unrun_checks(self) -> list[str]:
        """Give the author a message for each test cell whose checks would not be run."""
        return []

    def generated_rubric(self, with_titles: bool) -> dict[str, Any] | None:
        """Give what rubric.toml should hold, if the cells decide that. A rubric is sound without titles."""
        return None

    def releases(self, path: Path) -> bool:
        return given.is_released(path, "") or given.is_released(path, self.course_code)

    @cached_property
    def given_sizes(self) -> dict[str, int]:
        """The size of each file that is handed out and is neither a stub nor for the kit itself."""
        stubs = {*self.modules.values(), *self.written_by_answers, self.test_stub.name}
        paths = {path.relative_to(self.public).as_posix(): path for path in files_under(self.public)}
        return {
            name: path.stat().st_size
            for name, path in paths.items()
            if path.is_file() and name not in stubs and not given.is_the_kits(name)
            if (self.releases(path) if self._staff else name in self._list.files)
        }

    def check_given_sizes(self) -> None:
        """Raise UserError if the part gives too many files or bytes. This is quick, since no data is read."""
        # In a handout the files may have grown, as when they were saved again with other line ends.
        if self._staff and self.has_code:
            given.refuse_over_the_limit(self.public, self.given_sizes)

    @cached_property
    def given_files(self) -> dict[str, bytes]:
        """The files that are in the folder when the code starts to run."""
        if not self.has_code:
            return {}
        self.check_given_sizes()
        return {name: (self.public / name).read_bytes() for name in sorted(self.given_sizes)}

    @cached_property
    def given_digests(self) -> dict[str, str]:
        """The fingerprint of each given file, as it was handed out."""
        self.check_given_sizes()
        return self._list.files or {
            name: given.digest((self.public / name).read_bytes()) for name in sorted(self.given_sizes)
        }

    @cached_property
    def given_modules(self) -> set[str]:
        return set(filter(None, map(given.module_name, self.given_files)))

    @cached_property
    def file_names(self) -> frozenset[str]:
        return frozenset(file.name for file in files_under(self.public))

    @property
    def stub(self) -> Path:
        return self.public / self.modules[self.name]

    @property
    def test_stub(self) -> Path:
        return self.public / f"test_{self.name}.py"

    @property
    def public_tests(self) -> Path:
        return self.public / "public"

    @property
    def reference(self) -> Path:
        return self.secret / self.modules[self.name]

    @property
    def model_tests(self) -> Path:
        return self.secret / f"test_{self.name}.py"

    @property
    def hidden_tests(self) -> Path:
        return self.secret / "hidden"

    @property
    def marking_tests(self) -> Path:
        """The folder of the tests that give the marks."""
        return self.public_tests if self.marked_by_public_tests else self.hidden_tests

    @cached_property
    def marked_by_public_tests(self) -> bool:
        """Whether the public tests give the marks. Tests of an answer's form alone never do."""
        return (
            self._is_marked_by_test_files
            and not hidden.may_hold_tests(self.hidden_tests)
            and not any(item.form_only for item in self.items)
        )

    def sign_of_mislaid_tests(self) -> str:
        """Give a message if the part has no hidden test to run, and yet seems meant to have some."""
        if not self._is_marked_by_test_files:
            return ""
        if hidden.may_hold_tests(self.hidden_tests):
            return hidden.why_none_is_run(self.hidden_tests)
        if forms := [item.id for item in self.items if item.form_only]:
            return (
                f"{self.hidden_tests} has no tests, and the public ones check only the form of "
                f"{', '.join(forms)}. Put the hidden tests there. If the public tests are to give the marks, "
                "remove `form_only` from rubric.toml."
            )
        return ""

    @property
    def _is_marked_by_test_files(self) -> bool:
        """A notebook's tests are its cells, and a handout cannot know how it is marked."""
        return self._staff and not self.is_notebook and bool(self.items_of("code"))

    @property
    def faults(self) -> Path:
        return self.secret / "faults.toml"

    @property
    def survivors(self) -> Path:
        return self.secret / "survivors.toml"

    @property
    def correct_solutions(self) -> list[Path]:
        """The reference, then the other correct solutions. A solution with several modules is a folder."""
        found = sorted((self.secret / "correct").glob("[!._]*"))
        folders = [path for path in found if path.is_dir() and len(self.modules) > 1]
        files = sorted((self.secret / "correct").glob(f"*{self.reference.suffix}"))
        return [self.reference, *files, *folders]

    @cached_property
    def _staff(self) -> bool:
        return self.secret.is_dir()

    @cached_property
    def _list(self) -> GivenList:
        return GivenList() if self._staff else given.read_list(self.public)

    @cached_property
    def course_code(self) -> str:
        """All of the part's code, with the tests. It is searched for the names of files."""
        files = [*files_under(self.secret), *files_under(self.public)]
        return "\n".join(without_prose(read_text(file)) for file in files if file.suffix in (".py", ".ipynb"))
