"""Fingerprints of all that can change a result: the submission, the tests and the engine."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from autograder.course.layout import ENGINE, SETTINGS, Course
from autograder.files import files_under
from autograder.gradebook.stored import Fingerprints, fingerprint
from autograder.intake.names import base, is_from_pack, is_litter
from autograder.intake.records import Submission

_COURSE_FOLDERS = ("coursework", "solutions")
# Tools keep these files for themselves, and change them as they run.
_TOOLS_OWN = re.compile(r"__pycache__|\.git|\.venv|\.ipynb_checkpoints|\.\w+_cache|\.DS_Store|.*(~|\.swp)")


def fingerprints_of(submission: Submission, tests: str, course: str) -> Fingerprints:
    remarks = [f"{note.text} {note.file} {note.line} {note.review}" for note in submission.notes]
    others = [path for path, _ in unread(submission.skipped)]
    notes = fingerprint([*remarks, *others])
    empty = not (any(submission.files.values()) or others or any(note.review for note in submission.notes))
    data = submission.data | {path: text.encode() for path, text in submission.checksums.items()}
    data = {path: content for path, content in data.items() if not is_from_pack(path)}
    # The second half is there even without data, or an essay that came later would pass for no change.
    files = f"{_of(submission.files)}+{_of(data)}"
    return Fingerprints(
        files=files, notes=notes, tests=tests, course=course, engine=engine_fingerprint(), empty=empty
    )


def unread(skipped: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Give the files that the student meant to hand in but are not Python, such as a PDF.

    Each comes with the reason.
    """
    return [(path, why) for path, why in skipped if not is_litter(base(path))]


def tests_fingerprint(course: Course, name: str) -> str:
    """Fingerprint the assignment's tests.

    Of course.toml only the feedback, the judge and the parts count, so a new deadline needs no test run.
    """
    files = {
        path: data for path, data in course_files(course, name).items() if not path.endswith("README.md")
    }
    assignment = course.assignment(name)
    settings = [assignment.feedback, *assignment.parts]
    if assignment.judge != "both":  # The default adds nothing, so that stored results stay current.
        settings.append(f"judge={assignment.judge}")
    return _of(files | {SETTINGS.as_posix(): " ".join(settings).encode()})


def course_fingerprint(course: Course) -> str:
    """Fingerprint every file that a test could read, since a test can work out a path as it runs.

    Work that is at hand is marked again when this changes, which costs only time. Work that is not at hand
    would wait for a person, so it is judged by `tests_fingerprint`, which another assignment's files do not
    change.
    """
    digests = {}
    seen = set()
    for top in _COURSE_FOLDERS:
        for folder, subfolders, names in os.walk(course.root / top, followlinks=True):
            # A link may lead back to a folder that has been read already.
            if (real := Path(folder).resolve()) in seen:
                subfolders.clear()
                continue
            seen.add(real)
            subfolders[:] = sorted(name for name in subfolders if not _TOOLS_OWN.fullmatch(name))
            for path in (Path(folder, name) for name in names if not _TOOLS_OWN.fullmatch(name)):
                relative = path.relative_to(course.root)
                is_handout = top == "coursework" and path.name == "README.md"
                with suppress(OSError):
                    if path.is_file() and relative != SETTINGS and not is_handout:
                        with path.open("rb") as file:
                            digests[relative.as_posix()] = hashlib.file_digest(file, "sha256").digest()
    return _of(digests)


@cache
def engine_fingerprint() -> str:
    files = {path.relative_to(ENGINE).as_posix(): path.read_bytes() for path in _walk(ENGINE)}
    # Git on Windows may change the line ends, and a cluster may mix systems.
    same = {path: data.replace(b"\r\n", b"\n") for path, data in files.items()}
    return _of(same | {"python": b"%d.%d" % sys.version_info[:2]})


def course_files(course: Course, name: str) -> dict[str, bytes]:
    """Give this assignment's files, and any beside them that their code names, by path within the course."""
    paths = [course.root / SETTINGS]
    for part in course.parts(name):
        for folder in (part.public, part.secret):
            paths += [*_walk(folder), *folder.parent.glob("*.py")]
    others = {entry for top in _COURSE_FOLDERS for entry in (course.root / top).glob("[!._]*")}
    others -= {*paths, *(folder for part in course.parts(name) for folder in (part.public, part.secret))}
    files: dict[str, bytes] = {}
    while paths:
        read = {path.relative_to(course.root).as_posix(): path.read_bytes() for path in paths}
        files |= read
        code = b"\n".join(data for path, data in read.items() if path.endswith((".py", ".ipynb")))
        named = sorted(entry for entry in others if _is_named(entry.name, code))
        others -= set(named)
        paths = []
        for entry in named:
            if entry.is_file():
                paths.append(entry)
            else:
                paths.extend(_walk(entry))
    return files


def _is_named(name: str, code: bytes) -> bool:
    """Say whether the code has the name as a step of a path, or as a package that it imports."""
    word = re.escape(os.fsencode(name))
    return bool(re.search(rb"""["'/\\]%b["'/\\]|\b(from|import) %b\b""" % (word, word), code))


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the folder's files, leaving out editors' backups and following links to folders."""
    for path in files_under(folder):
        if not path.name.endswith("~"):
            if path.is_file():
                yield path
            else:
                yield from _walk(path)


def _of(files: dict[str, bytes]) -> str:
    return fingerprint(chunk for path in sorted(files) for chunk in (path, files[path]))
