"""One part's tests, loaded once, and the ways in which `verify` runs them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, cast

from autograder.course.layout import Course
from autograder.course.rubric import Item
from autograder.files import read_text
from autograder.intake.records import Submission
from autograder.marking.attempts import Manner, Runner
from autograder.marking.code import CodeMarker
from autograder.marking.marker import Marker
from autograder.marking.outcomes import Outcome
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.results import ItemResult
from autograder.sandbox.program import Program

T = TypeVar("T")


class Verifier(Marker):
    def __init__(self, course: Course, name: str) -> None:
        super().__init__(course, name)
        self.code = cast(CodeMarker, self._markers[name]["code"])
        self.part, self.items, self.hidden = self.code.part, self.code.items, self.code.runner
        self.code.check_tests()

    def run(self, trial: Callable[["Verifier"], T]) -> T:
        return trial(self)

    @cached_property
    def public(self) -> Runner:
        runner = replace(self.hidden, suite=Suite(self.part, self.part.public_tests), on_reference={})
        self.code.collect(runner, self.program(read_text(self.part.reference)))
        return runner

    def program(self, source: str) -> Program:
        """After the same trial of its top level that a submission gets."""
        return self.code.prepare(self.code.work_of(source))[0]

    def failures(self, runner: Runner, source: str, items: list[Item], explained: bool) -> Iterator[Outcome]:
        """Each item's first failed test. An item is run only when the one before has been taken."""
        program, manner = self.program(source), Manner(explained)
        for item in items:
            with closing(runner.outcomes(item, program, manner, set())) as outcomes:  # type: ignore[type-var]
                failed = next((each for each in outcomes if each.passed is False), None)
            if failed and not (failed.views_differed and runner.attempt(item, program, manner).passed):
                yield failed

    def mark_code(self, source: str) -> list[ItemResult]:
        """The items that hidden tests decide, with follow-through, as `grade` marks them."""
        return self.code.mark(self.code.work_of(source), self.items).items

    def mark_own_work(self, item: Item, source: str, tests: str) -> ItemResult:
        files = {self.part.stub.name: source, self.part.test_stub.name: tests}
        handed_in = Submission(files={name: text.encode() for name, text in files.items() if text})
        return self.mark_item(handed_in, self.part.name, item.id)
