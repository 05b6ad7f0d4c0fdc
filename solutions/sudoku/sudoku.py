"""Sudoku by luck: fill a 4x4 grid at random until it is solved, and see how long that takes.

README.md has the rules and the marks. Replace each TODO and the `raise` under it with your code.
Keep the names and the parameters. You may add helpers and imports from the standard library.
"""

# BEGIN HIDDEN
import random
from itertools import permutations

_DIGITS = [1, 2, 3, 4]


# END HIDDEN
# STUB:
class Sudoku:
    """A 4x4 grid. `S[row][column]` is one cell, and both are counted from 0."""

    S: list[list[int]]

    def __init__(self) -> None:
        """Make `S` four separate lists of four zeros.

        >>> Sudoku().S
        [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
        """
        # BEGIN SOLUTION: create self.S.
        # The comprehension builds a new list for each row. Multiplying one row by four would not.
        self.S = [[0, 0, 0, 0] for _ in range(4)]
        # END SOLUTION

    def Initialize(self) -> None:
        """Set every cell to a random digit from 1 to 4, without regard to any other cell.

        Afterwards `S` might be [[2, 2, 4, 1], [3, 1, 1, 1], [4, 2, 3, 3], [1, 4, 2, 4]].
        """
        # BEGIN SOLUTION: give all sixteen cells new digits.
        # One draw for each cell keeps the cells independent, which the theory relies on.
        for row in self.S:
            for column in range(4):
                row[column] = random.randint(1, 4)
        # END SOLUTION

    def VerifySolution(self) -> bool:
        """Return whether every row, column and 2x2 corner block holds 1 to 4. Leave `S` as it is.

        >>> puzzle = Sudoku()
        >>> puzzle.S = [[1, 4, 3, 2], [3, 2, 1, 4], [4, 3, 2, 1], [2, 1, 4, 3]]
        >>> puzzle.VerifySolution()
        True
        """
        # BEGIN SOLUTION: check the rows, the columns and the blocks.
        # Nearly every random grid fails on its rows, so columns and blocks are seldom built.
        rows = self.S
        return _all_proper(rows) and _all_proper(_columns(rows)) and _all_proper(_blocks(rows))
        # END SOLUTION


# BEGIN HIDDEN
def _all_proper(groups: list[list[int]]) -> bool:
    """Whether each group of four cells holds all of the digits."""
    # One comparison rules out both a repeat and a stray digit. sorted() leaves the group itself alone.
    return all(sorted(group) == _DIGITS for group in groups)


def _columns(rows: list[list[int]]) -> list[list[int]]:
    """The cells regrouped from top to bottom."""
    return [[row[column] for row in rows] for column in range(4)]


def _blocks(rows: list[list[int]]) -> list[list[int]]:
    """The cells regrouped by corner."""
    return _band(*rows[:2]) + _band(*rows[2:])


def _band(upper: list[int], lower: list[int]) -> list[list[int]]:
    """The left and the right block that two neighbouring rows make."""
    return [upper[:2] + lower[:2], upper[2:] + lower[2:]]


# END HIDDEN
def TotalGrids() -> int:
    """Return the number of different grids that `Initialize` can make."""
    # BEGIN SOLUTION: work the number out, on paper or in code.
    # Each of the sixteen cells takes one of four digits, whatever the others hold.
    return 4**16
    # END SOLUTION


def CountSolutions() -> int:
    """Return how many of those grids are proper solutions."""
    # BEGIN SOLUTION: work the number out, on paper or in code.
    # Only a proper row can be part of a solution, and two rows must make two proper blocks.
    rows = [list(order) for order in permutations(_DIGITS)]
    halves = [[upper, lower] for upper in rows for lower in rows if _all_proper(_band(upper, lower))]
    # A bottom half fits when each of its columns holds just the digits that the top half lacks.
    held = [[set(column) for column in _columns(half)] for half in halves]
    return sum(held.count([set(_DIGITS) - column for column in top]) for top in held)
    # END SOLUTION


def ExpectedTrials() -> float:
    """Return the number of random grids that one solution takes on average, in theory."""
    # BEGIN SOLUTION: work the number out, and explain it in the docstring of Main.
    # A try that succeeds with probability p needs 1 / p tries on average.
    return TotalGrids() / CountSolutions()
    # END SOLUTION


def show_progress(tried: int, found: int) -> None:
    """Solutions are minutes apart. Call this after each try, if you like, to see that the search is alive."""
    if tried % 100_000 == 0:
        # The carriage return makes each report overwrite the one before.
        print(f"{tried:,} grids tried, {found} solved (Ctrl-C stops the search)", end="\r", flush=True)


def AverageTrials(puzzle: Sudoku, solutions: int = 25) -> float:
    """Try grids until `solutions` of them have been proper. Return the grids tried per solution.

    One try is `puzzle.Initialize()` and then `puzzle.VerifySolution()`. If the 3rd and the 7th
    tries succeed, `AverageTrials(puzzle, 2)` stops after the 7th and returns 3.5.
    """
    # BEGIN SOLUTION: run the search on the puzzle that you were given.
    tried = 0
    found = 0
    while found < solutions:
        puzzle.Initialize()
        # The grid that turns out to be a solution counts as a try too.
        tried += 1
        if puzzle.VerifySolution():
            found += 1
        show_progress(tried, found)
    return tried / solutions
    # END SOLUTION


def Main(solutions: int = 25) -> None:
    """Run the search on a new Sudoku, and print the measured and the expected average.

    # STUB: TODO: explain here how you worked out the expected average, and say whether your run matched it.
    # BEGIN HIDDEN
    There are 4**16 = 4,294,967,296 grids, all equally likely. The top left block can be filled in
    4! = 24 ways, and each of them can be completed in 12 ways, so 288 grids are proper. A try therefore
    succeeds with probability 288 / 4**16, and the mean wait is the inverse: 14,913,080.9 grids.

    The standard deviation of one wait is about as large as its mean, so an average of 25 waits has a
    standard error of a fifth of that. A run matches the theory if it lands between 9 and 21 million,
    as about 19 runs in 20 do.
    # END HIDDEN
    """
    # BEGIN SOLUTION: call AverageTrials, then print both averages.
    measured = AverageTrials(Sudoku(), solutions)
    # The first line break steps past the progress report.
    print(f"\nMeasured: {measured:,.2f} grids per solution")
    print(f"Expected: {ExpectedTrials():,.2f} grids per solution")
    # END SOLUTION


if __name__ == "__main__":
    try:
        Main()
    except KeyboardInterrupt:
        print("\nSearch stopped.")
