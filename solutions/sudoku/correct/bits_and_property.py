"""S is a property, one draw of 32 bits fills the grid, and the check looks at a single block."""

import random

LINES = [[(i, j) for j in range(4)] for i in range(4)] + [[(j, i) for j in range(4)] for i in range(4)]
GROUPS = [*LINES, [(0, 0), (0, 1), (1, 0), (1, 1)]]


class Sudoku:
    def __init__(self):
        self._rows = [[0 for _ in range(4)] for _ in range(4)]

    @property
    def S(self):
        return self._rows

    @S.setter
    def S(self, rows):
        self._rows = rows

    def Initialize(self):
        bits = random.getrandbits(32)
        self.S = [[(bits >> (8 * i + 2 * j) & 3) + 1 for j in range(4)] for i in range(4)]

    def VerifySolution(self):
        return not any({1, 2, 3, 4} - {self.S[i][j] for i, j in group} for group in GROUPS)


def TotalGrids():
    return 1 << 32


def CountSolutions():
    return 24 * 12


def ExpectedTrials():
    return TotalGrids() / CountSolutions()


def AverageTrials(puzzle, solutions=25):
    tries, wanted = 0.0, solutions
    while wanted:
        puzzle.Initialize()
        wanted -= bool(puzzle.VerifySolution())
        tries += 1
    return tries / solutions


def Main(solutions=25):
    measured = AverageTrials(Sudoku(), solutions)
    print(f"| solutions | measured | expected |\n| {solutions} | {measured:,.3f} | {ExpectedTrials():,.0f} |")


if __name__ == "__main__":
    Main()
