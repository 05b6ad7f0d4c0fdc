"""A student's own file may be data, or be left over from a run. That must neither earn nor cost marks."""

from dataclasses import replace

from msgspec import structs

from autograder.marking.harness import Harness
from autograder.marking.markings import Markings, Version, better_of
from autograder.marking.remedies.remedy import MarkVersion, Remedy
from autograder.words import folded


class WithoutOwnFiles(Remedy):
    def mark(self, harness: Harness, version: Version, mark_with_earlier: MarkVersion) -> Markings:
        given = harness.part.given_files
        # A file that the tests name is left out from the start, since the code may be meant to write it.
        own = {
            name: data
            for name, data in version.work.files.items()
            if name not in given and not any(folded(name) in folded(text) for text in harness.tests.strings)
        }
        markings = mark_with_earlier(_with_files(version, given | own))
        if own and not all(marking.is_full for marking in markings.values()):
            again = mark_with_earlier(_with_files(version, given))
            # A grader fault in the first run is left to staff, unless the second has earned something.
            return better_of(markings, {id: marking for id, marking in again.items() if marking.score > 0})
        return markings


def _with_files(version: Version, files: dict[str, bytes]) -> Version:
    return replace(
        version,
        work=structs.replace(version.work, files=files),
        program=replace(version.program, files=files),
    )
