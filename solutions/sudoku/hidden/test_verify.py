import pytest
from sudoku_grids import (
    EXAMPLE,
    LOOKALIKES,
    NEAR_MISSES,
    ONLY,
    PROPER,
    STRAY_DIGITS,
    broken_kinds,
    rows_of,
    spelled,
)

from autograder import item

ALL_ONES = "1" * 16


def verdicts(sudoku, grids):
    """A letter for each grid: T, F, or ? for anything else. As in the search, one puzzle serves for all."""
    puzzle, letters = sudoku.Sudoku(), []
    for grid in grids.split():
        puzzle.S = rows_of(grid)
        try:
            letters.append({True: "T", False: "F"}[puzzle.VerifySolution()])
        except Exception:
            letters.append("?")
    return "".join(letters)


def judge(sudoku, inside, proper, improper):
    """Every test has grids of both sorts, so that a constant answer earns nothing."""
    grids = [*proper, *improper, proper[0]]
    right = "T" * len(proper) + "F" * len(improper) + "T"
    for grid, letter, wanted in zip(grids, inside(verdicts)(sudoku, " ".join(grids)), right, strict=True):
        if letter != wanted:
            explain(sudoku, grid, letter)


def explain(sudoku, grid, letter):
    # Calling again from here lets the feedback show the call, and the line of any error.
    puzzle = sudoku.Sudoku()
    puzzle.S = rows_of(grid)
    answer = {"T": True, "F": False}.get(letter, puzzle.VerifySolution())
    wrong = broken_kinds(grid)
    truth = f"False: a {wrong[0]} lacks one of 1 to 4" if wrong else "True: it is a proper solution"
    pytest.fail(f"For the grid {spelled(grid)} it returned {answer!r}. The answer is {truth}.")


@item("VerifySolution", weight=2)
def test_every_solution(sudoku, inside):
    """Every proper solution is accepted, and a grid of ones is not."""
    judge(sudoku, inside, PROPER, [ALL_ONES])


@item("VerifySolution", weight=2, hint="Right columns and blocks do not make the rows right.")
def test_rows(sudoku, inside):
    """A grid that goes wrong only in its rows is told apart from a solution."""
    judge(sudoku, inside, [EXAMPLE], ONLY["row"])


@item("VerifySolution", weight=2, hint="Right rows and blocks do not make the columns right.")
def test_columns(sudoku, inside):
    """A grid that goes wrong only in its columns is told apart from a solution."""
    judge(sudoku, inside, [EXAMPLE], ONLY["column"])


@item("VerifySolution", weight=2, hint="Right rows and columns do not make the 2x2 blocks right.")
def test_blocks(sudoku, inside):
    """A grid that goes wrong only in its blocks is told apart from a solution."""
    judge(sudoku, inside, [EXAMPLE], ONLY["block"])


@item("VerifySolution", hint="Check that your loops reach every row, every column and every corner.")
def test_near_misses(sudoku, inside):
    """A small mistake is noticed wherever in the grid it is."""
    judge(sudoku, inside, [EXAMPLE], NEAR_MISSES)


@item("VerifySolution", hint="Four digits can have the right total without being 1, 2, 3 and 4.")
def test_lookalikes(sudoku, inside):
    """A grid with repeated digits is rejected, even if all its groups add up alike."""
    judge(sudoku, inside, [EXAMPLE], LOOKALIKES)


@item("VerifySolution", hint="Four different digits are not enough: they must be 1, 2, 3 and 4.")
def test_stray_digits(sudoku, inside):
    """A grid that holds a digit outside 1 to 4 is told apart from a solution."""
    judge(sudoku, inside, [EXAMPLE], STRAY_DIGITS)


@item("VerifySolution", hint="sort(), pop() and remove() change the list itself. Work on a copy.")
def test_grid_is_left_alone(sudoku, inside):
    """Checking a grid does not change it, whatever the answer."""
    for grid in (EXAMPLE, *(grids[0] for grids in ONLY.values())):
        puzzle = sudoku.Sudoku()
        puzzle.S = rows_of(grid)
        puzzle.VerifySolution()
        after = [list(row) for row in puzzle.S]
        assert after == rows_of(grid), f"S was {rows_of(grid)} before the call, and {after} after it."
    judge(sudoku, inside, [EXAMPLE], [ALL_ONES])
