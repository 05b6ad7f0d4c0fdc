"""Telling a part that has no hidden tests from one whose hidden tests are there, but would not be run."""

from collections.abc import Iterator
from pathlib import Path

from autograder.files import files_under


def may_hold_tests(folder: Path) -> bool:
    """Say whether anything there could be meant as a test. Data and litter could not."""
    return any(_is_code(path) or _leads_nowhere(path) for path in _reached(folder))


def why_none_is_run(folder: Path) -> str:
    """Give the cause and the fix if the folder may hold tests, but has no file that pytest would read."""
    paths = list(_reached(folder))
    if any(is_test_file(path) and path.is_file() for path in paths):
        return ""
    for path in paths:
        if _leads_nowhere(path):
            return (
                f"{path} is a link to {path.readlink()}, which is missing, so no hidden test can be run. "
                "Put that back. If the public tests are to give the marks, delete the link."
            )
        if _is_code(path):
            return (
                f"{folder} holds {path.name}, but no file called test_*.py or *_test.py, so no hidden test "
                "is run. Rename your tests. If the public tests are to give the marks, move the code out."
            )
    return ""


def is_test_file(path: Path) -> bool:
    return path.suffix == ".py" and (path.stem.startswith("test_") or path.stem.endswith("_test"))


def _is_code(path: Path) -> bool:
    """An editor or a download may have turned test_marks.py into test_marks.py.txt."""
    return any(suffix.lower() in (".py", ".ipynb") for suffix in path.suffixes)


def _leads_nowhere(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def _reached(path: Path) -> Iterator[Path]:
    """Yield the files at or under the path. Links to folders are followed, as pytest follows them."""
    if path.is_dir():
        for inner in files_under(path):
            yield from _reached(inner)
    elif path.exists() or path.is_symlink():
        yield path
