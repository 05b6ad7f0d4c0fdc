import collections
import copy
import dataclasses
import enum
import inspect
import io
import json
import re
from typing import NamedTuple

import pytest
from ex import *


def test_arithmetic():
    assert -(2 * Vector(1, 2) + Vector(1, 1) * 3) == Vector(-5, -7)
    assert (abs(Vector(3, 4)), round(Vector(1.2, 2.7))) == (5, Vector(1, 3))


def test_in_place():
    v = same = Vector(1, 1)
    v += Vector(1, 0)
    assert v is same and v.x == 2


def test_order():
    assert [v.x for v in sorted([Vector(3, 0), Vector(1, 0), Vector(2, 0)])] == [1, 2, 3]
    assert Vector(1, 0) <= Vector(1, 0) and Vector(2, 0) > Vector(1, 0)


def test_equality():
    assert Vector(1, 2) == Vector(1, 2) != Vector(1, 3)
    assert Vector(0, 0) == 0 and Vector(1, 0) != "a"


def test_hash():
    assert len({Vector(1, 2), Vector(1, 2), Vector(2, 1)}) == 2
    assert corners() == {Vector(0, 1): "up"}


def test_types():
    assert type(Vector(1, 2)) is Vector and type(Vector(1, 2)).__name__ == "Vector"
    assert issubclass(Square, Shape) and isinstance(Square(), Shape) and not isinstance(Square(), Vector)
    assert inspect.isclass(Square) and "area" in vars(Square)


def test_text():
    assert (repr(Vector(1, 2)), f"{Vector(1, 2):>14}") == ("Vector(1, 2)", "  Vector(1, 2)")


def test_copies():
    first = Vector(1, 2)
    second = copy.deepcopy(first)
    first += Vector(1, 1)
    assert (vars(first), vars(second)) == ({"x": 2, "y": 3}, {"x": 1, "y": 2})


def test_docstrings_and_signatures():
    assert (Vector.__doc__, corners.__doc__, Vector.__abs__.__doc__) == ("An arrow.", "By name.", "Length.")
    assert str(inspect.signature(parse)) == "(text: str, strict=False)"


def test_with():
    with Door() as door:
        assert door.open
        raise KeyError("swallowed")
    assert (door.open, door.saw) == (False, KeyError)


def test_exact_exceptions():
    with pytest.raises(ValueError) as caught:
        parse("{")
    assert type(caught.value) is ValueError and str(caught.value) == "bad"
    assert isinstance(caught.value.__cause__, json.JSONDecodeError)


def test_a_dict_of_its_own():
    table = Caseless()
    table["A"] = 1
    assert (table["a"], table["b"], "A" in table, table) == (1, "?", True, {"a": 1})


def test_a_list_of_its_own():
    pile = Sorted()
    for n in (3, 1, 2):
        pile.append(n)
    assert pile == [1, 2, 3] and isinstance(pile, list) and pile.largest() == 3


def test_the_librarys_containers():
    queue, table = collections.deque([1, 2], 3), collections.defaultdict(list)
    counted, keys = churn(queue, table)
    assert queue == collections.deque([2, 1]) and table == {"k": [2]} and keys == {"k"}
    assert type(counted) is collections.Counter and counted + counted == {1: 2, 2: 2}


def test_a_subclass_in_the_test():
    class Tile(Shape):
        def __init__(self):
            super().__init__("tile")

        @property
        def sides(self):
            return 4

        def area(self):
            return 9

    assert Tile().describe() == "tile: 9, 4"
    with pytest.raises(TypeError):
        Shape("nothing")


def test_enumerations_and_dataclasses():
    assert [each.name for each in Suit] == ["CLUB", "HEART"] and Suit["CLUB"] is Suit(1) and len(Suit) == 2
    assert dataclasses.is_dataclass(Card) and Card(1, Suit.CLUB) == Card(1, Suit.CLUB) != Card(1, Suit.HEART)


class Node:
    def __init__(self, value, rest=None):
        self.value, self.rest = value, rest


class Point(NamedTuple):
    x: int
    y: int


class Way(enum.Enum):
    UP = 1


def test_the_tests_own_objects():
    last = Node(Way.UP)
    first = Node(Point(1, 2), last)
    assert reverse(first) is last and last.rest is first and first.rest is None
    assert fields(first.value, last.value, re.compile("a+")) == (2, "UP", "aa")


def test_a_file_object():
    file = io.StringIO("a\nb\nc\n")
    assert second_line(file) == "b\n" and file.read() == "c\n"


def test_any_object_is_refused():
    with pytest.raises(TypeError):
        parse(object())


def test_a_million_numbers():
    numbers = list(range(1_000_000, 0, -1))
    assert ordered(numbers) == numbers[::-1]
