"""The instructor's files of hand-in times and of extensions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from autograder.errors import UserError
from autograder.gradebook.dates import BLANK, Dates
from autograder.gradebook.late import moment, placed, zone
from autograder.gradebook.lms import system
from autograder.gradebook.roster import KEY_COLUMNS, NOBODY, match, names_people, row_labels
from autograder.gradebook.status import DEADLINE, Status, read_statuses
from autograder.gradebook.table import CsvLine, Table, matching, read_table
from autograder.intake.records import Student

_WHEN = r"( ?(at|on|date|time|date ?time|timestamp))?"
# The likeliest title comes first.
_SUBMITTED = (
    rf"(date |time )?(submitted|submission|handed in){_WHEN}|last modified \(submission\)",
    r"timestamp|date ?time|when",
    r"date",
    r"time",
)
_DAYS = r"((extra|extension) )?\(?days\)?"
_HOURS = r"((extra|extension) )?\(?hours\)?"
_EXAMPLE = "Write it as 2031-03-04 17:00."


@dataclass(frozen=True)
class Times:
    """What a file of times says, by student id."""

    submitted: dict[str, datetime] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # There is a file with rows in it, even if all their times are blank.
    given: bool = False
    worksheet: bool = False


@dataclass(frozen=True)
class ExtensionFile:
    # The keys are student ids.
    deadlines: dict[str, datetime] = field(default_factory=dict)
    # These rows fit nobody. Each is kept as whom it names, and its deadline.
    unmatched: list[tuple[str, datetime]] = field(default_factory=list)
    # There is a warning for each row that has no effect.
    warnings: list[str] = field(default_factory=list)
    has_rows: bool = False


def read_times(path: Path, people: Sequence[Student], timezone: str) -> Times:
    wanted = f"It needs {KEY_COLUMNS}, and a column called submitted."
    table = read_table(path, lambda row: names_people(row) and matching(row, "|".join(_SUBMITTED)), wanted)
    columns = next(fits for title in _SUBMITTED if (fits := table.columns(title)))[:1]
    if columns == table.columns("date"):
        columns += table.columns("time")[:1]
    found = match(table, people)
    submitted, warnings = _by_student(table, _times(table, columns, timezone), found, timezone)
    statuses = read_statuses(table, found, timezone)
    return Times(submitted, statuses, warnings, bool(table.rows), system(table.header) == "moodle")


def read_extensions(
    path: Path, people: Sequence[Student], timezone: str, deadline: datetime | None
) -> ExtensionFile:
    wanted = f"It needs {KEY_COLUMNS}, and a column called deadline, days or hours."
    titles = f"{DEADLINE}|{_DAYS}|{_HOURS}"
    table = read_table(path, lambda row: names_people(row) and matching(row, titles), wanted)
    deadlines = _times(table, table.columns(DEADLINE)[:1], timezone)
    for at, row in enumerate(table.rows):
        days, hours = _amount(table, row, _DAYS), _amount(table, row, _HOURS)
        if at in deadlines and (days or hours):
            raise UserError(f"{path}, line {row.number} has both a deadline and an amount. Keep one of them.")
        if days or hours:
            if deadline is None:
                raise UserError(
                    f"{path} extends a deadline, but course.toml sets none. Set `deadline` there."
                )
            # Two more days means the same time on the clock, even if the clocks change meanwhile.
            clock = deadline.astimezone(zone(timezone)) if deadline.tzinfo and timezone else deadline
            extended = placed(clock + timedelta(days=days), timezone, fold=1)
            assert extended
            deadlines[at] = extended + timedelta(hours=hours)
    owners, labels = match(table, people), row_labels(table)
    found, warnings = _by_student(table, deadlines, owners, timezone)
    unmatched = [
        (labels[at], time)
        for at, time in deadlines.items()
        if at not in owners and not NOBODY.fullmatch(table.rows[at][0])
    ]
    blank = [row.number for at, row in enumerate(table.rows) if at not in deadlines]
    warnings += [f"{path.name}, line {number} gives no extension." for number in blank]
    return ExtensionFile(found, unmatched, warnings, bool(table.rows))


def _by_student(
    table: Table, times: dict[int, datetime], found: dict[int, Student], timezone: str
) -> tuple[dict[str, datetime], list[str]]:
    """Give each student's time, and a warning for each row that fits nobody.

    Of several rows for one student the latest counts, just as the latest attempt does.
    """
    labels = row_labels(table)
    order = sorted(times, key=lambda at: moment(times[at], timezone))
    return {found[at].id: times[at] for at in order if at in found}, [
        f"{table.path.name}, line {table.rows[at].number}: {labels[at]} fits no submission, or several."
        for at in sorted(times.keys() - found.keys())
    ]


def _amount(table: Table, row: CsvLine, title: str) -> float:
    cell = next((row[column] for column in table.columns(title)), "")
    if cell.lower() in BLANK:
        return 0
    if not re.fullmatch(r"\+?\d{1,4}([.,]\d\d?)?", cell):
        raise UserError(
            f"{table.path}, line {row.number}: {cell!r} is not a number. Write one such as 2 or 1.5."
        )
    return float(cell.replace(",", "."))


def _cells(table: Table, columns: list[int]) -> list[str]:
    return [" ".join(" ".join(row[column] for column in columns).split()) for row in table.rows]


def _times(table: Table, columns: list[int], timezone: str) -> dict[int, datetime]:
    cells = _cells(table, columns)
    dates = Dates(cells, timezone)
    times = {}
    for at, cell in enumerate(cells):
        try:
            if time := dates.read(cell):
                times[at] = time
        except ValueError as error:
            raise UserError(
                f"{table.path}, line {table.rows[at].number}: {cell!r} {error}. {_EXAMPLE}"
            ) from None
    if not timezone and len({time.tzinfo is None for time in times.values()}) > 1:
        raise UserError(f"{table.path} has times with and without an offset. Set `timezone` in course.toml.")
    return times
