"""Every file of extensions that a folder of marks has been given, and the doubts that they leave.

A new file may be meant to replace the one before, or to add to it. So the folder keeps them all, each student
has the latest deadline that any of them gives, and a mark that depends on an earlier file waits for a person.
"""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.files import write_atomically
from autograder.gradebook.late import Timing, lateness, moment
from autograder.gradebook.times import ExtensionFile, read_extensions
from autograder.intake.records import Student
from autograder.words import count, some_of


class Extensions:
    def __init__(
        self,
        inputs: Path,
        given: Path | None,
        people: Sequence[Student],
        timezone: str,
        deadline: datetime | None,
    ) -> None:
        """`inputs` is the folder of copies. `people` includes those on the roster who have no work."""
        self._kept, self._archive = inputs / "extensions.csv", inputs / "earlier-extensions"
        self._given, self._timezone = given, timezone
        self._archived = sorted(self._archive.glob("[0-9]*.csv"))
        latest = given or self._kept
        self._latest = ExtensionFile()
        if given or latest.exists():
            self._latest = read_extensions(latest, people, timezone, deadline)
        self._replaces = bool(given and self._kept.exists() and self._kept.read_bytes() != given.read_bytes())
        earlier = [*self._archived, self._kept] if self._replaces else self._archived
        # A file with only a header says that there are no extensions.
        if not self._latest.has_rows:
            earlier = []
        self._files = [*(read_extensions(path, people, timezone, deadline) for path in earlier), self._latest]
        self._unmatched = [
            row
            for at, file in enumerate(self._files)
            if not any(_corrects(later, file) for later in self._files[at + 1 :])
            for row in file.unmatched
        ]

    @property
    def warnings(self) -> list[str]:
        return self._latest.warnings

    def keep(self) -> None:
        if not self._given:
            return
        if not self._latest.has_rows:
            if self._archive.exists():
                shutil.rmtree(self._archive)
        elif self._replaces:
            number = 1
            while (copy := self._archive / f"{number:03}.csv").exists():
                number += 1
            write_atomically(copy, self._kept.read_bytes(), durable=True)
        write_atomically(self._kept, self._given.read_bytes(), durable=True)

    def deadline(self, student: str) -> datetime | None:
        """None if they have no extension."""
        own = [file.deadlines[student] for file in self._files if student in file.deadlines]
        return max(own, key=lambda time: moment(time, self._timezone), default=None)

    def question(self, timing: Timing, latest_only: Timing) -> str:
        """What staff must confirm before this student's lateness is final. Empty if there is nothing.

        `latest_only` is what `timing` would be without the earlier files.
        """
        late = lateness(timing)
        if late.days is None:
            return ""
        doubts = []
        if lateness(latest_only).percent > late.percent:
            doubts.append("An earlier file of extensions gives them more time than the latest one does.")
        if ids := [
            who
            for who, deadline in self._unmatched
            if lateness(replace(timing, deadline=deadline)).percent < late.percent
        ]:
            doubts.append(_may_be_theirs(ids))
        if not doubts:
            return ""
        outcome = f"{count(late.days, 'day')} late" if late.days else "on time"
        return f"{' '.join(doubts)} If you confirm, the work counts as {outcome}."

    def latest_deadline(self, student: str) -> datetime | None:
        """By the latest file alone."""
        return self._latest.deadlines.get(student)

    def unmatched_remark(self) -> str:
        """For a student with no work. Empty if every extension fits somebody."""
        return _may_be_theirs([who for who, _ in self._unmatched]) if self._unmatched else ""


def _may_be_theirs(ids: list[str]) -> str:
    return f"An extension that fits nobody ({some_of(sorted(set(ids)))}) may be meant for them."


def _corrects(later: ExtensionFile, earlier: ExtensionFile) -> bool:
    """Whether `later` looks like `earlier` with its mistyped rows put right or taken out."""
    if earlier.deadlines:
        return earlier.deadlines.keys() <= later.deadlines.keys()
    return {deadline for _, deadline in earlier.unmatched} <= set(later.deadlines.values())
