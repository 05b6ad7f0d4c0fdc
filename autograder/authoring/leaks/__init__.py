"""The last guard before a handout goes out: looking for the course's secrets in the files themselves.

It trusts nothing that made those files, and so reads the markers by rules of its own. It catches accidents:
what was copied or exported, whatever its layout and comments. Only a person can spot a secret retold in other
words.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from autograder.authoring.leaks.copies import copied_files, secret_pictures
from autograder.authoring.leaks.markers import markers_left_in
from autograder.authoring.leaks.passages import Passages
from autograder.authoring.leaks.texts import sections_of
from autograder.course.layout import Course
from autograder.errors import UserError

_MOST_LISTED = 8


def find_leaks(course: Course, files: Mapping[str, bytes]) -> list[str]:
    """Give a sentence for each secret in `files`, with the fix. Files go by their path in the course."""
    going_out = [name for name in course.part_names if _goes_out(name, files)]
    parts = [course.part(name) for name in going_out]
    passages = Passages(course.root)
    for part in parts:
        passages.add(part)
    # One week's handout may hold the next week's answers. A draft that cannot be read yet stops nothing.
    for name in course.part_names:
        if name not in going_out:
            with suppress(UserError):
                passages.add(course.part(name))
    leaks = [*copied_files(course.root, parts, files), *secret_pictures(course.root, parts, files)]
    for name, data in files.items():
        sections = sections_of(name, data)
        leaks += markers_left_in(name, sections)
        leaks += passages.found_in(name, sections)
    return leaks


def _goes_out(part: str, files: Mapping[str, bytes]) -> bool:
    return any(name.startswith(f"coursework/{part}/") for name in files)


def listed(leaks: Sequence[str]) -> str:
    """List the first few leaks, each on a line of its own."""
    lines = list(leaks[:_MOST_LISTED])
    if len(leaks) > _MOST_LISTED:
        lines.append(f"and {len(leaks) - _MOST_LISTED} more")
    return "".join(f"\n  {line}" for line in lines)
