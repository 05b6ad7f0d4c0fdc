"""Statements by which a student changes a variable that the course's cell in the same place leaves alone."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from autograder.intake.records import Work
from autograder.marking.notebooks.outline import Outline, names_set


class Overwrite(NamedTuple):
    line: int
    names: set[str]
    # The answer that it is in, unless it is in a cell that the student added elsewhere.
    cell: str


def overwrites(
    tree: ast.Module, work: Work, outline: Outline, test: str, own: list[str], reached: set[str]
) -> Iterator[Overwrite]:
    """Of the names that the test has `reached`, above it and outside its `own` answers."""
    kept = reached & outline.bound
    for node in tree.body:
        if node.lineno >= work.lines[test].start or not (names := names_set([node]) & kept):
            continue
        cell = next((each for each in outline.answer_ids if node.lineno in work.lines[each]), "")
        names -= names_set(outline.answer(cell)) if cell else set()
        if names and cell not in own and not outline.has(node):
            yield Overwrite(node.lineno, names, cell)
