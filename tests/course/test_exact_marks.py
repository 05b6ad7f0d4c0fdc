"""A mark is the number that its author meant, though a file holds it as a float."""

from fractions import Fraction

import pytest

from autograder.course.rubric import exact


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        (2, "2"),
        (0.1, "1/10"),
        (1 / 3, "1/3"),
        (10 / 7, "10/7"),
        (0.3333, "3333/10000"),
        (0.00001, "1/100000"),
    ],
)
def test_a_float_stands_for_the_fraction_that_was_meant(number, meant):
    assert exact(number) == Fraction(meant)


def test_equal_shares_of_a_mark_add_up_to_it():
    assert [count for count in range(1, 200) if count * exact(2.5 / count) != Fraction(5, 2)] == []
