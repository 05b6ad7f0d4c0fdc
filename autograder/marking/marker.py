"""Marking whole submissions, one after another, with one warm parent and one collection of the tests."""

import contextlib
import random
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from autograder.course.layout import INSTALLED_COURSE, Course, Part
from autograder.course.rubric import Item
from autograder.errors import UserError
from autograder.intake.records import Submission, Work
from autograder.intake.work import find_work
from autograder.marking.programs import libraries_of
from autograder.marking.results import ItemResult, Listing, OwnTest, Result
from autograder.python.source import Note, Source
from autograder.sandbox.limits import SandboxError, Stopped
from autograder.sandbox.processes import Sandbox

_PYTEST = ("autograder.sandbox.child.pytests", "unittest")
# What students' tests often import. Grading starts many children for each file, and `check` only one.
_OFTEN_IMPORTED = ("unittest.mock", "statistics", "fractions")
_UNCHECKED = {
    "tests": "Marked when you hand in, by how many planted faults your tests catch.",
    "comments": "Marked when you hand in. Say in your own words why your code does what it does.",
}


@dataclass
class _Marked:
    items: dict[str, ItemResult] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    own_tests: list[OwnTest] = field(default_factory=list)


def secrets_of(course: Course) -> list[Path]:
    return [course.root / "solutions", INSTALLED_COURSE]


class Marker:
    """`public` marks by the public tests, as `check` does. Student code cannot read the paths in `hide`."""

    def __init__(
        self, course: Course, name: str, public: bool = False, seed: int = 0, hide: Iterable[Path] = ()
    ) -> None:
        self._assignment, self._parts = course.assignment(name), course.parts(name)
        self._public, hidden = public, [*secrets_of(course), *hide]
        self._sandbox = self._pytest_sandbox = Sandbox(hidden, libraries_of(self._parts))
        try:
            if any(item.kind == "tests" for part in self._parts for item in part.items):
                self._pytest_sandbox = Sandbox(hidden, _PYTEST if public else (*_PYTEST, *_OFTEN_IMPORTED))
            # Imported here, so that the parents warm up while pytest loads.
            from autograder.marking.code import CodeMarker
            from autograder.marking.own_tests.marker import OwnTestsMarker

            self._tests = {
                part.name: OwnTestsMarker(part, self._pytest_sandbox, seed) for part in self._parts
            }
            detail = "example" if public else self._assignment.feedback
            self.code = {
                part.name: CodeMarker(part, self._sandbox, public, seed, detail) for part in self._parts
            }
        except BaseException:
            self.close()
            raise

    def mark(self, submission: Submission) -> Result:
        parts = [self._mark_part(submission, part, list(part.items)) for part in self._parts]
        return Result(
            student=submission.student,
            name=submission.name,
            assignment=self._assignment.name,
            items=tuple(item for part in parts for item in part.items.values()),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            listings=tuple(listing for part in parts for listing in part.listings),
            own_tests=tuple(test for part in parts for test in part.own_tests),
            sandbox=self._level(),
        )

    def mark_item(self, submission: Submission, part_name: str, item_id: str) -> ItemResult:
        """One item alone, and so without follow-through."""
        part = self.code[part_name].part
        items = [item for item in part.items if item.id == item_id]
        return self._mark_part(submission, part, items).items[item_id]

    def _mark_part(self, submission: Submission, part: Part, items: list[Item]) -> _Marked:
        marked, work = _Marked(), None
        with _faults_flagged(marked, part, items):
            work = find_work(submission, part)
        if work is None:
            return marked
        marked.notes, marked.listings = list(work.notes), _listings(part, work)
        if code := [item for item in items if item.kind == "code"]:
            with _faults_flagged(marked, part, code):
                self._mark_code(work, part, code, marked)
        for item in (item for item in items if item.kind != "code"):
            with _faults_flagged(marked, part, [item]):
                marked.items[item.id] = self._mark_other(work, part, item, marked)
        marked.items = {item.id: marked.items[item.id] for item in items}
        return marked

    def _mark_code(self, work: Work, part: Part, items: list[Item], marked: _Marked) -> None:
        from autograder.marking import verdicts

        if work.main:
            results, notes = self.code[part.name].mark(work.main, work.helpers, items)
            marked.notes += notes
        else:
            text = f"No {part.name}.py was found in the submission."
            results = [verdicts.without_tests(part.name, item, "missing", text) for item in items]
        marked.items |= {result.id: result for result in results}

    def _mark_other(self, work: Work, part: Part, item: Item, marked: _Marked) -> ItemResult:
        from autograder.marking import verdicts

        if self._public:
            if item.kind == "tests":
                marked.own_tests, notes = self._tests[part.name].try_out(work, item)
                marked.notes += notes
            return verdicts.without_tests(part.name, item, "unchecked", _UNCHECKED[item.kind])
        if item.kind == "comments":
            from autograder.marking.comments import mark_comments

            return mark_comments(part, item, work)
        result, notes = self._tests[part.name].mark(work, item)
        marked.notes += notes
        return result

    def _level(self) -> str:
        try:
            return self._sandbox.level
        except SandboxError:
            return "none (the sandbox did not start, so no code was run)"

    def close(self) -> None:
        try:
            self._sandbox.close()
        finally:
            self._pytest_sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


@contextlib.contextmanager
def _faults_flagged(marked: _Marked, part: Part, items: list[Item]) -> Iterator[None]:
    """A failure of the grader's own leaves these items to staff, and the others as they are."""
    from autograder.marking import verdicts

    chance = random.getstate()
    try:
        yield
    except UserError:
        raise
    except (Exception, SandboxError, Stopped) as error:
        cause = "".join(traceback.format_exception(error, limit=-3))
        marked.items |= {item.id: verdicts.fault(part.name, item, cause) for item in items}
    finally:
        random.setstate(chance)  # Each test seeds it, which the caller does not expect.


def _listings(part: Part, work: Work) -> list[Listing]:
    roles: dict[Literal["main", "tests", "helper"], Iterable[Source | None]]
    roles = {"main": [work.main], "tests": [work.tests], "helper": work.helpers.values()}
    listings: dict[str, Listing] = {}
    for role, sources in roles.items():
        for source in filter(None, sources):
            listing = Listing(part=part.name, role=role, file=source.file, text=source.text)
            listings.setdefault(source.file, listing)
    return [listing for listing in listings.values() if listing.text]
