"""The student's figures, and their search on grids that are chosen to make it short."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import isclose, isfinite, nan
from random import Random
from typing import Any

from walkthrough.examiner import (
    Examiner,
    Mismatch,
    compare,
    function_or_method,
    last_lines,
    require,
    show,
    to_the_end,
)
from walkthrough.steps import Step, listed
from walkthrough.sudoku import probes
from walkthrough.sudoku.mine import disguised
from walkthrough.sudoku.rules import EXAMPLE, Grid, broken, random_grid

NUMBER = re.compile(r"(\d+(?:\.\d+)?)(?:(?:e|\s*[x×*]\s*10\s*(?:\^|\*\*)\s*)([+-]?\d{1,2}))?", re.IGNORECASE)
THOUSANDS = re.compile(r"(?<=\d)[,_ ](?=\d{3}\b)")


def as_number(value: Any) -> float:
    """Not a number, if it is none. A Fraction or a Decimal is one."""
    try:
        return nan if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return nan


def shows(printed: str, number: float) -> bool:
    """To within 1%. A comma may stand between thousands, or between two numbers."""
    found = NUMBER.findall(f"{printed}\n{THOUSANDS.sub('', printed)}")
    return any(isclose(float(f"{digits}e{power or 0}"), number, rel_tol=0.0102) for digits, power in found)


def stuck() -> None:
    raise Mismatch("checks one grid again and again, with no new Initialize()")


class FiguresExaminer(Examiner):
    """Working the figures out is the exercise, so the lesson knows only what they cannot be."""

    title = "Your figures"

    def __init__(self, work: Any, seed: int) -> None:
        super().__init__(work)

    def examine(self) -> None:
        total = self.figure("TotalGrids", "returns a number above 1", 1)
        self.figure("CountSolutions", "returns a number above 0, and below TotalGrids()", 0, total)
        self.figure("ExpectedTrials", "returns a number above 1", 1)

    def figure(self, name: str, allowed: str, above: float, below: float = nan) -> float:
        number, says = nan, f"{name}() is not written yet."
        with self.asking(name, f"{name}()", allowed):
            got = function_or_method(self.module, name, "Sudoku")()
            number = as_number(got)
            require(isfinite(number) and number > above and not number >= below, f"returns {show(got)}")
            says = (
                f"Your {name}() returns {show(got)}. That is possible; the lesson cannot say if it is right."
            )
        if self.findings[-1].verdict == "right":
            self.findings[-1] = replace(self.findings[-1], verdict="possible")
        self.take(Step("chapter", says, None))
        return number


class SearchExaminer(Examiner):
    title = "Your search"
    stands_in = False
    needs = ("Sudoku", "Initialize", "VerifySolution", "ExpectedTrials")

    def __init__(self, work: Any, seed: int) -> None:
        super().__init__(work)
        self.random = Random(seed)
        self.grids: list[Grid] = []
        self.tried = self.spare = 0

    def examine(self) -> None:
        with self.asking("AverageTrials", "Sudoku", "is a class with Initialize and VerifySolution"):
            self.inside(probes.hand_out)(self.module, self.next_grid, stuck)
        self.findings.clear()
        self.average([2, 5, 1, 3], 4)
        self.average([1] * 24 + [4])
        # Waits this long leave an average good to 1% when it is printed without decimals.
        self.main([70, 185, 106], 3)

    def arrange(self, waits: Sequence[int], spare: int = 0) -> str:
        """Lays out the grids of a search with these waits, and returns a comment that says so."""
        self.grids, self.tried, self.spare, lucky = [], 0, spare, []
        for wait in waits:
            self.grids += [self.unlucky() for _ in range(wait - 1)] + [disguised(EXAMPLE, self.random)]
            lucky.append(str(len(self.grids)))
        tries = listed(lucky) if len(lucky) < 9 else f"{lucky[0]}, {lucky[1]}, …, {listed(lucky[-2:])}"
        return f"# the solutions come at tries {tries}"

    def unlucky(self) -> Grid:
        grid = random_grid(self.random)
        return grid if broken(grid) else self.unlucky()

    def next_grid(self) -> Grid:
        self.tried += 1
        did = f"goes on after {len(self.grids)} grids, when it has all the solutions that it wants"
        require(self.tried <= len(self.grids) + self.spare, did)
        return self.grids[self.tried - 1] if self.tried <= len(self.grids) else self.unlucky()

    def average(self, waits: list[int], *solutions: int) -> None:
        call = f"{self.arrange(waits)}\nAverageTrials({', '.join(['puzzle', *map(str, solutions)])})"
        right = sum(waits) / len(waits)
        with self.asking("AverageTrials", call, f"calls Initialize() {sum(waits)} times\nreturns {right}"):
            function = function_or_method(self.module, "AverageTrials", "Sudoku")
            puzzle, self.tried = self.module.Sudoku(), 0
            got = function(puzzle, *solutions)
            did = f"calls Initialize() {self.tried} times\nreturns {show(got)}"
            compare(self.tried == sum(waits) and isclose(as_number(got), right, rel_tol=1e-6), did)
        says = f"On grids that the lesson chose, your AverageTrials finds {len(waits)} solutions"
        self.take(Step("chapter", f"{says} in {self.tried} tries, and returns {right}.", None, text=call))

    def main(self, waits: list[int], solutions: int) -> None:
        with self.asking("ExpectedTrials", "ExpectedTrials()", "returns a number"):
            theory = as_number(function_or_method(self.module, "ExpectedTrials", "Sudoku")())
        self.findings.pop()  # It was judged with the figures.
        # Main may show a grid or two of its own besides.
        call, right = f"{self.arrange(waits, spare=50)}\nMain({solutions})", sum(waits) / len(waits)
        allowed = f"prints the measured average, {right:.1f}, and your ExpectedTrials(), in digits good to 1%"
        with self.asking("Main", call, allowed):
            to_the_end(function_or_method(self.module, "Main", "Sudoku"), solutions)
            printed = self.console.read()
            did = f"prints\n{last_lines(printed)}" if printed.strip() else "prints nothing"
            require(self.tried >= sum(waits), f"stops after {self.tried} grids\n{did}")
            require(shows(printed, right), f"leaves out the measured average\n{did}")
            require(shows(printed, theory), f"leaves out your ExpectedTrials(), {theory:,.1f}\n{did}")
        says = "Your Main prints the measured and the expected average."
        self.take(Step("chapter", says, None, text=f"{call}\n{last_lines(printed)}"))
