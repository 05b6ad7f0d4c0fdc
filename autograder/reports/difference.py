"""Where the actual value differs from the expected one, for the terminal and the pages to draw."""

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest

from autograder.marking.results import Table
from autograder.reports.text import visible
from autograder.words import same_start

# A piece is some text, and whether the other side lacks it.
Piece = tuple[str, bool]
DiffLine = list[Piece]

_TOKEN = re.compile(r"\\.|\w+|.")
# Matching is quadratic at worst, so longer stretches are marked whole.
_MOST_MATCHED = 200
_WIDEST_GRID = 12


def compare(expected: str, got: str, space: str = "·") -> tuple[list[DiffLine], list[DiffLine]]:
    """Give each side's lines.

    Where two lines differ in their spaces, every space in them is drawn as `space`.
    """
    want, have = visible(expected).split("\n"), visible(got).split("\n")
    left: list[DiffLine] = []
    right: list[DiffLine] = []
    for old, new, _ in _stretches(want, have):
        for one, other in _paired(old, new):
            if one is not None and other is not None:
                lines = _compare_line(one, other, space)
                left.append(lines[0])
                right.append(lines[1])
            elif one is not None:
                left.append([(one, True)])
            elif other is not None:
                right.append([(other, True)])
    return left, right


def compare_grids(expected: str, got: str) -> tuple[list[DiffLine], list[DiffLine]] | None:
    """Give each side's rows of cells, if both are grids of one shape."""
    (shape, want), (other_shape, have) = _grid(expected), _grid(got)
    if not want or shape != other_shape or want == have:
        return None

    def marked(grid: list[list[str]], other: list[list[str]]) -> list[DiffLine]:
        rows = zip(grid, other, strict=True)
        return [[(a, a != b) for a, b in zip(row, twin, strict=True)] for row, twin in rows]

    return marked(want, have), marked(have, want)


def compare_tables(expected: Table, got: Table) -> tuple[list[DiffLine], list[DiffLine]]:
    """Give each side's rows of cells. A cell is marked unless the other side has the same in its place."""

    def marked(table: Table, other: Table) -> list[DiffLine]:
        cells = {(y, x): cell for y, row in enumerate(other) for x, cell in enumerate(row)}
        return [
            [(visible(cell), cells.get((y, x)) != cell) for x, cell in enumerate(row)]
            for y, row in enumerate(table)
        ]

    return marked(expected, got), marked(got, expected)


def _paired(old: list[str], new: list[str]) -> Iterator[tuple[str | None, str | None]]:
    """Yield each line with its counterpart, if any.

    Where some are missing, lines that start alike go together.
    """
    if len(old) == len(new):
        yield from zip(old, new, strict=True)
        return
    lefts, rights = iter(old), iter(new)
    starts = ([re.sub(r"(?<=\S)\s.*|\d", "", line) for line in side] for side in (old, new))
    for left, right, _ in _stretches(*starts):
        yield from zip_longest(list(islice(lefts, len(left))), list(islice(rights, len(right))))


def _compare_line(expected: str, got: str, space: str) -> tuple[DiffLine, DiffLine]:
    stretches = _stretches(_TOKEN.findall(expected), _TOKEN.findall(got))
    left = [("".join(old), changed) for old, _, changed in stretches if old]
    right = [("".join(new), changed) for _, new, changed in stretches if new]
    if any(changed and text.isspace() for text, changed in left + right):
        left, right = (
            [(text.replace(" ", space), changed) for text, changed in side] for side in (left, right)
        )
    return left, right


def _stretches(old: list[str], new: list[str]) -> list[tuple[list[str], list[str], bool]]:
    """Cut the two sequences into stretches that are the same or changed."""
    start = same_start(old, new)
    end = same_start(old[start:][::-1], new[start:][::-1])
    a, b = old[start : len(old) - end], new[start : len(new) - end]
    middle = [(a, b, True)]
    if max(len(a), len(b)) <= _MOST_MATCHED:
        matcher = SequenceMatcher(None, a, b, autojunk=False)
        # Chance matches between unlike values would only scatter the marks.
        if matcher.ratio() >= 0.4:
            middle = [(a[i:j], b[k:m], tag != "equal") for tag, i, j, k, m in matcher.get_opcodes()]
    tail = old[len(old) - end :]
    return [(old[:start], old[:start], False), *middle, (tail, tail, False)]


def _grid(text: str) -> tuple[object, list[list[str]]]:
    """Give a grid's shape, with the kinds of bracket that a drawn grid would hide, and its cells."""
    try:
        rows = ast.literal_eval(text) if "\n" in text and text.startswith(("[", "(")) else None
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        rows = None
    if not isinstance(rows, list | tuple) or not all(isinstance(row, list | tuple) for row in rows):
        return None, []
    shapes = {(type(row), len(row)) for row in rows}
    if len(shapes) != 1 or len(rows[0]) > _WIDEST_GRID:
        return None, []
    return (type(rows), len(rows), shapes), [[visible(repr(cell)) for cell in row] for row in rows]
