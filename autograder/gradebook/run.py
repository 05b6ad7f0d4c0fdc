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
    # Everyone in the folder, by id.
    rows: tuple[Row, ...]
    # How many submissions had their tests run, and how many did not need it.
    marked: int
    unchanged: int
    moved: tuple[Move, ...] = ()
    # Students from earlier runs who were not in this input. Their results are kept.
    absent: tuple[str, ...] = ()
    # Paths in the input, each with the reason.
    skipped: tuple[tuple[str, str], ...] = ()
    # Further sentences for staff, such as a row of the extensions file that matches nobody.
    warnings: tuple[str, ...] = ()
    layout: str
    # The sandbox levels that applied; more than one only on a mixed cluster.
    sandboxes: tuple[str, ...]
    seconds: float


def spread(marks: list[Fraction]) -> dict[str, Fraction]:
    return {"mean": mean(marks), "median": median(marks), "lowest": min(marks), "highest": max(marks)}
