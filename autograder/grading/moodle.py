"""What only an export to Moodle needs: a check of the worksheet's own remarks, and the zip of feedback."""

import io
import re
import zipfile
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from autograder.gradebook.dates import Dates
from autograder.gradebook.late import lateness, moment
from autograder.gradebook.record import sets_days_late
from autograder.gradebook.roster import bare, row_labels, row_names
from autograder.gradebook.status import Status, read_statuses
from autograder.gradebook.stored import Summary
from autograder.gradebook.table import CsvLine, Table
from autograder.grading.folder import MarksFolder
from autograder.intake.records import Student

_AGAIN = "grade again with this worksheet as --times"


def objections(
    book: MarksFolder, table: Table, found: dict[int, Student], summaries: dict[str, Summary]
) -> dict[int, str]:
    """Give, by row, what the worksheet knows and the mark does not allow for.

    The worksheet may be newer than any that `grade` had.
    """
    timezone = next((summary.context.timing.timezone for summary in summaries.values()), "")
    dates = Dates((cell for row in table.rows for cell in row.cells), timezone)
    statuses = read_statuses(table, found, timezone)
    reasons = {}
    for at, person in found.items():
        summary, status = summaries[person.id], statuses[person.id]
        timing = summary.context.timing
        if summary.row.handed_in:
            ruled = sets_days_late(book.history(person.id))
            reasons[at] = _objection(summary, status, _submitted(table, table.rows[at], dates), ruled)
        elif timing.deadline and status.applied(timing, timing.deadline).deadline != timing.deadline:
            reasons[at] = f"they have a later deadline in Moodle, so work may yet come; {_AGAIN}"
    return {at: reason for at, reason in reasons.items() if reason}


def _submitted(table: Table, row: CsvLine, dates: Dates) -> datetime | None:
    with suppress(ValueError):
        return next(
            (dates.read(row[column]) for column in table.columns(r"last modified \(submission\)")), None
        )
    return None


def _objection(summary: Summary, status: Status, submitted: datetime | None, ruled: bool) -> str:
    timing = summary.context.timing
    if status.remark not in summary.context.remark:
        return f"{status.remark} To settle it, {_AGAIN}"
    if ruled:
        return ""
    used, zone = timing.submitted, timing.timezone
    # The worksheet has no seconds.
    if submitted and used and moment(submitted, zone) - moment(used, zone) > timedelta(minutes=1):
        return f"it was changed in Moodle after the time that was used; download the zip, and {_AGAIN}"
    now = status.applied(replace(timing, submitted=used or submitted), timing.deadline)
    if lateness(now).percent != lateness(timing).percent:
        return f"Moodle's dates give another late penalty; {_AGAIN}"
    return ""


def feedback_zip(book: MarksFolder, table: Table, filled: dict[int, Student]) -> tuple[bytes, list[str]]:
    """Zip a page for each exported mark, and list those left out because it could reach somebody else."""
    stems = book.manifest().students
    names = row_names(table)
    labels = row_labels(table)
    numbers = [bare(row[table.columns("identifier")[0]]) for row in table.rows]
    owners = {number: filled.get(at) for at, number in enumerate(numbers)}
    pages, left_out = {}, []
    for at, person in filled.items():
        name, number = names[at], numbers[at]
        if any(table.rows[at][column] for column in table.columns("group")):
            # In group work newer releases read the number as a group's, and older ones as a participant's.
            name, number = person.name, person.id
            if person.layout != "moodle" or not number.isdigit() or owners.get(number, person) != person:
                left_out.append(labels[at])
                continue
        words = [
            re.sub(r"[\x00-\x1f_/\\]|^[.~]", " ", word).strip() for word in (name or "Participant", number)
        ]
        # Every version of Moodle takes the spelling with the last underscore.
        pages[f"{'_'.join(words)}_assignsubmission_file_/feedback.html"] = stems[person.id]
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, stem in pages.items():
            archive.writestr(
                zipfile.ZipInfo(path), book.feedback_path(stem).read_bytes(), zipfile.ZIP_DEFLATED
            )
    return data.getvalue(), left_out
