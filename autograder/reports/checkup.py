"""What a check or a pack tells the student. The terminal and the notebook's panel both draw this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autograder.marking.results import ItemResult, Result, first_to_fix
from autograder.reports.cells import by_cell
from autograder.reports.wording import STATUSES, all_passed, fix_first, lead, note_text, work_found
from autograder.words import some_of

MORE_TESTS = " Marks come from further, hidden tests, so try the edge cases too."
# Work that lies in a downloads folder has thousands of files beside it.
_MOST_UNUSED = 30


def unused_text(files: Sequence[str]) -> str:
    return f"Left out, because no use of them was found in your work: {some_of(files, _MOST_UNUSED)}."


@dataclass(frozen=True)
class CheckRow:
    item: ItemResult
    tests: str
    word: str
    tone: str
    remarks: str


@dataclass(frozen=True)
class PartTable:
    part: str
    file: str
    rows: list[CheckRow]


class Checkup:
    def __init__(self, result: Result) -> None:
        self.result = by_cell(result)
        self.first = first_to_fix(self.result.items)
        parts = dict.fromkeys(item.part for item in self.result.items)
        self.tables = [self._table(part) for part in parts]
        self.files = [table.file for table in self.tables if table.file]

    @property
    def heading(self) -> str:
        """The heading of the first thing to fix."""
        if not (first := self.first):
            return ""
        return f"{'For bonus marks' if first.bonus else 'Fix this first'}: {lead(self.result, first)}"

    @property
    def verdict(self) -> str:
        items = self.result.items
        tested = [item for item in items if item.status not in ("provisional", "unchecked")]
        passed = sum(item.status == "passed" for item in tested)
        if all(item.answered is not None for item in items):
            return "There are no tests: a person marks this work."
        if all_pass(self.result):
            but = ", except for bonus items" if passed < len(tested) else ""
            return all_passed(self.result, but) + MORE_TESTS
        return f"Items that pass their public tests: {passed} of {len(tested)}."

    @property
    def is_clean(self) -> bool:
        result = self.result
        slips = [note for note in result.notes if note.mistake]
        return all_pass(result) and not (slips or self.warnings or self._own_failures)

    @property
    def warnings(self) -> list[str]:
        faults = [f"{item.id}: {item.feedback}" for item in self.result.items if item.status == "fault"]
        return [*faults, *self._about_answers]

    @property
    def own_tally(self) -> str:
        total = len(self.result.own_tests)
        return f"{total - self._own_failures} of {total} pass"

    def pack_warnings(self, missing: Iterable[str], how_to_check: str) -> list[str]:
        warnings = [f"{file} was not found, so it is not in the zip." for file in missing]
        warnings += [*map(note_text, self.result.notes), *self._about_answers]
        if not all_pass(self.result):
            warnings.append(f"{self.verdict} {how_to_check} to see what to fix.")
        if failed := self._own_failures:
            warnings.append(f"Your own tests that fail: {failed} of {len(self.result.own_tests)}.")
        return warnings

    @property
    def _own_failures(self) -> int:
        return sum(not test.passed for test in self.result.own_tests)

    @property
    def _about_answers(self) -> list[str]:
        """What a student should know before handing in answers that a person marks."""
        warnings = []
        for item in self.result.items:
            if item.answered is False:
                warnings.append(" ".join([f"{item.id}:", item.feedback, *item.details]))
            elif item.answered and item.details:
                warnings.append(" ".join([f"{item.id}:", *item.details]))
        return warnings

    def _table(self, part: str) -> PartTable:
        files = [
            listing.file
            for listing in self.result.listings
            if listing.part == part and listing.role == "main"
        ]
        rows = [self._row(item) for item in self.result.items if item.part == part]
        return PartTable(part, ", ".join(files), rows)

    def _row(self, item: ItemResult) -> CheckRow:
        # The item's own code may well be right: the tests cannot tell until the code that it uses is right.
        waits = item.uses and item.status in ("failed", "partial") and item is not self.first
        word, tone = ("waiting", "quiet") if waits else STATUSES[item.status]
        bonus = "bonus" if item.bonus else ""
        remarks = "; ".join(filter(None, [bonus, work_found(item), fix_first(item)]))
        return CheckRow(item, f"{item.passed}/{item.tests}" if item.tests else "", word, tone, remarks)


def all_pass(result: Result) -> bool:
    """Say whether the public tests pass, leaving out bonus items, which are optional."""
    return all(item.bonus or item.status in ("passed", "provisional", "unchecked") for item in result.items)
