"""`check`: the public tests, on a student's own work."""

from pathlib import Path

from autograder.course.layout import load_course
from autograder.grading.pool import mark_in_worker
from autograder.intake.own_folder import own_submission
from autograder.marking.results import Result


def check(name: str, path: Path | str | None = None, *, course: Path | str | None = None) -> Result:
    """Run the public tests of an assignment or part on the work at `path`, by default the work nearby."""
    loaded = load_course(course)
    submission = own_submission(loaded, name, path)
    return mark_in_worker(loaded, name, submission, public=True)
