"""`gradescope`: the autograder zip. It holds the solutions, so it goes to Gradescope and nowhere else."""

import sys
import zipfile
from pathlib import Path
from typing import Literal, get_args

from autograder.authoring.limits import fitted_rubrics
from autograder.authoring.release import cut_settings, require_solutions
from autograder.authoring.requirements import for_grading
from autograder.course.hidden import is_test_file
from autograder.course.layout import SETTINGS, load_course
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.files import refuse_to_replace, write_zip
from autograder.gradebook.late import zone
from autograder.grading.fingerprints import course_files
from autograder.grading.public_marks import refuse_mislaid_tests
from autograder.reports.pages import render

Visibility = Literal["visible", "after_due_date", "after_published"]


def gradescope(
    name: str,
    out: Path | str,
    *,
    course: Path | str | None = None,
    visibility: Visibility = "after_published",
) -> Path:
    """Write the zip to `out`. `visibility` says when students see their marks and feedback."""
    loaded = load_course(course).alone(name)
    require_solutions(loaded, name)
    if visibility not in get_args(Visibility):
        raise UserError(f"{visibility!r} is not a visibility. Use one of {', '.join(get_args(Visibility))}.")
    deadline = loaded.assignment(name).deadline
    if not zone(loaded.settings.timezone) and deadline and not deadline.tzinfo:
        raise UserError(f"{loaded.root / SETTINGS}: `deadline` has no time zone. Set `timezone` there.")
    target = Path(out) / f"{name}-gradescope.zip" if Path(out).is_dir() else Path(out)
    refuse_to_replace(target, "gradescope", name)
    refuse_mislaid_tests(loaded.parts(name))
    for part in loaded.parts(name):
        if part.marked_by_public_tests and _holds_hidden_tests(target, part):
            raise UserError(
                f"{target} was built with hidden tests, but {part.hidden_tests} has none now. Put the tests "
                "back. If the public tests are to give the marks, give --out a new file."
            )
    files = {f"course/{path}": data for path, data in course_files(loaded, name).items()}
    installation = for_grading(loaded, name)
    files[f"course/{SETTINGS.as_posix()}"] = cut_settings(loaded, name, installation.libraries)
    # The public tests are run there without the reference, so the rubric must state the limits.
    files |= {f"course/{path}": data for path, data in fitted_rubrics(loaded, name).items()}
    files |= installation.files
    python = f"3.{sys.version_info.minor}"
    for script in ("setup.sh", "run_autograder"):
        files[script] = render(script, python=python, name=name, visibility=visibility).encode()
    write_zip(target, files, "gradescope", name)
    return target


def _holds_hidden_tests(earlier: Path, part: Part) -> bool:
    if not earlier.is_file():
        return False
    folder = f"course/solutions/{part.name}/{part.hidden_tests.name}/"
    with zipfile.ZipFile(earlier) as archive:
        return any(file.startswith(folder) and is_test_file(Path(file)) for file in archive.namelist())
