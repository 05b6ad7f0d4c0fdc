"""`lab`: JupyterLab at the course's root, on the start notebook."""

from collections.abc import Sequence
from pathlib import Path

from autograder.course.layout import INSTALLED_COURSE, Course, load_own_course
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.jupyter import open_lab
from autograder.reports.start import START, start_notebook


def lab(name: str | None = None, *, course: Path | str | None = None, options: Sequence[str] = ()) -> None:
    """Run JupyterLab until it is shut down. `options` go to JupyterLab, such as "--no-browser"."""
    open_lab(start_page(load_own_course(course), name), options)


def start_page(course: Course, name: str | None) -> Path:
    """Give the start notebook's path, and write the notebook if it is not there.

    A handout comes with one. One that is there is kept, since it may hold somebody's notes.
    """
    if course.root == INSTALLED_COURSE:
        raise UserError("This folder is not in a course. Change to the handout's folder, or give --course.")
    path = course.root / START
    if name and course.assignment(name) and len(course.entries) > 1:
        path = path.with_stem(f"{path.stem}-{name}")
        names = [name]
    else:
        # An entry that has lost its name gives its error under the empty one.
        names = course.assignment_names or [""]
    if not path.exists():
        write_atomically(path, start_notebook(course, names))
    return path
