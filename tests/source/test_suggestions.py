"""What a name that Python could not find is taken to have meant."""

import ast

import pytest

from autograder.source.suggestions import did_you_mean

TREE = ast.parse("""\
import math
LIMIT = 3
class Pile:
    def __init__(self):
        self.cards = []
class Deck(Pile):
    def shuffle(self, times):
        return times  # The QR in this comment is no name.
    def deal(self, player):
        self.dealt = random.choice(player)
later = 1
""")


def undefined(name):
    return f"NameError: name {name!r} is not defined"


@pytest.mark.parametrize(
    ("error", "hint"),
    [
        (undefined("tims"), "Did you mean `times`?"),
        (undefined("limit"), "Did you mean `LIMIT`?"),
        (undefined("pritn"), "Did you mean `print`?"),
        (undefined("lne"), "Did you mean `len`?"),
        (undefined("true"), "Did you mean `True`?"),
        (undefined("dealt"), "Did you mean `self.dealt`?"),
        (undefined("random"), "Did you forget `import random`?"),
        ("AttributeError: 'Deck' object has no attribute 'card'", "Did you mean `cards`?"),
        ("AttributeError: 'list' object has no attribute 'apend'", "Did you mean `append`?"),
        ("AttributeError: module 'math' has no attribute 'sqr'", "Did you mean `sqrt`?"),
        ("ImportError: cannot import name 'shufle' from 'random'", "Did you mean `shuffle`?"),
    ],
)
def test_a_slip_gets_the_name_that_was_meant(error, hint):
    assert did_you_mean(error, TREE, 8, [TREE]) == hint


@pytest.mark.parametrize(
    "error",
    [
        undefined("playr"),  # Only another function has `player`.
        undefined("qr"),
        undefined("inv"),
        undefined("later"),
        undefined("time_left"),
        "AttributeError: 'Deck' object has no attribute 'dealt'",  # It is spelt right, but not set yet.
        "AttributeError: 'Pile' object has no attribute 'shufle'",
        "AttributeError: 'list' object has no attribute 'length'",
        "AttributeError: 'tuple' object has no attribute 'append'",
    ],
)
def test_nothing_is_suggested_that_would_not_work(error):
    assert did_you_mean(error, TREE, 8, [TREE]) == ""
