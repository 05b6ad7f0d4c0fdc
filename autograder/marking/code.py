"""Marking the items of one part that tests of the code decide."""

import ast
from functools import cached_property

from msgspec.structs import asdict
from msgspec.structs import replace as changed

from autograder.course.part import Part
from autograder.course.pieces import Pieces, as_handed_in, read_solution, stub_pieces
from autograder.course.rubric import Item
from autograder.intake.records import Submission, Work
from autograder.intake.work import find_work
from autograder.marking import verdicts
from autograder.marking.attempts import Manner, Runner
from autograder.marking.base import Conditions, Marked, PartMarker
from autograder.marking.doubts import doubts_about, top_level_doubts
from autograder.marking.fitting import Fitter
from autograder.marking.follow_through import FollowThrough, Marking
from autograder.marking.outcomes import Attempt, Outcome, how_it_failed
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.pytest_adapter.suite import Suite
from autograder.marking.replay.replayer import Replayer
from autograder.marking.results import ItemResult, fault, held
from autograder.marking.signatures import Definitions, SignatureProblem, read_definitions
from autograder.marking.slips.charging import Charger, Results
from autograder.marking.slips.contract import Contract, Slip
from autograder.marking.slips.mending import mended_program
from autograder.marking.slips.near_misses import NearMisses
from autograder.python.source import Note
from autograder.sandbox.limits import Limits, SandboxError
from autograder.sandbox.program import Program
from autograder.sandbox.script import runnable
from autograder.sandbox.session import Session
from autograder.sandbox.toplevel import try_top_level
from autograder.words import folded


class _BrokenTests(Exception):
    """An item's tests cannot be trusted. The arguments say why."""


def _not_run(result: ItemResult, why: str) -> ItemResult:
    """The tests met an empty program, so how they failed says nothing about the student's."""
    if result.score or result.status not in ("failed", "missing", "unwritten"):
        return result
    return changed(result, status="missing", feedback=why, failures=(), uses=())


class CodeMarker(PartMarker):
    def __init__(self, part: Part, conditions: Conditions) -> None:
        super().__init__(part, conditions)
        self._sandbox, self._seed, public = conditions.sandbox, conditions.seed, conditions.public
        self.items = part.items_of("code")
        self._signatures = {name: listed for item in self.items for name, listed in item.owns.items()}
        self.suite = self.make_suite(public)
        # `verify` adds the public one, which may run a script although the hidden one does not.
        self.suites = [self.suite]
        self.runner = Runner(self._sandbox, self.suite, self._signatures, self._seed)
        self.fitter = Fitter(part, self.runner)
        # Unless so, results quote nothing that the student's code says as it runs.
        self.explains = True
        # By item, why its tests cannot be trusted.
        self.faults: dict[str, list[str]] = {}
        self.reference: Program | None = None
        # Without a reference, the tests are collected on the work in hand.
        self._collected_for: Work | None = None
        if not public and part.has_code:
            reference = program_of(part, self.work_of(read_solution(part, part.reference)))
            self.reference = self.fitter.top_level(reference, self._try_top_level)
            self.collect(self.runner, self.reference)
        self.near_misses = NearMisses(part.rubric, self.runner, self.reference)
        self._replayer = Replayer(self.runner, conditions)
        self._contract = Contract(part, public)
        self.follow_through = FollowThrough(self.reference, part, self._attempt_with_stand_ins)

    def make_suite(self, public: bool) -> Suite:
        return Suite(self.part, self.part.public_tests if public else self.part.hidden_tests)

    def mark(self, work: Work, items: list[Item]) -> Marked:
        if not work.main:
            return self.missing(work, items, self.part.stub)
        try:
            is_stale = self.suite.imports_each_time and work is not self._collected_for
            if not self.reference and (is_stale or not self._collected_for):
                self._collected_for = work
                self.collect(self.runner, self.prepare(work)[0])
                self.faults.clear()
            # First, since the reference's child would take the place of the student's.
            causes = {item.id: self._faults_of(item) for item in items}
            marked = self._mark_among_files(work, items, causes)
            if work.main.refused and len(self.part.modules) == 1:
                marked.items = [_not_run(each, work.main.refused) for each in marked.items]
            marked.items = self._replayer.added_to(marked.items)
            return marked
        finally:
            self._replayer.forget()
            self.runner.release()

    def _mark_among_files(self, work: Work, items: list[Item], causes: dict[str, list[str]]) -> Marked:
        """A student's file may be data, or be left over from a run. That must neither earn nor cost marks."""
        given = self.part.given_files
        own = {
            name: data
            for name, data in work.files.items()
            if name not in given and not any(folded(name) in folded(text) for text in self.suite.strings)
        }
        marked = self._mark_work(changed(work, files=given | own), items, causes)
        if own and not all(each.full for each in marked.items):
            again = self._mark_work(changed(work, files=given), items, causes).items
            pairs = zip(marked.items, again, strict=True)
            marked.items = [max(pair, key=lambda each: each.score or 0) for pair in pairs]
        return marked

    def _mark_work(self, work: Work, items: list[Item], causes: dict[str, list[str]]) -> Marked:
        assert work.main
        written, notes = program_of(self.part, work), []

        def mark(slips: list[Slip], some: list[Item], failing: list[Item]) -> Results:
            untried = mended_program(self.part, work, self._contract, slips) if slips else written
            self.follow_through.untried = untried
            program, found = self._try_top_level(untried)
            notes.append(found)
            return self._mark(work, program, some, causes, failing)

        charger = Charger(self.part.rubric, self._contract, work.main, items, mark)
        return Marked(list(charger.results(written.trees[written.main]).values()), notes[0])

    @cached_property
    def stub(self) -> Program:
        """What students are given, ready to run."""
        return self.prepare(self.work_of(stub_pieces(self.part)))[0]

    def work_of(self, solution: Pieces) -> Work:
        """A course's own solution, read just as a student's files are."""
        return find_work(Submission(files=as_handed_in(self.part, solution)), self.part)

    def prepare(self, work: Work) -> tuple[Program, list[Note]]:
        return self._try_top_level(program_of(self.part, work))

    def as_met_by(self, item: Item, program: Program, suite: Suite) -> Program:
        """As much of the program as is run before the item's tests."""
        return program.unimported if suite.only_script(item) else program

    def collect(self, runner: Runner, program: Program) -> None:
        """Test modules that use the work as they are imported get `program`."""

        def open_session() -> Session:
            session = runner.session_for(program, widest_limits(self.part))
            session.load(self._seed, self._seed)
            return session

        runner.suite.collect(open_session)
        runner.release()

    def _try_top_level(self, program: Program, limits: Limits | None = None) -> tuple[Program, list[Note]]:
        limits = limits or widest_limits(self.part)
        if not program.script and any(suite.runs_script for suite in self.suites):
            program = runnable(program)
        if self.items and all(map(self.suite.only_script, self.items)):
            return program, []
        session, notes = try_top_level(self._sandbox, program, limits, self._seed, self.suite.mix_in)
        self.runner.keep(session)
        return session.program, notes

    def _mark(
        self,
        work: Work,
        program: Program,
        items: list[Item],
        causes: dict[str, list[str]],
        failing: list[Item],
    ) -> Results:
        """`failing` are other items that are known to fail."""
        results = {
            item.id: fault(self.part.name, item, *causes[item.id]) for item in items if causes[item.id]
        }
        found = self._definitions(program)
        markings = self._first_markings([item for item in items if not causes[item.id]], program, results)
        failing = failing + [each.own.item for each in markings if not each.own.passed]
        failing += [item for item in items if item.id in results]
        slow = any(each.own.slow for each in markings)
        for marking in markings:
            try:
                with self._sandbox.notices.beside_secrets():
                    self._reconsider(marking, program, failing, slow)
                if not marking.best.passed:
                    marking.slip = self.near_misses.slip_in(marking.helped or marking.best)
            except SandboxError as error:
                results[marking.own.item.id] = fault(self.part.name, marking.own.item, str(error))
        results = self._conclude(work, markings, found) | results
        return {item.id: self._with_docstrings(results[item.id], item, program) for item in items}

    def _first_markings(self, items: list[Item], program: Program, faults: Results) -> list[Marking]:
        markings: list[Marking] = []
        for item in items:
            self.conditions.progress(f"{self.part.name}.{item.id}")
            try:
                met = self.as_met_by(item, program, self.suite)
                markings.append(self._first_marking(item, met, markings))
            except (SandboxError, _BrokenTests) as error:
                faults[item.id] = fault(self.part.name, item, *map(str, error.args))
        return markings

    def _first_marking(self, item: Item, program: Program, earlier: list[Marking]) -> Marking:
        manner = Manner(explained=self.explains and not self._could_quote_tests(program))
        if any(each.best.slow for each in earlier):
            unrun = Attempt(
                item, [Outcome(case, False) for case in self.suite.cases[item.id]], set(), program
            )
            with self._sandbox.notices.beside_secrets():
                marking = self.follow_through.in_advance(unrun, earlier)
            if marking.best.passed:
                return marking
            # `check` gives no mark, and will only say that this item waits for the one that loops.
            manner = manner._replace(hurried=self.conditions.public and bool(marking.used))
        own = self.runner.attempt(item, program, manner)
        causes = [f"{each.case.name} raised {each.error}" for each in own.outcomes if each.broken]
        # Where the plain run is the judge, it will say whether the test itself is at fault.
        if causes and self.conditions.judge != "plain":
            raise _BrokenTests(*causes[:3])
        if not own.counted:
            raise _BrokenTests(f"Every test of {item.id} was skipped.")
        self._replayer.remember(own)
        return Marking(own, own)

    def _reconsider(self, marking: Marking, program: Program, failing: list[Item], slow: bool) -> None:
        if not marking.best.passed:
            self.follow_through.reconsider(marking, self.follow_through.among(program, failing), slow)

    def _problems(self, item: Item, passed: bool, found: Definitions) -> list[SignatureProblem]:
        return found.problems(item, passed, self._contract.stubs)

    def _could_quote_tests(self, program: Program) -> bool:
        return bool(self.reference and self.suite.uses_inside and program.introspection)

    def check_tests(self) -> list[str]:
        """Run every item's tests on the reference now, and not when the first submission needs them."""
        return [cause for item in self.items for cause in self._faults_of(item)]

    def _faults_of(self, item: Item) -> list[str]:
        """What is wrong with the item's tests. One that the reference fails cannot be held against anyone."""
        if item.id not in self.faults:
            causes = list(self.suite.problems)
            if not causes and not self.suite.cases[item.id]:
                causes = [
                    f"{item.id} has no tests. Add one with @item({item.id!r}), or a pattern in `tests`."
                ]
            if not causes and self.reference:
                causes = self._try_reference(item, self.reference)
            self.faults[item.id] = causes[:3]
        return self.faults[item.id]

    def _try_reference(self, item: Item, reference: Program) -> list[str]:
        attempt = self.fitter.attempt(
            item, self.as_met_by(item, reference, self.suite), self.near_misses.recording(item)
        )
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

    def _attempt_with_stand_ins(self, item: Item, program: Program) -> Attempt:
        tried = self.as_met_by(item, self._try_top_level(program)[0], self.suite)
        return self.runner.attempt(item, tried, Manner(explained=False))

    def _conclude(self, work: Work, markings: list[Marking], found: Definitions) -> dict[str, ItemResult]:
        cleared = {each.own.item.id for each in markings if each.best.passed}
        results: Results = {}
        for each in markings:
            used = [item.id for item in each.used]
            # Where stand-ins did not help, the mistake is this item's own, and the helpers are not to blame.
            blamed = (
                []
                if self.reference and each.best is each.own
                else [id for id in used if id not in cleared] or used
            )
            problems = self._problems(each.own.item, each.best.passed, found)
            result = verdicts.verdict(
                self.part.name, each.own, each.best, problems, blamed, self.conditions.detail
            )
            others = (marking.own for marking in markings)
            doubts = () if each.best.passed or each.slip else doubts_about(each.best, work, others)
            if each.slip:
                result = verdicts.near_miss(
                    result, each.own, each.slip, self.part.rubric.near_miss_of(each.own.item)
                )
            if self.reference and each.own.program.introspection and not each.best.passed:
                result = self._introspected(result, each)
            doubts = () if result.full else (*result.doubts, *doubts, *each.doubts)
            unclear = [
                doubt.text for outcome in each.best.outcomes for doubt in outcome.doubts if doubt.always
            ]
            result = held(result, dict.fromkeys([*doubts, *unclear]), self.conditions.public)
            results[result.id] = verdicts.Reasoned(**asdict(result), marking=each)
        return results

    def _introspected(self, result: ItemResult, marking: Marking) -> ItemResult:
        word, used = marking.own.program.introspection, ", ".join(item.id for item in marking.used)
        told = f"Your code uses {word}, which could read the hidden tests, so no values are shown."
        return changed(
            result,
            details=(*result.details, *[told] * self._could_quote_tests(marking.own.program)),
            doubts=(f"The code uses {word}, so it was given no stand-in for {used}.",) * bool(used),
        )

    def _definitions(self, program: Program) -> Definitions:
        if not self._signatures or all(map(self.suite.only_script, self.items)):
            return Definitions(program)
        session = self.runner.session_for(program, widest_limits(self.part))
        found = read_definitions(session, self.items, self._seed)
        return found if self.explains else found.only_what_is_missing()

    def _with_docstrings(self, result: ItemResult, item: Item, program: Program) -> ItemResult:
        for name in item.show_docstrings if self.reference else ():
            node = program.definitions.get(name)
            text = ast.get_docstring(node) if isinstance(node, ast.FunctionDef | ast.ClassDef) else None
            shown = f"Docstring of {name}:\n{text[:4000]}" if text else f"{name} has no docstring."
            result = changed(result, for_staff=(*result.for_staff, shown))
        return result
