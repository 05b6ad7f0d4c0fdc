"""What the child of a plain run says of a test. The grader checks each against these types as it arrives."""

from typing import Literal, NamedTuple

from autograder.bridge.messages import Line


class Account(NamedTuple):
    """What went wrong in a test."""

    # This is the class of the exception, or "" for a failed assertion.
    kind: str
    text: str
    line: Line
    # This is the relation that did not hold and its two values, if the test compared any.
    compared: tuple[str, ...]


class TestEnding(NamedTuple):
    state: Literal["passed", "failed", "skipped"]
    seconds: float
    account: Account | None
