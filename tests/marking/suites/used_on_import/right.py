import enum
import os

TABLE = {}


def fill():
    for n in range(10):
        TABLE[n] = 3 * n
    print("filled")


fill()


class Colour(enum.Enum):
    RED = enum.auto()
    BLUE = enum.auto()

    def letter(self):
        return self.name[0].lower()


class Counter:
    total = 0

    def add(self):
        self.total += int(os.environ["STEP"])
        return self.total


def triple(n):
    return TABLE[n]
