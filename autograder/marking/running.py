"""Running one item's tests against one program, within the item's budget."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import pytest

from autograder.course.rubric import Item, exact
from autograder.marking.explain import Signatures, explain
from autograder.marking.results import Failure
from autograder.marking.suite import Case, Suite
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.stops import Limits, SandboxError, Stopped, StudentError

# Once the budget is spent, each further test gets this share of it, so that a loop on one edge case does not
# cost the rest. After this many slow stops in a row, or twice as many in all, the rest are not run.
_GRACE = 1 / 8
_SLOW_STOPS = 3
_SLOW = ("cpu", "memory", "blocked", "output", "huge")
# In a test's own code, no value of the student's can cause these.
_TEST_BUGS = (NameError, ImportError, SyntaxError, pytest.FixtureLookupError)


@dataclass(frozen=True)
class Outcome:
    case: Case
    # None if it was skipped.
    passed: bool | None
    failure: Failure | None = None
    # Why the student's code was stopped, if it was.
    stop: str = ""
    # For staff: what the test's own code raised. `broken` if that cannot be the student's doing.
    error: str = ""
    broken: bool = False
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Attempt:
    item: Item
    outcomes: list[Outcome]
    # The names that the tests used on the student's module and objects.
    touched: set[str]

    @property
    def counted(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.passed is not None]

    @property
    def passed(self) -> bool:
        return self.share == 1

    @property
    def slow(self) -> bool:
        return any(outcome.stop in _SLOW for outcome in self.outcomes)

    @cached_property
    def share(self) -> Fraction:
        """Of the item's marks. No result is never a pass."""
        if any(outcome.stop == "forbidden" for outcome in self.outcomes):
            return Fraction()
        earned = possible = Fraction()
        for aspect, size in (self.item.aspects or {"": 1}).items():
            own = [outcome for outcome in self.counted if outcome.case.aspect == aspect]
            if own and not all(outcome.passed for outcome in own):
                passed = sum(outcome.case.weight for outcome in own if outcome.passed)
                earned += exact(size) * passed / sum(outcome.case.weight for outcome in own)
            elif own:
                earned += exact(size)
            possible += exact(size) if own else 0
        return earned / possible if possible else Fraction()


def limits_of(item: Item) -> Limits:
    return Limits(item.cpu_seconds, item.memory_mb, item.output_mb, item.forbidden)


@dataclass(frozen=True)
class Runner:
    sandbox: Sandbox
    suite: Suite
    signatures: Signatures
    seed: int

    def attempt(self, item: Item, program: Program, *, explained: bool = True) -> Attempt:
        """Unless `explained`, only pass or fail is kept, as it must be where secret code took part."""
        try:
            first = self._attempt(item, program, explained)
            if not any(outcome.stop == "killed" for outcome in first.outcomes):
                return first
        except SandboxError:
            pass
        # Something outside may have killed the child or its parent. If it happens again, it was no accident.
        return self._attempt(item, program, explained)

    def _attempt(self, item: Item, program: Program, explained: bool) -> Attempt:
        touched: set[str] = set()
        outcomes = list(self.outcomes(item, program, explained, touched))
        not_run = self.suite.cases[item.id][len(outcomes) :]
        return Attempt(item, outcomes + [Outcome(case, False, stop="not run") for case in not_run], touched)

    def outcomes(self, item: Item, program: Program, explained: bool, touched: set[str]) -> Iterator[Outcome]:
        session, left = None, item.cpu_seconds
        slow = in_a_row = 0
        try:
            for case in self.suite.cases[item.id]:
                if session is None or session.stopped:
                    session = Session(self.sandbox, program, limits_of(item))
                    session.touched, session.seconds_left = touched, left
                seconds = item.cpu_seconds * _GRACE if left < item.cpu_seconds * _GRACE else None
                outcome = self.suite.run(
                    case, session, self.seed, seconds, partial(self._judge, case, session, explained)
                )
                yield outcome
                left = 0 if outcome.stop == "cpu" or seconds else session.seconds_left
                slow += outcome.stop in _SLOW
                in_a_row = in_a_row + 1 if outcome.stop in _SLOW else 0
                if outcome.stop == "forbidden" or in_a_row >= _SLOW_STOPS or slow >= 2 * _SLOW_STOPS:
                    return
        finally:
            if session:
                session.close()

    def _judge(self, case: Case, session: Session, explained: bool, error: BaseException | None) -> Outcome:
        if isinstance(session.stopped, Stopped) and not isinstance(error, AssertionError):
            error = session.stopped  # Even if the test caught it.
        if error is None:
            return Outcome(case, True, remarks=tuple(session.console.remarks) if explained else ())
        if isinstance(error, pytest.skip.Exception):
            return Outcome(case, None)
        theirs = isinstance(error, StudentError | Stopped)
        failure = explain(error, case, session, self.signatures) if explained else None
        stop = error.reason if isinstance(error, Stopped) else ""
        broken = not theirs and isinstance(error, _TEST_BUGS)
        unexpected = not theirs and not isinstance(error, AssertionError | pytest.fail.Exception)
        return Outcome(
            case, False, failure, stop, f"{type(error).__name__}: {error}" if unexpected else "", broken
        )
