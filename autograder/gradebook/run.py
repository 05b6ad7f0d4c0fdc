"""What one `grade` did."""

from fractions import Fraction
from statistics import mean, median

from msgspec import Struct

from autograder.gradebook.record import Row


class Move(Struct, frozen=True, kw_only=True):
    """A final mark that a regrade changed. None stands for no mark."""

    student: str
    name: str
    before: Fraction | None
    after: Fraction | None


class Run(Struct, frozen=True, kw_only=True):
    assignment: str
    folder: str
    course: str = ""
    # There is a row for everyone in the folder, in order of id.
    rows: tuple[Row, ...]
    # These count the submissions that had their tests run, and those that did not need it.
    marked: int
    unchanged: int
    moved: tuple[Move, ...] = ()
    # These students from earlier runs were not in this input. Their results are kept.
    absent: tuple[str, ...] = ()
    # These paths in the input were skipped. Each comes with the reason.
    skipped: tuple[tuple[str, str], ...] = ()
    # Each is a further sentence for staff, such as that a row of the extensions file matches nobody.
    warnings: tuple[str, ...] = ()
    # These parts have no hidden tests. Each has a sentence in `warnings` too.
    marked_by_public_tests: tuple[str, ...] = ()
    layout: str
    # These sandbox levels applied. Only a mixed cluster has more than one.
    sandboxes: tuple[str, ...]
    seconds: float


def spread(marks: list[Fraction]) -> dict[str, Fraction]:
    return {"mean": mean(marks), "median": median(marks), "lowest": min(marks), "highest": max(marks)}
