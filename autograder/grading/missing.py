"""Those on the roster who handed in nothing. Each has a result like any other, so that staff can mark it."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import partial

from autograder.course.part import Part
from autograder.gradebook.contexts import Contexts
from autograder.gradebook.record import NOTHING
from autograder.gradebook.stored import Fingerprints, Manifest, Summary
from autograder.grading.fingerprints import engine_fingerprint
from autograder.grading.folder import MarksFolder
from autograder.marking.results import ItemResult, Result
from autograder.source.file import Note


class Missing:
    def __init__(
        self, book: MarksFolder, contexts: Contexts, earlier: list[Summary], with_work: Collection[str]
    ) -> None:
        """`earlier` is everyone who had handed in nothing by the last run."""
        self._book, self._contexts = book, contexts
        self._earlier = {each.row.student: each for each in earlier if each.row.student not in with_work}
        # A mark that staff gave stays, whatever becomes of the roster.
        marked = [each.context.person for each in self._earlier.values() if each.row.final is not None]
        self.people = {person.id: person for person in (*marked, *contexts.missing)}

    def remove_others(self, stems: dict[str, str]) -> None:
        """They have left the roster, or their work has come under another id."""
        for student in self._earlier.keys() - self.people.keys():
            self._book.feedback_path(stems[student]).unlink(missing_ok=True)
            self._book.result_path(stems[student]).unlink(missing_ok=True)

    def publish(self, manifest: Manifest, parts: Sequence[Part], tests: str, resumed: bool) -> None:
        """`resumed` says that the last run was stopped, and so may have left a page ahead of its result."""
        nothing = partial(ItemResult, score=Fraction(), status="missing", feedback="Nothing was handed in.")
        items = tuple(
            nothing(part=part.name, id=item.id, max=item.max, bonus=item.bonus, criteria=item.exact_criteria)
            for part in parts
            for item in part.items
        )
        listed = set(self._contexts.missing)
        for student, context in self._contexts.without_work(list(self.people.values())).items():
            stem, person = manifest.students[student], context.person
            # Work under another id changes the fingerprint too, so that their marks are flagged.
            other = "" if person in listed else self._contexts.work_of(person)
            fingerprints = Fingerprints(
                files=f"{NOTHING}+{other}", notes="", tests=tests, engine=engine_fingerprint(), empty=True
            )
            old = self._earlier.get(student)
            same = old and (old.fingerprints, old.context) == (fingerprints, context)
            if resumed or not (same and self._book.feedback_path(stem).exists()):
                notes = (Note(text=f"Work has come in since, and is graded as {other}."),) if other else ()
                result = Result(
                    student=student, assignment=manifest.assignment, items=items, notes=notes, sandbox=""
                )
                self._book.publish(stem, result, fingerprints, context)
