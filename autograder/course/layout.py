"""Finding a course and its parts."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.course.settings import Assignment, CourseSettings, as_name
from autograder.course.toml import read_toml
from autograder.errors import UserError
from autograder.features import installed, load

SETTINGS = Path("coursework", "course.toml")
ENGINE = Path(__file__).resolve().parents[1]
# A wheel keeps the bundled course beside the engine; a checkout holds both.
INSTALLED_COURSE = ENGINE.parent / "deckmark_course"


@dataclass(frozen=True)
class Course:
    root: Path
    settings: CourseSettings

    @property
    def part_names(self) -> list[str]:
        return list(
            dict.fromkeys(name for assignment in self.settings.assignments for name in assignment.parts)
        )

    def assignment(self, name: str) -> Assignment:
        """Give the assignment of that name, or the one that holds that part, cut down to the part."""
        name = self._as_listed(name)
        for assignment in self.settings.assignments:
            if assignment.name == name:
                return assignment
        for assignment in self.settings.assignments:
            if name in assignment.parts:
                return replace(assignment, name=name, parts=(name,))
        known = dict.fromkeys(
            [*(assignment.name for assignment in self.settings.assignments), *self.part_names]
        )
        raise UserError(f"There is no assignment or part called {name!r}. Choose from: {', '.join(known)}.")

    def _as_listed(self, name: str) -> str:
        """Let "Problem Set 1" be typed for Problem_Set_1."""
        listed = {*(assignment.name for assignment in self.settings.assignments), *self.part_names}
        return as_name(name) if name not in listed and as_name(name) in listed else name

    def requires(self, name: str) -> tuple[str, ...]:
        """Give the packages that the whole course lists, and then those that this assignment does."""
        return (*self.settings.requires, *self.assignment(name).requires)

    def handed_in_as(self, name: str) -> str:
        """Give the name of the whole assignment, if this names only one of its parts."""
        name, assignments = self._as_listed(name), self.settings.assignments
        if any(assignment.name == name for assignment in assignments):
            return name
        return next((assignment.name for assignment in assignments if name in assignment.parts), name)

    def parts(self, name: str) -> list[Part]:
        return [self.part(part) for part in self.assignment(name).parts]

    def item_names(self, name: str) -> tuple[str, ...]:
        """Give each item of the assignment, as "part.id"."""
        return tuple(f"{part.name}.{item.id}" for part in self.parts(name) for item in part.items)

    def part(self, name: str) -> Part:
        return part_in(self.root, self._as_listed(name))

    def lesson_of(self, part: Part) -> Path | None:
        lesson = self.root / "notebooks" / f"{part.name}.ipynb"
        return lesson if part.name != "marking" and lesson.exists() else None


def part_in(root: Path, name: str) -> Part:
    public, secret = root / "coursework" / name, root / "solutions" / name
    forms: list[type[Part]] = [*(load(feature.part) for feature in installed() if feature.part), Part]
    part = next(filter(None, (form.found_in(name, public, secret) for form in forms)), None)
    if not part:
        raise UserError(
            f"{root / SETTINGS}: `parts` lists {name!r}, but {public} is missing. "
            "Add that folder or correct the name."
        )
    if part.has_code and not part.is_notebook and not name.isidentifier():
        raise UserError(
            f"{root / SETTINGS}: {name!r} cannot be the name of a module, and {secret} has no notebook with "
            "graded cells. Add the notebook, or use a name such as word_games."
        )
    homes = {module for item in part.items for module in item.homes.values()}
    for module in homes - {*part.rubric.modules, *part.modules}:
        raise UserError(
            f"{public / 'rubric.toml'}: `functions` names the module {module}. Add it to `modules`."
        )
    return part


def load_course(folder: Path | str | None = None) -> Course:
    """Load the course in `folder`. The default is the one around the current folder, else the bundled one."""
    root = _default_root() if folder is None else _given_root(Path(folder).resolve())
    return Course(root, read_toml(root / SETTINGS, CourseSettings))


def bundled_root() -> Path | None:
    return _first_course([INSTALLED_COURSE, ENGINE.parent])


def find_root(folder: Path | str | None) -> Path | None:
    """Find the root of the course that `folder` is, or by default of the one around the current folder."""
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
