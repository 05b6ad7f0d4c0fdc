"""One part's tests, loaded once, and the ways in which `verify` runs them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, cast

from msgspec.structs import replace as changed

from autograder.course.layout import Course
from autograder.course.pieces import Pieces, as_handed_in, as_python, read_solution
from autograder.course.rubric import Item
from autograder.intake.records import Submission
from autograder.marking.attempts import Manner, Runner
from autograder.marking.code import CodeMarker
from autograder.marking.marker import Marker
from autograder.marking.notebooks.marker import NotebookMarker
from autograder.marking.outcomes import Attempt, Outcome
from autograder.marking.results import ItemResult
from autograder.python.definitions import definitions
from autograder.python.source import parse
from autograder.sandbox.program import Program

T = TypeVar("T")


class Verifier(Marker):
    def __init__(self, course: Course, name: str) -> None:
        super().__init__(course, name)
        self.code = cast(CodeMarker, self._markers[name]["code"])
        self.part, self.items, self.hidden = self.code.part, self.code.items, self.code.runner
        self.witness = self._witnesses[name]
        self.code.check_tests()
        # The tests that cannot be run apart. The public ones are added with `public`.
        self.need_plain = self.witness.take_over(self.hidden)

    def run(self, trial: Callable[["Verifier"], T]) -> T:
        return trial(self)

    @cached_property
    def reference(self) -> Pieces:
        return read_solution(self.part, self.part.reference)

    @cached_property
    def public(self) -> Runner:
        runner = replace(self.hidden, suite=self.code.make_suite(public=True), on_reference={}, elsewhere={})
        self.code.suites.append(runner.suite)
        self.code.collect(runner, self.program(self.reference))
        self.need_plain += self.witness.take_over(runner)
        return runner

    def program(self, solution: Pieces) -> Program:
        """After the same trial of its top level that a submission gets."""
        return self.code.prepare(self.code.work_of(solution))[0]

    def attempt(self, item: Item, solution: Pieces) -> Attempt:
        program = self.code.as_met_by(item, self.program(solution), self.hidden.suite)
        return self.hidden.attempt(item, program, Manner(explained=False))

    def failures(
        self, runner: Runner, solution: Pieces, items: list[Item], explained: bool
    ) -> Iterator[Outcome]:
        """Each item's first failed test. An item is run only when the one before has been taken."""
        whole, manner = self.program(solution), Manner(explained)
        for item in items:
            program = self.code.as_met_by(item, whole, runner.suite)
            with closing(runner.outcomes(item, program, manner, set())) as outcomes:  # type: ignore[type-var]
                failed = next((each for each in outcomes if each.passed is False), None)
            if failed and not (failed.views_differed and runner.attempt(item, program, manner).passed):
                yield failed

    def pieces_of(self, item: Item) -> dict[str, Item]:
        """The modules or cells that the item is about, each with the item as it owns names there."""
        if isinstance(self.code, NotebookMarker):
            found = {
                cell: tuple(
                    name
                    for name in definitions(parse(as_python(self.part, self.reference[cell])))
                    if "." not in name
                )
                for cell in self.code.tested[item.id]
            }
            for module, name in sorted(self.code.members[item.id] & self.code.suite.outline.modules.beside):
                file = self.part.modules[module]
                found[file] = (*found.get(file, ()), name)
        else:
            owned = {module: self.part.owned_in(module) & item.owns.keys() for module in self.part.modules}
            found = {module: tuple(sorted(names)) for module, names in owned.items() if names}
        return {piece: changed(item, functions=names) for piece, names in found.items()}

    def pays_for(self, one: str, other: str) -> bool:
        """Whether one item is marked on another's code, and so may lose by a mistake there."""
        if one == other:
            return True
        if isinstance(self.code, NotebookMarker):
            cells, members = self.code.tested, self.code.members
            about = {*cells.get(one, ()), *members.get(one, ())}
            return not about.isdisjoint([*cells.get(other, ()), *members.get(other, ())])
        items = {item.id: item for item in self.part.items}
        return self.code.follow_through.is_about(items[one], [items[other]])

    def mark_code(self, solution: Pieces) -> list[ItemResult]:
        """The items that hidden tests decide, with follow-through, as `grade` marks them."""
        work = self.code.work_of(solution)
        if self.code.conditions.judge == "plain":
            return self.witness.review(work, self.witness.mark_apart(work, self.items).items)
        return self.code.mark(work, self.items).items

    def mark_alone(self, item: Item, solution: Pieces, tests: str = "") -> ItemResult:
        files = as_handed_in(self.part, solution) | {self.part.test_stub.name: tests.encode()}
        handed_in = Submission(
            files={name: data for name, data in files.items() if data or name != self.part.test_stub.name}
        )
        return self.mark_item(handed_in, self.part.name, item.id)
