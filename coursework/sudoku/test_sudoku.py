"""Your tests for sudoku.py. README.md lists what they should cover. Run them with: pytest test_sudoku.py

Never start the real search from a test: give AverageTrials a puzzle of your own making.
"""

import sudoku


def test_example():
    """A new grid has four rows. (Say like this what each test shows: it goes into your test document.)"""
    puzzle = sudoku.Sudoku()
    assert len(puzzle.S) == 4


# TODO: add your tests. Each is a function whose name starts with test_.
