"""A folder of marks that is asked about the whole class at every key, and so reads only what has changed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autograder.gradebook.book import CRITERIA
from autograder.gradebook.record import in_force
from autograder.gradebook.stored import Summary
from autograder.grading.folder import MarksFolder

Stamp = tuple[int, int, int] | None


class _Known(NamedTuple):
    stem: str
    paths: tuple[Path, Path]
    stamps: Sequence[Stamp]
    summary: Summary | None
    # Staff have decided on these targets.
    decided: frozenset[str]
    # The student's row of grades.csv is cached for each set of columns.
    rows: dict[tuple[str, ...], list[str]]


class DeskFolder(MarksFolder):
    """A folder of marks that reads only what has changed. Every key press asks it about the whole class."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._known: dict[str, _Known] = {}

    def summaries(self) -> Iterator[Summary]:
        criteria = _stamp(self.folder / CRITERIA)
        for student, stem in self.manifest().students.items():
            known = self._known.get(student)
            paths = known.paths if known and known.stem == stem else self._paths(student, stem)
            # The stamps are taken before the files are read, so that a change meanwhile is seen next time.
            result, overrides = map(_stamp, paths)
            stamps = result, overrides, overrides and criteria
            if not known or (known.stem, known.stamps) != (stem, stamps):
                summary = self.summary(student, stem)
                decided = frozenset(in_force(self.history(student)))
                known = self._known[student] = _Known(stem, paths, stamps, summary, decided, {})
            if known.summary:
                yield known.summary

    def grades_row(self, columns: tuple[str, ...], summary: Summary) -> list[str]:
        rows = self._known[summary.row.student].rows
        if columns not in rows:
            rows[columns] = super().grades_row(columns, summary)
        return rows[columns]

    def decided(self, student: str) -> frozenset[str]:
        """Give the targets that staff had decided on when the summaries were last asked for."""
        return self._known[student].decided

    def _paths(self, student: str, stem: str) -> tuple[Path, Path]:
        return self.result_path(stem), self.overrides_path(student)


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
