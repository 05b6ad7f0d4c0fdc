"""`grade`: from a class's submissions to a folder of marks, redoing only what has changed."""

import contextlib
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import SETTINGS, Course, bundled_root, load_course
from autograder.errors import UserError
from autograder.gradebook.book import MANIFEST
from autograder.gradebook.run import Run
from autograder.gradebook.stored import Damaged
from autograder.grading.folder import MarksFolder
from autograder.grading.pool import Pool, cores, timeout_for
from autograder.grading.regrade import Regrade
from autograder.intake.submissions import open_class
from autograder.marking.marker import Marker
from autograder.reports.progress import progress_bar

MOST_JOBS = 256
PathLike = Path | str


def grade(
    name: str,
    submissions: PathLike,
    out: PathLike,
    *,
    course: PathLike | None = None,
    jobs: int | None = None,
    roster: PathLike | None = None,
    times: PathLike | None = None,
    extensions: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Run:
    """Grade a folder with a subfolder for each student, an LMS's zip or one file, into the folder `out`."""
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise UserError(f"--jobs is {jobs}. Give a number from 1 to {MOST_JOBS}.")
    source = Path(submissions)
    book = MarksFolder(out)
    loaded = _course(course, book)
    files = {"roster": roster, "times": times, "extensions": extensions}
    given = {kind: Path(path) for kind, path in files.items() if path is not None}
    parts = loaded.parts(name)
    started = time.monotonic()
    with book.claim(loaded, name, source), open_class(source, parts) as students:
        regrade = Regrade(book, loaded, name, students, given)
        with contextlib.closing(_open_pool(regrade, source, jobs, scheduler)) as pool:
            regrade.begin(pool)
            with progress_bar("Grading", len(students.entries), progress) as bar:
                regrade.mark(pool, bar)
        run = regrade.finish()
        warnings = (*run.warnings, *filter(None, [book.stale.message()]))
        return replace(run, warnings=warnings, seconds=time.monotonic() - started)


def _course(given: PathLike | None, book: MarksFolder) -> Course:
    """Load the course to grade with.

    A regrade from outside the course must not fall back on the bundled course's tests and deadlines.
    """
    loaded = load_course(given)
    if given is None and loaded.root == bundled_root() and (book.folder / MANIFEST).is_file():
        with contextlib.suppress(Damaged):
            earlier = Path(book.manifest().course)
            if (earlier / SETTINGS).is_file():
                return load_course(earlier)
    return loaded


def _open_pool(regrade: Regrade, source: Path, jobs: int | None, scheduler: str | None) -> Pool:
    course, name = regrade.course, regrade.name
    if scheduler is not None:
        from autograder.grading.cluster import ClusterPool

        return ClusterPool(course, name, scheduler, jobs)
    hide = source.resolve(), regrade.book.folder.resolve()
    setup = partial(Marker, course, name, hide=hide, replays=True)
    return Pool(setup, max(1, min(jobs or cores(), len(regrade.people))), timeout_for(course.parts(name)))
