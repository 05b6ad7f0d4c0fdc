"""Student code can use what a test passes it, and cannot get from there to anything else of the test's."""

import functools
import io
import logging
from unittest import mock

import pytest

from autograder.sandbox.limits import Unsupported

SECRET = "the right answer"


class Box:
    size = 3

    def grow(self):
        self.size += 1


class Text(str):
    pass


def numbers():
    yield SECRET


@pytest.fixture
def run(start):
    return start("def run(code, x): return eval(code)").module.run


def test_its_own_attributes_and_methods_work(run):
    box = Box()
    assert run("x.grow(), x.size, vars(x), type(x).__name__", box) == (None, 4, {"size": 4}, "Box")
    assert box.size == 4


@pytest.mark.parametrize(
    ("value", "walk"),
    [
        (Box(), "x._remote_[0].ask('getattr', x.grow, '__globals__')"),
        (Box(), "x._remote_[0].ask('getattr', x.grow, '__func__')"),
        (Box(), "x._remote_[0].ask('getattr', x, '__class__')"),
        (Box(), "x._remote_[0].ask('special', x, '__getattribute__', '__class__')"),
        (Box(), "x._remote_[0].ask('special', x, '__reduce_ex__', 2)"),
        (Box(), "x._remote_[0].ask('setattr', x, '__class__', int)"),
        (Box(), "x._remote_[0].ask('getattr', type(x), '__dict__')"),
        (Box(), "x._remote_[0].ask('super', x, type(x), '__class__')"),
        ([Box(), functools.partial(max, SECRET)], "x[0]._remote_[0].ask('getattr', x[1], 'args')"),
        ([Box(), len], "x[0]._remote_[0].ask('call', x[1], ('',), ())"),
        ([Text("{0.__globals__}"), numbers], "x[0]._remote_[0].ask('getattr', x[0], 'format')"),
        (io.StringIO(), "x._remote_[0].ask('getattr', x, '__init__')"),
        (mock.Mock(), "x.configure_mock"),
        (mock.Mock(), "x._mock_parent"),
        (mock.Mock(), "setattr(x, 'called', True)"),
    ],
)
def test_the_way_to_the_tests_side_is_closed(run, value, walk):
    with pytest.raises(AttributeError, match="does not offer that"):
        run(walk, value)


@pytest.mark.parametrize(
    ("value", "walk"), [(numbers(), "x.gi_frame"), (numbers(), "x.gi_code"), (logging.getLogger("a"), "x")]
)
def test_what_could_reach_further_does_not_cross(run, value, walk):
    with pytest.raises(Unsupported, match="cannot be passed in"):
        run(walk, value)


def test_a_librarys_function_is_the_childs_own(run):
    assert run("x is open", open) is True


def test_a_class_that_student_code_names_is_not_the_tests_own(run):
    import subprocess

    assert run("__import__('subprocess').Popen", None) is not subprocess.Popen
    assert run("int, KeyError", None) == (int, KeyError)
