"""Marking whole submissions, one after another, with one warm parent and one collection of the tests."""

import random
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from autograder.course.layout import INSTALLED_COURSE, Course, Part
from autograder.course.rubric import Item
from autograder.errors import UserError
from autograder.intake.records import Note, Source, Submission, Work
from autograder.intake.work import find_work
from autograder.marking.results import ItemResult, Listing, Result
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.stops import SandboxError


def secrets_of(course: Course) -> list[Path]:
    return [course.root / "solutions", INSTALLED_COURSE]


class Marker:
    """`public` marks by the public tests, as `check` does. Student code cannot read the paths in `hide`."""

    def __init__(
        self, course: Course, name: str, public: bool = False, seed: int = 0, hide: Iterable[Path] = ()
    ) -> None:
        self._assignment, self._parts = course.assignment(name), course.parts(name)
        self._sandbox = Sandbox([*secrets_of(course), *hide])
        try:
            # Imported here, so that the parent warms up while pytest loads.
            from autograder.marking.code import CodeMarker

            detail = "example" if public else self._assignment.feedback
            self.code = {
                part.name: CodeMarker(part, self._sandbox, public, seed, detail) for part in self._parts
            }
        except BaseException:
            self.close()
            raise

    def mark(self, submission: Submission) -> Result:
        items: list[ItemResult] = []
        notes: list[Note] = []
        listings: list[Listing] = []
        for part in self._parts:
            work, marked, more = self._mark_part(submission, part, list(part.items))
            items += marked
            notes += [*work.notes, *more]
            listings += _listings(part, work)
        return Result(
            student=submission.student,
            name=submission.name,
            assignment=self._assignment.name,
            items=tuple(items),
            notes=tuple(dict.fromkeys(notes)),
            listings=tuple(listings),
            sandbox=self._level(),
        )

    def mark_item(self, submission: Submission, part_name: str, item_id: str) -> ItemResult:
        """One item alone, and so without follow-through."""
        part = self.code[part_name].part
        return self._mark_part(submission, part, [item for item in part.items if item.id == item_id])[1][0]

    def _mark_part(
        self, submission: Submission, part: Part, items: list[Item]
    ) -> tuple[Work, list[ItemResult], list[Note]]:
        from autograder.marking import verdicts

        work, chance = Work(), random.getstate()
        try:
            work = find_work(submission, part)
            results, notes = self._mark_work(work, part, items)
        except UserError:
            raise
        except (Exception, SandboxError) as error:
            cause = "".join(traceback.format_exception(error, limit=-3))
            results, notes = [verdicts.fault(part.name, item, cause) for item in items], []
        finally:
            random.setstate(chance)  # Each test seeds it, which the caller does not expect.
        return work, results, notes

    def _mark_work(self, work: Work, part: Part, items: list[Item]) -> tuple[list[ItemResult], list[Note]]:
        from autograder.marking import verdicts

        code = [item for item in items if item.kind == "code"]
        if work.main and code:
            marked, notes = self.code[part.name].mark(work.main, work.helpers, code)
        else:
            text = f"No {part.name}.py was found in the submission."
            marked, notes = [verdicts.without_tests(part.name, item, "missing", text) for item in code], []
        by_id = {result.id: result for result in marked}
        for item in items:
            if item.kind != "code":
                by_id[item.id] = verdicts.without_tests(
                    part.name, item, "unchecked", "Marked when you hand in."
                )
        return [by_id[item.id] for item in items], notes

    def _level(self) -> str:
        try:
            return self._sandbox.level
        except SandboxError:
            return "none (the sandbox did not start, so no code was run)"

    def close(self) -> None:
        self._sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _listings(part: Part, work: Work) -> list[Listing]:
    roles: dict[Literal["main", "tests", "helper"], Iterable[Source | None]]
    roles = {"main": [work.main], "tests": [work.tests], "helper": work.helpers.values()}
    listings: dict[str, Listing] = {}
    for role, sources in roles.items():
        for source in filter(None, sources):
            listing = Listing(part=part.name, role=role, file=source.file, text=source.text)
            listings.setdefault(source.file, listing)
    return [listing for listing in listings.values() if listing.text]
