"""One part of an assignment, and where each of its files lives."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autograder.course import given
from autograder.course.given import GivenList
from autograder.course.notebook import course_cells, role, student_notebook
from autograder.course.rubric import Item, Kind, Rubric
from autograder.course.stubs import has_markers, make_stub, parse_source
from autograder.files import files_under, read_text
from autograder.python.definitions import is_placeholder
from autograder.python.imports import imported_modules, without_prose
from autograder.python.ipython import writes_in
from autograder.python.names import bound_by
from autograder.python.notebook import Cell


def is_notebook(name: str, folder: Path) -> bool:
    """Beside a module of the same name, a notebook is only one more file."""
    modules = [folder / f"{name}.py", folder / name / "__init__.py"]
    return (folder / f"{name}.ipynb").is_file() and not any(map(Path.exists, modules))


def _gives_a_stub(solution: Path) -> bool:
    """By its markers, or because all that it does is to hold a package together."""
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
    """Modules or a notebook that students write. `public` is all they get; `secret` never leaves staff."""

    name: str
    rubric: Rubric
    public: Path
    secret: Path

    @property
    def items(self) -> tuple[Item, ...]:
        return self.rubric.items

    def items_of(self, kind: Kind) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    @property
    def has_code(self) -> bool:
        """Not if all that it asks for is, say, an essay."""
        by_hand = all(item.kind == "manual" for item in self.items)
        return not by_hand or self.stub.exists() or self.reference.exists()

    @cached_property
    def is_notebook(self) -> bool:
        if self._list.modules:
            return self._list.modules[self.name].endswith(".ipynb")
        return is_notebook(self.name, self.secret)

    @cached_property
    def modules(self) -> dict[str, str]:
        """The file of each module that students fill in, the main one first. A package means all in it."""
        if self._list.modules:
            return self._list.modules
        if self.is_notebook:
            return {self.name: self._main_file} | self._beside_the_notebook()
        return self._files_of([self.name, *self.rubric.modules])

    @property
    def further_modules(self) -> dict[str, str]:
        return {name: file for name, file in self.modules.items() if name != self.name}

    def _beside_the_notebook(self) -> dict[str, str]:
        """Those that the rubric lists, and those in `secret` that the course's own cells import."""
        found = self._files_of(self.rubric.modules)
        cells = [cell for cell in self.reference_cells if cell.kind == "code"]
        ours = "\n".join(cell.source for cell in cells if role(cell) != "answer")
        for name, file in self._files_of(imported_modules(ours)).items():
            # Without markers, a module that is in both folders is a given one.
            is_given = (self.public / file).exists() and not has_markers(self.secret / file)
            if (self.secret / file).is_file() and not is_given and not file.startswith("hidden/"):
                found[name] = file
        # Such a file is only left over from a run of the notebook.
        written = {write.file for write in writes_in(cell.source for cell in cells) if not write.appends}
        return {name: file for name, file in found.items() if file not in written and name != self.name}

    @cached_property
    def written_by_answers(self) -> set[str]:
        """The files of the modules that a notebook's answer cells make with `%%writefile`."""
        answers = [cell.source for cell in self.fullest_cells if role(cell) == "answer"]
        return {
            write.file for write in writes_in(answers) if given.module_name(write.file) and not write.appends
        }

    def _files_of(self, modules: Iterable[str]) -> dict[str, str]:
        folder, found = self.secret, dict[str, str]()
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
        """Those that items own, or own methods of."""
        return {name.partition(".")[0] for name in self.owners}

    def owned_in(self, module: str) -> set[str]:
        return {
            name for item in self.items for name in item.owns if item.homes.get(name, self.name) == module
        }

    @cached_property
    def generated_stubs(self) -> dict[Path, str]:
        """What each stub should hold. One whose solution has no markers is the author's to write."""
        stubs = {}
        if self.is_notebook and self.reference.is_file():
            stubs[self.stub] = student_notebook(self.reference)
        files = (
            self.further_modules.values()
            if self.is_notebook
            else [*self.modules.values(), self.test_stub.name]
        )
        return stubs | {
            self.public / file: make_stub(self.secret / file)
            for file in files
            if _gives_a_stub(self.secret / file)
        }

    def given(self, stub: Path) -> str:
        """What students were given as one of the stubs.

        The markers and a handout's list come first, since someone may have worked in the file. The file
        itself is read only for a stub that the author wrote by hand.
        """
        known = self.generated_stubs | {self.public / file: text for file, text in self._list.stubs.items()}
        return known.get(stub) or (read_text(stub) if stub.is_file() else "")

    @cached_property
    def stub_source(self) -> str:
        """The main module, or a notebook's code without its test cells."""
        if not self.is_notebook:
            return self.given(self.stub)
        return "\n".join(
            cell.source for cell in self.stub_cells if cell.kind == "code" and role(cell) != "test"
        )

    @cached_property
    def stub_sources(self) -> dict[str, str]:
        return {
            name: self.stub_source if name == self.name else self.given(self.public / file)
            for name, file in self.modules.items()
        }

    @cached_property
    def stub_cells(self) -> list[Cell]:
        return course_cells(self.given(self.stub), self.stub)

    @cached_property
    def reference_cells(self) -> list[Cell]:
        return course_cells(read_text(self.reference), self.reference)

    @property
    def fullest_cells(self) -> list[Cell]:
        """The course's cells: with their secrets for staff, and without in a handout. A module has none."""
        if not self.is_notebook:
            return []
        return self.reference_cells if self._staff else self.stub_cells

    def releases(self, path: Path) -> bool:
        return given.is_released(path, "") or given.is_released(path, self.course_code)

    @cached_property
    def given_sizes(self) -> dict[str, int]:
        """Of all that is handed out and is neither a stub nor for the kit itself."""
        stubs = {*self.modules.values(), *self.written_by_answers, self.test_stub.name}
        paths = {path.relative_to(self.public).as_posix(): path for path in files_under(self.public)}
        return {
            name: path.stat().st_size
            for name, path in paths.items()
            if path.is_file() and name not in stubs and not given.is_the_kits(name)
            if (self.releases(path) if self._staff else name in self._list.files)
        }

    def check_given_sizes(self) -> None:
        """Raises UserError if the code is given too much. No data is read, so the answer comes at once."""
        # In a handout the files may have grown, as when they were saved again with other line ends.
        if self._staff and self.has_code:
            given.refuse_over_the_limit(self.public, self.given_sizes)

    @cached_property
    def given_files(self) -> dict[str, bytes]:
        """What the folder that the code runs in starts with."""
        if not self.has_code:
            return {}
        self.check_given_sizes()
        return {name: (self.public / name).read_bytes() for name in sorted(self.given_sizes)}

    @cached_property
    def given_digests(self) -> dict[str, str]:
        """As they were handed out."""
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
    def _main_file(self) -> str:
        return (
            f"{self.name}.ipynb" if self.is_notebook and not self._list.modules else self.modules[self.name]
        )

    @property
    def stub(self) -> Path:
        return self.public / self._main_file

    @property
    def test_stub(self) -> Path:
        return self.public / f"test_{self.name}.py"

    @property
    def public_tests(self) -> Path:
        return self.public / "public"

    @property
    def reference(self) -> Path:
        return self.secret / self._main_file

    @property
    def model_tests(self) -> Path:
        return self.secret / f"test_{self.name}.py"

    @property
    def hidden_tests(self) -> Path:
        return self.secret / "hidden"

    @property
    def faults(self) -> Path:
        return self.secret / "faults.toml"

    @property
    def survivors(self) -> Path:
        return self.secret / "survivors.toml"

    @property
    def correct_solutions(self) -> list[Path]:
        """The reference, then the other correct solutions. One of several modules is a folder."""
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
        """All of it, with the tests, to look for the names of files in."""
        files = [*files_under(self.secret), *files_under(self.public)]
        return "\n".join(without_prose(read_text(file)) for file in files if file.suffix in (".py", ".ipynb"))
