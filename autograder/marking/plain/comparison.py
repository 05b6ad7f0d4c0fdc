"""One item's outcomes from the run apart, beside the plain run's verdicts."""

import dataclasses
from fractions import Fraction
from functools import cached_property

from msgspec.structs import replace

from autograder.course.rubric import Item
from autograder.marking.outcomes import Attempt, Outcome
from autograder.marking.plain.runs import Verdict
from autograder.marking.results import ItemResult, held, show_mark, without_doubts
from autograder.marking.verdicts import Reasoned
from autograder.words import some_of

# Marks that differ by less are the same, since the plain run's are rounded.
_HUNDREDTH = Fraction(1, 100)


def attempts_behind(result: Reasoned) -> list[Attempt]:
    """Give the attempts that the mark rests on. A loss rests on every attempt that failed."""
    marking = result.marking
    return [marking.best] if marking.best.passed else [marking.own, *filter(None, [marking.helped])]


def agree(outcome: Outcome, verdict: Verdict, item: Item) -> bool:
    apart = 1 if outcome.passed else outcome.credit
    return verdict.state != "unknown" and abs(apart - verdict.share) * max(item.max, Fraction(1)) < _HUNDREDTH


class Comparison:
    """One result beside the plain run's `verdicts`, which are keyed by the id of the outcome."""

    def __init__(self, result: Reasoned, verdicts: dict[int, Verdict]) -> None:
        self.result, self._verdicts = result, verdicts
        self._attempts = attempts_behind(result)

    @cached_property
    def disagreeing(self) -> list[Outcome]:
        return [
            outcome
            for attempt in self._attempts
            for outcome in attempt.outcomes
            if id(outcome) in self._verdicts and not agree(outcome, self._verdicts[id(outcome)], attempt.item)
        ]

    @property
    def differs(self) -> bool:
        """Whether the two runs give different marks. Two disagreements may cancel out."""
        return bool(self.disagreeing) and self._plain_share != self.result.marking.best.share

    @cached_property
    def _plain_share(self) -> Fraction:
        disagreeing = set(map(id, self.disagreeing))

        def by_plain(outcome: Outcome) -> Outcome:
            if id(outcome) not in disagreeing:
                return outcome
            verdict = self._verdicts[id(outcome)]
            return replace(
                outcome, passed=verdict.state == "passed", credit=verdict.credit, stop=verdict.stop
            )

        return max(
            dataclasses.replace(attempt, outcomes=list(map(by_plain, attempt.outcomes))).share
            for attempt in self._attempts
        )

    def confirmed(self) -> ItemResult:
        """Give the result without the doubts that the plain run has settled.

        A failure that the plain run shares was not caused by the boundary between the processes.
        """
        settled, unsettled = set[str](), set[str]()
        for outcome in self.result.marking.best.outcomes:
            verdict = self._verdicts.get(id(outcome))
            doubts = settled if verdict and not verdict.share else unsettled
            doubts.update(doubt.text for doubt in outcome.doubts if doubt.apart)
        return without_doubts(self.result, settled - unsettled)

    def held(self, public: bool) -> ItemResult:
        """Hold the result for staff, with the mark from the run apart and the plain run's beside it."""
        result, score = self.result, self.result.max * self._plain_share
        tests = some_of(list(dict.fromkeys(outcome.case.name for outcome in self.disagreeing)))
        text = (
            f"The two runs differ on {tests}. Apart from its tests the work earns "
            f"{show_mark(result.score or Fraction())}, and in one process with them {show_mark(score)}."
        )
        if public:
            text += " If that happens when it is marked, staff will decide."
        untold = without_doubts(result, result.doubts)
        return held(replace(untold, plain_score=score), (text, *result.doubts), public)

    def badly_explained(self) -> list[Outcome]:
        """Give the failures whose explanation may be about the boundary, and not about the work."""
        return [
            outcome
            for outcome in self.result.marking.own.outcomes
            if outcome.passed is False and not (outcome.stop or outcome.crossing.departed)
            if outcome.error
            or "library" in outcome.crossing.kinds
            or any(doubt.apart for doubt in outcome.doubts)
        ]
