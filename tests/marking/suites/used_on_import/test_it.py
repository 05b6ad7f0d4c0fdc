import os

import ex
import pytest
from ex import Colour, Counter, triple

os.environ["STEP"] = "5"
NINE = triple(3)
SHARED = Counter()


class Loud(Counter):
    def add(self):
        return super().add() * 100


@pytest.mark.parametrize(("colour", "letter"), [(Colour.RED, "r"), (ex.Colour.BLUE, "b")], ids="rb")
def test_members_as_parameters(colour, letter):
    assert colour.letter() == letter


def test_a_result_from_import_time():
    assert NINE == 9


@pytest.mark.parametrize("again", range(2))
def test_an_object_from_import_time(again):
    assert SHARED.add() == 5


def test_a_subclass():
    assert Loud().add() == 500
