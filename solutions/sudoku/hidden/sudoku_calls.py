"""Finding the student's functions, and replacing luck with a script."""

from contextlib import suppress
from itertools import accumulate

SOLVED = [[1, 4, 3, 2], [3, 2, 1, 4], [4, 3, 2, 1], [2, 1, 4, 3]]
UNSOLVED = [[2, 2, 4, 1], [3, 1, 1, 1], [4, 2, 3, 3], [1, 4, 2, 4]]


def function(sudoku, name):
    """The module's function. Those who come from C# may have made it a method, which will do."""
    if not hasattr(sudoku, name) and hasattr(getattr(sudoku, "Sudoku", None), name):
        return getattr(sudoku.Sudoku(), name)
    return getattr(sudoku, name)


def script(cls, waits, fail):
    """Make the solutions of this class come after these numbers of tries. Returns a reader of the tries.

    The student's methods run too, since they may keep counts of their own. Only their luck is overruled.
    """
    lucky = set(accumulate(waits))
    initialize, verify = getattr(cls, "Initialize", None), getattr(cls, "VerifySolution", None)
    initialize, verify = (getattr(each, "real", each) for each in (initialize, verify))
    tries, checks, searched = 0, 0, None

    def Initialize(self):
        nonlocal tries, checks, searched
        tries, checks, searched = tries + 1, 0, self
        if tries > sum(waits):
            fail("The search went on after the wanted number of solutions had come up.")
        with suppress(Exception):
            initialize(self)
        self.S = [row[:] for row in (SOLVED if tries in lucky else UNSOLVED)]

    def VerifySolution(self):
        nonlocal checks
        if self is not searched:
            return verify and verify(self)  # CountSolutions may be using it
        checks += 1
        if checks > 100:
            fail("The search checks one grid again and again. Each try starts with Initialize().")
        with suppress(Exception):
            verify(self)
        return tries in lucky

    Initialize.real, VerifySolution.real = initialize, verify
    cls.Initialize, cls.VerifySolution = Initialize, VerifySolution
    return lambda: tries


def scripted_puzzle(sudoku, waits, fail):
    """A scripted puzzle that has any helpers of the student's class, and a reader of its tries."""

    class ScriptedPuzzle(getattr(sudoku, "Sudoku", object)):
        def __init__(self):
            with suppress(Exception):
                super().__init__()

    puzzle, tries = ScriptedPuzzle(), script(ScriptedPuzzle, waits, fail)
    if hasattr(sudoku, "Sudoku"):
        sudoku.Sudoku.Initialize = lambda self: fail(
            "AverageTrials must search with the puzzle that it is given."
        )
    return puzzle, tries
