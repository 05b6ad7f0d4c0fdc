"""Trials in which the student's class fills the grid and judges it."""

from random import Random
from typing import Any

from walkthrough.examiner import Examiner, compare, require, same, show
from walkthrough.steps import Step
from walkthrough.sudoku.rules import DIGITS, EXAMPLE, Grid, broken, random_grid, verdict

BLANK: Grid = "0" * 16
RANDOM_TRIALS = 30
# Fair draws leave a digit out of this many grids less than once in ten billion billion runs.
GRIDS_FOR_EVERY_DIGIT = 10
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


class SudokuExaminer(Examiner):
    title = "Your grids"
    functions = ("Sudoku.__init__", "Sudoku.Initialize", "Sudoku.VerifySolution")

    def __init__(self, seed: int) -> None:
        super().__init__(BLANK)
        self.random = Random(seed)
        self.drawn: list[Grid] = []

    def examine(self) -> None:
        with self.asking("Sudoku.__init__", "Sudoku()", "S is four separate lists of four zeros"):
            puzzle = self.module.Sudoku()
            cells = puzzle.S
            require(same(cells, their_grid(BLANK)), f"S = {show(cells)}")
            require(is_square(cells), "S holds one and the same list more than once")
        self.judge(puzzle, BLANK)
        self.take(Step("trial", f"A new puzzle {verdict(BLANK)}", BLANK))
        for number in range(1, RANDOM_TRIALS + 1):
            self.scene = self.fill(puzzle) if self.ready("Sudoku.Initialize") else random_grid(self.random)
            self.judge(puzzle, self.scene)
            self.take(Step("trial", f"Trial {number} {verdict(self.scene)}", self.scene))
        for grid in [*TRICKY, *(disguised(grid, self.random) for grid in TRICKY * DISGUISES)]:
            self.scene = grid
            self.judge(puzzle, grid)
            self.take(Step("tricky", f"This grid, chosen to be tricky, {verdict(grid)}", grid))

    def fill(self, puzzle: Any) -> Grid:
        allowed = "S is four separate lists of four digits, each drawn afresh from 1 to 4"
        with self.asking("Sudoku.Initialize", "puzzle.Initialize()", allowed):
            puzzle.Initialize()
            cells = puzzle.S
            require(is_square(cells), f"S = {show(cells)},\nwhich is not four separate lists of four")
            require(all(cell in range(1, 5) for line in cells for cell in line), f"S = {show(cells)}")
            grid = "".join(DIGITS[int(cell) - 1] for line in cells for cell in line)
            require(grid != self.scene, f"S = {show(cells)},\nwhich is the grid that it held before")
            self.scene = grid
            self.drawn.append(grid)
            if len(self.drawn) == GRIDS_FOR_EVERY_DIGIT:
                absent = [digit for digit in DIGITS if digit not in "".join(self.drawn)]
                require(
                    not absent, f"has filled {len(self.drawn)} grids, and never drawn a {' or '.join(absent)}"
                )
        return grid

    def judge(self, puzzle: Any, grid: Grid) -> None:
        if not self.ready("Sudoku.VerifySolution"):
            return
        right, cells = not broken(grid), their_grid(grid)
        call = f"# this grid {verdict(grid)}\npuzzle.S = {cells}\npuzzle.VerifySolution()"
        with self.asking("Sudoku.VerifySolution", call, f"returns {right}\nleaves S = {cells}"):
            puzzle.S = their_grid(grid)
            got, left = puzzle.VerifySolution(), puzzle.S
            compare(same(got, right) and same(left, cells), f"returns {show(got)}\nleaves S = {show(left)}")
