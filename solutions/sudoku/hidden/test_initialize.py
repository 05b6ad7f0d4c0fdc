from collections import Counter
from itertools import combinations
from math import log

from autograder import item

DIGITS = "1234"


def fillings(sudoku, times):
    """The grids that one puzzle makes, as words of sixteen characters. Anything but a digit becomes `?`."""
    puzzle, names, words = sudoku.Sudoku(), {digit: str(digit) for digit in range(10)}, []
    for _ in range(times):
        puzzle.Initialize()
        words.append("".join([names.get(cell, "?") for row in puzzle.S for cell in row]))
    return " ".join(words)


def cells_over_time(sudoku, inside, times):
    """For each of the sixteen cells, the digits that it held."""
    grids = inside(fillings)(sudoku, times).split(" ")
    assert {len(grid) for grid in grids} == {16}, "After Initialize(), S does not have sixteen cells."
    return {f"S[{i // 4}][{i % 4}]": "".join(held) for i, held in enumerate(zip(*grids, strict=True))}


def plausible(count, tries, chance):
    """By Chernoff's bound, a fair count is refused less than twice in e**25, or 3 times in 10**11.

    These tests judge about 2,200 counts, so a fair Initialize fails less than once in ten million.
    """
    sides = [(count, tries * chance), (tries - count, tries * (1 - chance))]
    return sum(seen * log(seen / fair) for seen, fair in sides if seen) < 25


def evenly_paired(first, second):
    pairs = Counter(zip(first, second, strict=True))
    counts = [pairs[a, b] for a in DIGITS for b in DIGITS]
    return plausible(min(counts), len(first), 1 / 16) and plausible(max(counts), len(first), 1 / 16)


@item("Initialize")
def test_new_grid(sudoku):
    """A new Sudoku holds four rows of four zeros."""
    grid = sudoku.Sudoku().S
    assert grid == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]


@item("Initialize", hint="[row] * 4 is one list four times. Build each row separately, inside __init__.")
def test_separate_rows(sudoku):
    """Writing to one cell of a new Sudoku changes no other row, and no other Sudoku."""
    grid, other = sudoku.Sudoku().S, sudoku.Sudoku().S
    assert len({id(row) for row in grid}) == 4, "The rows of S are not four separate lists."
    assert len({id(row) for row in [*grid, *other]}) == 8, "Two Sudokus share their rows."


@item("Initialize")
def test_range(sudoku, inside):
    """Initialize() leaves four separate rows of four digits, and every cell can be 1, 2, 3 or 4."""
    puzzle = sudoku.Sudoku()
    puzzle.Initialize()
    grid = puzzle.S
    assert [len(row) for row in grid] == [4, 4, 4, 4], "After Initialize(), S is not four rows of four."
    assert len({id(row) for row in grid}) == 4, "After Initialize(), the rows of S are not separate lists."
    for place, held in cells_over_time(sudoku, inside, 100).items():
        seen = ", ".join(sorted(set(held))).replace("?", "something that is not a digit")
        ends = " randint(a, b) can give b, but randrange(a, b) cannot." * (len(set(held)) > 2)
        assert set(held) == set(DIGITS), f"In 100 grids, {place} held: {seen}.{ends}"


@item("Initialize", hint="Draw a whole number directly. Rounding a fraction makes the end values rarer.")
def test_uniform(sudoku, inside):
    """Each digit is equally likely, in every cell."""
    cells = cells_over_time(sudoku, inside, 400)
    places = {"the grid": "".join(cells.values())} | cells
    for place, held in places.items():
        for digit in DIGITS:
            count = held.count(digit)
            assert plausible(count, len(held), 1 / 4), (
                f"{count / len(held):.0%} of {len(held):,} digits drawn for {place} were {digit}s, not 25%."
            )


@item("Initialize", hint="Draw a new digit for each cell on every call, whatever the other cells hold.")
def test_independent(sudoku, inside):
    """A cell's digit does not depend on any other cell, or on the grid before."""
    cells = cells_over_time(sudoku, inside, 420)
    for place, held in cells.items():
        assert evenly_paired(held[::2], held[1::2]), (
            f"From one grid to the next, the pairs of digits in {place} did not come up evenly."
        )
    for one, other in combinations(cells, 2):
        assert evenly_paired(cells[one], cells[other]), (
            f"The pairs of digits in {one} and {other} did not come up evenly."
        )
