"""Statements of the student's, outside an answer, that may be why its test fails."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from autograder.intake.records import Work
from autograder.notebook.outline import Outline
from autograder.source.bindings import set_by
from autograder.source.calls import CallGraph
from autograder.source.definitions import DEFINITIONS


class Overwrite(NamedTuple):
    line: int
    names: set[str]
    # The answer that it is in, unless it is in a cell that the student added elsewhere.
    cell: str


def overwrites(
    tree: ast.Module, work: Work, outline: Outline, test: str, own: list[str], reached: set[str]
) -> Iterator[Overwrite]:
    """Those that may change a name which the test has `reached`, above it and outside its `own` answers.

    A statement may change a variable through another name, or in a function that it calls.
    """
    kept, calls = reached & outline.bound, CallGraph([tree])
    above = [node for node in tree.body if node.lineno < work.lines[test].start]
    definitions = [node for node in above if isinstance(node, DEFINITIONS)]
    variables = kept - set_by(definitions)
    # The course's own statements count too, since they may hand a variable to a function of the student's.
    actions = [node for node in above if not isinstance(node, DEFINITIONS)]
    actions += [node for earlier in outline.tests_above(test) for node in outline.hidden_in(earlier)]
    indirect: dict[ast.stmt, set[str]] = defaultdict(set)
    for action in calls.reaching(variables, actions):
        used = calls.reached_by(action)
        for node in (action, *(function for function in definitions if function.name in used)):
            indirect[node] |= used & variables
    for node in above:
        cell = next((answer for answer in outline.answer_ids if node.lineno in work.lines[answer]), "")
        meant = set_by(outline.answer(cell)) if cell else set()
        names = (set_by([node]) & kept) - meant or indirect[node] - meant
        if names and cell not in own and not outline.has(node):
            yield Overwrite(node.lineno, names, cell)


def answer_below(tree: ast.Module, work: Work, outline: Outline, test: str, own: list[str]) -> list[ast.stmt]:
    """What the student added below the test, as far as the last line that sets what its answers should."""
    wanted = set_by([node for cell in own for node in outline.answer(cell)]) - outline.imported
    course = [work.lines[cell] for cell in (*outline.answer_ids, *outline.tests)]
    added = [
        node
        for node in tree.body
        if node.lineno >= work.lines[test].stop and not any(node.lineno in lines for lines in course)
    ]
    while added and not set_by(added[-1:]) & wanted:
        added.pop()
    return added
