"""Opening one student's work, or a whole class."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.course.layout import Part
from autograder.intake.records import Submission


@dataclass(frozen=True)
class Entry:
    student: str
    name: str
    path: Path

    def read(self) -> Submission:
        return read_submission(self.path, self.student)


@dataclass(frozen=True)
class Class:
    layout: str
    entries: list[Entry]
    skipped: list[tuple[str, str]]


def read_submission(path: Path | str, student: str = "") -> Submission:
    path = Path(path)
    if path.is_file():
        return Submission(student=student or path.stem, files={path.name: path.read_bytes()})
    files = {file.relative_to(path).as_posix(): file.read_bytes() for file in path.rglob("*.py")}
    return Submission(student=student or path.name, files=files)


@contextmanager
def open_class(path: Path | str, parts: Sequence[Part]) -> Iterator[Class]:
    folders = sorted(each for each in Path(path).iterdir() if each.is_dir())
    yield Class("folders", [Entry(each.name, "", each) for each in folders], [])
