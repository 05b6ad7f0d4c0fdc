"""The made-up submissions change one item and nothing else."""

import pytest

from autograder.authoring.edits import FIRST_ARGUMENT, answering, broken, unwritten
from autograder.course.rubric import Item

SOURCE = """
LIMIT = 7
def double(x): return 2 * x
class Box:
    def __init__(self): self.size = 3
    def scaled(self, by): return self.size * by
"""


def owning(*functions):
    return Item(id="it", marks=1, functions=functions)


def loaded(source):
    exec(source, names := {})
    return names


def test_a_constant_replaces_every_method_of_an_owned_class_and_an_owned_variable():
    names = loaded(answering(SOURCE, owning("Box", "LIMIT"), "[]"))
    assert (names["Box"]().scaled(2), names["LIMIT"], names["double"](2)) == ([], [], 4)


def test_the_first_argument_is_not_self():
    names = loaded(answering(SOURCE, owning("Box.scaled", "double"), FIRST_ARGUMENT))
    assert (names["Box"]().scaled(5), names["double"](6)) == (5, 6)


def test_an_unwritten_item_is_as_the_stub_has_it_or_absent():
    stub = "def double(x): return 'stub'\nclass Box:\n    def scaled(self, by): return 'stub'"
    names = loaded(unwritten(SOURCE, owning("Box.scaled", "LIMIT"), stub))
    assert (names["Box"]().scaled(2), names["double"](2), "LIMIT" in names) == ("stub", 4, False)


def test_a_broken_init_still_sets_its_attributes():
    kind = loaded(broken(SOURCE, owning("Box.__init__")))["Box"]
    box = kind.__new__(kind)
    with pytest.raises(RuntimeError):
        box.__init__()
    assert box.scaled(2) == 6
