"""What a Moodle worksheet, or any file of times, says of a student besides the time.

Only what is listed here is known to be harmless. Anything else goes to a person.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from autograder.gradebook.dates import BLANK, Dates
from autograder.gradebook.late import Timing, moment
from autograder.gradebook.table import CsvLine, Table
from autograder.intake.records import Student

DEADLINE = (
    r"((new|extended) )?(deadline|due)( ?(at|on|date|time|date ?time|timestamp))?|until|extended (to|until)"
)
_ALLOWANCES = r".*\b(extension|extended|excused|exempt)\b.*"
_EXTENSION = re.compile(r"extension granted until:? *", re.IGNORECASE)
_LATE = re.compile(r"(\d+ \w+ )*late", re.IGNORECASE)
_HARMLESS = re.compile(
    r"submitted( for grading)?|on time|(un|not )?graded|follow up submission received|resubmitted|"
    r"submission changes not allowed|not marked|in marking|marking completed|in review|"
    r"ready for release|released",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Status:
    # A student has one deadline, and a group has one for each member. None stands for a member who has none.
    deadlines: frozenset[datetime | None] = frozenset()
    # This says whether Moodle calls the work late. It is None if the file is not one that would say.
    late: bool | None = None
    # Staff read this sentence, if a person must look.
    remark: str = ""

    def applied(self, timing: Timing, usual: datetime | None) -> Timing:
        """Give `timing` with the student's own deadline, if that is later than the course's `usual` one."""

        def when(time: datetime) -> datetime:
            return moment(time, timing.timezone)

        later = {time for time in self.deadlines if time and not (usual and when(time) <= when(usual))}
        if not later:
            return timing
        deadline = max(filter(None, [*later, timing.deadline]), key=when)
        matters = timing.submitted and usual and when(timing.submitted) > when(usual)
        if matters and deadline in later and len(self.deadlines) > 1:
            timing = replace(timing, doubt="The members of this group have different deadlines.")
        return replace(timing, deadline=deadline)


def read_statuses(table: Table, found: dict[int, Student], timezone: str) -> dict[str, Status]:
    """Give each student's status, by id. `found` says whose each row is."""
    dates = Dates((cell for row in table.rows for cell in row.cells), timezone)
    columns = table.columns("(submission )?status"), table.columns(DEADLINE), table.columns(_ALLOWANCES)
    rows = defaultdict(list)
    for at, person in found.items():
        rows[person.id].append(_of_row(table, table.rows[at], columns, dates))
    return {
        student: Status(
            frozenset().union(*(status.deadlines for status in statuses)),
            next((status.late for status in statuses if status.late), statuses[0].late),
            " ".join(sorted({status.remark for status in statuses} - {""})),
        )
        for student, statuses in rows.items()
    }


def _of_row(
    table: Table, row: CsvLine, columns: tuple[list[int], list[int], list[int]], dates: Dates
) -> Status:
    status, due, allowances = columns
    # Moodle joins its remarks with dashes, and some of them are empty.
    parts = [part for column in status for part in re.split(r"\s*(?<!\S)[-–—](?!\S)\s*", row[column]) if part]
    extensions = [part for part in parts if _EXTENSION.match(part)]
    unknown = [
        part
        for part in parts
        if not (_HARMLESS.fullmatch(part) or _LATE.fullmatch(part) or part in extensions)
    ]
    unknown += [
        f"{table.header[column]}: {row[column]}"
        for column in allowances
        if column not in due and row[column].lower() not in (*BLANK, "no", "false", "0")
    ]
    deadline = None
    # In Moodle an extension takes the place of the due date.
    for said in extensions[:1] or [row[column] for column in due[:1]]:
        try:
            deadline = dates.read(_EXTENSION.sub("", said))
        except ValueError:
            unknown.append(said if extensions else f"{table.header[due[0]]}: {said}")
    late = any(map(_LATE.fullmatch, parts))
    from_moodle = any(part.lower() == "submitted for grading" for part in parts)
    remark = f"The LMS says {' and '.join(map(repr, unknown))} of this work." if unknown else ""
    return Status(frozenset([deadline]), late if late or from_moodle else None, remark)
