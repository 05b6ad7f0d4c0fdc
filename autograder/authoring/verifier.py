"""One part's tests, loaded once, and the ways in which `verify` runs them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, cast

from autograder.course.layout import Course
from autograder.course.rubric import Item
from autograder.intake.records import Submission, Work
from autograder.marking.attempts import Outcome, Runner
from autograder.marking.code import CodeMarker
from autograder.marking.marker import Marker
from autograder.marking.programs import program_of
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.results import ItemResult
from autograder.python.source import Source
from autograder.sandbox.program import Program

T = TypeVar("T")


class Verifier(Marker):
    def __init__(self, course: Course, name: str) -> None:
        super().__init__(course, name)
        self._code = cast(CodeMarker, self._markers[name]["code"])
        self.part, self.items, self.hidden = self._code.part, self._code.items, self._code.runner

    def run(self, trial: Callable[["Verifier"], T]) -> T:
        return trial(self)

    @cached_property
    def public(self) -> Runner:
        return replace(self.hidden, suite=Suite(self.part, self.part.public_tests))

    def program(self, source: str) -> Program:
        return program_of(self.part, self._source(source), {})

    def failures(self, runner: Runner, source: str, items: list[Item], explained: bool) -> Iterator[Outcome]:
        """Each item's first failed test. An item is run only when the one before has been taken."""
        program = self.program(source)
        for item in items:
            with closing(runner.outcomes(item, program, explained, set())) as outcomes:  # type: ignore[type-var]
                failed = next((each for each in outcomes if each.passed is False), None)
            if failed:
                yield failed

    def mark_code(self, source: str) -> list[ItemResult]:
        """The items that hidden tests decide, with follow-through, as `grade` marks them."""
        return self._code.mark(Work(main=self._source(source)), self.items).items

    def mark_own_work(self, item: Item, source: str, tests: str) -> ItemResult:
        files = {self.part.stub.name: source, self.part.test_stub.name: tests}
        handed_in = Submission(files={name: text.encode() for name, text in files.items() if text})
        return self.mark_item(handed_in, self.part.name, item.id)

    def _source(self, text: str) -> Source:
        return Source(file=self.part.stub.name, text=text, code=text)
