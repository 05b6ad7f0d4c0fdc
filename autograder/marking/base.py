"""What the marker of each kind of item is given, and what it gives back."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.layout import INSTALLED_COURSE, Course
from autograder.course.part import Part
from autograder.course.rubric import Detail, Item
from autograder.intake.names import base
from autograder.intake.records import Work
from autograder.marking.programs import libraries_of
from autograder.marking.results import Exhibit, ItemResult, Listing, OwnTest, Status, without_tests
from autograder.python.source import Note
from autograder.sandbox.limits import SandboxError
from autograder.sandbox.notices import Notices
from autograder.sandbox.processes import Sandbox

_PYTEST = ("autograder.sandbox.child.pytests", "unittest")
# What students' tests often import. Grading starts many children for each file, and `check` only one.
_OFTEN_IMPORTED = ("unittest.mock", "statistics", "fractions")


def secrets_of(course: Course) -> list[Path]:
    return [course.root / "solutions", INSTALLED_COURSE]


class Conditions:
    """The sandboxes and settings that all the markers of one assignment share."""

    # Is told of each item, as "part.id", when its turn comes.
    progress: Callable[[str], object] = str

    def __init__(
        self, course: Course, name: str, public: bool, seed: int, hide: Iterable[Path], replays: bool
    ) -> None:
        self.public, self.seed = public, seed
        # What the top level of the work in hand draws, once that is known: each figure's line and picture.
        self.drawn: list[tuple[int | None, Exhibit]] | None = None
        self.detail: Detail = "example" if public else course.assignment(name).feedback
        self.judge = course.assignment(name).judge
        parts, self._hidden = course.parts(name), [*secrets_of(course), *hide]
        self.replays, self.parts = replays and self.detail == "example", len(parts)
        self.libraries = sorted({library for part in parts for library in libraries_of(part)})
        self.notices = Notices()
        self._sandboxes = contextlib.ExitStack()
        self.sandbox = self.pytest_sandbox = self.new_sandbox(*self.libraries)
        if any(part.items_of("tests") for part in parts):
            self.pytest_sandbox = self.new_sandbox(*_PYTEST, *(() if public else _OFTEN_IMPORTED))

    def new_sandbox(self, *preload: str) -> Sandbox:
        """With a scratch folder of its own. It is closed with the others."""
        return self._sandboxes.enter_context(Sandbox(self._hidden, preload, self.notices))

    def sandbox_level(self) -> str:
        try:
            return self.sandbox.level
        except SandboxError:
            return "none (the sandbox did not start, so no code was run)"

    def close(self) -> None:
        self._sandboxes.close()


@dataclass
class Marked:
    items: list[ItemResult] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    own_tests: list[OwnTest] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    used: tuple[str, ...] = ()

    def add(self, other: "Marked") -> None:
        self.items += other.items
        self.notes += other.notes
        self.own_tests += other.own_tests


class PartMarker(ABC):
    """Marks one kind of item in one part."""

    def __init__(self, part: Part, conditions: Conditions) -> None:
        self.part, self.conditions = part, conditions

    @abstractmethod
    def mark(self, work: Work, items: list[Item]) -> Marked: ...

    def untested(self, items: list[Item], status: Status, feedback: str) -> Marked:
        return Marked([without_tests(self.part.name, item, status, feedback) for item in items])

    def missing(self, work: Work, items: list[Item], file: Path) -> Marked:
        if any(base(note.file) == file.name for note in work.notes):
            return self.untested(items, "missing", f"{file.name} was handed in, but could not be used.")
        return self.untested(items, "missing", f"No {file.name} was found in the submission.")
