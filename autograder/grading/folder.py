"""A gradebook joined to the reports that show it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from autograder.course.layout import Course, load_course
from autograder.course.stubs import read_source
from autograder.errors import UserError
from autograder.files import PARTIAL_SUFFIX, write_atomically
from autograder.gradebook.book import LOCKS, MANIFEST, Gradebook
from autograder.gradebook.record import Record
from autograder.gradebook.stored import fingerprint


def open_book(folder: Path | str) -> Gradebook:
    return Gradebook(Path(folder), _feedback_page)


@contextmanager
def claim_folder(book: Gradebook, course: Course, name: str, submissions: Path) -> Iterator[None]:
    """Hold the folder for one `grade`. If that fails before it stores anything, no trace is left."""
    folder = book.folder
    _check_folder(book, course, name, submissions)
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    with book.lock("grade", seconds=0):
        _check_folder(book, course, name, submissions)
        try:
            yield
        except OSError as error:
            raise UserError(
                f"Grading into {folder} stopped: {error}. What was stored is whole. "
                "Put that right, then run the same command to carry on."
            ) from None
        finally:
            if not (folder / MANIFEST).exists():
                shutil.rmtree(folder / LOCKS, ignore_errors=True)
                for each in made:
                    with suppress(OSError):
                        each.rmdir()


def update_report(book: Gradebook, course: Course | Path | str | None = None) -> None:
    """Make report.html, unless it already shows these results. The default course is the graded one."""
    path = book.folder / "report.html"
    with book.lock("report"):
        manifest = book.manifest()
        if not isinstance(course, Course):
            try:
                course = load_course(course or manifest.course)
            except UserError:
                if course:
                    raise
                # A marker on another machine may not have the course. The next `grade` catches up.
                return
        files = {student: book.result_path(stem) for student, stem in manifest.students.items()}
        stats = {student: file.stat() for student, file in files.items() if file.exists()}
        state = (f"{each.st_ino} {each.st_mtime_ns} {each.st_size}" for each in stats.values())
        stamp = f"<!-- {fingerprint([course.settings.title, *state])} -->\n"
        if path.exists() and path.read_bytes().endswith(stamp.encode()):
            return
        from autograder.reports.overview import class_report

        def records() -> Iterator[Record]:
            return (book.record(student, manifest.students[student]) for student in stats)

        def link(student: str) -> str:
            return quote(book.feedback_path(manifest.students[student]).relative_to(book.folder).as_posix())

        parts = course.parts(manifest.assignment)
        stubs = {part.name: read_source(part.stub) if part.stub.exists() else "" for part in parts}
        title = f"{course.settings.title}: {manifest.assignment}"
        write_atomically(path, class_report(records, link, stubs, title) + stamp)


def _check_folder(book: Gradebook, course: Course, name: str, submissions: Path) -> None:
    folder, fix = book.folder, "Give --out a new folder."
    for inside in (submissions, course.root / "coursework", course.root / "solutions"):
        if folder.resolve().is_relative_to(inside.resolve()):
            raise UserError(f"--out {folder} is inside {inside}. Give it a folder outside that.")
    if (folder / MANIFEST).is_file():
        if (other := book.manifest().assignment) != name:
            raise UserError(f"{folder} holds the marks for {other}, not {name}. {fix}")
    elif folder.is_dir():
        held = [each.name for each in folder.iterdir() if not each.name.endswith(PARTIAL_SUFFIX)]
        if others := sorted(set(held) - {LOCKS, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}):
            raise UserError(f"{folder} holds something else, such as {others[0]}. {fix}")
    elif file := next((each for each in (folder, *folder.parents) if each.is_file()), None):
        raise UserError(f"{file} is a file. {fix}")


def _feedback_page(record: Record) -> str:
    # A regrade that changes nothing has no need of the templates.
    from autograder.reports.feedback import feedback_page

    return feedback_page(record)
