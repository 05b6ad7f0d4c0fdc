"""Finding the one slip in a value that is all that keeps an item from passing."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from autograder.course.rubric import Item, Rubric
from autograder.marking.attempts import Manner, Runner
from autograder.marking.outcomes import Attempt
from autograder.marking.pytest_adapter.suite import Case
from autograder.marking.slips.retouching import Model, Recorder, SequenceMender, TextMender
from autograder.python.definitions import FUNCTIONS, Function
from autograder.python.effects import does_nothing, returns_a_value
from autograder.sandbox.program import Program
from autograder.sandbox.steps import Retouch

_NEVER_SLIPS = ("NotImplementedError", "SyntaxError", "NameError")


class _Trial(NamedTuple):
    # It follows "is right, except that".
    slip: str
    program: Program
    retouch: Callable[[Case], Retouch] | None = None


class NearMisses:
    """Each kind of slip is put right in turn, and the item's own tests say whether that is enough."""

    def __init__(self, rubric: Rubric, runner: Runner, reference: Program | None) -> None:
        self._rubric, self._runner, self._reference = rubric, runner, reference
        self._models: dict[Case, Model] = {}

    def recording(self, item: Item) -> Manner:
        """How to run the reference."""
        return Manner(retouch=self._record if self._rubric.near_miss_of(item) else None)

    def slip_in(self, attempt: Attempt) -> str:
        """Empty unless it is a near miss."""
        failed = [each for each in attempt.outcomes if each.passed is False]
        if not (failed and self._reference and self._rubric.near_miss_of(attempt.item)):
            return ""
        if any(each.stop or each.raised in _NEVER_SLIPS for each in failed):
            return ""
        for trial in self._trials(attempt.item, attempt.program, self._reference):
            manner = Manner(explained=False, retouch=trial.retouch)
            if self._runner.passes(attempt.item, trial.program, manner, failed[0].case):
                return trial.slip
        return ""

    def _record(self, case: Case) -> Retouch:
        self._models[case] = Model()
        return Recorder(self._models[case])

    def _trials(self, item: Item, program: Program, reference: Program) -> Iterator[_Trial]:
        theirs, ours = _functions(item, program), _functions(item, reference)
        # A constant is no answer to a question that has arguments.
        if all(map(does_nothing, theirs.values())) and any(each.args.args for each in theirs.values()):
            return
        models = {case: self._models.get(case, Model()) for case in self._runner.suite.cases[item.id]}
        texts = {gist: text for model in models.values() for gist, text in model.texts.items()}
        yield _Trial(
            "its text differs in spaces or capital letters",
            program,
            lambda case: TextMender(models[case], texts),
        )
        yield _Trial(
            "it has a tuple where a list belongs, or a list where a tuple belongs",
            program,
            lambda case: SequenceMender(models[case]),
        )
        printing = [
            name
            for name, node in theirs.items()
            if _prints(node) and name in ours and returns_a_value(ours[name])
        ]
        for form in ("value", "text") if printing else ():
            mends = (*program.mends, *(("return", name, form) for name in printing))
            yield _Trial("it prints its answer instead of returning it", replace(program, mends=mends))


def _functions(item: Item, program: Program) -> dict[str, Function]:
    return {
        name: node
        for name, node in program.definitions.items()
        if isinstance(node, FUNCTIONS) and item.covers(name)
    }


def _prints(function: Function) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(function))
