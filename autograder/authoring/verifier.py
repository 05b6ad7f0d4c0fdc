"""One part's tests, loaded once, and the ways in which the audit runs them."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from autograder.course.layout import Course
from autograder.course.rubric import Item
from autograder.intake.records import Submission
from autograder.marking.attempts import Outcome, Runner
from autograder.marking.marker import Marker
from autograder.marking.programs import program_of
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.results import ItemResult
from autograder.python.source import Source
from autograder.sandbox.program import Program


class Verifier:
    def __init__(self, course: Course, name: str) -> None:
        self._marker = Marker(course, name)
        self._code = self._marker.code[name]
        self.part, self.items, self.hidden = self._code.part, self._code.items, self._code.runner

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
        return self._code.mark(self._source(source), {}, self.items)[0]

    def mark_item(self, item: Item, source: str, tests: str) -> ItemResult:
        files = {self.part.stub.name: source, self.part.test_stub.name: tests}
        handed_in = Submission(
            student="", files={name: text.encode() for name, text in files.items() if text}
        )
        return self._marker.mark_item(handed_in, self.part.name, item.id)

    def close(self) -> None:
        self._marker.close()

    def _source(self, text: str) -> Source:
        return Source(file=self.part.stub.name, text=text, code=text)
