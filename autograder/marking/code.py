"""Marking the items of one part that tests of the code decide."""

import ast
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec.structs import replace as changed

from autograder.course.layout import Part
from autograder.course.rubric import Item
from autograder.course.stubs import parse_source
from autograder.errors import UserError
from autograder.files import read_text
from autograder.intake.records import Submission, Work
from autograder.intake.work import find_work
from autograder.marking import verdicts
from autograder.marking.attempts import Runner
from autograder.marking.base import Conditions, Marked, PartMarker
from autograder.marking.doubts import doubts_about, top_level_doubts
from autograder.marking.follow_through import Dependencies
from autograder.marking.outcomes import Attempt, Outcome, how_it_failed
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.results import ItemResult, fault, with_doubts
from autograder.marking.signatures import Definitions, read_definitions
from autograder.marking.standins import StandInMaker
from autograder.python.calls import CallGraph
from autograder.python.definitions import definitions
from autograder.python.rescue import read_python
from autograder.python.source import Note, parse
from autograder.sandbox.limits import FROM_STUDENT_CODE, SandboxError
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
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
        self.suite = Suite(part, part.public_tests if public else part.hidden_tests)
        self.runner = Runner(self._sandbox, self.suite, self._signatures, self._seed)
        self._faults: dict[str, list[str]] = {}
        self._reference: Program | None = None
        self._collected = False
        if not public:
            self._reference = self._read_reference()
            self.collect(self.runner, self._reference)
        # The submission in hand, before any of its top-level statements was set aside.
        self._untried: Program

    def mark(self, work: Work, items: list[Item]) -> Marked:
        if not work.main:
            return self.missing(items, self.part.stub)
        try:
            if not self._reference and (not self._collected or self.suite.imports_each_time):
                self.collect(self.runner, self.prepare(work)[0])
                self._faults.clear()
            # First, since the reference's child would take the place of the student's.
            causes = {item.id: self._faults_of(item) for item in items}
            self._untried = program_of(self.part, work.main, work.helpers)
            program, notes = self._try_top_level(self._untried)
            return Marked(self._mark(work, program, items, causes), notes)
        finally:
            self.runner.release()

    def work_of(self, source: str) -> Work:
        """A course's own solution, read just as a student's file is."""
        return find_work(Submission(files={self.part.stub.name: source.encode()}), self.part)

    def prepare(self, work: Work) -> tuple[Program, list[Note]]:
        assert work.main
        return self._try_top_level(program_of(self.part, work.main, work.helpers))

    def collect(self, runner: Runner, program: Program) -> None:
        """Test modules that use the work as they are imported get `program`."""

        def open_session() -> Session:
            session = runner.session_for(program, widest_limits(self.part))
            session.load(self._seed, self._seed)
            return session

        self._collected = True
        runner.suite.collect(open_session)
        runner.release()

    def _try_top_level(self, program: Program) -> tuple[Program, list[Note]]:
        limits = widest_limits(self.part)
        session, notes = try_top_level(self._sandbox, program, limits, self._seed, self.suite.mix_in)
        self.runner.keep(session)
        return session.program, notes

    def _mark(
        self, work: Work, program: Program, items: list[Item], causes: dict[str, list[str]]
    ) -> list[ItemResult]:
        results = {
            item.id: fault(self.part.name, item, *causes[item.id]) for item in items if causes[item.id]
        }
        found = self._definitions(program)
        markings: list[Marking] = []
        for item in (item for item in items if not causes[item.id]):
            try:
                markings.append(self._first_marking(item, program, markings))
            except (SandboxError, _BrokenTests) as error:
                results[item.id] = fault(self.part.name, item, *map(str, error.args))
        failing = [each.own.item for each in markings if not each.own.passed]
        dependencies = self._dependencies(program, failing + [item for item in items if item.id in results])
        for marking in markings:
            try:
                self._reconsider(marking, program, dependencies, any(each.own.slow for each in markings))
            except SandboxError as error:
                results[marking.own.item.id] = fault(self.part.name, marking.own.item, str(error))
        results = self._conclude(work, markings, found) | results
        return [self._with_docstrings(results[item.id], item, program) for item in items]

    def _first_marking(self, item: Item, program: Program, earlier: list[Marking]) -> Marking:
        # The caller of a function that loops need not wait for the same loop, if it is right without it.
        if self._reference and any(each.best.slow for each in earlier):
            unrun = Attempt(
                item, [Outcome(case, False) for case in self.suite.cases[item.id]], set(), program
            )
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

    def check_tests(self) -> list[str]:
        """Run every item's tests on the reference now, and not when the first submission needs them."""
        return [cause for item in self.items for cause in self._faults_of(item)]

    def _faults_of(self, item: Item) -> list[str]:
        """What is wrong with the item's tests. One that the reference fails cannot be held against anyone."""
        if item.id not in self._faults:
            causes = list(self.suite.problems)
            if not causes and not self.suite.cases[item.id]:
                causes = [
                    f"{item.id} has no tests. Add one with @item({item.id!r}), or a pattern in `tests`."
                ]
            if not causes and self._reference:
                causes = self._try_reference(item, self._reference)
            self._faults[item.id] = causes[:3]
        return self._faults[item.id]

    def _try_reference(self, item: Item, reference: Program) -> list[str]:
        attempt = self.runner.attempt(item, reference)
        outcomes = attempt.outcomes
        self.runner.on_reference |= {each.case: each for each in outcomes}
        failed = [each for each in outcomes if each.passed is False and each.stop != "not run"]
        if (
            not failed
            and any(each.passed for each in outcomes)
            and not any(each.used_work for each in outcomes)
        ):
            return [f"No test of {item.id} uses the student's module. Import it as `{self.part.name}`."]
        lines = dict.fromkeys(each.text for each in top_level_doubts(attempt) if failed)
        return [
            f"{each.case.name} fails on the reference. {' '.join([*how_it_failed(each), *lines])}"
            for each in failed
        ]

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

    def _conclude(self, work: Work, markings: list[Marking], found: Definitions) -> dict[str, ItemResult]:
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
            result = verdicts.verdict(
                self.part.name, each.own, each.best, problems, blamed, self.conditions.detail
            )
            doubts = () if each.best.passed else doubts_about(each.best, work)
            results[result.id] = with_doubts(result, doubts, self.conditions.public)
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
        try:
            described = session.ask("describe", session.load(self._seed, self._seed), tuple(self._signatures))
        except FROM_STUDENT_CODE:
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
        parse_source(path)  # A syntax error is the author's to correct, and is not rescued.
        return self.prepare(self.work_of(read_text(path)))[0]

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
