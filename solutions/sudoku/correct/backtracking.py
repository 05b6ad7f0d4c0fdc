"""A dataclass with its own generator, a check that leaves out one block, and a count by backtracking."""

import random
from dataclasses import dataclass, field
from functools import cache
from itertools import count, permutations
from statistics import fmean

DIGITS = [1, 2, 3, 4]


@dataclass
class Sudoku:
    S: list = field(default_factory=lambda: [[0] * 4 for _ in range(4)])
    dice: random.Random = field(default_factory=random.Random, repr=False, compare=False)

    def Initialize(self):
        self.S = [self.dice.choices(DIGITS, k=4) for _ in range(4)]

    def VerifySolution(self):
        blocks = [self.S[r][c : c + 2] + self.S[r + 1][c : c + 2] for r, c in [(0, 0), (0, 2), (2, 0)]]
        return all(sorted(group) == DIGITS for group in [*self.S, *zip(*self.S, strict=True), *blocks])


def TotalGrids():
    return len(DIGITS) ** 16


def completions(rows):
    if len(rows) == 3:
        return 1  # each column lacks just one digit
    fits = [
        row
        for row in permutations(DIGITS)
        if all(a != b for above in rows for a, b in zip(row, above, strict=True))
        and (len(rows) != 1 or set(row[:2]) == set(rows[0][2:]))
    ]
    return sum(completions([*rows, row]) for row in fits)


@cache
def CountSolutions():
    # Renaming the digits turns any first row into any other.
    return 24 * completions([DIGITS])


def ExpectedTrials():
    return 1 / (CountSolutions() / TotalGrids())


def wait_for_one(puzzle):
    for tries in count(1):
        puzzle.Initialize()
        if puzzle.VerifySolution():
            break
        if tries % 1_000_000 == 0:
            print(".", end="", flush=True)
    return tries


def AverageTrials(puzzle, solutions=25):
    return fmean([wait_for_one(puzzle) for _ in range(solutions)])


def Main(solutions=25):
    print(f"theory={ExpectedTrials():.3e}")
    print(f"practice={AverageTrials(Sudoku(), solutions):.3e}")


if __name__ == "__main__":
    Main()
