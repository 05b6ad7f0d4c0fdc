"""What the instructor's roster, times and extensions say about each student.

The folder keeps a copy of each file, so that a regrade which leaves one out does not take away an extension.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import Course
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.gradebook.extensions import Extensions
from autograder.gradebook.late import Timing, lateness, zone
from autograder.gradebook.roster import label, match, read_roster, with_roster, without_work
from autograder.gradebook.status import Status
from autograder.gradebook.stored import Context, Origin
from autograder.gradebook.times import Times, read_times
from autograder.intake.records import Student
from autograder.words import some_of


class Contexts:
    def __init__(
        self, course: Course, name: str, out: Path, people: Sequence[Student], given: dict[str, Path]
    ) -> None:
        """`given` has any of "roster", "times" and "extensions"."""
        self._assignment, self._timezone = course.assignment(name), course.settings.timezone
        self._inputs = out / "inputs"
        self._kept = {kind: self._inputs / f"{kind}.csv" for kind in ("roster", "times")}
        self._given = given
        zone(self._timezone)
        self._files = files = {kind: path for kind, path in self._kept.items() if path.exists()} | given
        self.warnings: list[str] = []
        self._roster = read_roster(files["roster"]) if "roster" in files else None
        # On the roster, with no work.
        self.missing: list[Student] = []
        self._rows: dict[int, Student] = {}
        if self._roster and self._roster.rows:
            self.missing, self._rows = without_work(people, self._roster), match(self._roster, people)
            self._warn_of_strangers(people)
            people = with_roster(people, self._roster)
        self._people = {person.id: person for person in people}
        self._times = read_times(files["times"], people, self._timezone) if "times" in files else Times()
        self.warnings += self._times.warnings
        # With no late policy, a worksheet is still worth having: it says which work is a draft.
        useful = self._times.worksheet and not self._assignment.late
        if "times" in given and not (self._assignment.deadline or "extensions" in given or useful):
            raise UserError(
                f"--times was given, but course.toml sets no `deadline` for {name}. Set one there."
            )
        # A worksheet that calls nobody late may be from an assignment with no due date in Moodle.
        self._lms_has_deadline = any(each.late for each in self._times.statuses.values())
        self._disputed: list[str] = []
        self._extended: list[str] = []
        self._extensions = self._extensions_of([*people, *self.missing])
        self.warnings += self._extensions.warnings

    def _extensions_of(self, people: Sequence[Student]) -> Extensions:
        given = self._given.get("extensions")
        return Extensions(self._inputs, given, people, self._timezone, self._assignment.deadline)

    def _warn_of_strangers(self, people: Sequence[Student]) -> None:
        listed = set(self._rows.values())
        if strangers := [label(each.id, each.name) for each in people if each not in listed]:
            self.warnings.append(
                f"No row of the roster fits the work of {some_of(strangers)}, "
                "so it is not sure who handed in nothing. Add those ids to their rows."
            )

    def work_of(self, person: Student) -> str:
        """The id under which work has come from someone who had none, if it has."""
        rows = match(self._roster, [person]) if self._roster else {}
        return next((self._rows[at].id for at in rows if at in self._rows), "")

    def without_work(self, people: Sequence[Student]) -> dict[str, Context]:
        """By id. Nothing here reads the clock, so only a person can say that an extension has run out."""
        if not people:
            return {}
        files, usual = self._files, self._assignment.deadline
        times = read_times(files["times"], people, self._timezone) if "times" in files else Times()
        extensions = self._extensions_of(people)
        contexts = {}
        for person in people:
            deadline = extensions.deadline(person.id) or usual
            timing = Timing(deadline=deadline, policy=self._assignment.late, timezone=self._timezone)
            timing = times.statuses.get(person.id, Status()).applied(timing, usual)
            remark = self._extensions.unmatched_remark()
            if usual and timing.deadline and timing.deadline != usual:
                remark = (
                    f"They have an extension until {timing.deadline:%Y-%m-%d %H:%M}, so work may yet come."
                )
            contexts[person.id] = Context(
                origin=Origin(person=person), person=person, timing=timing, remark=remark
            )
        return contexts

    def keep(self) -> None:
        for kind, copy in self._kept.items():
            if kind in self._given:
                write_atomically(copy, self._given[kind].read_bytes(), durable=True)
        self._extensions.keep()

    def of(
        self, origin: Origin, *, empty: bool, earlier: Context | None = None, replaced: bool = False
    ) -> Context:
        """`earlier` is from the last run, and `replaced` says that the LMS has given other work since."""
        student, usual = origin.person.id, self._assignment.deadline
        given, old_time = self._times.submitted.get(student), None
        if earlier and (given == earlier.old_time or (replaced and given == earlier.timing.submitted)):
            given, old_time = None, given
        # Canvas marks all late work, so what it leaves unmarked needs no time, unless staff gave the others'.
        needs_time = self._times.given or origin.person.layout != "canvas"
        timing = Timing(
            submitted=given or origin.submitted,
            deadline=self._extensions.deadline(student) or usual,
            policy=self._assignment.late,
            timezone=self._timezone,
            marked_late=origin.marked_late,
            resubmitted=origin.resubmitted,
            time_expected=needs_time and not empty and not old_time,
        )
        status = self._times.statuses.get(student, Status())
        extended = status.applied(timing, usual)
        self._extended += [student] * (extended.deadline != timing.deadline)
        latest_only = replace(timing, deadline=self._extensions.latest_deadline(student) or usual)
        timing = self._checked(student, extended, status)
        if old_time and not timing.submitted and (origin.marked_late or origin.person.layout != "canvas"):
            timing = replace(timing, doubt="The work has changed since its time was recorded.")
        question = self._extensions.question(timing, status.applied(latest_only, usual))
        return Context(
            origin=origin,
            person=self._people[student],
            timing=replace(timing, question=question),
            old_time=old_time,
            remark=status.remark,
        )

    def _checked(self, student: str, timing: Timing, status: Status) -> Timing:
        """Whether work is late by our deadline, against what the LMS says."""
        if status.late is None or not timing.policy or self._extensions.deadline(student):
            return timing
        days = lateness(replace(timing, policy=None)).days
        if days and not status.late and self._lms_has_deadline:
            return replace(timing, doubt="This came after the deadline, but the LMS does not call it late.")
        if timing.submitted and not timing.doubt and bool(days) != status.late:
            self._disputed.append(student)
        return timing

    def deadline_warnings(self) -> Iterator[str]:
        if self._disputed:
            yield (
                f"The file of times and course.toml differ on who was late: {some_of(self._disputed)}. "
                "course.toml was followed, so check its `deadline` and `timezone`."
            )
        if self._extended:
            yield f"The file of times gives a later deadline, which is used, for {some_of(self._extended)}."
