"""Marking a notebook's test cells, each on the cells above it."""

import ast
import copy
import dataclasses
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from autograder.course.notebook import grade_id
from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.marking.attempts import Manner
from autograder.marking.base import Conditions, Marked
from autograder.marking.code import CodeMarker
from autograder.marking.exhibits import within_limits
from autograder.marking.figures import drawn_by_top_level, keep_top_level_figures
from autograder.marking.follow_through import Marking
from autograder.marking.notebooks.modules import Member
from autograder.marking.notebooks.outline import names_read, names_set
from autograder.marking.notebooks.overwrites import answer_below, overwrites
from autograder.marking.notebooks.program import place_of_test
from autograder.marking.notebooks.suite import NotebookSuite
from autograder.marking.outcomes import Attempt
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.results import Exhibit, ItemResult
from autograder.marking.signatures import Definitions, SignatureProblem
from autograder.marking.slips.charging import Results
from autograder.marking.standins import StandInMaker
from autograder.python.calls import CallGraph
from autograder.python.definitions import put_on_line
from autograder.python.rescue import rescued_tree
from autograder.python.source import parse
from autograder.sandbox.program import Program
from autograder.sandbox.toplevel import Trial
from autograder.words import some_of


class NotebookMarker(CodeMarker):
    """A cell is what a function is elsewhere: it is charged once, and the reference's stands in for it."""

    suite: NotebookSuite

    def __init__(self, part: Part, conditions: Conditions) -> None:
        # The submission in hand, of which each test cell has only as much tried as lies above it.
        self._program: Program
        self._trial: Trial | None = None
        # Its test cells that were stopped at a limit.
        self._slow: set[str] = set()
        super().__init__(part, conditions)
        outline = self.suite.outline
        self.tested = {item.id: outline.tested_by(item.id) for item in self.items if item.id in outline.tests}
        # What each item is about in the modules that students write.
        self.members = {item: outline.members_tested_by(item) for item in self.tested}

    def make_suite(self, public: bool) -> NotebookSuite:
        return NotebookSuite(self.part, public)

    def mark(self, work: Work, items: list[Item]) -> Marked:
        hidden = [item for item in items if work.main and not self.suite.has_test(item)]
        marked = super().mark(work, [item for item in items if item not in hidden])
        if self._shows_figures:
            drawn = drawn_by_top_level(self.part, work, self.conditions)
            marked.items = [self._illustrated(each, work, drawn) for each in marked.items]
        marked.items = [self._placed(each, work) for each in marked.items]
        marked.add(self.untested(hidden, "unchecked", "All of its tests are hidden."))
        return marked

    @property
    def _shows_figures(self) -> bool:
        return self.explains and self.conditions.detail == "example" and not self.conditions.public

    def _placed(self, result: ItemResult, work: Work) -> ItemResult:
        cells = filter(None, map(work.lines.get, self.tested.get(result.id, ())))
        return replace(result, cells=tuple((lines[0], lines[-1]) for lines in cells))

    def _illustrated(
        self, result: ItemResult, work: Work, drawn: list[tuple[int | None, Exhibit]]
    ) -> ItemResult:
        own = [
            each for line, each in drawn if any(line in work.lines[cell] for cell in self.tested[result.id])
        ]
        return replace(result, exhibits=within_limits([*own, *result.exhibits])[0])

    def as_met_by(self, item: Item, program: Program, suite: Suite) -> Program:
        line = program.cells[item.id].start
        if self._trial and program is self._program:
            session = self._trial.up_to(line)
            program = session.program
            if session.running:
                self.runner.keep(session)
        return program.before(line)

    def _mark_work(self, work: Work, items: list[Item], causes: dict[str, list[str]]) -> Marked:
        self._work, self._program, self._slow = work, program_of(self.part, work), set()
        self._trial = Trial(
            self._sandbox, self._program, widest_limits(self.part), self._seed, self.suite.mix_in
        )
        return Marked(list(self._mark(work, self._program, items, causes, []).values()), self._trial.notes)

    def _faults_of(self, item: Item) -> list[str]:
        if why := self.suite.unrun.get(item.id):
            return [f"{self.part.stub.name}, cell {item.id}, {why}"]
        return super()._faults_of(item)

    def _definitions(self, program: Program) -> Definitions:
        return Definitions(program)

    def _first_markings(self, items: list[Item], program: Program, faults: Results) -> list[Marking]:
        assert self._trial
        in_order = sorted(items, key=lambda item: program.cells[item.id].start)
        markings = super()._first_markings(in_order, program, faults)
        session = self._trial.up_to(math.inf)
        if self._shows_figures and self.conditions.drawn is None and session.forks:
            keep_top_level_figures(session, self.conditions)
        return markings

    def _first_marking(self, item: Item, program: Program, earlier: list[Marking]) -> Marking:
        assert self._trial
        marking = super()._first_marking(item, program, [])
        if marking.own.slow:  # The cells below need not wait for the same loop again.
            self._slow.add(item.id)
            self._trial.program = self._trial.program.without([place_of_test(program, item.id)])
        return marking

    def _reconsider(self, marking: Marking, program: Program, failing: list[Item], slow: bool) -> None:
        if marking.best.passed:
            return
        item, reached = marking.own.item, self._reached_by(marking.own)
        marking.used = self._used_by(item, reached, failing)
        marking.used += [
            other for other in self._used_in_modules(item, reached, failing) if other not in marking.used
        ]
        # Code that looks into functions could take its answer from a stand-in.
        if not self.reference or program.introspection:
            return
        cells = {cell for other in marking.used for cell in self.tested[other.id]}
        members = {member for other in marking.used for member in self.members[other.id]}
        attempt = partial(self._attempt_with, item, members - self.members[item.id])
        if marking.used:
            marking.helped = attempt(cells)
            marking.best = max(marking.own, marking.helped, key=lambda each: each.share)
        if not marking.best.passed:
            marking.doubts = tuple(self._in_other_cells(marking.best, reached, cells, attempt))

    def _attempt_with(
        self,
        item: Item,
        members: Collection[Member],
        cells: set[str],
        without: Collection[int] = (),
        moved_up: Sequence[ast.stmt] = (),
    ) -> Attempt:
        """The reference's `members` and `cells` stand in, and statements on the lines `without` go."""
        line = self._work.lines[item.id].start

        def change(tree: ast.Module) -> None:
            tree.body = [node for node in tree.body if node.lineno not in without and node.lineno < line]
            self._put_in(tree, cells)
            for statement in copy.deepcopy(moved_up):
                put_on_line(statement, line - 1)
                tree.body.append(statement)

        helped = self._with_members(program_of(self.part, self._work, change), members)
        still_slow = [test for test in self._slow if cells.isdisjoint(self.tested[test])]
        helped = helped.without([place_of_test(helped, test) for test in still_slow])
        tried = self._try_top_level(helped.before(line))[0]
        return self.runner.attempt(item, tried, Manner(explained=False))

    def _with_members(self, program: Program, members: Collection[Member]) -> Program:
        assert self.reference
        made, tested = {}, set[Member]().union(*self.members.values())
        for module in {module for module, _ in members} & self.reference.trees.keys():
            stub = rescued_tree(self.part.stub_sources.get(module, ""))
            owned = {name for home, name in tested if home == module}
            maker = StandInMaker(self.reference.trees[module], stub, owned)
            made[module] = maker.make({name for home, name in members if home == module})
        return dataclasses.replace(program, stand_ins=(made, True)) if made else program

    def _used_in_modules(self, item: Item, reached: set[str], failing: list[Item]) -> list[Item]:
        """The items that were charged for a module's names which this one's test reaches."""
        if not (self.tested[item.id] or self.members[item.id]):
            return []  # With no answer of its own, it would only test the stand-ins.
        used, own = [], {name for _, name in self.members[item.id]}
        for other in failing:
            names = {name for _, name in self.members[other.id]}
            if other.max and names & reached:
                # Where two call each other, each could pass off the other's stand-in as its own work.
                calls = CallGraph(self._program.trees.values())
                if own.isdisjoint(calls.reach(calls.members(*names))):
                    used.append(other)
        return used

    def _in_other_cells(
        self, best: Attempt, reached: set[str], cells: set[str], attempt: Callable[..., Attempt]
    ) -> Iterator[str]:
        """No test may have charged for a mistake there, so what it should cost is for a person to say."""
        test, work, outline = best.item.id, self._work, self.suite.outline
        tree = self._program.trees[self._program.main]
        assert work.main
        found = list(overwrites(tree, work, outline, test, self.tested[test], reached))
        others, lines = {each.cell for each in found if each.cell}, [each.line for each in found]
        if found and attempt(cells | others, lines).share > best.share:
            places = [
                f"{some_of(sorted(each.names))} on line {each.line} of {work.main.file}" for each in found
            ]
            yield f"An earlier cell changes {some_of(places)}. Without that, this answer earns more."
        below = answer_below(parse(work.main.code), work, outline, test, self.tested[test])
        if below and attempt(cells, moved_up=below).share > best.share:
            place = f"line {below[-1].lineno} of {work.main.file}"
            yield f"There is an answer below its test, on {place}. Moved above the test, it earns more."

    def _reached_by(self, attempt: Attempt) -> set[str]:
        own = [node for cell in self.tested[attempt.item.id] for node in self._in(cell)]
        reached = attempt.touched | names_read(own)
        graphs = [CallGraph(each.trees.values()) for each in (self._program, self.reference) if each]
        # Twice, since a stand-in may go on to use another of the student's cells.
        for graph in graphs * 2:
            reached = graph.reach(reached)
        # Without a stand-in to tell, two cells that call one library are not taken to depend on each other.
        return reached if self.reference else reached - self.suite.outline.imported

    def _used_by(self, item: Item, reached: set[str], failing: list[Item]) -> list[Item]:
        """The items that were charged for other cells, whose names this one's test reaches."""
        own, lines = self.tested[item.id], self._work.lines
        return [
            other
            for other in failing
            if other.max
            and set(own).isdisjoint(cells := self.tested[other.id])
            and all(lines[cell].start <= lines[item.id].start for cell in cells)
            and any(
                reached & names_set([*self._in(cell), *self.suite.outline.answer(cell)]) for cell in cells
            )
        ]

    def _in(self, cell: str) -> list[ast.stmt]:
        return [
            node
            for node in self._program.trees[self._program.main].body
            if node.lineno in self._work.lines[cell]
        ]

    def _put_in(self, tree: ast.Module, cells: set[str]) -> None:
        """The reference's cells, each after what else the student defined in theirs."""
        for cell in sorted(cells):
            lines, correct = self._work.lines[cell], copy.deepcopy(self.suite.outline.answer(cell))
            for statement in correct:
                put_on_line(statement, lines[-1] if lines else lines.start - 1)
            theirs = [node for node in tree.body if node.lineno in lines and names_set([node])]
            kept = [
                node
                for node in theirs
                if isinstance(node, ast.Import | ast.ImportFrom)
                or names_set([node]).isdisjoint(names_set(correct))
            ]
            above = [node for node in tree.body if node.lineno < lines.start]
            tree.body = [*above, *kept, *correct, *(node for node in tree.body if node.lineno >= lines.stop)]

    def _problems(self, item: Item, passed: bool, found: object) -> list[SignatureProblem]:
        work, cells = self._work, self.tested[item.id]
        errors = [
            SignatureProblem("syntax", note.text, self._program.place((note.file, note.line)))
            for note in work.notes
            if note.text.startswith("Syntax error") and work.main and note.file == work.main.file
            if any(note.line in work.lines[cell] for cell in cells)
        ]
        given = {grade_id(cell): cell.source.strip() for cell in self.part.stub_cells}
        untouched = [[each.source.strip() for each in work.answers[cell]] == [given[cell]] for cell in cells]
        if cells and all(untouched):
            return [] if passed else [SignatureProblem("unwritten", "Its answer is not written yet.")]
        return [] if passed else errors
