"""How far the marking of each item has come. The remedies work on these."""

import ast
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.marking.answers import Answers
from autograder.marking.harness import Harness
from autograder.marking.outcomes import Attempt
from autograder.marking.programs import program_of
from autograder.marking.results import ItemResult
from autograder.sandbox.program import Program, TreeEdit


@dataclass(frozen=True)
class Version:
    """The work to be marked, as it was handed in or as a remedy has changed it."""

    work: Work
    # This is compiled from the work, with any edit that a remedy has made. Its top level has not been tried.
    program: Program
    items: list[Item]
    # These are other items, which are not marked in this version but are known to fail.
    also_failing: list[Item] = field(default_factory=list)


@dataclass
class Sheet:
    """The first attempts at the items of one version."""

    harness: Harness
    answers: Answers
    markings: list["Marking"] = field(default_factory=list)
    # These are the items that did not pass as they stand. It is filled once all have been attempted.
    failing: list[Item] = field(default_factory=list)


class Allowance(NamedTuple):
    """The share of its marks that an item keeps although it fails, and why."""

    share: Fraction
    # This follows "is right, except that".
    reason: str


@dataclass(eq=False)
class Marking:
    """One item on one sheet."""

    sheet: Sheet
    # This is the attempt on the student's own code. The best is that one, unless a retry has earned more.
    own: Attempt
    best: Attempt
    # This is the best attempt with stand-ins, even if it earned no more.
    helped: Attempt | None = None
    # These are the other failing items that it uses.
    used: list[Item] = field(default_factory=list)
    allowance: Allowance | None = None
    # These say why the mistake may lie elsewhere. They hold its loss for a person.
    doubts: tuple[str, ...] = ()
    # These say why the grader could not mark it.
    faults: tuple[str, ...] = ()
    # A remedy may put a result of its own in place of the one that the attempts give.
    result: ItemResult | None = None

    @property
    def item(self) -> Item:
        return self.own.item

    @property
    def latest(self) -> Attempt:
        """The attempt that a further retry builds on, so that it keeps the stand-ins."""
        return self.helped or self.best

    def edited(self, edit: TreeEdit) -> Program:
        """Give the latest attempt's program with one more edit, ready for a retry.

        It keeps what earlier remedies have put right, so that an item can have the benefit of several.
        """
        harness, work, before = self.sheet.harness, self.sheet.answers.work, self.latest.program

        def all_edits(tree: ast.Module) -> None:
            if before.edit:
                before.edit(tree)
            edit(tree)

        program = replace(
            program_of(harness.part, work, all_edits), stand_ins=before.stand_ins, mends=before.mends
        )
        return type(self.sheet.answers)(harness, work, program).program_for(self.item)

    @property
    def is_open(self) -> bool:
        """Whether another retry could still do anything for it."""
        return not (self.best.passed or self.allowance or self.faults or self.result)

    @property
    def score(self) -> Fraction:
        """Its mark so far. A grader fault counts as less than any mark."""
        if self.result and self.result.score is not None:
            return self.result.score
        if self.faults:
            return Fraction(-1)
        return self.item.max * max(self.best.share, self.allowance.share if self.allowance else Fraction())

    @property
    def is_full(self) -> bool:
        """Whether nothing is lost. The score alone cannot say so for an item that is worth 0."""
        if self.result:
            return self.result.full
        return self.score == self.item.max and (bool(self.item.max) or self.best.passed)


# These are by the item's id, in the order of the rubric.
Markings = dict[str, Marking]


def better_of(first: Markings, second: Markings) -> Markings:
    """Keep the better marking of each item, and the first where they are level."""
    return {
        id: max(marking, second.get(id, marking), key=lambda one: one.score) for id, marking in first.items()
    }
