"""The messages from the child that runs a student's tests. The grader checks each against its type."""

from typing import Literal, NamedTuple


class OwnTestList(NamedTuple):
    seconds: float
    # Each test has the name of its function, and its full name if the run may explain.
    tests: tuple[tuple[str, str], ...]


class OwnTestEnding(NamedTuple):
    seconds: float
    state: Literal["passed", "skipped", "failed"]
    # This says why it failed, if the run may explain.
    message: str = ""
