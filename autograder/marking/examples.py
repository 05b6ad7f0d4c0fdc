"""Choosing the failed tests to show, and whether the author's hint fits each."""

import re
from collections import Counter
from fractions import Fraction

from msgspec.structs import replace

from autograder.course.rubric import Detail
from autograder.marking.feedback.hints import is_certain
from autograder.marking.outcomes import Attempt, Outcome
from autograder.marking.results import Failure

_MAX_FAILURES = 5
_EMPTY_ARGUMENT = re.compile(r"(?:\(|, |=)(?:\[\]|\(\)|\{\}|''|set\(\))(?=\)$|, )|\w\((?:0|None)\)$")
# What a function that is absent, unwritten or unreadable ends a test with.
_NOT_THERE = ("missing", "NotImplementedError", "SyntaxError", "AttributeError", "ImportError")
# No test is about these, so no hint is.
_OFF_TOPIC = (*_NOT_THERE, "NameError", "UnboundLocalError", "slow", "output", "forbidden", "exit", "agrees")


def ranked_failures(attempt: Attempt, incomplete: bool) -> list[Outcome]:
    """For each test function, its most telling case. The fault that cost most comes first.

    If the item is `incomplete`, that is the headline, and so the first example is about that.
    """
    failed = [
        outcome for outcome in attempt.outcomes if outcome.passed is False and outcome.stop != "not run"
    ]
    costs: dict[tuple[str, int | None], Fraction] = {}
    for each in failed:
        costs[_cause(each)] = costs.get(_cause(each), 0) + each.case.weight
    causes, tests = list(costs), [each.case.description for each in failed]

    def rank(outcome: Outcome) -> tuple[object, ...]:
        cause, call = _cause(outcome), outcome.failure.call if outcome.failure else ""
        decisive = outcome.stop == "forbidden" or (incomplete and cause[0] in _NOT_THERE)
        is_empty = bool(_EMPTY_ARGUMENT.search(call))
        order = causes.index(cause), is_empty, tests.index(outcome.case.description), len(call)
        return not decisive, -costs[cause], *order

    best: dict[str, Outcome] = {}
    for outcome in sorted(failed, key=rank):
        best.setdefault(outcome.case.description, outcome)
    return list(best.values())


def examples(attempt: Attempt, ranked: list[Outcome], detail: Detail) -> tuple[Failure, ...]:
    shared = Counter(map(_cause, ranked))
    shown = []
    for outcome in ranked[:_MAX_FAILURES] if detail != "mark" else ():
        failure = (detail == "example" and outcome.failure) or Failure(test=outcome.case.description)
        what = _cause(outcome)[0]
        if what:  # An error that several tests meet is about none of them in particular.
            fits = what not in _OFF_TOPIC and shared[_cause(outcome)] == 1
        else:  # Where nothing passes, the later tests most likely fail for the first one's reason.
            aspect = [each for each in attempt.outcomes if each.case.aspect == outcome.case.aspect]
            fits = outcome is ranked[0] or any(each.passed for each in aspect)
        if fits and outcome.case.hint and not any(map(is_certain, failure.hints)):
            failure = replace(failure, hints=(*failure.hints, outcome.case.hint))
        shown.append(failure)
    return tuple(shown)


def _cause(outcome: Outcome) -> tuple[str, int | None]:
    """How it ended, and on which line if it raised. All wrong answers count as one cause."""
    if outcome.stop:
        return outcome.stop, None
    return outcome.raised, outcome.failure.line if outcome.failure else None
