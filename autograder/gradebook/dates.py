"""A date and time, as people and LMSs write them in a table."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import timezone as fixed_offset

from dateutil import parser

from autograder.gradebook.late import zone

BLANK = ("", "-", "–", "n/a", "na", "none", "null")
_YEAR_LAST = re.compile(r"\b(?<![-/.:])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")


class Dates:
    def __init__(self, cells: Iterable[str], timezone: str) -> None:
        """Any of `cells` may show whether the day comes first in this file."""
        dates = [date for cell in cells if (date := _YEAR_LAST.search(cell))]
        self._day_first = {
            True for date in dates if int(date[1]) > 12 or date[2] == "." and int(date[3]) <= 12
        }
        self._day_first |= {False for date in dates if int(date[3]) > 12}
        self._timezone = timezone

    def read(self, cell: str) -> datetime | None:
        """Give the time in the cell, or None if the cell is blank.

        The message of a ValueError finishes a sentence that starts with the cell.
        """
        if cell.lower() in BLANK:
            return None
        return _parse(_YEAR_LAST.sub(lambda date: _year_first(date, self._day_first), cell), self._timezone)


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
        if seconds is None:
            return None
        return fixed_offset(timedelta(seconds=seconds)) if seconds else UTC

    try:
        defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1)
        time, other = (parser.parse(text, default=default, tzinfos=offset) for default in defaults)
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
