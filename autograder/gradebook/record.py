"""A student's record: the grader's result, what staff decided since, and the late penalty."""

from datetime import datetime
from fractions import Fraction
from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from autograder.gradebook.late import Lateness
from autograder.marking.results import ItemResult, Result, in_quotes, show_mark

# Staff decide these about a whole submission. An item's key always has a dot, so they cannot clash.
FILES = "files"
LATE = "late"
OUTDATED = "outdated"
# The fingerprint starts with this for a student on the roster who handed in nothing.
NOTHING = "nothing"
# The most urgent kind comes first.
FlagKind = Literal["fault", "doubt", "stale", "files", "late", "manual", "provisional"]


class Criterion(Struct, frozen=True, kw_only=True):
    """Marks to add or take off, with the words that the student reads as the reason."""

    id: str
    text: str
    marks: Fraction
    removed: bool = False

    @property
    def counts(self) -> Fraction:
        return Fraction() if self.removed else self.marks


class LineComment(Struct, frozen=True, kw_only=True):
    """A comment that staff made on one line or passage, which the student is shown."""

    file: str
    # The line is 0 for a passage of a written answer. Then `file` is that answer's title, and `code` is the
    # passage.
    line: int
    text: str
    # `place` is such as "lab.ipynb, cell 4, line 2", and `code` is that line as it was. A new submission may
    # have moved the line.
    place: str = ""
    code: str = ""


class Override(Struct, frozen=True, kw_only=True):
    """One decision by staff. `comment` is for the student; `who`, `when` and `why` are for staff."""

    # The target is "part.item", LATE, FILES (the notes on the files were looked at) or OUTDATED (old marks
    # may stand).
    target: str
    # This holds the item's mark, or the days late. None withdraws the earlier decision.
    mark: Fraction | None
    comment: str = ""
    who: str
    when: datetime
    why: str
    # The marker saw this fingerprint of the submission, this mark from the grader and this maximum.
    submission: str = ""
    automatic: Fraction | None = None
    max: Fraction | None = None
    # A confirmation of FILES or LATE keeps what the flag said.
    flagged: str = ""
    lines: tuple[LineComment, ...] = ()
    # With a `start`, `mark` is that plus the criteria and the adjustment, kept from 0 to `max`.
    start: Fraction | None = None
    criteria: tuple[Criterion, ...] = ()
    adjustment: Fraction = Fraction()
    # The `unmet` criteria would have earned more. `edited` says whether criteria.json affected the criteria.
    unmet: tuple[Criterion, ...] = ()
    edited: bool = False
    # A change of a criterion made this override; no person decided anew.
    follows: bool = False
    # `action` is the request from the desk that made this override, and `undoes` is the one that it takes
    # back.
    action: str = ""
    undoes: str = ""


class Mark(Struct, frozen=True, kw_only=True):
    """One rubric item. `score` is the one that counts; `result.score` is the grader's."""

    result: ItemResult
    override: Override | None = None
    # This tells staff why the override, which still counts, needs another look. It is empty if all is well.
    stale: str = ""
    # The last decision is the override, if there is one. It may hold comments although it gives no mark.
    latest: Override | None = None
    # Nothing was handed in, and staff have marked no item. The grader's 0 does not count until they do.
    blank: bool = False

    @property
    def key(self) -> str:
        return f"{self.result.part}.{self.result.id}"

    @property
    def in_sentence(self) -> str:
        """What a sentence for staff calls the item: its title in quotes, or else its key."""
        return in_quotes(self.result.title) if self.result.title else self.key

    @property
    def score(self) -> Fraction | None:
        if self.override and self.override.mark is not None:
            return min(self.override.mark, self.result.max)
        return None if self.blank else self.result.score

    @property
    def full(self) -> bool:
        return self.score == self.result.max if self.override else self.result.full

    @property
    def is_plain(self) -> bool:
        """Whether staff gave the plain run's mark in place of the grader's."""
        return bool(self.override) and self.score == self.result.plain_score != self.result.score

    @property
    def awaited(self) -> bool:
        """Whether a person must mark the item, and nobody has yet."""
        return self.score is None and self.result.status == "unchecked"

    @property
    def provisional(self) -> bool:
        unsure = bool(self.result.doubts) or self.result.status in ("provisional", "unchecked")
        return bool(self.stale) or (unsure and not self.override)


class ReviewFlag(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that a person must settle before the mark is exported. Only staff see it."""

    kind: FlagKind
    # An override with this target settles the flag.
    target: str
    # This is the title of the item that the target names, if it has one.
    title: str = ""
    text: str
    # Where the two runs disagree, these hold the grader's mark and the plain run's.
    score: Fraction | None = None
    plain_score: Fraction | None = None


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
    # This is False for a student on the roster who handed in nothing. `final` is then None until staff give a
    # mark.
    handed_in: bool = True


class Record(Struct, frozen=True, kw_only=True, dict=True):
    result: Result
    marks: tuple[Mark, ...]
    late: Lateness = Lateness()
    needs: tuple[ReviewFlag, ...] = ()
    # The history holds every decision, oldest first, even those that were replaced.
    history: tuple[Override, ...] = ()
    # This fingerprint identifies the submitted files.
    submission: str = ""
    # These files of the student's were not read. Each comes with the reason.
    skipped: tuple[tuple[str, str], ...] = ()
    # These students handed the work in together.
    group: tuple[str, ...] = ()

    @property
    def student(self) -> str:
        return self.result.student

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def handed_in(self) -> bool:
        return not self.submission.startswith(NOTHING)

    @property
    def blank(self) -> bool:
        """Whether nothing was handed in and staff have given no mark. That is not a 0."""
        return not self.handed_in and all(mark.score is None for mark in self.marks)

    @cached_property
    def max(self) -> Fraction:
        return self.result.max

    @cached_property
    def raw(self) -> Fraction | None:
        """The mark with overrides, before any late penalty.

        It is None while a grader fault leaves an item unmarked.
        """
        if self.blank or any(mark.score is None and mark.result.status == "fault" for mark in self.marks):
            return None
        return sum((mark.score or Fraction() for mark in self.marks), Fraction())

    @property
    def penalty(self) -> Fraction:
        """The marks taken off for lateness, which are never more than the raw mark."""
        if not self.late.percent or self.blank:
            return Fraction()
        full, raw = self.max * self.late.percent / 100, self.raw
        if raw is None:
            return full
        # Work that has lost all its marks keeps no bonus either.
        return raw if self.late.percent == 100 else min(full, raw)

    @property
    def final(self) -> Fraction | None:
        raw = self.raw
        return None if raw is None else raw - self.penalty

    @property
    def provisional(self) -> bool:
        """Whether the final mark may still change. It is then labelled so wherever it shows."""
        return bool(self.needs)

    def mark_of(self, target: str) -> Mark | None:
        return next((mark for mark in self.marks if mark.key == target), None)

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
            handed_in=self.handed_in,
        )


def make_record(
    result: Result,
    history: tuple[Override, ...] = (),
    late: Lateness | None = None,
    submission: str = "",
    outdated: bool = False,
    formerly: str | None = None,
    remark: str = "",
) -> Record:
    """`submission` is the fingerprint of the files that `result` is for, and `formerly` its older form.

    `remark` is something that the LMS says of the work, which a person must see.
    """
    late = late or Lateness()
    same = {submission, formerly or submission}
    standing = in_force(history)
    latest = {override.target: override for override in history}
    marks = tuple(_mark(item, latest.get(f"{item.part}.{item.id}"), same) for item in result.items)
    needs = [replace(need, title=mark.result.title) for mark in marks if (need := _need(mark))]
    if submission.startswith(NOTHING) and not any(mark.override for mark in marks):
        marks = tuple(replace(mark, blank=True) for mark in marks)
        remark = ""
    current = {target for target, override in standing.items() if override.submission in same}
    odd = [note.text for note in result.notes if note.review]
    if remark:
        odd.append(remark)
    if odd and not (FILES in current and remark in standing[FILES].flagged):
        needs.append(ReviewFlag(kind="files", target=FILES, text=" ".join(odd)))
    if late.question or late.days is None:
        needs.append(ReviewFlag(kind="late", target=LATE, text=late.question or late.text))
    elif sets_days_late(history) and LATE not in current:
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


def sets_days_late(history: tuple[Override, ...]) -> bool:
    """Say whether staff have set the days late, which then beat any times.

    A confirmation does not set them: it only answers the question that was asked.
    """
    decision = in_force(history).get(LATE)
    return decision is not None and not decision.flagged


_CHANGED = "The submission has changed since staff marked this."


def _mark(item: ItemResult, latest: Override | None, same: set[str]) -> Mark:
    stale = ""
    override = latest if latest and latest.mark is not None else None
    if override and override.mark is not None:
        if override.submission not in same:
            stale = _CHANGED
            if item.score is not None and item.score != override.mark:
                stale += (
                    f" Their {show_mark(override.mark)} counts; the grader gives {show_mark(item.score)}."
                )
        elif override.max != item.max:
            stale = f"Staff marked this before it was out of {show_mark(item.max)}."
        elif item.status == "unchecked" and override.automatic is not None:
            stale = "Staff settled this before it became an item that a person marks."
        elif item.score is not None and item.score != override.automatic and item.score > override.mark:
            stale = f"The grader now gives {show_mark(item.score)}, which is more than staff gave."
        elif override.criteria and item.score not in (None, override.automatic):
            stale = "The grader's mark has changed since staff applied criteria to it."
        elif removed := [
            criterion for criterion in override.criteria if criterion.removed and criterion.marks
        ]:
            named = " and ".join(f"“{criterion.text}”" for criterion in removed)
            stale = f"This mark rested on a criterion that has been removed: {named}."
    return Mark(result=item, override=override, stale=stale, latest=latest)


def _need(mark: Mark) -> ReviewFlag | None:
    if mark.stale:
        return ReviewFlag(kind="stale", target=mark.key, text=mark.stale)
    if mark.awaited:
        text = "A person must mark this."
        if mark.result.answered is False:
            text += " No answer was found."
        return ReviewFlag(kind="manual", target=mark.key, text=text)
    if mark.provisional and mark.result.doubts:
        flag = ReviewFlag(kind="doubt", target=mark.key, text=" ".join(mark.result.doubts))
        if mark.result.plain_score is None:
            return flag
        return replace(flag, score=mark.result.score, plain_score=mark.result.plain_score)
    if mark.provisional:
        return ReviewFlag(kind="provisional", target=mark.key, text="This mark is provisional.")
    if mark.score is None:
        return ReviewFlag(kind="fault", target=mark.key, text="The grader failed, so this has no mark.")
    return None
