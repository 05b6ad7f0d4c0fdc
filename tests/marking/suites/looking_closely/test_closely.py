import dataclasses
import json
from unittest import mock

import ex
import numpy as np


@dataclasses.dataclass
class Point:
    x: int
    y: int


def test_names_of_the_module():
    assert "make" in vars(ex) and "statistics" not in ex.__dict__


def test_bases():
    assert ex.Square.__bases__ == (ex.Shape,)


def test_names_of_a_class():
    assert "__str__" in ex.Square.__dict__


def test_a_method_is_not_the_inherited_one():
    assert ex.Square.__lt__ is not object.__lt__


def test_static():
    assert isinstance(vars(ex.Square)["unit"], staticmethod)


def test_frozen():
    assert ex.Item.__dataclass_params__.frozen


def test_asdict():
    assert dataclasses.asdict(ex.make("A")) == {"name": "a", "tags": []}


def test_autospec():
    with mock.patch.object(ex.Square, "area", autospec=True, return_value=5):
        assert ex.doubled_area(ex.Square()) == 10
    assert ex.Square().area() == 4


def test_objects_that_are_all_alike():
    assert ex.Rock() == ex.Rock() != ex.Shape()


def test_repr():
    assert isinstance(eval(repr(ex.Rock()), {"Rock": ex.Rock}), ex.Rock)


def test_a_copy():
    grid = np.eye(2)
    assert not np.shares_memory(grid, ex.first_row(grid))


def test_a_view():
    grid = np.arange(6).reshape(3, 2)
    ex.first_column(grid)[1] = 9
    assert grid.tolist() == [[0, 1], [9, 3], [4, 5]]


def test_a_python_int():
    assert json.dumps(ex.count(np.eye(2))) == "2"


def test_a_numpy_number():
    assert ex.total(np.ones(3, "f4")).dtype == np.float32


def test_deep_recursion_through_a_spy():
    with mock.patch.object(ex, "power", wraps=ex.power) as spy:
        assert ex.power(2, 100) == 2**100
    assert spy.call_count == 101


def test_the_tests_own_dataclass():
    assert ex.moved(Point(1, 2)) == Point(2, 2)


def test_the_signature_of_a_function():
    assert ex.arity(lambda a, b=1: a) == 1 + ex.arity(lambda a: a) == 2


def test_a_decorated_method():
    class Box:
        size = 3

        @ex.twice
        def get(self):
            return self.size

    assert Box().get() == 6


def test_brackets():
    assert ex.shout("a") == "A"


def test_copying_a_file(tmp_path):
    (tmp_path / "a").write_text("x")
    ex.back_up(tmp_path / "a")
    assert (tmp_path / "a.old").read_text() == "x"
