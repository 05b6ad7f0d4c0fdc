"""The last guard before a handout goes out: looking for the course's secrets in the files themselves.

It trusts nothing that made those files, and so reads the markers by rules of its own. It catches accidents:
what was copied or exported, whatever its layout and comments. Only a person can spot a secret retold in other
words.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.authoring.leaks.copies import copied_files, secret_pictures
from autograder.authoring.leaks.drafts import secrets_of_draft
from autograder.authoring.leaks.markers import markers_left_in
from autograder.authoring.leaks.passages import Passage, Passages, secrets_in
from autograder.authoring.leaks.texts import sections_of
from autograder.course.layout import Course
from autograder.course.part import Part

_MOST_LISTED = 8


def find_leaks(course: Course, files: Mapping[str, bytes]) -> list[str]:
    """Give a sentence for each secret in `files`, with the fix. Files go by their path in the course."""
    going_out = [name for name in course.part_names if _goes_out(name, files)]
    parts = [course.part(name) for name in going_out]
    passages = Passages(course.root, parts)
    # One week's handout may hold the next week's answers.
    for name in _parts_with_secrets(course):
        if name not in going_out:
            passages.add_other(*_read_other(course, name))
    leaks = [*copied_files(course.root, parts, files), *secret_pictures(course.root, parts, files)]
    for name, data in files.items():
        sections = sections_of(name, data)
        leaks += markers_left_in(name, sections)
        leaks += passages.found_in(name, sections)
    return leaks


def _parts_with_secrets(course: Course) -> list[str]:
    """Name the parts in solutions/. A slip in course.toml may have left one of them unlisted."""
    names = list(course.part_names)
    for folder in sorted((course.root / "solutions").glob("[!._]*")):
        if folder.name not in names and (course.root / "coursework" / folder.name).is_dir():
            names.append(folder.name)
    return names


def _read_other(course: Course, name: str) -> tuple[Part | None, list[Passage]]:
    """Give a part that is not going out, if it can be read, and its secrets in any case."""
    # A draft may be damaged in any way, and so may raise any exception.
    with suppress(Exception):
        part = course.part(name)
        if part.reference.is_file() or not part.has_code:
            # The search needs the stub's cells, so any fault in making them must come out here.
            _ = part.stub_cells
            return part, secrets_in(part)
    return None, list(secrets_of_draft(course.root / "coursework" / name, course.root / "solutions" / name))


def unreadable_secrets(course: Course) -> list[str]:
    """Give the files and folders in solutions/ that are locked, and so cannot be compared with a handout."""
    locked = []
    for folder, subfolders, names in os.walk(course.root / "solutions"):
        for path in (Path(folder, name) for name in [*subfolders, *names] if not name.startswith(".")):
            try:
                if path.is_dir():
                    list(path.iterdir())
                elif path.is_file():
                    path.open("rb").close()
            except OSError:
                locked.append(path.relative_to(course.root).as_posix())
    return sorted(locked)


def _goes_out(part: str, files: Mapping[str, bytes]) -> bool:
    return any(name.startswith(f"coursework/{part}/") for name in files)


def listed(leaks: Sequence[str]) -> str:
    """List the first few leaks, each on a line of its own."""
    lines = list(leaks[:_MOST_LISTED])
    if len(leaks) > _MOST_LISTED:
        lines.append(f"and {len(leaks) - _MOST_LISTED} more")
    return "".join(f"\n  {line}" for line in lines)
