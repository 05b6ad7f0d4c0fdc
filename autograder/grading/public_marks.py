"""Marks from public tests alone: saying so, and refusing where the hidden tests may only be mislaid."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.course.hidden import is_test_file
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.files import files_under
from autograder.gradebook import stored
from autograder.gradebook.stored import Damaged, ResultFile
from autograder.words import some_of

# An item can get these without any test. Earlier releases gave only the first two where a part had no tests.
_UNTESTED = ("fault", "missing", "unchecked", "provisional")


def public_marks_notices(parts: Sequence[Part]) -> Iterator[str]:
    """Tell staff of each part whose public tests give the marks."""
    for part in parts:
        if part.marked_by_public_tests:
            notice = f"{part.name} has no hidden tests, so its public tests give the marks."
            if strays := _stray_tests(part):
                notice += f" Tests outside solutions/{part.name}/hidden are not run: {some_of(strays)}."
            yield notice


def _stray_tests(part: Part) -> list[str]:
    """Give the test files in the part's solutions that may have been meant as hidden tests."""
    files = [file for file in files_under(part.secret) if is_test_file(file)]
    if part.items_of("tests"):
        files = [file for file in files if file != part.model_tests]
    return [file.relative_to(part.secret).as_posix() for file in files]


def refuse_mislaid_tests(parts: Sequence[Part]) -> None:
    if signs := [sign for part in parts if (sign := part.sign_of_mislaid_tests())]:
        raise UserError("\n".join(signs))


def refuse_to_replace_hidden_marks(parts: Sequence[Part], folder: Path) -> None:
    """Raise UserError if public tests would mark what hidden ones have marked. The folder is only read."""
    by_public = [part for part in parts if part.marked_by_public_tests]
    if not by_public:
        return
    for file in _results_in(folder):
        for part in by_public:
            if _came_from_hidden_tests(file, part):
                raise UserError(
                    f"The marks for {part.name} in {folder} came from hidden tests, but {part.hidden_tests} "
                    "has none now. Nothing was changed. Put the tests back. If the public tests are to give "
                    "the marks, give --out a new folder."
                )


def _results_in(folder: Path) -> Iterator[ResultFile]:
    for path in sorted(folder.glob("results/*.json")):
        with suppress(Damaged):
            if path.is_file() and (file := stored.load(path, ResultFile)):
                yield file


def _came_from_hidden_tests(file: ResultFile, part: Part) -> bool:
    if part.name in file.summary.fingerprints.marked_by_public_tests:
        return False
    # A result does not say which kind an item was of, and a code item may have been renamed since.
    other_kinds = {item.id for item in part.items if item.kind != "code"}
    items = [item for item in file.result.items if item.part == part.name and item.id not in other_kinds]
    return any(item.tests > 0 or item.status not in _UNTESTED for item in items)
