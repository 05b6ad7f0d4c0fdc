"""Follow-through: an item is not charged for the failing items that it calls."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from autograder.course.part import Part
from autograder.course.pieces import as_handed_in
from autograder.course.rubric import Item
from autograder.intake.records import Submission
from autograder.intake.work import find_work
from autograder.marking.outcomes import Attempt
from autograder.marking.programs import program_of
from autograder.marking.standins import StandInMaker
from autograder.python.calls import CallGraph
from autograder.python.rescue import rescued_tree
from autograder.sandbox.program import Program


@dataclass
class Marking:
    """An item's attempt as it was handed in, its best attempt, and the failing items that it uses."""

    own: Attempt
    best: Attempt
    used: list[Item] = field(default_factory=list)
    # With stand-ins, even if they earned it no more.
    helped: Attempt | None = None
    # All that is wrong with it, if it is a near miss.
    slip: str = ""
    # Why the mistake may lie elsewhere, which holds its loss.
    doubts: tuple[str, ...] = ()


class Dependencies:
    def __init__(self, program: Program, failing: list[Item], reference: CallGraph) -> None:
        self._failing, self._theirs, self._reference = failing, CallGraph(program.trees.values()), reference
        for _, name, spelt in program.mends:
            self._theirs.same(name, f"{name.partition('.')[0]}.{spelt}")
        for name in (name for item in failing for name in item.owns):
            self._theirs.declare(name)

    def used_by(self, attempt: Attempt) -> list[Item]:
        """The failing items that its code or its tests reach."""
        touched = {spelling for name in attempt.touched for spelling in (name, f".{name}")}
        reached = self._theirs.reach(self._names(attempt.item) | touched)
        # A base class does not use a subclass that builds on it, unless something makes one of those.
        return [
            other
            for other in self._among(reached, attempt.item)
            if any(name.partition(".")[0] in reached for name in other.owns)
            or not self._calls(other, attempt.item)
        ]

    def to_replace(self, item: Item, used: list[Item]) -> list[Item]:
        """`used`, and the failing items that their stand-ins go on to use."""
        while True:
            reached = self._reference.reach(
                self._reference.members(*(name for each in used for name in each.owns))
            )
            more = [each for each in self._among(self._theirs.reach(reached), item) if each not in used]
            if not more:
                return used
            used = [*used, *more]

    def needing(self, statements: Iterable[ast.stmt], items: list[Item]) -> set[ast.stmt]:
        """The top-level statements that reach any of these items."""
        return self._theirs.reaching({name for item in items for name in self._names(item)}, statements)

    def _among(self, reached: set[str], item: Item) -> list[Item]:
        others = [other for other in self._failing if other is not item and self._names(other) & reached]
        return [other for other in others if not (self._calls(item, other) and self._calls(other, item))]

    def _calls(self, caller: Item, callee: Item) -> bool:
        """Where two items call each other, each could pass off the other's stand-in as its own work."""
        reached = self._theirs.reach(self._names(caller), avoiding=self._one_way_overrides)
        return bool(reached & self._names(callee))

    @cached_property
    def _one_way_overrides(self) -> set[str]:
        """A base class may call its subclasses' methods. Unless those lead back, nothing is passed off."""
        return self._theirs.one_way_overrides()

    def _names(self, item: Item) -> set[str]:
        return self._theirs.members(*item.owns)


class FollowThrough:
    """Without a reference, it only finds which items an item uses."""

    def __init__(
        self,
        reference: Program | None,
        part: Part,
        attempt: Callable[[Item, Program], Attempt],
    ) -> None:
        self._reference, self._part, self._attempt = reference, part, attempt
        # The submission in hand, before any of its top-level statements was set aside.
        self.untried: Program

    def among(self, program: Program, failing: list[Item]) -> Dependencies | None:
        return Dependencies(program, failing, self._reference_calls) if len(failing) > 1 else None

    def in_advance(self, unrun: Attempt, earlier: list[Marking]) -> Marking:
        """The caller of a function that loops need not wait for the same loop, if it is right without it.

        For any other item, `used` is empty.
        """
        marking = Marking(unrun, unrun)
        failing = [each.own.item for each in earlier if not each.best.passed]
        dependencies = self.among(unrun.program, [*failing, unrun.item])
        used = dependencies.used_by(unrun) if dependencies else []
        if any(each.best.slow and each.own.item in used for each in earlier):
            self.reconsider(marking, dependencies, slow=True)
        return marking

    def reconsider(self, marking: Marking, dependencies: Dependencies | None, slow: bool) -> None:
        """`slow` if some item has hit a limit."""
        if not dependencies or marking.best.passed:
            return
        program, marking.used = marking.own.program, dependencies.used_by(marking.own)
        # Code that looks into functions could take its answer from a stand-in.
        if marking.used and self._reference and not program.introspection:
            replaced = dependencies.to_replace(marking.own.item, marking.used)
            # What a faulty function did to a top-level statement is its own mistake too.
            needing = dependencies.needing(program.nodes.values(), replaced)
            again = {where for where, node in program.nodes.items() if node in needing}
            marking.helped = self._helped(
                marking.own.item, program.restored(self.untried, again), replaced, slow
            )
            marking.best = max(marking.own, marking.helped or marking.own, key=lambda each: each.share)

    def _helped(self, item: Item, program: Program, replaced: list[Item], slow: bool) -> Attempt | None:
        if self.is_about(item, replaced):
            return None
        names, attempts = [name for each in replaced for name in each.owns], []
        # The student's __init__ runs before its stand-in; but it may be the very thing that loops.
        for keep_init in (not slow, slow) if any(name.endswith(".__init__") for name in names) else (True,):
            attempts.append(self._attempt(item, self._with_stand_ins(program, replaced, keep_init)))
            if attempts[-1].passed:
                break
        return max(attempts, key=lambda each: each.share)

    def is_about(self, item: Item, others: list[Item]) -> bool:
        """An item that owns nothing may test the very functions of others, as one about their speed does."""
        if item.owns or self._part.is_notebook:
            return False
        return bool(self._attempt(item, self._with_stand_ins(self._untouched, others, True)).share)

    def _with_stand_ins(self, program: Program, replaced: list[Item], keep_init: bool) -> Program:
        names = {name for each in replaced for name in each.owns}
        homes = {module: own for module in self._part.modules if (own := names & self._part.owned_in(module))}
        made = {module: self._stand_ins[module].make(own) for module, own in homes.items()}
        return replace(program, stand_ins=(made, keep_init))

    @cached_property
    def _untouched(self) -> Program:
        files = as_handed_in(self._part, self._part.stub_sources)
        return program_of(self._part, find_work(Submission(files=files), self._part))

    @cached_property
    def _reference_calls(self) -> CallGraph:
        uses = CallGraph(self._reference.trees.values() if self._reference else ())
        for name in self._part.owners:
            uses.declare(name)
        return uses

    @cached_property
    def _stand_ins(self) -> dict[str, StandInMaker]:
        assert self._reference
        return {
            module: StandInMaker(
                self._reference.trees[module],
                rescued_tree(stub),
                self._part.owned_in(module),
            )
            for module, stub in self._part.stub_sources.items()
        }
