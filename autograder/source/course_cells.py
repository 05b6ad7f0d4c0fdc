"""Telling the course's cells in a student's notebook from theirs, so that they are not blamed for those.

A lesson may well have a cell that fails on purpose, to show what an error looks like.
"""

import ast
from collections.abc import Container, Iterable

from autograder.source.bindings import set_by
from autograder.source.definitions import IMPORTS
from autograder.source.file import Source
from autograder.source.notebook import Cell
from autograder.source.state import names_in


def course_lines(source: Source, given: Iterable[Cell]) -> frozenset[int]:
    """Give the lines of the cells that are just as the course gave them. A test cell is blank in `source`."""
    untouched = {"", *(cell.source.strip() for cell in given if cell.kind == "code")}
    rows = source.text.split("\n")
    starts = [*(start for start, _ in source.cells), len(rows) + 1]
    return frozenset(
        line
        for start, stop in zip(starts, starts[1:], strict=False)
        if "\n".join(rows[start - 1 : stop - 1]).strip() in untouched
        for line in range(start, stop)
    )


def uses_students_code(statement: ast.stmt, tree: ast.Module, course: Container[int]) -> bool:
    """Say whether a statement on the `course`'s lines uses anything that comes from the student's cells."""
    above = [node for node in tree.body if node.lineno < statement.lineno and not isinstance(node, IMPORTS)]
    libraries = set_by(node for node in tree.body if isinstance(node, IMPORTS))
    affected = set_by(node for node in above if node.lineno not in course) - libraries
    uses = [(names_in([node]), set_by([node]) - libraries) for node in above if node.lineno in course]
    while more := {name for read, bound in uses if read & affected for name in bound} - affected:
        affected |= more
    return bool(names_in([statement]) & affected)
