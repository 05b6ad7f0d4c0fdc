"""`grade`: from a class's submissions to a folder of marks, redoing only what has changed."""

import contextlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import SETTINGS, Course, bundled_root, load_course
from autograder.errors import UserError
from autograder.gradebook.book import MANIFEST, Gradebook
from autograder.gradebook.record import Run
from autograder.grading import pipes
from autograder.grading.fingerprints import course_files
from autograder.grading.folder import claim_folder, open_book
from autograder.grading.pool import LocalPool, Pool, run_all
from autograder.grading.regrade import Regrade
from autograder.grading.worker import Setup
from autograder.intake.submissions import open_class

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
    source, book = Path(submissions), open_book(out)
    loaded = _course(course, book)
    files = {"roster": roster, "times": times, "extensions": extensions}
    given = {kind: Path(path) for kind, path in files.items() if path is not None}
    parts = loaded.parts(name)
    started = time.monotonic()
    with claim_folder(book, loaded, name, source), open_class(source, parts) as students:
        regrade = Regrade(book, loaded, name, students, given)
        with contextlib.closing(_open_pool(regrade, source, jobs, scheduler)) as pool:
            regrade.begin(pool)
            with _progress_bar(len(students.entries), progress) as advance:
                run_all(pool, regrade.jobs(advance), partial(regrade.work, pool, advance))
        return replace(regrade.finish(), seconds=time.monotonic() - started)


def _course(given: PathLike | None, book: Gradebook) -> Course:
    """A regrade from outside the course must not fall back on the bundled one's tests and deadlines."""
    loaded = load_course(given)
    if given is None and loaded.root == bundled_root() and (book.folder / MANIFEST).is_file():
        earlier = Path(book.manifest().course)
        if (earlier / SETTINGS).is_file():
            return load_course(earlier)
    return loaded


def _open_pool(regrade: Regrade, source: Path, jobs: int | None, scheduler: str | None) -> Pool:
    course, name, out = regrade.course, regrade.name, regrade.book.folder.resolve()
    seconds = 600 + 100 * sum(item.cpu_seconds for part in course.parts(name) for item in part.items)
    if scheduler is not None:
        from autograder.grading.cluster import ClusterPool

        return ClusterPool(
            Setup(name=name, course=course_files(course, name), seconds=seconds), scheduler, jobs
        )
    setup = Setup(name=name, course=course.root, hide=(source.resolve(), out), out=out, seconds=seconds)
    return LocalPool(setup, max(1, min(jobs or pipes.cores(), len(regrade.people))))


@contextlib.contextmanager
def _progress_bar(total: int, wanted: bool) -> Iterator[Callable[[], None]]:
    if not wanted:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    shown = console.is_terminal or console.is_jupyter
    with Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not shown) as bar:
        yield partial(bar.advance, bar.add_task("", total=total))
