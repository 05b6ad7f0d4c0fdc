"""A folder of marks that cannot be written, such as an archive or a share for an examiner.

It can still be reviewed and exported. Whatever would be brought up to date is worked out in memory.
"""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from autograder.course.layout import Course
from autograder.errors import UserError
from autograder.files import PARTIAL_SUFFIX, holds
from autograder.gradebook.book import LOCKS
from autograder.gradebook.record import Override, Record
from autograder.gradebook.stored import Summary
from autograder.grading.folder import MarksFolder
from autograder.grading.stale import StaleFiles
from autograder.words import some_of


def open_marks(folder: Path | str) -> MarksFolder:
    return ReadOnlyFolder(folder) if _is_read_only(Path(folder)) else MarksFolder(folder)


def _is_read_only(folder: Path) -> bool:
    """Find out by trying to make a file, because on Windows `os.access` calls every folder writable."""
    probe = folder / f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}"
    try:
        probe.touch()
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
    finally:
        with suppress(OSError):
            probe.unlink()
    locks = [*folder.glob(LOCKS), *folder.glob(f"{LOCKS}/*")]
    return not all(os.access(lock, os.W_OK) for lock in locks)


class _FilesBehind(StaleFiles):
    """A stand-in that writes nothing, and remembers which files differ from what would have been written."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._behind: set[Path] = set()

    def write(self, path: Path, content: str | bytes) -> None:
        if not holds(path, content):
            self._behind.add(path)

    def paths(self) -> list[Path]:
        return sorted(self._behind)

    def _words(self, paths: list[Path]) -> str:
        return (
            f"{self._folder} is read-only, so these stay OUT OF DATE: {some_of(list(map(str, paths)))}. "
            "To bring them up to date, run `autograder review` on a copy that you can write to."
        )


class ReadOnlyFolder(MarksFolder):
    def __init__(self, folder: Path | str) -> None:
        super().__init__(folder)
        self._stale = _FilesBehind(self.folder)

    @property
    def stale(self) -> StaleFiles:
        return self._stale

    @contextmanager
    def lock(self, name: str, seconds: float = 0) -> Iterator[None]:
        """Take no lock. Each file is replaced in one step, so a reader needs none."""
        yield

    def decide(self, student: str, stem: str, choose: Callable[[Record], Sequence[Override]]) -> int:
        raise UserError(
            f"{self.folder} is read-only, so nothing was saved. Make it writable, or work on a copy."
        )

    def save_history(self, student: str, history: tuple[Override, ...]) -> None:
        """Save nothing. What follows from changed criteria is worked out again at each reading."""

    def save_result(self, stem: str, record: Record, summary: Summary) -> None:
        """Save nothing. The caller has the summary, which is all that a reader needs."""

    def update_report(self, course: Course | Path | str | None = None) -> str:
        """Only find out whether grades.csv or any feedback is out of date."""
        self.write_table()
        return ""
