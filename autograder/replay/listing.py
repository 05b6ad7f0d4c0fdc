"""The student's own lines that a replay shows: each function that ran, and no other."""

import ast
from functools import lru_cache

from msgspec import Struct

from autograder.replay.recording import RecordedFunction
from autograder.sandbox.statements import deep_recursion
from autograder.source.definitions import FUNCTIONS, first_line, lines_of
from autograder.source.file import Source, in_cell, parse

# Of a long function or a whole program, only the lines this near to one that ran are shown.
_WHOLE, _NEAR, _WIDEST = 80, 6, 300


class View(Struct, frozen=True):
    """A function, or with no name a file's top level."""

    file: str
    name: str
    parameters: int
    # Each line's number, its text, its notebook cell or 0, and the number that its owner sees.
    lines: list[tuple[int, str, int, int]]


def view_of(function: RecordedFunction, source: Source, ran: set[int]) -> View:
    rows = source.text.split("\n")
    whole = range(1, len(rows) + 1), range(0)
    span, docstring = _spans(source.code).get(function.line, whole) if function.name else whole
    numbers = {line for line in span if line not in docstring}
    if len(numbers) > _WHOLE:
        numbers &= {span[0], *(near for line in ran for near in range(line - _NEAR, line + _NEAR + 1))}
    lines = []
    for line in sorted(each for each in numbers | ran if 0 < each <= len(rows)):
        cell, shown = in_cell(source.cells, line)
        lines.append((line, rows[line - 1][:_WIDEST].rstrip(), cell, shown))
    # What is left of a notebook's test cell is mostly blank.
    written = {cell for _, text, cell, _ in lines if text}
    lines = [each for each in lines if each[2] in written]
    return View(source.file.rpartition("/")[2], function.name, function.parameters, lines)


@lru_cache(maxsize=8)
def _spans(code: str) -> dict[int, tuple[range, range]]:
    """By a function's first line: its lines, and those of its docstring after the first."""
    with deep_recursion():
        tree = parse(code)
    spans: dict[int, tuple[range, range]] = {}
    for node in ast.walk(tree):
        if isinstance(node, FUNCTIONS):
            folded = lines_of(node.body[0])[1:] if ast.get_docstring(node) else range(0)
            spans[first_line(node)] = range(first_line(node), lines_of(node).stop), folded
        elif isinstance(node, ast.Lambda):
            spans.setdefault(node.lineno, (lines_of(node), range(0)))
    return spans
