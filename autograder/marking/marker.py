"""Marking whole submissions, one after another, with the marker that each kind of item has."""

import contextlib
import random
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, Self

from autograder.course.layout import Course, Part
from autograder.course.rubric import Item, Kind
from autograder.errors import UserError
from autograder.intake.records import Submission, Work
from autograder.intake.work import find_work
from autograder.marking.base import Conditions, Marked, PartMarker
from autograder.marking.results import ItemResult, Listing, Result, fault
from autograder.python.source import Source
from autograder.sandbox.limits import SandboxError, Stopped


def _markers() -> dict[Kind, type[PartMarker]]:
    """Imported late, so that the sandboxes warm up while pytest loads."""
    from autograder.marking.code import CodeMarker
    from autograder.marking.comments import CommentsMarker
    from autograder.marking.own_tests.marker import OwnTestsMarker

    return {"code": CodeMarker, "tests": OwnTestsMarker, "comments": CommentsMarker}


class Marker:
    """`public` marks by the public tests, as `check` does. Student code cannot read the paths in `hide`."""

    def __init__(
        self, course: Course, name: str, public: bool = False, seed: int = 0, hide: Iterable[Path] = ()
    ) -> None:
        self._name, self._parts = name, course.parts(name)
        self._conditions = Conditions(course, name, public, seed, hide)
        try:
            self._markers = {
                part.name: {kind: marker(part, self._conditions) for kind, marker in _markers().items()}
                for part in self._parts
            }
        except BaseException:
            self.close()
            raise

    def mark(self, submission: Submission) -> Result:
        parts = [self._mark_part(submission, part, list(part.items)) for part in self._parts]
        return Result(
            student=submission.student.id,
            name=submission.student.name,
            assignment=self._name,
            items=tuple(item for part in parts for item in part.items),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            listings=tuple(listing for part in parts for listing in part.listings),
            own_tests=tuple(test for part in parts for test in part.own_tests),
            sandbox=self._conditions.sandbox_level(),
        )

    def mark_item(self, submission: Submission, part_name: str, item_id: str) -> ItemResult:
        """One item alone, and so without follow-through."""
        part = next(part for part in self._parts if part.name == part_name)
        return self._mark_part(submission, part, [item for item in part.items if item.id == item_id]).items[0]

    def _mark_part(self, submission: Submission, part: Part, items: list[Item]) -> Marked:
        marked, chance = Marked(), random.getstate()
        with _flagging(marked, part, items):
            work = find_work(submission, part)
            marked.notes, marked.listings = list(work.notes), _listings(part, work)
            for kind, marker in self._markers[part.name].items():
                if own := [item for item in items if item.kind == kind]:
                    with _flagging(marked, part, own):
                        marked.add(marker.mark(work, own))
        random.setstate(chance)  # Each test seeds it, which the caller does not expect.
        by_id = {result.id: result for result in marked.items}
        marked.items = [by_id[item.id] for item in items]
        return marked

    def close(self) -> None:
        self._conditions.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


@contextlib.contextmanager
def _flagging(marked: Marked, part: Part, items: list[Item]) -> Iterator[None]:
    """A failure of the grader's own leaves these items to staff, and the others as they are."""
    try:
        yield
    except UserError:
        raise
    except (Exception, SandboxError, Stopped) as error:
        cause = "".join(traceback.format_exception(error, limit=-3))
        marked.items += [fault(part.name, item, cause) for item in items]


def _listings(part: Part, work: Work) -> list[Listing]:
    roles: dict[Literal["main", "tests", "helper"], Iterable[Source | None]]
    roles = {"main": [work.main], "tests": [work.tests], "helper": work.helpers.values()}
    listings: dict[str, Listing] = {}
    for role, sources in roles.items():
        for source in filter(None, sources):
            listing = Listing(part=part.name, role=role, file=source.file, text=source.text)
            listings.setdefault(source.file, listing)
    return [listing for listing in listings.values() if listing.text]
