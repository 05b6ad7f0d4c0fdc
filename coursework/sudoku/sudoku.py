"""Sudoku by luck: fill a 4x4 grid at random until it is solved, and see how long that takes.

README.md has the rules and the marks. Replace each TODO and the `raise` under it with your code.
Keep the names and the parameters. You may add helpers and imports from the standard library.
"""


class Sudoku:
    """A 4x4 grid. `S[row][column]` is one cell, and both are counted from 0."""

    S: list[list[int]]

    def __init__(self) -> None:
        """Make `S` four separate lists of four zeros.

        >>> Sudoku().S
        [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
        """
        # TODO: create self.S.
        raise NotImplementedError

    def Initialize(self) -> None:
        """Set every cell to a random digit from 1 to 4, without regard to any other cell.

        Afterwards `S` might be [[2, 2, 4, 1], [3, 1, 1, 1], [4, 2, 3, 3], [1, 4, 2, 4]].
        """
        # TODO: give all sixteen cells new digits.
        raise NotImplementedError

    def VerifySolution(self) -> bool:
        """Return whether every row, column and 2x2 corner block holds 1 to 4. Leave `S` as it is.

        >>> puzzle = Sudoku()
        >>> puzzle.S = [[1, 4, 3, 2], [3, 2, 1, 4], [4, 3, 2, 1], [2, 1, 4, 3]]
        >>> puzzle.VerifySolution()
        True
        """
        # TODO: check the rows, the columns and the blocks.
        raise NotImplementedError


def TotalGrids() -> int:
    """Return the number of different grids that `Initialize` can make."""
    # TODO: work the number out, on paper or in code.
    raise NotImplementedError


def CountSolutions() -> int:
    """Return how many of those grids are proper solutions."""
    # TODO: work the number out, on paper or in code.
    raise NotImplementedError


def ExpectedTrials() -> float:
    """Return the number of random grids that one solution takes on average, in theory."""
    # TODO: work the number out, and explain it in the docstring of Main.
    raise NotImplementedError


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
    # TODO: run the search on the puzzle that you were given.
    raise NotImplementedError


def Main(solutions: int = 25) -> None:
    """Run the search on a new Sudoku, and print the measured and the expected average.

    TODO: explain here how you worked out the expected average, and say whether your run matched it.
    """
    # TODO: call AverageTrials, then print both averages.
    raise NotImplementedError


if __name__ == "__main__":
    try:
        Main()
    except KeyboardInterrupt:
        print("\nSearch stopped.")
