"""One run of `grade`: what must be marked again, what only needs showing again, and what moved."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import Course, bundled_root
from autograder.gradebook.book import MANIFEST, Gradebook
from autograder.gradebook.contexts import Contexts
from autograder.gradebook.record import Move, Row, Run
from autograder.gradebook.roster import Person
from autograder.gradebook.stored import Context, Damaged, Head, Manifest, Origin, name_files
from autograder.grading.fingerprints import basis_of, engine_fingerprint, tests_fingerprint, unread
from autograder.grading.folder import update_report
from autograder.grading.pool import Pool
from autograder.grading.worker import Died, Job
from autograder.intake.submissions import Class
from autograder.intake.work import HANDOUT
from autograder.marking.results import ItemResult, Result

_NO_LMS = ("folders", "single")


class Regrade:
    """The first run into a folder is a regrade that finds nothing there."""

    def __init__(
        self, book: Gradebook, course: Course, name: str, students: Class, given: dict[str, Path]
    ) -> None:
        self.book, self.course, self.name, self.students = book, course, name, students
        self.tests = tests_fingerprint(course, name)
        self.old = book.manifest() if (book.folder / MANIFEST).exists() else Manifest(assignment=name)
        self.people = {
            each.student: Person(
                student=each.student, name=each.name, aliases=each.aliases, layout=students.layout
            )
            for each in students.entries
        }
        self.heads = dict(self._stored_heads())
        # Work that staff put in a folder, to replace what the LMS gave, is still that same student's.
        self.known = {
            student: head.context.origin
            for student, head in self.heads.items()
            if student in self.people
            and students.layout in _NO_LMS
            and head.context.origin.person.layout not in _NO_LMS
        }
        self.people |= {student: origin.person for student, origin in self.known.items()}
        self.absent = [student for student in self.heads if student not in self.people]
        everyone = [*self.people.values(), *(self.heads[each].context.origin.person for each in self.absent)]
        self.contexts = Contexts(course, name, book.folder, everyone, given)
        self.before = self.old.unfinished
        if self.before is None:
            self.before = {student: head.row.final for student, head in self.heads.items()}
        known = {
            each: stem
            for each, stem in self.old.students.items()
            if each in self.people or each in self.heads
        }
        self.manifest = Manifest(
            assignment=name,
            course=str(course.root),
            grader=self.tests + engine_fingerprint(),
            columns=tuple(f"{part.name}.{item.id}" for part in course.parts(name) for item in part.items),
            students=name_files(known, self.people),
        )
        self.marked = 0
        self.unread: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def begin(self, pool: Pool) -> None:
        if self.manifest.grader != self.old.grader:
            pool.start()
            # The report's libraries take a while to load, which is better done beside the workers than after.
            threading.Thread(target=import_module, args=["autograder.reports.overview"]).start()
        self.book.save_manifest(replace(self.manifest, unfinished=self.before))
        self.contexts.keep()
        self.book.sweep()

    def jobs(self, advance: Callable[[], None]) -> Iterator[Job]:
        """The submissions whose tests must run. The others are brought up to date on the way."""
        for entry in self.students.entries:
            submission, head = entry.read(), self.heads.pop(entry.student, None)
            basis = basis_of(submission, self.tests)
            timed = self.known.get(entry.student, submission)
            origin = Origin(
                person=self.people[entry.student],
                submitted=timed.submitted,
                marked_late=timed.marked_late,
                resubmitted=timed.resubmitted,
                skipped=submission.skipped,
                files=tuple(
                    path
                    for path, data in submission.files.items()
                    if data.strip() and not HANDOUT.search(path)
                ),
            )
            context = self.contexts.of(origin, empty=basis.empty)
            if head and head.basis == basis and not head.fault:
                self._refresh(head, context)
                advance()
            else:
                self.marked += 1
                stem = self.manifest.students[entry.student]
                yield Job(submission=submission, stem=stem, basis=basis, context=context)
        for head in map(self.heads.pop, self.absent):
            outdated = head.basis.tests != self.tests
            self._refresh(
                head, self.contexts.of(head.context.origin, empty=head.basis.empty, outdated=outdated)
            )

    def work(self, pool: Pool, advance: Callable[[], None], job: Job) -> None:
        try:
            result = pool.mark(job)
        except Died as error:
            result = self._fault(job.submission.student, str(error))
        if result:
            self.book.publish(job.stem, result, job.basis, job.context)
        advance()

    def finish(self) -> Run:
        rows: list[Row] = []
        sandboxes, untimed = set(), []

        def note(head: Head) -> None:
            rows.append(head.row)
            sandboxes.add(head.sandbox)
            for file in unread(head.skipped) if head.row.student in self.people else ():
                self.unread[file].append(head.row.student)
            timing = head.context.timing
            if timing.deadline and timing.policy and not timing.submitted and head.days_late == 0:
                untimed.append(head.context.person.layout != "canvas" and not head.basis.empty)

        self.book.write_table(note)
        update_report(self.book, self.course)
        self.book.save_manifest(self.manifest)
        warnings = self.contexts.warnings
        if any(untimed):
            warnings.append(
                f"{sum(untimed)} of the submissions have no time, so count as on time. Give --times."
            )
        before = self.before or {}
        return Run(
            assignment=self.name,
            folder=str(self.book.folder),
            course="the bundled one" if self.course.root == bundled_root() else str(self.course.root),
            rows=tuple(rows),
            marked=self.marked,
            unchanged=len(self.people) - self.marked,
            moved=tuple(
                Move(student=row.student, name=row.name, before=before[row.student], after=row.final)
                for row in rows
                if before.get(row.student, row.final) != row.final
            ),
            absent=tuple(self.absent),
            skipped=(*self.students.skipped, *self._unread_files()),
            warnings=tuple(warnings),
            layout=self.students.layout,
            sandboxes=tuple(sorted(sandboxes - {""})),
            seconds=0,
        )

    def _unread_files(self) -> Iterator[tuple[str, str]]:
        """A file that many hand in, such as the document that `pack` makes, is listed once."""
        for (path, why), students in self.unread.items():
            whose = ", ".join(students) if len(students) <= 3 else f"{len(students)} students"
            yield f"{path} (from {whose})", why

    def _stored_heads(self) -> Iterator[tuple[str, Head]]:
        for student, stem in self.old.students.items():
            try:
                if head := self.book.head(student, stem):
                    yield student, replace(head, scores={}, skipped=())
            except Damaged:
                # A result can be made again from the submission. Overrides cannot, and this raises for them.
                self.book.history(student)
                if student not in self.people:
                    raise

    def _refresh(self, head: Head, context: Context) -> None:
        student = context.person.student
        stem = self.manifest.students[student]
        # A run that was stopped may have left a page ahead of its result.
        doubtful = self.old.unfinished is not None or not self.book.feedback_path(stem).exists()
        if doubtful or context != head.context:
            self.book.republish(stem, student, context)

    def _fault(self, student: str, cause: str) -> Result:
        feedback = "The grader failed here, through no fault of yours. Staff will look at it."
        fault = partial(ItemResult, score=None, status="fault", feedback=feedback, for_staff=(cause,))
        parts = self.course.parts(self.name)
        items = tuple(
            fault(part=part.name, id=item.id, max=item.max) for part in parts for item in part.items
        )
        return Result(student=student, assignment=self.name, items=items, sandbox="")
