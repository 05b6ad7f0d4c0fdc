"""Working these figures out is the exercise, so each assert has a message that does not give them away."""

from math import isclose

from sudoku_calls import function

from autograder import item


@item("expected", hint="How many digits can one cell hold, and how many cells choose independently?")
def test_total_grids(sudoku):
    """TotalGrids() is the number of grids that Initialize() can make."""
    total = function(sudoku, "TotalGrids")()
    assert total == 4**16, f"It returned {total!r}, which is not the number of grids."


@item(
    "expected", weight=1.5, hint="Count each proper grid once. Grids that differ in any cell are different."
)
def test_count_solutions(sudoku):
    """CountSolutions() is the number of proper grids."""
    count = function(sudoku, "CountSolutions")()
    assert count == 288, f"It returned {count!r}, which is not the number of proper grids."


@item("expected", weight=1.5, hint="A die takes six throws, on average, to show a six. Why?")
def test_expected_trials(sudoku, inside):
    """ExpectedTrials() is the mean number of grids for one solution, to within 0.1%."""
    trials = function(sudoku, "ExpectedTrials")()
    # A Fraction or a Decimal will do as well as a float.
    number = inside(lambda value: float(value) if hasattr(value, "__float__") else 0)(trials)
    assert isclose(number, 4**16 / 288, rel_tol=0.001), f"It returned {trials!r}, which is not that mean."
