"""Follow-through: finding the failing items that an item calls, so that it is not charged for them."""

import ast
from collections.abc import Iterable

from autograder.course.rubric import Item
from autograder.marking.outcomes import Attempt
from autograder.python.calls import CallGraph


class Dependencies:
    def __init__(self, trees: Iterable[ast.Module], failing: list[Item], reference: CallGraph) -> None:
        self._failing, self._theirs, self._reference = failing, CallGraph(trees), reference
        for name in (name for item in failing for name in item.owns):
            self._theirs.declare(name)

    def used_by(self, attempt: Attempt) -> list[Item]:
        """The failing items that its code or its tests reach."""
        touched = {spelling for name in attempt.touched for spelling in (name, f".{name}")}
        return self._among(self._theirs.reach(self._names(attempt.item) | touched), attempt.item)

    def to_replace(self, item: Item, used: list[Item]) -> list[Item]:
        """`used`, and the failing items that their stand-ins go on to use."""
        while True:
            reached = self._reference.reach({name for each in used for name in self._reference_names(each)})
            more = [each for each in self._among(self._theirs.reach(reached), item) if each not in used]
            if not more:
                return used
            used = [*used, *more]

    def needs(self, statement: ast.stmt, items: list[Item]) -> bool:
        """Whether a top-level statement reaches any of these items."""
        reached = self._theirs.reached_by(statement)
        return any(self._names(item) & reached for item in items)

    def _among(self, reached: set[str], item: Item) -> list[Item]:
        others = [other for other in self._failing if other is not item and self._names(other) & reached]
        return [other for other in others if not (self._calls(item, other) and self._calls(other, item))]

    def _calls(self, caller: Item, callee: Item) -> bool:
        """Where two items call each other, each could pass off the other's stand-in as its own work."""
        return bool(self._theirs.reach(self._names(caller)) & self._names(callee))

    def _names(self, item: Item) -> set[str]:
        return {member for name in item.owns for member in self._theirs.members(name)}

    def _reference_names(self, item: Item) -> set[str]:
        return {member for name in item.owns for member in self._reference.members(name)}
