"""Fingerprints of all that can change a result: the submission, the tests and the engine."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from autograder.course.layout import ENGINE, SETTINGS, Course
from autograder.files import files_under
from autograder.gradebook.stored import Fingerprints, fingerprint
from autograder.intake.names import base, is_litter
from autograder.intake.records import Submission
from autograder.marking.manual import is_from_pack


def fingerprints_of(submission: Submission, tests: str) -> Fingerprints:
    remarks = [f"{note.text} {note.file} {note.line} {note.review}" for note in submission.notes]
    others = [path for path, _ in unread(submission.skipped)]
    notes = fingerprint([*remarks, *others])
    empty = not (any(submission.files.values()) or others or any(note.review for note in submission.notes))
    data = submission.data | {path: text.encode() for path, text in submission.checksums.items()}
    data = {path: content for path, content in data.items() if not is_from_pack(path)}
    # The second half is there even without data, or an essay that came later would pass for no change.
    files = f"{_of(submission.files)}+{_of(data)}"
    return Fingerprints(files=files, notes=notes, tests=tests, engine=engine_fingerprint(), empty=empty)


def unread(skipped: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """What the student meant to hand in but is not Python, such as a PDF, each with the reason."""
    return [(path, why) for path, why in skipped if not is_litter(base(path))]


def tests_fingerprint(course: Course, name: str) -> str:
    """Of course.toml only the feedback, the judge and the parts count: a new deadline needs no test run."""
    files = {
        path: data for path, data in course_files(course, name).items() if not path.endswith("README.md")
    }
    assignment = course.assignment(name)
    settings = [assignment.feedback, *assignment.parts]
    if assignment.judge != "both":  # The default adds nothing, so that stored results stay current.
        settings.append(f"judge={assignment.judge}")
    return _of(files | {SETTINGS.as_posix(): " ".join(settings).encode()})


@cache
def engine_fingerprint() -> str:
    files = {path.relative_to(ENGINE).as_posix(): path.read_bytes() for path in _walk(ENGINE)}
    # Git on Windows may change the line ends, and a cluster may mix systems.
    same = {path: data.replace(b"\r\n", b"\n") for path, data in files.items()}
    return _of(same | {"python": b"%d.%d" % sys.version_info[:2]})


def course_files(course: Course, name: str) -> dict[str, bytes]:
    """What marking this assignment can read, by path within the course."""
    paths = [course.root / SETTINGS]
    for part in course.parts(name):
        for folder in (part.public, part.secret):
            paths += [*_walk(folder), *folder.parent.glob("*.py")]
    return {path.relative_to(course.root).as_posix(): path.read_bytes() for path in paths}


def _walk(folder: Path) -> Iterator[Path]:
    """Without editors' backups, and through links to folders."""
    for path in files_under(folder):
        if not path.name.endswith("~"):
            yield from [path] if path.is_file() else _walk(path)


def _of(files: dict[str, bytes]) -> str:
    return fingerprint(chunk for path in sorted(files) for chunk in (path, files[path]))
