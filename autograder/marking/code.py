"""Marking the items of one part that tests of the code decide."""

import ast
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec.structs import replace as changed

from autograder.course.layout import Part
from autograder.course.rubric import Item
from autograder.errors import UserError
from autograder.files import read_text
from autograder.intake.records import Work
from autograder.marking import verdicts
from autograder.marking.attempts import Attempt, Outcome, Runner
from autograder.marking.base import Conditions, Marked, PartMarker
from autograder.marking.follow_through import Dependencies
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.results import ItemResult, fault
from autograder.marking.signatures import Definitions, read_definitions
from autograder.marking.standins import StandInMaker
from autograder.python.calls import CallGraph
from autograder.python.definitions import definitions
from autograder.python.rescue import read_python
from autograder.python.source import Note, Source, parse
from autograder.sandbox.limits import SandboxError, Stopped, StudentError
from autograder.sandbox.program import Program
from autograder.sandbox.toplevel import try_top_level


class _BrokenTests(Exception):
    """An item's tests cannot be trusted. The arguments say why."""


@dataclass
class Marking:
    """An item's attempt as it was handed in, its best attempt, and the failing items that it uses."""

    own: Attempt
    best: Attempt
    used: list[Item] = field(default_factory=list)


class CodeMarker(PartMarker):
    def __init__(self, part: Part, conditions: Conditions) -> None:
        super().__init__(part, conditions)
        self._sandbox, self._seed, public = conditions.sandbox, conditions.seed, conditions.public
        self.items = part.items_of("code")
        self._signatures = {name: listed for item in self.items for name, listed in item.owns.items()}
        self._reference = None if public else self._read_reference()
        self.suite = Suite(part, part.public_tests if public else part.hidden_tests)
        self.runner = Runner(self._sandbox, self.suite, self._signatures, self._seed)
        self._faults: dict[str, list[str]] = {}
        # The submission in hand, before any of its top-level statements was set aside.
        self._untried: Program

    def mark(self, work: Work, items: list[Item]) -> Marked:
        if not work.main:
            return self.missing(items, self.part.stub)
        try:
            self._untried = program_of(self.part, work.main, work.helpers)
            program, notes = self._try_top_level(self._untried)
            return Marked(self._mark(program, items), notes)
        finally:
            self.runner.release()

    def _try_top_level(self, program: Program) -> tuple[Program, list[Note]]:
        return try_top_level(self._sandbox, program, widest_limits(self.part), self._seed, self.runner.keep)

    def _mark(self, program: Program, items: list[Item]) -> list[ItemResult]:
        faults: dict[str, ItemResult] = {}
        markings: list[Marking] = []
        for item in items:
            try:
                markings.append(self._first_marking(item, program, markings))
            except (SandboxError, _BrokenTests) as error:
                faults[item.id] = fault(self.part.name, item, *map(str, error.args))
        failing = [each.own.item for each in markings if not each.own.passed]
        dependencies = self._dependencies(program, failing + [item for item in items if item.id in faults])
        for marking in markings:
            try:
                self._reconsider(marking, program, dependencies, any(each.own.slow for each in markings))
            except SandboxError as error:
                faults[marking.own.item.id] = fault(self.part.name, marking.own.item, str(error))
        results = self._conclude(markings, self._definitions(program)) | faults
        return [self._with_docstrings(results[item.id], item, program) for item in items]

    def _first_marking(self, item: Item, program: Program, earlier: list[Marking]) -> Marking:
        if causes := self._faults_of(item):
            raise _BrokenTests(*causes)
        # The caller of a function that loops need not wait for the same loop, if it is right without it.
        if self._reference and any(each.best.slow for each in earlier):
            unrun = Attempt(item, [Outcome(case, False) for case in self.suite.cases[item.id]], set())
            marking = Marking(unrun, unrun)
            failing = [each.own.item for each in earlier if not each.best.passed]
            dependencies = self._dependencies(program, [*failing, item])
            if dependencies and any(
                each.best.slow and each.own.item in dependencies.used_by(unrun) for each in earlier
            ):
                self._reconsider(marking, program, dependencies, slow=True)
            if marking.best.passed:
                return marking
        own = self.runner.attempt(item, program)
        if causes := [f"{each.case.name} raised {each.error}" for each in own.outcomes if each.broken]:
            raise _BrokenTests(*causes[:3])
        if not own.counted:
            raise _BrokenTests(f"Every test of {item.id} was skipped.")
        return Marking(own, own)

    def _faults_of(self, item: Item) -> list[str]:
        """What is wrong with the item's tests. One that the reference fails cannot be held against anyone."""
        if item.id not in self._faults:
            causes = list(self.suite.problems)
            if not causes and not self.suite.cases[item.id]:
                causes = [f"{item.id} has no tests. Add one with @item({item.id!r})."]
            if not causes and self._reference:
                outcomes = self.runner.attempt(item, self._reference, explained=False).outcomes
                failed = [each for each in outcomes if each.passed is False and each.stop != "not run"]
                causes = [
                    f"{each.case.name} fails on the reference. {each.error or each.stop}".strip()
                    for each in failed
                ]
            self._faults[item.id] = causes[:3]
        return self._faults[item.id]

    def _dependencies(self, program: Program, failing: list[Item]) -> Dependencies | None:
        return (
            Dependencies(program.trees.values(), failing, self._reference_calls) if len(failing) > 1 else None
        )

    def _reconsider(
        self, marking: Marking, program: Program, dependencies: Dependencies | None, slow: bool
    ) -> None:
        if dependencies and not marking.best.passed:
            marking.used = dependencies.used_by(marking.own)
            if marking.used and self._reference:
                replaced = dependencies.to_replace(marking.own.item, marking.used)
                # What a faulty function did to a top-level statement is its own mistake too.
                again = {where for where, node in program.nodes.items() if dependencies.needs(node, replaced)}
                restored = program.restored(self._untried, again)
                marking.best = self._follow_through(marking.own, restored, replaced, slow)

    def _conclude(self, markings: list[Marking], found: Definitions) -> dict[str, ItemResult]:
        cleared = {each.own.item.id for each in markings if each.best.passed}
        results = {}
        for each in markings:
            used = [item.id for item in each.used]
            # Where stand-ins did not help, the mistake is this item's own, and the helpers are not to blame.
            blamed = (
                []
                if self._reference and each.best is each.own
                else [id for id in used if id not in cleared] or used
            )
            problems = found.problems(each.own.item, each.best.passed)
            results[each.own.item.id] = verdicts.verdict(
                self.part.name, each.own, each.best, problems, blamed, self.conditions.detail
            )
        return results

    def _follow_through(self, own: Attempt, program: Program, replaced: list[Item], slow: bool) -> Attempt:
        names = {name for item in replaced for name in item.owns}
        codes, targets = self._stand_ins.make(names)
        best = own
        # The student's __init__ runs before its stand-in; but it may be the very thing that loops.
        for keep_init in (not slow, slow) if any(name.endswith(".__init__") for name in names) else (True,):
            patched = replace(program, stand_ins=(codes, targets, keep_init))
            patched, _ = self._try_top_level(patched)
            attempt = self.runner.attempt(own.item, patched, explained=False)
            best = attempt if attempt.share > best.share else best
            if best.passed:
                break
        return best

    def _definitions(self, program: Program) -> Definitions:
        session = self.runner.session_for(program, widest_limits(self.part))
        self.runner.keep(session)
        try:
            described = session.ask("describe", session.load(self._seed, self._seed), tuple(self._signatures))
        except (Stopped, StudentError):
            described = None
        return read_definitions(program, self._signatures, described)

    def _with_docstrings(self, result: ItemResult, item: Item, program: Program) -> ItemResult:
        for name in item.show_docstrings if self._reference else ():
            node = definitions(program.trees[program.main]).get(name)
            text = ast.get_docstring(node) if isinstance(node, ast.FunctionDef | ast.ClassDef) else None
            shown = f"Docstring of {name}:\n{text[:4000]}" if text else f"{name} has no docstring."
            result = changed(result, for_staff=(*result.for_staff, shown))
        return result

    def _read_reference(self) -> Program:
        path = self.part.reference
        if not path.exists():
            raise UserError(
                f"{path} is missing. Grading needs the staff copy of the course, with solutions/."
            )
        text = read_text(path)
        try:
            return program_of(self.part, Source(file=path.name, text=text, code=text), {})
        except SyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.msg}. Correct the reference.") from None

    @cached_property
    def _reference_calls(self) -> CallGraph:
        uses = CallGraph(self._reference.trees.values() if self._reference else ())
        for name in self._signatures:
            uses.declare(name)
        return uses

    @cached_property
    def _stand_ins(self) -> StandInMaker:
        assert self._reference
        stub = parse(read_python(self.part.stub.name, self.part.stub_source)[0].code)
        return StandInMaker(self._reference.trees[self.part.name], stub, set(self._signatures))
