import abc
import collections
import dataclasses
import enum
import functools
import json


@functools.total_ordering
class Vector:
    """An arrow."""

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __iadd__(self, other):
        self.x, self.y = self.x + other.x, self.y + other.y
        return self

    def __mul__(self, k):
        return Vector(self.x * k, self.y * k)

    __rmul__ = __mul__

    def __neg__(self):
        return self * -1

    def __abs__(self):
        """Length."""
        return (self.x**2 + self.y**2) ** 0.5

    def __round__(self):
        return Vector(round(self.x), round(self.y))

    def __eq__(self, other):
        if isinstance(other, Vector):
            return (self.x, self.y) == (other.x, other.y)
        return other == 0 == abs(self)

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __hash__(self):
        return hash((self.x, self.y))

    def __repr__(self):
        return f"Vector({self.x}, {self.y})"

    def __format__(self, how):
        return format(repr(self), how)


def corners():
    """By name."""
    return {Vector(0, 1): "up"}


class Shape(abc.ABC):
    def __init__(self, name="shape"):
        self.name = name

    @abc.abstractmethod
    def area(self): ...

    def describe(self):
        return f"{self.name}: {self.area()}, {self.sides}"


class Square(Shape):
    def area(self):
        return 1


class Door:
    def __enter__(self):
        self.open = True
        return self

    def __exit__(self, kind, error, traceback):
        self.open, self.saw = False, kind
        return kind is KeyError


class Caseless(dict):
    def __setitem__(self, key, value):
        super().__setitem__(key.lower(), value)

    def __contains__(self, key):
        return super().__contains__(key.lower())

    def __missing__(self, key):
        return "?"


class Sorted(list):
    def append(self, item):
        super().append(item)
        self.sort()

    def largest(self):
        return self[-1]


class Suit(enum.Enum):
    CLUB = 1
    HEART = 2


@dataclasses.dataclass
class Card:
    rank: int
    suit: Suit


def parse(text: str, strict=False):
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError("bad") from error


def churn(queue, table):
    queue.rotate()
    table["k"].append(queue[0])
    return collections.Counter(queue), table.keys()


def reverse(node):
    before = None
    while node:
        node.rest, before, node = before, node, node.rest
    return before


def fields(point, way, pattern):
    return point.y, way.name, pattern.search("baa")[0]


def second_line(file):
    file.readline()
    return file.readline()


def ordered(numbers):
    return sorted(numbers)
