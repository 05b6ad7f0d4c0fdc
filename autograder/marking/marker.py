"""Marking whole submissions, one after another, with the marker that each kind of item has."""

import contextlib
import random
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, cast

from autograder.course.layout import Course
from autograder.course.limits import with_defaults
from autograder.course.part import Part
from autograder.course.rubric import Item, Kind
from autograder.errors import UserError
from autograder.intake.records import Submission, Work
from autograder.intake.work import find_work
from autograder.marking import rules
from autograder.marking.base import Conditions, Marked, PartMarker
from autograder.marking.results import ItemResult, Listing, Result, as_shown, fault
from autograder.marking.slips.mistakes import Mistakes
from autograder.python.source import Source
from autograder.sandbox.limits import SandboxError, Stopped

if TYPE_CHECKING:
    from autograder.marking.code import CodeMarker
    from autograder.marking.plain.witness import Witness


def _markers(part: Part) -> dict[Kind, type[PartMarker]]:
    """Imported late, so that the sandboxes warm up while pytest loads."""
    from autograder.marking.code import CodeMarker
    from autograder.marking.comments import CommentsMarker
    from autograder.marking.manual import ManualMarker
    from autograder.marking.notebooks.marker import NotebookMarker
    from autograder.marking.own_tests.marker import OwnTestsMarker
    from autograder.marking.style import StyleMarker

    return {
        "code": NotebookMarker if part.is_notebook else CodeMarker,
        "tests": OwnTestsMarker,
        "comments": CommentsMarker,
        "manual": ManualMarker,
        "style": StyleMarker,
    }


def _witness_of(code: PartMarker) -> "Witness":
    from autograder.marking.plain.witness import Witness

    return Witness(cast("CodeMarker", code))


class Marker:
    """`public` marks by the public tests, as `check` does. Student code cannot read the paths in `hide`.

    With `replays`, the examples that feedback draws get a `Failure.replay`.
    """

    def __init__(
        self,
        course: Course,
        name: str,
        public: bool = False,
        seed: int = 0,
        hide: Iterable[Path] = (),
        replays: bool = False,
    ) -> None:
        self._name, self._parts = name, [with_defaults(part) for part in course.parts(name)]
        self._mistakes = {part.name: Mistakes(part) for part in self._parts}
        self._marked = 0
        self._conditions = Conditions(course, name, public, seed, hide, replays)
        try:
            # A student cannot correct the rubric, and need not have every library that it forbids.
            if not public and (mistakes := [each for part in self._parts for each in rules.mistakes(part)]):
                raise UserError("\n".join(mistakes))
            self._markers = {part.name: self._markers_of(part) for part in self._parts}
            if not public:
                self._fit_limits()
            self._witnesses = {
                part.name: _witness_of(self._markers[part.name]["code"]) for part in self._parts
            }
        except BaseException:
            self.close()
            raise

    def _markers_of(self, part: Part) -> dict[Kind, PartMarker]:
        return {kind: marker(part, self._conditions) for kind, marker in _markers(part).items()}

    def _fit_limits(self) -> None:
        """Start again with each part whose reference needs more room than the default limits leave."""
        for index, part in enumerate(self._parts):
            code = cast("CodeMarker", self._markers[part.name]["code"])
            if fitted := code.fitter.finish(code.check_tests):
                self._parts[index], self._markers[part.name] = fitted, self._markers_of(fitted)

    def fitted_part(self, name: str) -> Part:
        """With the limits that it is marked under."""
        return next(part for part in self._parts if part.name == name)

    def mark(self, submission: Submission, progress: Callable[[str], object] = str) -> Result:
        self._conditions.progress = progress
        parts = self._mark_parts(submission, [(part, list(part.items)) for part in self._parts])
        return Result(
            student=submission.student.id,
            name=submission.student.name,
            assignment=self._name,
            items=tuple(item for part in parts for item in part.items),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            listings=tuple(listing for part in parts for listing in part.listings),
            own_tests=tuple(test for part in parts for test in part.own_tests),
            used=tuple(path for part in parts for path in part.used),
            sandbox=self._conditions.sandbox_level(),
        )

    def mark_item(self, submission: Submission, part_name: str, item_id: str) -> ItemResult:
        """One item alone, and so without follow-through."""
        part = next(part for part in self._parts if part.name == part_name)
        items = [item for item in part.items if item.id == item_id]
        return self._mark_parts(submission, [(part, items)])[0].items[0]

    @property
    def may_be_spoilt(self) -> bool:
        """Whether the last result may come of what the tests left in this process for an earlier student."""
        return self._marked > 1 and any(witness.suspects_worker for witness in self._witnesses.values())

    def _mark_parts(self, submission: Submission, parts: list[tuple[Part, list[Item]]]) -> list[Marked]:
        """Every part is marked apart before any has its plain run, in which student code can read secrets."""
        chance, self._marked = random.getstate(), self._marked + 1
        drafts = [(part, items, *self._mark_apart(submission, part, items)) for part, items in parts]
        for part, items, marked, work in drafts:
            if work:
                self._finish(part, items, marked, work)
            by_id = {result.id: result for result in marked.items}
            marked.items = [as_shown(by_id[item.id], item, self._conditions.public) for item in items]
        random.setstate(chance)  # Each test seeds it, which the caller does not expect.
        return [marked for _, _, marked, _ in drafts]

    def _mark_apart(
        self, submission: Submission, part: Part, items: list[Item]
    ) -> tuple[Marked, Work | None]:
        marked, self._conditions.drawn = Marked(), None
        with _flagging(marked, part, items):
            work = find_work(submission, part)
            marked.notes, marked.listings, marked.used = list(work.notes), _listings(part, work), work.used
            for kind, marker in self._markers[part.name].items():
                mark = self._witnesses[part.name].mark_apart if kind == "code" else marker.mark
                if own := [item for item in items if item.kind == kind]:
                    self._conditions.progress(f"{part.name}.{own[0].id}")
                    with _flagging(marked, part, own):
                        marked.add(mark(work, own))
            marked.notes += self._conditions.notices.take(work.main)
            return marked, work
        return marked, None

    def _finish(self, part: Part, items: list[Item], marked: Marked, work: Work) -> None:
        tested = {item.id: item for item in items if item.kind == "code"}
        results = [result for result in marked.items if result.id in tested]
        marked.items = [result for result in marked.items if result.id not in tested]
        notices = self._conditions.notices
        with _flagging(marked, part, list(tested.values())), notices.beside_secrets():
            marked.items += self._witnesses[part.name].review(work, results)
        marked.notes += notices.take(work.main)
        with _flagging(marked, part, items):
            self._apply_rules(marked, part, work, items)
            self._mistakes[part.name].tell(marked, work)

    def _apply_rules(self, marked: Marked, part: Part, work: Work, items: list[Item]) -> None:
        """An item's later result takes the place of its earlier one."""
        judge = rules.Judge(part, work, self._conditions.public)
        results = {result.id: result for result in marked.items}
        for item in items:
            with _flagging(marked, part, [item]):
                marked.add(judge.charge(item, results[item.id]))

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
            listing = Listing(
                part=part.name, role=role, file=source.file, text=source.text, cells=source.cells
            )
            listings.setdefault(source.file, listing)
    return [listing for listing in listings.values() if listing.text]
