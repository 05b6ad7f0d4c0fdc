"""`gradescope`: the autograder zip. It holds the solutions, so it goes to Gradescope and nowhere else."""

import sys
from pathlib import Path
from typing import Literal, get_args

from autograder.authoring.limits import fitted_rubrics
from autograder.authoring.release import cut_settings, require_solutions
from autograder.authoring.requirements import for_grading
from autograder.course.layout import SETTINGS, load_course
from autograder.errors import UserError
from autograder.files import write_zip
from autograder.gradebook.late import zone
from autograder.grading.fingerprints import course_files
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
    loaded = load_course(course)
    require_solutions(loaded, name)
    if visibility not in get_args(Visibility):
        raise UserError(f"{visibility!r} is not a visibility. Use one of {', '.join(get_args(Visibility))}.")
    deadline = loaded.assignment(name).deadline
    if not zone(loaded.settings.timezone) and deadline and not deadline.tzinfo:
        raise UserError(f"{loaded.root / SETTINGS}: `deadline` has no time zone. Set `timezone` there.")
    files = {f"course/{path}": data for path, data in course_files(loaded, name).items()}
    installation = for_grading(loaded, name)
    files[f"course/{SETTINGS.as_posix()}"] = cut_settings(loaded, name, installation.libraries)
    # The public tests are run there without the reference, so the rubric must state the limits.
    files |= {f"course/{path}": data for path, data in fitted_rubrics(loaded, name).items()}
    files |= installation.files
    python = f"3.{sys.version_info.minor}"
    for script in ("setup.sh", "run_autograder"):
        files[script] = render(script, python=python, name=name, visibility=visibility).encode()
    target = Path(out) / f"{name}-gradescope.zip" if Path(out).is_dir() else Path(out)
    write_zip(target, files, "gradescope", name)
    return target
