"""One name, one item: a misspelt name, or a change to the stub's own code, costs only one item.

`marking/contract.py` finds such slips, and `marking/mending.py` puts them right. They cover only the names
that the rubric, the stub or the tests fix. A typo in the name of a student's own helper is an ordinary error.

The work is marked with all slips put right, so no item fails for another's. Then the item that owns a slip is
marked again with that one left as the student wrote it, and gets that mark. For a misspelt `def` that is
usually 0. Only if the misspelling is all that is wrong does the item keep the rubric's `near_miss` share
instead. Most work has no slip, and is marked once.
"""

import dataclasses
from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from autograder.course.rubric import Item
from autograder.marking.contract import Slip
from autograder.marking.harness import Harness
from autograder.marking.markings import Markings, Version, better_of
from autograder.marking.mending import mended_program, respell
from autograder.marking.remedies.remedy import MarkVersion, Remedy
from autograder.marking.results import Failure, ItemResult, in_sentence
from autograder.marking.verdicts import result_of
from autograder.source.file import Source, parse


class Misspellings(Remedy):
    def mark(self, harness: Harness, version: Version, mark_with_earlier: MarkVersion) -> Markings:
        if not harness.contract.fixes_names:
            return mark_with_earlier(version)
        return _SlipCharger(harness, version, mark_with_earlier).markings()


class _SlipCharger:
    """It charges each slip in one version of one submission to one item."""

    def __init__(self, harness: Harness, version: Version, mark_with_earlier: MarkVersion) -> None:
        assert version.work.main
        self._harness, self._contract = harness, harness.contract
        self._mark_with_earlier = mark_with_earlier
        self._version, self._items, self._source = version, version.items, version.work.main

    def markings(self) -> Markings:
        program = self._version.program
        slips = self._contract.misspellings(program.trees[program.main])
        mended = self._mark_mended(slips, self._items)
        slips, mended = self._with_the_stub_restored(slips, mended)
        slips = self._with_owners(slips, mended)
        charged = self._charge(slips, mended)
        # A slip is beyond doubt if its owner loses by it, and is right without it.
        proven = {
            id for id, marking in charged.items() if marking.score < mended[id].score == marking.item.max
        }
        if (failing := self._failing(mended)) and not {slip.owner for slip in slips} <= proven:
            # Two names may be alike by accident, and then mending can do harm.
            return better_of(mended | charged, self._mark_mended([], failing))
        return mended | charged

    def _with_the_stub_restored(self, slips: list[Slip], mended: Markings) -> tuple[list[Slip], Markings]:
        """Changes to the stub's code count as slips only if undoing them earns marks."""
        if (failing := self._failing(mended)) and (changes := self._changes_to_the_stub(slips)):
            restored = self._mark_mended(slips + changes, failing)
            if first := _first_to_gain(mended, restored):
                owned = [change._replace(owner=first) for change in changes]
                return slips + owned, better_of(mended, restored)
        return slips, mended

    def _mark_mended(
        self, slips: list[Slip], items: list[Item], also_failing: Sequence[Item] = ()
    ) -> Markings:
        """Mark these items with these slips put right."""
        version = dataclasses.replace(self._version, items=items, also_failing=list(also_failing))
        if slips:
            program = mended_program(self._harness.part, version.work, self._contract, slips)
            version = dataclasses.replace(version, program=program)
        return self._mark_with_earlier(version)

    def _failing(self, markings: Markings) -> list[Item]:
        return [item for item in self._items if not markings[item.id].is_full]

    def _changes_to_the_stub(self, misspelt: list[Slip]) -> list[Slip]:
        tree = parse(self._source.code)
        respell(tree, self._contract, misspelt)
        names = {slip.name for slip in misspelt}
        return [change for change in self._contract.changes(tree, self._source) if change.name not in names]

    def _with_owners(self, slips: list[Slip], mended: Markings) -> list[Slip]:
        """A name that no item owns goes to the first item that it costs marks."""
        owned = [slip for slip in slips if slip.owner]
        if owned == slips:
            return slips
        first = _first_to_gain(self._mark_mended(owned, self._items), mended)
        return [slip._replace(owner=slip.owner or first) for slip in slips]

    def _charge(self, slips: list[Slip], mended: Markings) -> Markings:
        """Mark each item that owns a slip with its own slips left as they were written."""
        charged = {}
        for item in self._items:
            own = [slip for slip in slips if slip.owner == item.id]
            if not own or mended[item.id].faults:
                continue
            others = [other for other in self._failing(mended) if other is not item]
            not_its_own = [slip for slip in slips if slip not in own]
            as_written = self._mark_mended(not_its_own, [item], others)[item.id]
            if as_written.is_full:
                charged[item.id] = as_written
                continue
            kept = self._harness.part.rubric.near_miss_of(item)
            result = _charged_result(
                result_of(as_written), result_of(mended[item.id]), own, kept, self._source
            )
            charged[item.id] = dataclasses.replace(mended[item.id], result=result)
        return charged


def _first_to_gain(before: Markings, after: Markings) -> str:
    return next((id for id, marking in after.items() if before[id].score < marking.score), "")


def _charged_result(
    as_written: ItemResult, mended: ItemResult, slips: list[Slip], kept: Fraction, source: Source
) -> ItemResult:
    said, rows = "; ".join(slip.text for slip in slips[:5]), source.text.split("\n")
    line = slips[0].line
    shown = [Failure(test="", file=source.file, line=line, code=rows[line - 1].strip()[:200])] if line else []
    score = as_written.score or Fraction()
    if not mended.full:
        feedback = f"{said}. With that put right: {mended.feedback}"
    elif kept and all(slip.spelt for slip in slips):
        feedback = f"{in_sentence(mended)} is right, except that {said}."
        score = max(score, mended.max * kept)
    else:
        feedback = f"{said}. With that put right, all tests pass."
    return replace(
        mended,
        score=score,
        status="partial" if score else as_written.status,
        feedback=feedback,
        passed=as_written.passed,
        failures=(*shown, *mended.failures),
    )
