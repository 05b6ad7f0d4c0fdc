"""Nested loops and flags, with the figures worked out on paper."""

from random import randint


class Sudoku:
    def __init__(self):
        self.S = []
        for _ in range(4):
            self.S.append([0] * 4)

    def Initialize(self):
        for i in range(4):
            for j in range(4):
                self.S[i][j] = randint(1, 4)

    def VerifySolution(self):
        good = True
        for i in range(4):
            row, column, block = [], [], []
            for j in range(4):
                row.append(self.S[i][j])
                column.append(self.S[j][i])
                block.append(self.S[i // 2 * 2 + j // 2][i % 2 * 2 + j % 2])
            for digit in range(1, 5):
                if digit not in row or digit not in column or digit not in block:
                    good = False
        return good


def TotalGrids():
    return 4294967296


def CountSolutions():
    return 288


def ExpectedTrials():
    return 14913080.9


def AverageTrials(puzzle, solutions=25):
    total = 0
    for number in range(1, solutions + 1):
        solved = False
        while not solved:
            puzzle.Initialize()
            total = total + 1
            solved = puzzle.VerifySolution()
        print("Solution", number, "came after", total, "grids.")
    return total / solutions


def Main(solutions=25):
    print("My average is " + str(AverageTrials(Sudoku(), solutions)) + ".")
    print("It should be " + str(round(ExpectedTrials())) + ".")


if __name__ == "__main__":
    Main()
