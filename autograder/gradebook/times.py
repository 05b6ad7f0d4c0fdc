"""The instructor's files of hand-in times and of extensions."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import timezone as fixed_offset
from pathlib import Path

from dateutil import parser

from autograder.errors import UserError
from autograder.gradebook.late import placed, zone
from autograder.gradebook.roster import KEY_COLUMNS, match, names_people, row_labels
from autograder.gradebook.table import CsvLine, Table, matching, read_table
from autograder.intake.records import Student

_WHEN = r"( ?(at|on|date|time|date ?time|timestamp))?"
# The likeliest title first.
_SUBMITTED = (
    rf"(date |time )?(submitted|submission|handed in){_WHEN}|last modified \(submission\)",
    r"timestamp|date ?time|when",
    r"date",
    r"time",
)
_DEADLINE = rf"((new|extended) )?(deadline|due){_WHEN}|until|extended (to|until)"
_DAYS = r"((extra|extension) )?\(?days\)?"
_HOURS = r"((extra|extension) )?\(?hours\)?"
_BLANK = ("", "-", "–", "n/a", "na", "none", "null")
_YEAR_LAST = re.compile(r"\b(?<![-/.:])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")
_EXAMPLE = "Write it as 2031-03-04 17:00."


def read_times(path: Path, people: Sequence[Student], timezone: str) -> tuple[dict[str, datetime], list[str]]:
    """Each student's time, and a warning for each row that matches nobody."""
    wanted = f"It needs {KEY_COLUMNS}, and a column called submitted."
    table = read_table(path, lambda row: names_people(row) and matching(row, "|".join(_SUBMITTED)), wanted)
    columns = next(found for title in _SUBMITTED if (found := table.columns(title)))[:1]
    if columns == table.columns("date"):
        columns += table.columns("time")[:1]
    return _by_student(table, _times(table, columns, timezone), people, timezone)


def read_extensions(
    path: Path, people: Sequence[Student], timezone: str, deadline: datetime | None
) -> tuple[dict[str, datetime], list[str]]:
    """Each student's own deadline, and a warning for each row that has no effect."""
    wanted = f"It needs {KEY_COLUMNS}, and a column called deadline, days or hours."
    titles = f"{_DEADLINE}|{_DAYS}|{_HOURS}"
    table = read_table(path, lambda row: names_people(row) and matching(row, titles), wanted)
    deadlines = _times(table, table.columns(_DEADLINE)[:1], timezone)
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
    found, warnings = _by_student(table, deadlines, people, timezone)
    blank = [row.number for at, row in enumerate(table.rows) if at not in deadlines]
    return found, warnings + [f"{path.name}, line {number} gives no extension." for number in blank]


def _by_student(
    table: Table, times: dict[int, datetime], people: Sequence[Student], timezone: str
) -> tuple[dict[str, datetime], list[str]]:
    """Of several rows for one student the latest counts, as it does of several attempts."""
    if not timezone and len({time.tzinfo is None for time in times.values()}) > 1:
        raise UserError(f"{table.path} has times with and without an offset. Set `timezone` in course.toml.")
    found, labels = match(table, people), row_labels(table)
    order = sorted(times, key=lambda at: placed(times[at], timezone) or times[at])
    return {found[at].id: times[at] for at in order if at in found}, [
        f"{table.path.name}, line {table.rows[at].number}: {labels[at]} fits no submission, or several."
        for at in sorted(times.keys() - found.keys())
    ]


def _amount(table: Table, row: CsvLine, title: str) -> float:
    cell = next((row[column] for column in table.columns(title)), "")
    if cell.lower() in _BLANK:
        return 0
    if not re.fullmatch(r"\+?\d{1,4}([.,]\d\d?)?", cell):
        raise UserError(
            f"{table.path}, line {row.number}: {cell!r} is not a number. Write one such as 2 or 1.5."
        )
    return float(cell.replace(",", "."))


def _times(table: Table, columns: list[int], timezone: str) -> dict[int, datetime]:
    cells = {
        at: " ".join(" ".join(row[each] for each in columns).split()) for at, row in enumerate(table.rows)
    }
    dates = [date for cell in cells.values() if (date := _YEAR_LAST.search(cell))]
    # Whether the day comes first, as far as any date in the file shows it.
    orders = {True for date in dates if int(date[1]) > 12 or date[2] == "." and int(date[3]) <= 12}
    orders |= {False for date in dates if int(date[3]) > 12}
    times = {}
    for at, cell in cells.items():
        try:
            if cell.lower() not in _BLANK:
                times[at] = _parse(_YEAR_LAST.sub(lambda date: _year_first(date, orders), cell), timezone)
        except ValueError as error:
            raise UserError(
                f"{table.path}, line {table.rows[at].number}: {cell!r} {error}. {_EXAMPLE}"
            ) from None
    return times


def _year_first(date: re.Match[str], day_first: set[bool]) -> str:
    first, second, year = int(date[1]), int(date[3]), int(date[4])
    if len(day_first) != 1 and first != second:
        raise ValueError("could have the day or the month first")
    if len(date[4]) == 2 and date[2] == "-":
        raise ValueError("could have the year first or last")
    day, month = (first, second) if True in day_first else (second, first)
    return f"{year if year > 99 else 2000 + year}-{month:02}-{day:02}"


def _parse(text: str, timezone: str) -> datetime:
    # dateutil reads GMT+1 the POSIX way, as an hour behind.
    text = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", text).replace(" at ", " ")
    named: list[str] = []

    def offset(name: str | None, seconds: int | None) -> tzinfo | None:
        if name and seconds is None:
            named.append(name)
        return None if seconds is None else fixed_offset(timedelta(seconds=seconds)) if seconds else UTC

    try:
        defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1)
        time, other = (parser.parse(text, default=each, tzinfos=offset) for each in defaults)
        time.isoformat()
    except (ValueError, OverflowError):
        raise ValueError("is not a date and time") from None
    if time != other or not 1970 < time.year < 9000 or not re.search(r"\d{4}", text):
        raise ValueError("lacks the year, the day or the time of day")
    if not named:
        return time
    # An abbreviation such as CST means different things in different countries.
    for local in (time.replace(tzinfo=zone(timezone), fold=fold) for fold in (0, 1)):
        if local.tzname() == named[0]:
            return datetime.fromisoformat(local.isoformat())
    raise ValueError(f"is in {named[0]}, which is not the course's `timezone` on that day")
