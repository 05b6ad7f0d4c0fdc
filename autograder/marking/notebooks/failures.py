"""How a test cell fails."""

from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from autograder.course.rubric import Item
from autograder.marking.programs import NOTEBOOK
from autograder.marking.results import Failure
from autograder.sandbox.limits import Doubt

# The attribute of an exception that holds its `TestLine`.
TEST_LINE = "_test_line_"


class TestLine(NamedTuple):
    """The line of a test cell that an exception came through."""

    number: int
    text: str
    # Whether students can see it.
    is_shown: bool
    # Whether it is hidden or comes after hidden lines, which may have set what it compares with.
    is_secret: bool


class PartialCredit(AssertionError):
    """The cell ended in a number, which is its mark."""

    def __init__(self, share: Fraction, item: Item) -> None:
        super().__init__(f"The test gave it {float(share * item.max):g} of {float(item.max):g}.")
        self.share = share


def last_line_mark(number: float, is_numpy: bool, item: Item) -> tuple[Fraction, tuple[Doubt, ...]]:
    """The share that a cell earns by ending in this number, and any reason for a person to look."""
    mark = Fraction(str(number))
    if mark >= item.max or not item.max:
        return Fraction(1), ()
    if mark >= 0 and not is_numpy:
        return mark / item.max, ()
    # nbgrader reads the text that is shown, and gives all the points unless that is a number from 0.
    text = (
        f"The test cell {item.id} ends in {unclear_number(number, is_numpy)}, which may be meant as its mark."
    )
    return Fraction(1), (Doubt(text, always=True),)


def unclear_number(number: float, is_numpy: bool) -> str:
    return f"the {'NumPy' if is_numpy else 'negative'} number {number:g}"


def line_of(error: BaseException) -> TestLine | None:
    try:
        line = object.__getattribute__(error, TEST_LINE)
    except AttributeError:
        return None
    return line if type(line) is TestLine else None


def in_a_cell(failure: Failure, line: TestLine | None) -> Failure:
    test = f"{failure.test.removesuffix('.')}: {line.text}" if line and line.is_shown else failure.test
    return replace(failure, test=test, subject=failure.subject.removeprefix(f"{NOTEBOOK}."))
