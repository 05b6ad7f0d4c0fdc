"""Trials in which the student's class fills the grid and judges it."""

from collections.abc import Iterator
from math import isfinite, nan
from pathlib import Path
from random import Random
from typing import Any

import autograder
from walkthrough.examiner import Examiner, require, same, show
from walkthrough.steps import Step
from walkthrough.sudoku.rules import DIGITS, EXAMPLE, Grid, broken, random_grid, verdict

BLANK: Grid = "0" * 16
RANDOM_TRIALS = 30
DISGUISES = 5
# Random grids break nearly every rule at once, so `return False` would pass on them. These do not.
TRICKY = (
    EXAMPLE,
    "1234341221434321",
    "1234214334124321",  # only blocks are broken
    "1234341212343412",  # only columns
    "1313242431314242",  # only rows
    "1414323241412323",  # every group adds up to 10
    "2323323223233232",
    "1234341221434312",  # only the last two columns
    "1234341221414323",  # only the last two rows
    "1432321443212144",  # only the last row, column and block
    EXAMPLE.replace("4", "0"),
    EXAMPLE.replace("1", "5"),
)


def their_grid(grid: Grid) -> list[list[int]]:
    return [[int(digit) for digit in grid[start : start + 4]] for start in range(0, 16, 4)]


def is_square(cells: object) -> bool:
    """Four separate lists of four."""
    if not isinstance(cells, list) or len(set(map(id, cells))) != 4:
        return False
    return [len(line) if isinstance(line, list) else 0 for line in cells] == [4] * 4


def disguised(grid: Grid, random: Random) -> Grid:
    """Moves rows and columns about in ways that keep each group together."""

    def order() -> list[int]:
        return [half + line for half in random.sample((0, 2), 2) for line in random.sample((0, 1), 2)]

    downs, acrosses = order(), order()
    return "".join(grid[4 * down + across] for down in downs for across in acrosses)


class SudokuExaminer(Examiner[Grid]):
    def __init__(self, work: Any, seed: int) -> None:
        super().__init__(work, BLANK)
        self.random = Random(seed)

    def steps(self) -> Iterator[Step[Grid]]:
        with self.asking("Sudoku", "Sudoku()", "S is four separate lists of four zeros", needed=True):
            puzzle = self.module.Sudoku()
            cells = puzzle.S
            require(same(cells, their_grid(BLANK)), f"S = {show(cells)}")
            require(is_square(cells), "S holds one and the same list more than once")
        self.judge(puzzle, BLANK)
        yield Step("trial", f"A new puzzle {verdict(BLANK)}", BLANK)
        for number in range(1, RANDOM_TRIALS + 1):
            self.scene = self.fill(puzzle)
            self.judge(puzzle, self.scene)
            yield Step("trial", f"Trial {number} {verdict(self.scene)}", self.scene)
        for grid in [*TRICKY, *(disguised(grid, self.random) for grid in TRICKY * DISGUISES)]:
            self.scene = grid
            self.judge(puzzle, grid)
            yield Step("tricky", f"This grid, chosen to be tricky, {verdict(grid)}", grid)

    def fill(self, puzzle: Any) -> Grid:
        allowed = "S is four separate lists of four digits, each drawn afresh from 1 to 4"
        with self.asking("Initialize", "puzzle.Initialize()", allowed):
            puzzle.Initialize()
            cells = puzzle.S
            require(is_square(cells), f"S = {show(cells)},\nwhich is not four separate lists of four")
            require(all(cell in range(1, 5) for line in cells for cell in line), f"S = {show(cells)}")
            grid = "".join(DIGITS[int(cell) - 1] for line in cells for cell in line)
            require(grid != self.scene, f"S = {show(cells)},\nwhich is the grid that it held before")
            return grid
        return random_grid(self.random)

    def judge(self, puzzle: Any, grid: Grid) -> None:
        right, call = not broken(grid), f"puzzle.S = {their_grid(grid)}\npuzzle.VerifySolution()"
        with self.asking(
            "VerifySolution", call, f"returns {right}, and leaves S alone\nThe grid {verdict(grid)}"
        ):
            puzzle.S = their_grid(grid)
            got = puzzle.VerifySolution()
            require(same(got, right), f"returns {show(got)}")
            require(same(puzzle.S, their_grid(grid)), f"changes S to {show(puzzle.S)}")


def their_theory(path: Path | None) -> float | str:
    """The student's `ExpectedTrials()`, or a sentence on why there is none to plot."""
    try:
        with autograder.open_work("sudoku", path) as work:
            # The handout lets it be a function or a method.
            owner = work.module if hasattr(work.module, "ExpectedTrials") else work.module.Sudoku()
            value = float(owner.ExpectedTrials())
    except NotImplementedError:
        return "Once you have written ExpectedTrials(), it is drawn on the plot."
    except (
        autograder.UserError,
        autograder.StudentError,
        autograder.Stopped,
        autograder.SandboxError,
    ) as error:
        return f"Your ExpectedTrials() gave no answer: {error}"
    except (TypeError, ValueError, OverflowError):
        value = nan
    return value if isfinite(value) else "Your ExpectedTrials() did not return a number that can be plotted."
