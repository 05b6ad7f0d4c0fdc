"""Functions that run in the sandbox beside the student's search, and make it lucky."""

from collections.abc import Callable
from functools import cache
from typing import Any

MOST_LOOKS = 1000


def hand_out(module: Any, next_grid: Callable[[], str], stuck: Callable[[], None]) -> None:
    """Each Initialize() does its own work, and then gets the lesson's next grid in place of a random one."""
    own_initialize, own_verify = module.Sudoku.Initialize, module.Sudoku.VerifySolution
    searched, looks = None, 0

    def initialize(puzzle: Any) -> None:
        nonlocal searched, looks
        own_initialize(puzzle)
        grid, searched, looks = next_grid(), puzzle, 0
        puzzle.S = [list(map(int, grid[start : start + 4])) for start in range(0, 16, 4)]

    def verify(puzzle: Any) -> Any:
        nonlocal looks
        if puzzle is searched and (looks := looks + 1) > MOST_LOOKS:
            stuck()
        return own_verify(puzzle)

    module.Sudoku.Initialize, module.Sudoku.VerifySolution = initialize, verify
    # Counting may take many seconds, and Main may ask more than once.
    for name in ("CountSolutions", "ExpectedTrials"):
        if callable(function := getattr(module, name, None)):
            setattr(module, name, asked_once(function))


def asked_once(function: Callable[..., Any]) -> Callable[..., Any]:
    once = cache(function)
    return lambda *given, **named: function(*given, **named) if given or named else once()
