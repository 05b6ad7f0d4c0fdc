"""Model tests for sudoku.py."""

import pytest
import sudoku


def puzzle_with(text):
    """A puzzle whose rows are the words of the text."""
    puzzle = sudoku.Sudoku()
    puzzle.S = [[int(digit) for digit in row] for row in text.split()]
    return puzzle


class ScriptedPuzzle:
    """Stands in for a Sudoku, so that the search ends after a few tries of our choosing."""

    def __init__(self, verdicts):
        self.verdicts = list(verdicts)

    def Initialize(self):
        self.solved = self.verdicts.pop(0)

    def VerifySolution(self):
        return self.solved


def test_new_grid():
    """A new grid is all zeros, and writing to one row leaves the others alone."""
    puzzle = sudoku.Sudoku()
    puzzle.S[0][0] = 3
    assert puzzle.S == [[3, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]


def test_initialize_fills_every_cell():
    """After Initialize, each of the sixteen cells holds a digit from 1 to 4."""
    puzzle = sudoku.Sudoku()
    puzzle.Initialize()
    cells = [cell for row in puzzle.S for cell in row]
    assert len(cells) == 16
    assert set(cells) <= {1, 2, 3, 4}


def test_initialize_varies():
    """Five fillings are not all the same."""
    puzzle = sudoku.Sudoku()
    seen = set()
    for _ in range(5):
        puzzle.Initialize()
        seen.add(str(puzzle.S))
    assert len(seen) > 1


def test_proper_grid():
    """The handout's example is a solution, and checking it does not change it."""
    puzzle = puzzle_with("1432 3214 4321 2143")
    assert puzzle.VerifySolution()
    assert puzzle.S == puzzle_with("1432 3214 4321 2143").S


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("3432 1214 4321 2143", id="rows"),
        pytest.param("4132 3214 4321 2143", id="columns"),
        pytest.param("1234 2341 3412 4123", id="blocks"),
        pytest.param("0432 3214 4321 2143", id="zero"),
        pytest.param("1432 3214 4321 2145", id="five"),
    ],
)
def test_improper_grid(text):
    """A grid that breaks just one of the rules is not a solution."""
    assert not puzzle_with(text).VerifySolution()


def test_expected_trials():
    """The mean wait is the inverse of the chance that one grid is proper."""
    assert sudoku.TotalGrids() == 4**16
    assert sudoku.ExpectedTrials() == pytest.approx(4**16 / 288, rel=0.001)


def test_average_trials():
    """Successes on the 3rd and the 7th try average 3.5, and the 8th try is never made."""
    puzzle = ScriptedPuzzle([False, False, True, False, False, False, True, True])
    assert sudoku.AverageTrials(puzzle, 2) == 3.5
    assert puzzle.verdicts == [True]
