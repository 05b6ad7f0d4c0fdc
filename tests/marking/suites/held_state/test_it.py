import itertools
import random

import pytest
from ex import double, remember
from helper import SEEN, fresh

PAIRS = zip([3, 5], [6, 10], strict=True)
WAITING = [4, 6]
CHANCE = random.Random(1)
COUNTER = itertools.count(3)


def test_a_zip():
    for n, right in PAIRS:
        assert double(n) == right


def test_a_list_that_is_used_up():
    while WAITING:
        assert double(n := WAITING.pop()) == n + n


def test_a_helpers_set():
    for n in fresh([3, 7]):
        assert double(n) == n + n
    assert SEEN


def test_a_default(left=[9]):  # noqa: B006
    while left:
        assert double(left.pop()) == 18


def test_a_conftests_list(unchecked):
    while unchecked:
        assert double(unchecked.pop()) == 16


def test_generators():
    assert (next(COUNTER), double(CHANCE.randrange(100))) == (3, 34)


class TestOnSelf:
    done = False

    def test_once(self):
        assert self.done or double(5) == 10
        self.done = True


@pytest.mark.parametrize("rows", [iter([3, 4])])
def test_an_iterator_as_a_parameter(rows):
    for n in rows:
        assert double(n) == n + n


@pytest.mark.parametrize("word", ["a", "b"])
def test_the_module_is_new(word):
    assert remember(word) == [word]
