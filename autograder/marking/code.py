"""Marking the items of one part that tests of the code decide."""

import ast
import contextlib
from dataclasses import replace
from functools import cached_property

from msgspec.structs import replace as changed

from autograder.course.faults import definitions
from autograder.course.layout import Part
from autograder.course.rubric import Detail, Item
from autograder.course.stubs import make_stub, read_source
from autograder.errors import UserError
from autograder.intake.records import Note, Source
from autograder.marking import verdicts
from autograder.marking.contract import Contract, read_contract
from autograder.marking.followthrough import Reliance
from autograder.marking.programs import program_of, widest_limits
from autograder.marking.results import ItemResult
from autograder.marking.running import Attempt, Runner
from autograder.marking.standins import StandInMaker
from autograder.marking.suite import Suite
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.stops import SandboxError, Stopped, StudentError
from autograder.sandbox.toplevel import settle


class CodeMarker:
    def __init__(self, part: Part, sandbox: Sandbox, public: bool, seed: int, detail: Detail) -> None:
        self.part, self._sandbox, self._seed, self._detail = part, sandbox, seed, detail
        self.items = [item for item in part.items if item.kind == "code"]
        self._signatures = {name: listed for item in self.items for name, listed in item.owns.items()}
        self._reference = None if public else self._read_reference()
        self.suite = Suite(part, part.public_tests if public else part.hidden_tests)
        self.runner = Runner(sandbox, self.suite, self._signatures, seed)
        self._faults: dict[str, list[str]] = {}

    def mark(
        self, main: Source, helpers: dict[str, Source], items: list[Item]
    ) -> tuple[list[ItemResult], list[Note]]:
        whole = program_of(self.part, main, helpers)
        program, notes = settle(self._sandbox, whole, widest_limits(self.part), self._seed)
        results: dict[str, ItemResult] = {}
        attempts = []
        for item in items:
            if isinstance(attempt := self._attempt(item, program), Attempt):
                attempts.append(attempt)
            else:
                results[item.id] = attempt
        contract = self._contract(program)
        failing = [item for item in items if item.id in results] + [
            each.item for each in attempts if not each.passed
        ]
        reference = self._reference.trees[self.part.name] if self._reference else None
        reliance = Reliance(program.trees.values(), failing, reference) if len(failing) > 1 else None
        for attempt in attempts:
            results[attempt.item.id] = self._conclude(attempt, contract, reliance)
        return [self._with_docstrings(results[item.id], item, program) for item in items], notes

    def _attempt(self, item: Item, program: Program) -> Attempt | ItemResult:
        try:
            if causes := self._faults_of(item):
                return verdicts.fault(self.part.name, item, *causes)
            attempt = self.runner.attempt(item, program)
        except SandboxError as error:
            return verdicts.fault(self.part.name, item, str(error))
        if causes := [f"{each.case.name} raised {each.error}" for each in attempt.outcomes if each.broken]:
            return verdicts.fault(self.part.name, item, *causes[:3])
        if not attempt.counted:
            return verdicts.fault(self.part.name, item, f"Every test of {item.id} was skipped.")
        return attempt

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

    def _conclude(self, own: Attempt, contract: Contract, reliance: Reliance | None) -> ItemResult:
        best, used = own, reliance.used_by(own) if reliance and not own.passed else []
        if used and reliance and self._reference:
            try:
                best = self._follow_through(own, contract.program, reliance.to_replace(own.item, used))
            except SandboxError as error:
                return verdicts.fault(self.part.name, own.item, str(error))
        # Where stand-ins did not help, the mistake is this item's own, and the helpers are not to blame.
        uses = [] if self._reference and best is own else [item.id for item in used]
        return verdicts.verdict(
            self.part.name, own, best, contract.departures(own.item, own.passed), uses, self._detail
        )

    def _follow_through(self, own: Attempt, program: Program, replaced: list[Item]) -> Attempt:
        names = {name for item in replaced for name in item.owns}
        codes, targets = self._stand_ins.make(names)
        best = own
        # The student's __init__ runs before its stand-in; but it may be the very thing that loops.
        for keep_init in (True, False) if any(name.endswith(".__init__") for name in names) else (True,):
            patched = replace(program, stand_ins=(codes, targets, keep_init))
            patched, _ = settle(self._sandbox, patched, widest_limits(self.part), self._seed)
            attempt = self.runner.attempt(own.item, patched, explained=False)
            best = attempt if attempt.share > best.share else best
            if best.passed:
                break
        return best

    def _contract(self, program: Program) -> Contract:
        with contextlib.closing(Session(self._sandbox, program, widest_limits(self.part))) as session:
            try:
                described = session.ask(
                    "describe", session.load(self._seed, self._seed), tuple(self._signatures)
                )
            except (Stopped, StudentError):
                described = None
        return read_contract(program, self._signatures, described)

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
        text = read_source(path)
        try:
            return program_of(self.part, Source(file=path.name, text=text, code=text), {})
        except SyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.msg}. Correct the reference.") from None

    @cached_property
    def _stand_ins(self) -> StandInMaker:
        assert self._reference
        stub = ast.parse(make_stub(self.part.reference))
        return StandInMaker(self._reference.trees[self.part.name], stub, set(self._signatures))
