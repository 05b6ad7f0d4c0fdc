"""The search for which of a student's tests are sound, and which seeded faults the sound tests catch."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from autograder.kinds.own_tests.runner import (
    OutOfTime,
    OwnCase,
    OwnOutcome,
    TestFileRun,
    TestFileRunner,
    in_turn,
)
from autograder.kinds.own_tests.variants import FaultPair, Variant

Reason = Literal["failed", "stopped", "twin"]

# Test functions that take longer than this are tried only on the faults that the others miss.
_SLOW_SECONDS = 0.2
# On a fault, a test counts as looping once it takes this many times as long as on a correct solution.
_SLOWDOWN, _LEAST_SECONDS = 10, 0.5
# A failure must repeat this many more times: at once, or else in new children with one miss allowed.
_REPEATS = 4
# This stands for the failing test when a fault keeps the file from loading.
_LOADING = OwnCase("", 0)


@dataclass(frozen=True)
class _Plan:
    """The tests to run. Those that do not count still run, since later ones may rely on what they did."""

    cases: tuple[OwnCase, ...]
    uncounted: frozenset[OwnCase] = frozenset()
    # In a second plan, every twin has been run already.
    second: bool = False

    def not_counting(self, case: OwnCase) -> "_Plan":
        return replace(self, uncounted=self.uncounted | {case})


class FaultSearch:
    def __init__(self, runner: TestFileRunner, correct: list[Variant], pairs: list[FaultPair]) -> None:
        self._runner, self._correct, self._pairs = runner, correct, pairs
        # These hold each test's outcome on the reference, and its longest time on any correct solution.
        self.found: dict[OwnCase, OwnOutcome] = {}
        self._seconds: dict[OwnCase, float] = defaultdict(float)
        self.set_aside: dict[OwnCase, Reason] = {}
        # This maps a fault's position to the test that catches it.
        self._catchers: dict[int, OwnCase] = {}
        self.finished = self._repeated = False

    @property
    def caught(self) -> set[int]:
        return {position for position, case in self._catchers.items() if case not in self.set_aside}

    def run(self) -> None:
        with contextlib.suppress(OutOfTime):
            self._vet()
            for plan in self._plans():
                self._find_catchers(plan)
            self.finished = True

    def _vet(self) -> None:
        """Set aside the tests that fail on a correct solution.

        A sound statistical test is sometimes unlucky, so a test that fails gets one more try with other
        random numbers.
        """
        stopped: set[OwnCase] = set()
        self._try_correct_solutions(stopped)
        if failed := self.set_aside.keys() - stopped:
            self._runner.redrawn = failed
            self.set_aside = dict.fromkeys(stopped, "stopped")
            self._try_correct_solutions(stopped)

    def _try_correct_solutions(self, stopped: set[OwnCase]) -> None:
        for position, variant in enumerate(self._correct):
            outcomes = {} if position else self.found
            self._runner.survey(variant, str(position), outcomes, stopped)
            collected = {case.function for case in outcomes}
            lost = [case for case in self.found if case.function not in collected]
            for case in [*lost, *(case for case, outcome in outcomes.items() if outcome.bad)]:
                self.set_aside[case] = "stopped" if case in stopped else "failed"
            for case, outcome in outcomes.items():
                self._seconds[case] = max(self._seconds[case], outcome.seconds)
            if self.found.keys() <= self.set_aside.keys():
                return

    def _plans(self) -> list[_Plan]:
        if self.found.keys() <= self.set_aside.keys():
            return []
        cases = tuple(case for case in self.found if self.set_aside.get(case) != "stopped")
        spent: dict[str, float] = defaultdict(float)
        for case in cases:
            spent[case.function] += self.found[case].seconds
        quick = _Plan(tuple(case for case in cases if spent[case.function] < _SLOW_SECONDS))
        if len(quick.cases) in (0, len(cases)):
            return [_Plan(cases)]
        # A quick test may need a slow one to have run.
        while failure := self._first_failure(self._correct[0], quick):
            if failure is _LOADING:
                return [_Plan(cases)]
            quick = quick.not_counting(failure)
        return [quick, _Plan(cases, second=True)]

    def _find_catchers(self, plan: _Plan) -> None:
        """Find a test that catches each fault.

        When such a test is set aside, its faults are tried again, since another test may catch them.
        """
        waiting = set(range(len(self._pairs))) - self.caught
        while waiting:
            pair = self._pairs[position := min(waiting)]
            self._catchers.pop(position, None)
            if case := self._guess(pair, plan) or self._find_catcher(pair, plan):
                self._catchers[position] = case
            waiting = (waiting - {position}) | (self._catchers.keys() - self.caught)

    def _guess(self, pair: FaultPair, plan: _Plan) -> OwnCase | None:
        """Try only the tests that name the faulty function.

        This is just for speed: those few tests catch most faults.
        """
        likely = self._runner.file.mentioning(pair.changed)
        few = replace(plan, cases=tuple(case for case in plan.cases if case.function in likely))
        if plan.second or not 0 < len(few.cases) < len(plan.cases):
            return None
        case = self._first_failure(pair.fault, few)
        sure = case and self._repeated and not self._first_failure(pair.twin, few, until=few.cases[-1])
        return case if sure else None

    def _find_catcher(self, pair: FaultPair, plan: _Plan) -> OwnCase | None:
        while True:
            case = self._first_failure(pair.fault, plan)
            repeated = self._repeated
            if case is None and plan.second:
                return None
            # The twin gets every test, whatever failed, to expose tests that only guess which is the fault.
            while control := self._first_failure(pair.twin, plan, case if plan.second else plan.cases[-1]):
                alike = [case for case in plan.cases if case.function == control.function]
                self.set_aside |= dict.fromkeys([control, *alike], "twin")
                if control is _LOADING:
                    return None
            if case is None or (case not in self.set_aside and (repeated or self._confirm(pair, plan, case))):
                return case
            if case is _LOADING:
                return None
            plan = plan.not_counting(case)

    def _confirm(self, pair: FaultPair, plan: _Plan, case: OwnCase) -> bool:
        alone = _Plan(plan.cases, frozenset(plan.cases) - {case})
        misses = 0
        for attempt in range(1, _REPEATS + 2):
            failed = self._first_failure(pair.fault, alone, case, attempt)
            if not failed or self._first_failure(pair.twin, alone, case, attempt):
                misses += 1
            if misses > 1:
                return False
        return True

    def _first_failure(
        self, variant: Variant, plan: _Plan, until: OwnCase | None = None, attempt: int = 0
    ) -> OwnCase | None:
        """Give the first test that counts and fails, if any.

        Afterwards `_repeated` tells whether it went on failing with other random numbers.
        """
        self._repeated = True
        counted = set(plan.cases) - plan.uncounted - self.set_aside.keys()
        with contextlib.closing(TestFileRun(self._runner, variant, "0")) as run:
            if not run.collect(self._limit(self._runner.load_seconds), plan.cases):
                return _LOADING
            collected = {case.function for case in run.cases}
            if missing := [outcome for outcome in counted if outcome.function not in collected]:
                return min(missing)
            for case, following in in_turn([case for case in plan.cases if case in run.cases]):
                limit = self._limit(self._seconds[case])
                outcome = run.test(case, following, limit, attempt if case == until else 0)
                if outcome.bad and case in counted:
                    if outcome.state == "failed" and until is None:
                        self._repeated = all(
                            run.test(case, following, limit, ~n).bad for n in range(_REPEATS)
                        )
                    return case
                if outcome.state == "stopped":
                    rest = replace(plan, cases=tuple(other for other in plan.cases if other != case))
                    return self._first_failure(variant, rest, until, attempt)
                if case == until:
                    break
        return None

    def _limit(self, usual: float) -> float:
        return min(max(_LEAST_SECONDS, _SLOWDOWN * usual), 2 * self._runner.item.cpu_seconds)
