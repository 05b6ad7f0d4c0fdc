import dataclasses
import inspect
import shutil


class Shape:
    pass


class Square(Shape):
    def __str__(self):
        return "square"

    def __lt__(self, other):
        return False

    def area(self):
        return 4

    @staticmethod
    def unit():
        return Square()


@dataclasses.dataclass(frozen=True)
class Item:
    name: str
    tags: list[str] = dataclasses.field(default_factory=list)


class Rock:
    def __init__(self):
        self.name = "rock"

    def __eq__(self, other):
        return isinstance(other, Rock)

    def __repr__(self):
        return "Rock()"


def make(name):
    return Item(name.lower())


def doubled_area(shape):
    return 2 * shape.area()


def first_row(grid):
    return grid[0].copy()


def first_column(grid):
    return grid[:, 0]


def count(grid):
    return int((grid > 0).sum())


def total(grid):
    return grid.sum()


def power(base, n):
    return 1 if n == 0 else base * power(base, n - 1)


def moved(point):
    return dataclasses.replace(point, x=point.x + 1)


def arity(function):
    return len(inspect.signature(function).parameters)


def twice(function):
    return lambda *given: 2 * function(*given)


def shout(text):
    return text.upper()


def back_up(path):
    shutil.copy(path, f"{path}.old")
