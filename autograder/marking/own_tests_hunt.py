"""Which of a student's tests are sound, and which seeded faults those catch."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from autograder.marking.own_tests_runs import Bench, Case, Outcome, OutOfTime, Run, in_turn
from autograder.marking.own_tests_subjects import Subject

Reason = Literal["failed", "stopped", "twin"]

# Test functions that take longer than this are tried only on the faults that the others miss.
_SLOW_SECONDS = 0.05
# On a fault, a test loops once it has taken this many times as long as on a correct solution.
_SLOWDOWN, _LEAST_SECONDS = 10, 0.25
# A failure that does not repeat at once must show in this many new children, with one miss allowed.
_REPEATS = 4
# What a fault fails on when it keeps the file from loading.
_LOADING = Case("", 0)


@dataclass(frozen=True)
class _Plan:
    """Tests that do not count are still run, since later ones may rely on what they did."""

    cases: tuple[Case, ...]
    uncounted: frozenset[Case] = frozenset()
    # Every twin has been run already.
    second: bool = False

    def not_counting(self, *cases: Case) -> "_Plan":
        return replace(self, uncounted=self.uncounted.union(cases))


class Hunt:
    def __init__(self, bench: Bench, correct: list[Subject], faults: list[tuple[Subject, Subject]]) -> None:
        self._bench, self._correct, self._faults = bench, correct, faults
        # Each test's outcome on the reference, with its longest time on any correct solution.
        self.found: dict[Case, Outcome] = {}
        self._seconds: dict[Case, float] = defaultdict(float)
        self.set_aside: dict[Case, Reason] = {}
        # By a fault's position, the test that catches it.
        self.caught: dict[int, Case] = {}
        self.finished = False

    def run(self) -> None:
        with contextlib.suppress(OutOfTime):
            self._vet()
            for plan in self._plans():
                while self._hunt_all(plan):
                    pass
            self.finished = True

    def _vet(self) -> None:
        """A sound statistical test is unlucky now and then, so what fails gets other numbers, once."""
        stopped: set[Case] = set()
        self._try_correct_solutions(stopped)
        if failed := {case for case in self.set_aside if case not in stopped}:
            self._bench.redrawn = failed
            self.set_aside = dict.fromkeys(stopped, "stopped")
            self._try_correct_solutions(stopped)

    def _try_correct_solutions(self, stopped: set[Case]) -> None:
        for position, subject in enumerate(self._correct):
            outcomes = {} if position else self.found
            self._bench.survey(subject, str(position), outcomes, stopped)
            collected = {case.function for case in outcomes}
            lost = [case for case in self.found if case.function not in collected]
            for case in [*lost, *(case for case, outcome in outcomes.items() if outcome.bad)]:
                self.set_aside[case] = "stopped" if case in stopped else "failed"
            for case, outcome in outcomes.items():
                self._seconds[case] = max(self._seconds[case], outcome.seconds)
            if all(case in self.set_aside for case in self.found):
                return

    def _plans(self) -> list[_Plan]:
        cases = [case for case in self.found if self.set_aside.get(case) != "stopped"]
        if all(case in self.set_aside for case in cases):
            return []
        spent: dict[str, float] = defaultdict(float)
        for case in cases:
            spent[case.function] += self.found[case].seconds
        quick = [case for case in cases if spent[case.function] < _SLOW_SECONDS]
        if len(quick) in (0, len(cases)):
            return [_Plan(tuple(cases))]
        # A quick test may need a slow one to have run.
        plan = _Plan(tuple(quick))
        while failure := self._first_failure(self._correct[0], plan):
            if failure[0] is _LOADING:
                return [_Plan(tuple(cases))]
            plan = plan.not_counting(failure[0])
        return [plan, _Plan(tuple(cases), second=True)]

    def _hunt_all(self, plan: _Plan) -> bool:
        """True if a catch had to be taken back, so that another test may yet make it."""
        for position, (fault, twin) in enumerate(self._faults):
            if position not in self.caught and (case := self._hunt(fault, twin, plan)):
                self.caught[position] = case
        before = len(self.caught)
        self.caught = {position: case for position, case in self.caught.items() if case not in self.set_aside}
        return len(self.caught) < before

    def _hunt(self, fault: Subject, twin: Subject, plan: _Plan) -> Case | None:
        while True:
            case, steady = self._first_failure(fault, plan) or (None, True)
            if case is None and plan.second:
                return None
            # The twin is run even when nothing failed, to show up a test that only guesses which is which.
            while control := self._first_failure(twin, plan, until=case):
                self.set_aside[control[0]] = "twin"
                if control[0] is _LOADING:
                    return None
            if case is None or (
                case not in self.set_aside and (steady or self._confirm(fault, twin, plan, case))
            ):
                return case
            if case is _LOADING:
                return None
            plan = plan.not_counting(case)

    def _confirm(self, fault: Subject, twin: Subject, plan: _Plan, case: Case) -> bool:
        alone, misses = _Plan(plan.cases, frozenset(plan.cases) - {case}), 0
        for attempt in range(1, _REPEATS + 2):
            failed = self._first_failure(fault, alone, case, attempt)
            misses += not failed or bool(self._first_failure(twin, alone, case, attempt))
            if misses > 1:
                return False
        return True

    def _first_failure(
        self, subject: Subject, plan: _Plan, until: Case | None = None, attempt: int = 0
    ) -> tuple[Case, bool] | None:
        """The first counted test that fails, and whether it goes on failing with other random numbers."""
        with contextlib.closing(Run(self._bench, subject, "0")) as run:
            if not run.collect(self._limit(self._bench.load_seconds)):
                return _LOADING, True
            counted = set(plan.cases) - plan.uncounted - self.set_aside.keys()
            collected = {each.function for each in run.cases}
            if missing := [each for each in counted if each.function not in collected]:
                return min(missing), True
            for case, following in in_turn([each for each in plan.cases if each in run.cases]):
                if until is _LOADING:
                    break
                limit = self._limit(self._seconds[case])
                outcome = run.test(case, following, limit, attempt if case == until else 0)
                if outcome.bad and case in counted:
                    once = outcome.state == "stopped" or until is not None
                    return case, once or all(
                        run.test(case, following, limit, -n).bad for n in range(1, _REPEATS + 1)
                    )
                if outcome.state == "stopped":
                    rest = replace(plan, cases=tuple(each for each in plan.cases if each != case))
                    return self._first_failure(subject, rest, until, attempt)
                if case == until:
                    break
        return None

    def _limit(self, usual: float) -> float:
        return min(max(_LEAST_SECONDS, _SLOWDOWN * usual), 2 * self._bench.item.cpu_seconds)
