"""A student's record: the grader's result, what staff decided since, and the late penalty."""

from datetime import datetime
from fractions import Fraction
from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct

from autograder.marking.results import ItemResult, Result, show_mark

# What staff decide about a whole submission. An item's key always has a dot, so these cannot clash.
FILES = "files"
LATE = "late"
OUTDATED = "outdated"
# The most urgent first.
FlagKind = Literal["fault", "doubt", "stale", "files", "late", "provisional"]


class Override(Struct, frozen=True, kw_only=True):
    """One decision by staff. `comment` is for the student; `who`, `when` and `why` are for staff."""

    # "part.item", LATE, FILES (the notes on the files were looked at) or OUTDATED (old marks may stand).
    target: str
    # The item's mark, or the days late. None withdraws the earlier decision.
    mark: Fraction | None
    comment: str = ""
    who: str
    when: datetime
    why: str
    # What the marker saw: the submission's fingerprint, the grader's mark and the maximum.
    submission: str = ""
    automatic: Fraction | None = None
    max: Fraction | None = None


class Mark(Struct, frozen=True, kw_only=True):
    """One rubric item. `score` is the one that counts; `result.score` is the grader's."""

    result: ItemResult
    override: Override | None = None
    # Why the override, which still counts, needs another look. For staff; empty if it does not.
    stale: str = ""

    @property
    def key(self) -> str:
        return f"{self.result.part}.{self.result.id}"

    @property
    def score(self) -> Fraction | None:
        if self.override and self.override.mark is not None:
            return min(self.override.mark, self.result.max)
        return self.result.score

    @property
    def provisional(self) -> bool:
        unsure = bool(self.result.doubts) or self.result.status in ("provisional", "unchecked")
        return bool(self.stale) or (unsure and not self.override)


class Lateness(Struct, frozen=True, kw_only=True):
    submitted: datetime | None = None
    # This student's own, with any extension.
    deadline: datetime | None = None
    # Started days. None if the work may be late but its time is not known.
    days: int | None = 0
    # Of the available marks.
    percent: Fraction = Fraction()
    accepted: bool = True
    # A sentence for the student; empty if there is nothing to say.
    text: str = ""


class ReviewFlag(Struct, frozen=True, kw_only=True):
    """Something that a person must settle before the mark is exported. For staff only."""

    kind: FlagKind
    # The override's target that settles it.
    target: str
    text: str


class Row(Struct, frozen=True, kw_only=True):
    """A record's marks alone, small enough to keep for a whole class."""

    student: str
    name: str
    raw: Fraction | None
    penalty: Fraction
    final: Fraction | None
    max: Fraction
    needs: tuple[ReviewFlag, ...]
    # The final mark may still change, and is labelled so wherever it shows.
    provisional: bool


class Record(Struct, frozen=True, kw_only=True, dict=True):
    result: Result
    marks: tuple[Mark, ...]
    late: Lateness = Lateness()
    needs: tuple[ReviewFlag, ...] = ()
    # Every decision, oldest first, replaced ones too.
    history: tuple[Override, ...] = ()
    # The fingerprint of the submitted files.
    submission: str = ""
    # The student's files that were not read, each with the reason.
    skipped: tuple[tuple[str, str], ...] = ()

    @property
    def student(self) -> str:
        return self.result.student

    @property
    def name(self) -> str:
        return self.result.name

    @cached_property
    def max(self) -> Fraction:
        return self.result.max

    @cached_property
    def raw(self) -> Fraction | None:
        """With overrides, before any late penalty. None while a grader fault leaves an item unmarked."""
        if any(mark.score is None and mark.result.status == "fault" for mark in self.marks):
            return None
        return sum((mark.score or Fraction() for mark in self.marks), Fraction())

    @property
    def penalty(self) -> Fraction:
        """Never more than the raw mark."""
        if not self.late.percent:
            return Fraction()
        full, raw = self.max * self.late.percent / 100, self.raw
        return full if raw is None else min(full, raw)

    @property
    def final(self) -> Fraction | None:
        raw = self.raw
        return None if raw is None else raw - self.penalty

    @property
    def provisional(self) -> bool:
        """The final mark may still change, and is labelled so wherever it shows."""
        return bool(self.needs)

    def row(self) -> Row:
        return Row(
            student=self.student,
            name=self.name,
            raw=self.raw,
            penalty=self.penalty,
            final=self.final,
            max=self.max,
            needs=self.needs,
            provisional=self.provisional,
        )


class Move(Struct, frozen=True, kw_only=True):
    """A final mark that a regrade changed. None stands for no mark."""

    student: str
    name: str
    before: Fraction | None
    after: Fraction | None


class Run(Struct, frozen=True, kw_only=True):
    """What one `grade` did."""

    assignment: str
    folder: str
    course: str = ""
    # Everyone in the folder, by id.
    rows: tuple[Row, ...]
    # How many submissions had their tests run, and how many did not need it.
    marked: int
    unchanged: int
    moved: tuple[Move, ...] = ()
    # Students from earlier runs who were not in this input. Their results are kept.
    absent: tuple[str, ...] = ()
    # Paths in the input, each with the reason.
    skipped: tuple[tuple[str, str], ...] = ()
    # Further sentences for staff, such as a row of the extensions file that matches nobody.
    warnings: tuple[str, ...] = ()
    layout: str
    # The sandbox levels that applied; more than one only on a mixed cluster.
    sandboxes: tuple[str, ...]
    seconds: float


def make_record(
    result: Result,
    history: tuple[Override, ...] = (),
    late: Lateness | None = None,
    submission: str = "",
    outdated: bool = False,
) -> Record:
    """`submission` is the fingerprint of the files that `result` is for."""
    late = late or Lateness()
    standing = in_force(history)
    marks = tuple(_mark(item, standing.get(f"{item.part}.{item.id}"), submission) for item in result.items)
    needs = [need for mark in marks if (need := _need(mark))]
    current = {target for target, override in standing.items() if override.submission == submission}
    if FILES not in current and (odd := [note.text for note in result.notes if note.review]):
        needs.append(ReviewFlag(kind="files", target=FILES, text=" ".join(odd)))
    if late.days is None:
        needs.append(ReviewFlag(kind="late", target=LATE, text=late.text))
    elif LATE in standing and LATE not in current:
        needs.append(ReviewFlag(kind="stale", target=LATE, text=_CHANGED))
    if outdated and OUTDATED not in current:
        text = "The tests have changed, but this work was not in the last run. Grade it again."
        needs.append(ReviewFlag(kind="stale", target=OUTDATED, text=text))
    for target in sorted(standing.keys() - {FILES, LATE, OUTDATED} - {mark.key for mark in marks}):
        needs.append(
            ReviewFlag(kind="stale", target=target, text="Staff marked this, but it has left the rubric.")
        )
    needs.sort(key=lambda need: get_args(FlagKind).index(need.kind))
    return Record(
        result=result, marks=marks, late=late, needs=tuple(needs), history=history, submission=submission
    )


def in_force(history: tuple[Override, ...]) -> dict[str, Override]:
    latest = {override.target: override for override in history}
    return {target: override for target, override in latest.items() if override.mark is not None}


_CHANGED = "The submission has changed since staff marked this."


def _mark(item: ItemResult, override: Override | None, submission: str) -> Mark:
    stale = ""
    if override and override.mark is not None:
        if override.submission != submission:
            stale = _CHANGED
            if item.score is not None and item.score != override.mark:
                stale += (
                    f" Their {show_mark(override.mark)} counts; the grader gives {show_mark(item.score)}."
                )
        elif override.max != item.max:
            stale = f"Staff marked this before it was out of {show_mark(item.max)}."
        elif item.score is not None and item.score != override.automatic and item.score > override.mark:
            stale = f"The grader now gives {show_mark(item.score)}, which is more than staff gave."
    return Mark(result=item, override=override, stale=stale)


def _need(mark: Mark) -> ReviewFlag | None:
    if mark.stale:
        return ReviewFlag(kind="stale", target=mark.key, text=mark.stale)
    if mark.provisional and mark.result.doubts:
        return ReviewFlag(kind="doubt", target=mark.key, text=" ".join(mark.result.doubts))
    if mark.provisional:
        return ReviewFlag(kind="provisional", target=mark.key, text="This mark is provisional.")
    if mark.score is None:
        return ReviewFlag(kind="fault", target=mark.key, text="The grader failed, so this has no mark.")
    return None
