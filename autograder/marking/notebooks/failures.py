"""How a test cell fails."""

from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from autograder.marking.programs import NOTEBOOK
from autograder.marking.results import Failure

# The attribute of an exception that holds its `TestLine`.
TEST_LINE = "_test_line_"


class TestLine(NamedTuple):
    """The line of a test cell that an exception came through."""

    number: int
    text: str
    # Whether students can see it.
    is_shown: bool


class PartialCredit(AssertionError):
    """The cell ended in a number, which is its mark."""

    def __init__(self, mark: Fraction, most: Fraction) -> None:
        super().__init__(f"The test gave it {float(mark):g} of {float(most):g}.")
        self.share = mark / most


def line_of(error: BaseException) -> TestLine | None:
    try:
        line = object.__getattribute__(error, TEST_LINE)
    except AttributeError:
        return None
    return line if type(line) is TestLine else None


def in_a_cell(failure: Failure, error: BaseException) -> Failure:
    line = line_of(error)
    test = f"{failure.test.removesuffix('.')}: {line.text}" if line and line.is_shown else failure.test
    return replace(failure, test=test, subject=failure.subject.removeprefix(f"{NOTEBOOK}."))
