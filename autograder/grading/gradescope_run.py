"""What `run_autograder` starts on Gradescope: marking the one submission in its folder layout."""

import json
import sys
from datetime import datetime
from pathlib import Path

import msgspec

from autograder.course.layout import Course, load_course
from autograder.files import write_atomically
from autograder.gradebook.late import Timing, lateness, placed
from autograder.gradebook.record import make_record
from autograder.grading.pool import mark_in_worker
from autograder.intake.submissions import read_submission
from autograder.reports.gradescope import gradescope_results, staff_text


class _DueDates(msgspec.Struct, frozen=True):
    due_date: datetime | None = None


class _User(msgspec.Struct):
    assignment: _DueDates | None = None


class _Metadata(msgspec.Struct):
    created_at: datetime
    id: int | None = None
    assignment: _DueDates = _DueDates()
    users: list[_User] = []


def run(root: Path, name: str, visibility: str) -> int:
    """Mark the submission, and give the exit code.

    After a grader fault there is no results.json, which Gradescope reports as a failure.
    """
    results = root / "results" / "results.json"
    results.unlink(missing_ok=True)
    course = load_course(root / "source" / "course")
    metadata = msgspec.json.decode((root / "submission_metadata.json").read_bytes(), type=_Metadata)
    submission = read_submission(root / "submission", course.parts(name))
    hide = (root / "source", root / "results", root / "submission")
    # The public tests run first, since nothing that student code says may be shown once it has run beside the
    # hidden tests.
    public = mark_in_worker(course, name, submission, public=True, hide=hide)
    result = mark_in_worker(course, name, submission, hide=hide)
    record = make_record(result, late=lateness(_timing(course, name, metadata)))
    print(staff_text(record))
    if record.final is None:
        print("No mark was given, because the grader failed. Mend it, upload it and regrade.")
        return 1
    output = gradescope_results(record, record.final, public, visibility, metadata.id)
    write_atomically(results, json.dumps(output, indent=1))
    return 0


def _timing(course: Course, name: str, metadata: _Metadata) -> Timing:
    assignment, timezone = course.assignment(name), course.settings.timezone
    due = metadata.assignment.due_date
    # A student's own due date is an extension if it is later than the class's. A group gets the longest.
    own = [user.assignment.due_date for user in metadata.users if user.assignment]
    extended = [date for date in own if date and due and date > due]
    usual = placed(assignment.deadline, timezone, fold=1) or due
    deadline = max([usual, *extended]) if usual else None
    return Timing(submitted=metadata.created_at, deadline=deadline, policy=assignment.late, timezone=timezone)


if __name__ == "__main__":
    sys.exit(run(Path(sys.argv[1]), sys.argv[2], sys.argv[3]))
