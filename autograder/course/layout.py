"""Finding a course, and where each of its files lives."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from autograder.course.rubric import Item, Kind, Rubric
from autograder.course.settings import Assignment, CourseSettings
from autograder.course.stubs import has_markers, make_stub
from autograder.course.toml import read_toml
from autograder.errors import UserError
from autograder.files import files_under, read_text

SETTINGS = Path("coursework", "course.toml")
ENGINE = Path(__file__).resolve().parents[1]
# A wheel keeps the bundled course beside the engine; a checkout holds both.
INSTALLED_COURSE = ENGINE.parent / "deckmark_course"


@dataclass(frozen=True)
class Part:
    """One module that students write. `public` is all that they receive; `secret` never leaves staff."""

    name: str
    rubric: Rubric
    public: Path
    secret: Path

    @property
    def items(self) -> tuple[Item, ...]:
        return self.rubric.items

    def items_of(self, kind: Kind) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    @cached_property
    def generated_stubs(self) -> dict[Path, str]:
        """What each stub should hold. One whose solution has no markers is the author's to write."""
        solutions = {self.stub: self.reference, self.test_stub: self.model_tests}
        return {stub: make_stub(path) for stub, path in solutions.items() if has_markers(path)}

    def given(self, stub: Path) -> str:
        """What students were given as `stub` or `test_stub`.

        The markers come first, since someone may have worked in the file. In a handout there is only the
        file, with the student's work and perhaps syntax errors in it.
        """
        return self.generated_stubs.get(stub) or (read_text(stub) if stub.is_file() else "")

    @cached_property
    def stub_source(self) -> str:
        return self.given(self.stub)

    @cached_property
    def file_names(self) -> frozenset[str]:
        return frozenset(file.name for file in files_under(self.public))

    @property
    def stub(self) -> Path:
        return self.public / f"{self.name}.py"

    @property
    def test_stub(self) -> Path:
        return self.public / f"test_{self.name}.py"

    @property
    def public_tests(self) -> Path:
        return self.public / "public"

    @property
    def reference(self) -> Path:
        return self.secret / f"{self.name}.py"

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
        """The reference, then the other correct solutions."""
        return [self.reference, *sorted((self.secret / "correct").glob("*.py"))]


@dataclass(frozen=True)
class Course:
    root: Path
    settings: CourseSettings

    @property
    def part_names(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.settings.assignments for name in each.parts))

    def assignment(self, name: str) -> Assignment:
        """The assignment of that name, or the one that holds that part, cut down to the part."""
        for assignment in self.settings.assignments:
            if assignment.name == name:
                return assignment
        for assignment in self.settings.assignments:
            if name in assignment.parts:
                return replace(assignment, name=name, parts=(name,))
        known = dict.fromkeys([*(each.name for each in self.settings.assignments), *self.part_names])
        raise UserError(f"There is no assignment or part called {name!r}. Choose from: {', '.join(known)}.")

    def parts(self, name: str) -> list[Part]:
        return [self.part(part) for part in self.assignment(name).parts]

    def part(self, name: str) -> Part:
        public = self.root / "coursework" / name
        if not public.is_dir():
            raise UserError(
                f"{self.root / SETTINGS}: `parts` lists {name!r}, but {public} is missing. "
                "Add that folder or correct the name."
            )
        return Part(name, read_toml(public / "rubric.toml", Rubric), public, self.root / "solutions" / name)


def load_course(folder: Path | str | None = None) -> Course:
    """The course in `folder`; by default the one that the current folder is in, else the bundled one."""
    root = _default_root() if folder is None else _given_root(Path(folder).resolve())
    return Course(root, read_toml(root / SETTINGS, CourseSettings))


def bundled_root() -> Path | None:
    return _first_course([INSTALLED_COURSE, ENGINE.parent])


def find_root(folder: Path | str | None) -> Path | None:
    """The course that `folder` is; by default the one that the current folder is in."""
    path = Path(folder or ".").resolve()
    if folder is None:
        return _first_course([path, *path.parents])
    return _first_course([path, path.parent] if path.name == SETTINGS.parent.name else [path])


def _given_root(folder: Path) -> Path:
    if root := find_root(folder):
        return root
    raise UserError(f"{folder} is not a course: it has no {SETTINGS}. Give --course the folder that does.")


def _default_root() -> Path:
    if root := find_root(None) or bundled_root():
        return root
    raise UserError("This folder is not inside a course. Change to the handout's folder, or give --course.")


def _first_course(folders: list[Path]) -> Path | None:
    return next((folder for folder in folders if (folder / SETTINGS).is_file()), None)
