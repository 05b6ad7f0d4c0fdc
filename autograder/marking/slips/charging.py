"""One name, one item: marking work with its slips mended, and charging each to the item that owns it."""

import ast
from collections.abc import Callable
from fractions import Fraction

from msgspec.structs import replace

from autograder.course.rubric import Item, Rubric
from autograder.marking.results import Failure, ItemResult
from autograder.marking.slips.contract import Contract, Slip
from autograder.marking.slips.mending import respell
from autograder.python.source import Source, parse

Results = dict[str, ItemResult]
# Marks some items with some slips mended. The last argument is other items that are known to fail.
Mark = Callable[[list[Slip], list[Item], list[Item]], Results]


class Charger:
    """For one submission. Most have no slip, and are marked once."""

    def __init__(
        self, rubric: Rubric, contract: Contract, source: Source, items: list[Item], mark: Mark
    ) -> None:
        self._rubric, self._contract, self._source = rubric, contract, source
        self._items, self._mark = items, mark

    def results(self, tree: ast.Module) -> Results:
        slips = self._contract.misspellings(tree)
        results = self._mark(slips, self._items, [])
        failing = self._failing(results)
        if failing and (changes := self._changes(slips)):
            restored = self._mark(slips + changes, failing, [])
            if first := _first_to_gain(results, restored):
                results = _best(results, restored)
                slips += [each._replace(owner=first) for each in changes]
        slips = self._with_owners(slips, results)
        charged = self._charge(slips, results)
        explained = {id for id, each in charged.items() if _score(each) < _score(results[id]) == each.max}
        if (failing := self._failing(results)) and not {slip.owner for slip in slips} <= explained:
            # A likeness may be chance, and then mending can do harm.
            return _best(results | charged, self._mark([], failing, []))
        return results | charged

    def _failing(self, results: Results) -> list[Item]:
        return [item for item in self._items if not results[item.id].full]

    def _changes(self, misspelt: list[Slip]) -> list[Slip]:
        respell(tree := parse(self._source.code), self._contract, misspelt)
        names = {slip.name for slip in misspelt}
        return [each for each in self._contract.changes(tree, self._source) if each.name not in names]

    def _with_owners(self, slips: list[Slip], mended: Results) -> list[Slip]:
        """A name that no item owns goes to the first that it costs marks."""
        owned = [slip for slip in slips if slip.owner]
        first = _first_to_gain(self._mark(owned, self._items, []), mended) if owned != slips else ""
        return [slip._replace(owner=slip.owner or first) for slip in slips]

    def _charge(self, slips: list[Slip], mended: Results) -> Results:
        charged = {}
        for item in self._items:
            own = [slip for slip in slips if slip.owner == item.id]
            if own and mended[item.id].score is not None:
                others = [each for each in self._failing(mended) if each is not item]
                ordinary = self._mark([each for each in slips if each not in own], [item], others)[item.id]
                if not ordinary.full:
                    kept = self._rubric.near_miss_of(item)
                    ordinary = _charged(ordinary, mended[item.id], own, kept, self._source)
                charged[item.id] = ordinary
        return charged


def _best(results: Results, others: Results) -> Results:
    return {id: max(result, others.get(id, result), key=_score) for id, result in results.items()}


def _first_to_gain(before: Results, after: Results) -> str:
    return next((id for id, result in after.items() if _score(before[id]) < _score(result)), "")


def _charged(
    ordinary: ItemResult, mended: ItemResult, slips: list[Slip], kept: Fraction, source: Source
) -> ItemResult:
    said, rows = "; ".join(slip.text for slip in slips[:5]), source.text.split("\n")
    shown = [
        Failure(test="", file=source.file, line=slip.line, code=rows[slip.line - 1].strip()[:200])
        for slip in slips[:1]
        if slip.line
    ]
    score = ordinary.score or Fraction()
    if not mended.full:
        feedback = f"{said}. With that put right: {mended.feedback}"
    elif kept and all(slip.spelt for slip in slips):
        feedback, score = f"{mended.id} is right, except that {said}.", max(score, mended.max * kept)
    else:
        feedback = f"{said}. With that put right, all tests pass."
    return replace(
        mended,
        score=score,
        status="partial" if score else ordinary.status,
        feedback=feedback,
        passed=ordinary.passed,
        failures=(*shown, *mended.failures),
    )


def _score(result: ItemResult) -> Fraction:
    """A grader fault counts for less than any mark."""
    return Fraction(-1) if result.score is None else result.score
