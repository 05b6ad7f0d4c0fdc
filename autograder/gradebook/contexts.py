"""What the instructor's roster, times and extensions say about each student.

The folder keeps a copy of each file, so that a regrade which leaves one out does not take away an extension.
"""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from autograder.course.layout import Course
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.gradebook.late import Timing, zone
from autograder.gradebook.roster import read_roster, with_roster
from autograder.gradebook.stored import Context, Origin
from autograder.gradebook.times import read_extensions, read_times
from autograder.intake.records import Student


class Contexts:
    def __init__(
        self, course: Course, name: str, out: Path, people: Sequence[Student], given: dict[str, Path]
    ) -> None:
        """`given` has any of "roster", "times" and "extensions"."""
        self._assignment, self._timezone = course.assignment(name), course.settings.timezone
        self._kept = {kind: out / "inputs" / f"{kind}.csv" for kind in ("roster", "times", "extensions")}
        self._given = given
        zone(self._timezone)
        if "times" in given and not (self._assignment.deadline or "extensions" in given):
            raise UserError(
                f"--times was given, but course.toml sets no `deadline` for {name}. Set one there."
            )
        files = {kind: path for kind, path in self._kept.items() if path.exists()} | given
        if "roster" in files:
            people = with_roster(people, read_roster(files["roster"]))
        self._people = {person.id: person for person in people}
        self._times: dict[str, datetime] = {}
        self._extensions: dict[str, datetime] = {}
        self.warnings: list[str] = []
        if "times" in files:
            self._times, self.warnings = read_times(files["times"], people, self._timezone)
        self._time_expected = bool(self._times or self.warnings)
        if "extensions" in files:
            deadline = self._assignment.deadline
            self._extensions, unmatched = read_extensions(
                files["extensions"], people, self._timezone, deadline
            )
            self.warnings += unmatched

    def keep(self) -> None:
        for kind, path in self._given.items():
            write_atomically(self._kept[kind], path.read_bytes(), durable=True)

    def of(self, origin: Origin, *, empty: bool, outdated: bool = False) -> Context:
        student = origin.person.id
        timing = Timing(
            submitted=self._times.get(student, origin.submitted),
            deadline=self._extensions.get(student, self._assignment.deadline),
            policy=self._assignment.late,
            timezone=self._timezone,
            marked_late=origin.marked_late,
            resubmitted=origin.resubmitted,
            time_expected=self._time_expected and not empty,
        )
        return Context(origin=origin, person=self._people[student], timing=timing, outdated=outdated)
