"""Taking up a folder of marks whose gradebook.json is lost or damaged. All that it held can be made again."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from autograder.course.layout import Course
from autograder.errors import UserError
from autograder.gradebook import stored
from autograder.gradebook.book import MANIFEST, Gradebook
from autograder.gradebook.record import in_force
from autograder.gradebook.stored import Damaged, Decisions, Manifest, ResultFile

T = TypeVar("T")


def holds_marks(book: Gradebook) -> bool:
    return any(_readable(book, "overrides", Decisions)) or any(_readable(book, "results", ResultFile))


def last_manifest(book: Gradebook, course: Course, name: str) -> tuple[Manifest, list[str]]:
    """Give what the last run stored, if there was one, with a warning if that had to be worked out."""
    try:
        manifest = stored.load(book.folder / MANIFEST, Manifest)
    except Damaged:
        if not holds_marks(book):
            raise
        manifest = None
    warnings = []
    if manifest is None and holds_marks(book):
        manifest = _rebuilt(book, course, name)
        warnings.append(
            f"{MANIFEST} was lost or damaged, and is made again. What staff decided is kept. It named the "
            "course, so check that this run used the right one; if not, grade again with --course."
        )
    if manifest and manifest.assignment != name:
        raise UserError(
            f"{book.folder} holds the marks for {manifest.assignment}, not {name}. Give --out a new folder."
        )
    return manifest or Manifest(assignment=name), warnings


def unclaimed_overrides(book: Gradebook, manifest: Manifest) -> list[str]:
    """Give a warning for each file of decisions that counts for nobody."""
    claimed = {book.overrides_path(student).name for student in manifest.students}
    warnings = []
    for path in sorted(book.folder.glob("overrides/[!.]*.json")):
        with suppress(Damaged):
            decisions = None if path.name in claimed else stored.load(path, Decisions)
            if decisions and in_force(decisions.history):
                warnings.append(
                    f"overrides/{path.name} holds decisions about {decisions.student}, "
                    "but fits no graded work."
                )
    return warnings


def _rebuilt(book: Gradebook, course: Course, name: str) -> Manifest:
    students, finals, others = {}, {}, set()
    for path, file in _readable(book, "results", ResultFile):
        student = file.result.student
        # A copy that somebody made of a result is not that result.
        if path.stem in (stored.name_files({}, [student])[student], stored.tagged_stem(student)):
            students[student], finals[student] = path.stem, file.summary.row.final
            others |= {file.result.assignment} - {name}
    if not students:
        # Overrides do not name their assignment, but their items name its parts.
        histories = (file.history for _, file in _readable(book, "overrides", Decisions))
        parts = {
            override.target.partition(".")[0]
            for history in histories
            for override in history
            if "." in override.target
        }
        if parts.isdisjoint(part.name for part in course.parts(name)):
            others = parts
    return Manifest(assignment=" and ".join(sorted(others)) or name, students=students, unfinished=finals)


def _readable(book: Gradebook, folder: str, kind: type[T]) -> Iterator[tuple[Path, T]]:
    for path in sorted(book.folder.glob(f"{folder}/*.json")):
        with suppress(Damaged):
            if path.is_file() and (file := stored.load(path, kind)):
                yield path, file
