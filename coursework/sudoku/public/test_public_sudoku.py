"""A first look at each function. The hidden tests try many more cases."""

import re
from contextlib import suppress

import pytest

from autograder import item

EXAMPLE = "1432 3214 4321 2143"


def rows(text):
    return [[int(digit) for digit in row] for row in text.split()]


def call(sudoku, name, *args):
    """Call one of the module's functions. A method of Sudoku with that name will do too."""
    is_method = not hasattr(sudoku, name) and hasattr(sudoku.Sudoku, name)
    return getattr(sudoku.Sudoku() if is_method else sudoku, name)(*args)


def make_lucky(sudoku, every, too_long):
    """Make each `every`th grid the handout's example, so that a search ends at once."""
    tries = 0

    def Initialize(self):
        nonlocal tries
        tries += 1
        if tries > 5 * every:
            too_long("The search went on after the wanted number of solutions had come up.")
        self.S = rows("1111 2222 3333 4444" if tries % every else EXAMPLE)

    sudoku.Sudoku.Initialize = Initialize


def make_puzzle(verdicts, too_long):
    class ScriptedPuzzle:
        S, solved, checks = rows(EXAMPLE), False, 0

        def Initialize(self):
            self.solved = verdicts.pop(0) if verdicts else False

        def VerifySolution(self):
            self.checks += 1
            if self.checks > 100:
                too_long(
                    "The search does not end. Each try starts with Initialize(), and each success counts."
                )
            return self.solved

    return ScriptedPuzzle()


@item("Initialize", hint="[row] * 4 is one list four times. Build each row separately.")
def test_new_grid(sudoku):
    """A new Sudoku holds four separate rows of four zeros."""
    grid = sudoku.Sudoku().S
    assert grid == rows("0000 0000 0000 0000")
    assert len({id(row) for row in grid}) == 4, "The rows of S are not four separate lists."


@item("Initialize", hint="randint(a, b) can give b, but range(a, b) and randrange(a, b) stop before it.")
def test_initialize(sudoku):
    """Initialize() makes a new grid of the digits 1 to 4 each time."""
    puzzle, grids = sudoku.Sudoku(), set()
    for _ in range(6):
        puzzle.Initialize()
        grids.add(tuple(cell for row in puzzle.S for cell in row))
    assert len(grids) > 1, "Six calls all made the same grid."
    digits = {cell for grid in grids for cell in grid}
    assert digits == {1, 2, 3, 4}, f"Six grids held the values {digits}."


@item("VerifySolution")
@pytest.mark.parametrize(
    ("grid", "flaw"),
    [
        ("3432 1214 4321 2143", "its first row has two 3s"),
        ("4132 3214 4321 2143", "its first column has two 4s"),
        ("1234 2341 3412 4123", "its top left block has two 2s"),
        ("0432 3214 4321 2143", "it holds a 0"),
    ],
)
def test_verify(sudoku, grid, flaw):
    """The handout's example is a solution, and a grid that breaks one rule is not."""
    puzzle = sudoku.Sudoku()
    for text, right, reason in [(EXAMPLE, True, "it is a solution"), (grid, False, flaw)]:
        puzzle.S = rows(text)
        answer = puzzle.VerifySolution()
        assert answer == right, f"For {text.replace(' ', ' / ')} it returned {answer!r}, but {reason}."
        assert [list(row) for row in puzzle.S] == rows(text), "VerifySolution() changed S."


@item("expected")
def test_figures_are_possible(sudoku):
    """The three figures are numbers of a possible size. Only the hidden tests know whether they are right."""
    total, proper = call(sudoku, "TotalGrids"), call(sudoku, "CountSolutions")
    assert isinstance(total, int | float), f"TotalGrids() returned {total!r}, not a number."
    assert isinstance(proper, int | float), f"CountSolutions() returned {proper!r}, not a number."
    assert 0 < proper < total, "Some of the grids are proper solutions, but not all of them."
    trials = call(sudoku, "ExpectedTrials")
    assert trials is not None, "ExpectedTrials() returned None, not a number."
    assert float(str(trials).partition("/")[0]) > 1, "On average, a solution takes more than one try."


@item("main", hint="Count every grid, the proper ones too, and divide by `solutions` with /.")
def test_average_trials(sudoku, inside):
    """When the 3rd and the 7th grids are proper, two solutions took 3.5 tries each."""
    puzzle = inside(make_puzzle)([False, False, True, False, False, False, True, True], pytest.fail)
    assert call(sudoku, "AverageTrials", puzzle, 2) == 3.5


@item("main", hint="This test relies on your VerifySolution and ExpectedTrials too.")
def test_main(sudoku, inside, console):
    """When every 150th grid is proper, Main(2) prints an average of 150."""
    inside(make_lucky)(sudoku, 150, pytest.fail)
    with suppress(SystemExit):
        call(sudoku, "Main", 2)
    numbers = re.findall(r"\d+(?:\.\d+)?(?:[eE][+-]?\d+)?", console.printed)
    assert any(abs(float(number) - 150) <= 1.5 for number in numbers), "The average, 150, was not printed."
