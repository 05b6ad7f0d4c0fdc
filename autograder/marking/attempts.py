"""An attempt: one item's tests, run on one program within the item's limits."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial

import pytest

from autograder.course.rubric import Item, exact
from autograder.marking.feedback.explain import Signatures, explain
from autograder.marking.pytest_adapter.suite import Case, Suite
from autograder.marking.results import Failure
from autograder.sandbox.limits import Limits, SandboxError, Stopped, StudentError, without_addresses
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session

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


def _functions(item: Item) -> list[str]:
    return [name for name in item.owns if "." not in name]


def limits_of(item: Item) -> Limits:
    return Limits(item.cpu_seconds, item.memory_mb, item.output_mb, item.forbidden)


@dataclass
class Runner:
    sandbox: Sandbox
    suite: Suite
    signatures: Signatures
    seed: int
    # The child that the last item left. Using it again saves starting one, but it is trusted
    # only with a pass: an item that fails there is run again in a child of its own.
    _spare: Session | None = field(default=None, init=False)

    def keep(self, session: Session) -> None:
        self._spare = session

    def session_for(self, program: Program, limits: Limits) -> Session:
        """The spare child if it suits, else a new one."""
        return self._renewed_spare(program, limits) or Session(self.sandbox, program, limits)

    def release(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            with contextlib.suppress(SandboxError):  # If its parent has gone, so has it.
                spare.close()

    def attempt(self, item: Item, program: Program, *, explained: bool = True) -> Attempt:
        """Unless `explained`, only pass or fail is kept, as it must be where secret code took part."""
        try:
            first = self._pass_in_spare(item, program, explained) or self._attempt(item, program, explained)
            if not any(outcome.stop == "killed" for outcome in first.outcomes):
                return first
        except SandboxError:
            pass
        # Something outside may have killed the child or its parent. If it happens again, it was no accident.
        return self._attempt(item, program, explained)

    def _renewed_spare(self, program: Program, limits: Limits, wanted: Iterable[str] = ()) -> Session | None:
        spare = self._spare
        if not (
            spare
            and spare.running
            and spare.program is program
            and spare.limits.memory_mb == limits.memory_mb
        ):
            return None
        spare.renew(limits, wanted)
        return spare

    def _pass_in_spare(self, item: Item, program: Program, explained: bool) -> Attempt | None:
        brief = replace(limits_of(item), cpu_seconds=item.cpu_seconds * _GRACE)
        if not (session := self._renewed_spare(program, brief, _functions(item))):
            return None
        outcomes = []
        for case in self.suite.cases[item.id]:
            outcomes.append(self._run(case, session, None, explained))
            if outcomes[-1].passed is False or not session.running:
                self.release()
                return None
        return Attempt(item, outcomes, session.touched)

    def _attempt(self, item: Item, program: Program, explained: bool) -> Attempt:
        touched: set[str] = set()
        outcomes = list(self.outcomes(item, program, explained, touched))
        not_run = self.suite.cases[item.id][len(outcomes) :]
        return Attempt(item, outcomes + [Outcome(case, False, stop="not run") for case in not_run], touched)

    def outcomes(self, item: Item, program: Program, explained: bool, touched: set[str]) -> Iterator[Outcome]:
        """In a new child, and in another after each stop."""
        session, left, promising = None, item.cpu_seconds, False
        slow = in_a_row = 0
        for case in self.suite.cases[item.id]:
            if session is None or not session.running:
                session = Session(self.sandbox, program, limits_of(item))
                session.renew(limits_of(item), _functions(item))
                session.touched, session.seconds_left = touched, left
            seconds = item.cpu_seconds * _GRACE if left < item.cpu_seconds * _GRACE else None
            yield (outcome := self._run(case, session, seconds, explained))
            promising = promising or bool(outcome.passed)
            left = 0 if outcome.stop == "cpu" or seconds else session.seconds_left
            slow += outcome.stop in _SLOW
            in_a_row = in_a_row + 1 if outcome.stop in _SLOW else 0
            if outcome.stop == "forbidden" or in_a_row >= _SLOW_STOPS or slow >= 2 * _SLOW_STOPS:
                break
        self._spare = session
        if slow or not promising:  # The next item would probably have to start again.
            self.release()

    def _run(self, case: Case, session: Session, seconds: float | None, explained: bool) -> Outcome:
        return self.suite.run(
            case, session, self.seed, seconds, partial(self._judge, case, session, explained)
        )

    def _judge(self, case: Case, session: Session, explained: bool, error: BaseException | None) -> Outcome:
        if isinstance(session.stopped, Stopped) and not isinstance(error, AssertionError):
            error = session.stopped  # Even if the test caught it.
        if error is None:
            return Outcome(
                case,
                True,
                remarks=tuple(map(without_addresses, session.console.remarks)) if explained else (),
            )
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            return Outcome(case, None)
        theirs = isinstance(error, StudentError | Stopped)
        failure = explain(error, case, session, self.signatures) if explained else None
        stop = error.reason if isinstance(error, Stopped) else ""
        broken = not theirs and isinstance(error, _TEST_BUGS)
        unexpected = not theirs and not isinstance(error, AssertionError | pytest.fail.Exception)
        return Outcome(case, False, failure, stop, _account(error) if unexpected else "", broken)


def _account(error: BaseException) -> str:
    """Its text may hold one of the student's objects, and so run their code."""
    with contextlib.suppress(Exception, Stopped):
        return without_addresses(f"{type(error).__name__}: {error}")[:1000]
    return type(error).__name__
