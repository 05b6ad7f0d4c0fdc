"""An item's criteria as markers have left them, and the marks that follow from them.

An override holds a copy of its criteria and the mark that they gave, so it can be read alone. When a
criterion changes, `following` gives the further override that brings such a copy up to date.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from autograder.gradebook.record import Criterion, Override, in_force
from autograder.gradebook.stored import CriteriaChange, Rubric, fingerprint
from autograder.marking.results import show_mark

THE_RUBRIC = "the rubric"


class Scheme(Struct, frozen=True, kw_only=True):
    """One item's criteria."""

    # The keys are ids. Removed criteria stay, so that bringing one back reaches the students who had it.
    criteria: dict[str, Criterion]
    # Each criterion in use has a number, which stays the same when another criterion is removed.
    numbers: dict[str, int]
    # Where the grader gave no mark, criteria count up from 0, or else down from full marks.
    upwards: bool
    # The oldest comes first. A version of the rubric is followed by an entry for each criterion that it
    # changed.
    changes: tuple[CriteriaChange, ...]

    def start(self, automatic: Fraction | None, most: Fraction) -> Fraction:
        if automatic is not None:
            return automatic
        return Fraction() if self.upwards else most

    def unmet(self, automatic: Fraction | None, applied: Sequence[Criterion]) -> tuple[Criterion, ...]:
        """Give the criteria that would have earned more. When marks count up, these explain a low mark."""
        if automatic is not None or not self.upwards:
            return ()
        met = {criterion.id for criterion in applied}
        return tuple(
            criterion
            for criterion in self.criteria.values()
            if criterion.counts > 0 and criterion.id not in met
        )


def with_ids(rubric: Rubric) -> tuple[Criterion, ...]:
    """Give the criteria of a rubric that has not changed since the first `grade`."""
    return tuple(Criterion(id=fingerprint([text])[:12], text=text, marks=marks) for text, marks in rubric)


def scheme_of(target: str, rubric: Rubric, history: Iterable[CriteriaChange]) -> Scheme:
    """Start from the rubric's first criteria, and apply the changes by markers and by later rubrics."""
    changes = [change for change in history if change.target == target]
    versions = [change.rubric for change in changes if change.rubric is not None]
    listed = versions[0] if versions else with_ids(rubric)
    criteria = {criterion.id: criterion for criterion in listed}
    numbers = {criterion.id: number for number, criterion in enumerate(listed, 1)}
    upwards = bool(rubric) or any(versions)
    applied = []
    for change in changes:
        applied.append(change)
        if change.upwards is not None:
            upwards = change.upwards
        changed = [change.criterion] if change.criterion else []
        if change.rubric is not None:
            changed, listed = list(_revised(criteria, listed, change.rubric)), change.rubric
            applied += [replace(change, rubric=None, criterion=criterion) for criterion in changed]
        for criterion in changed:
            criteria[criterion.id] = criterion
            if criterion.removed:
                numbers.pop(criterion.id, None)
            elif criterion.id not in numbers:
                numbers[criterion.id] = next(number for number in count(1) if number not in numbers.values())
    return Scheme(criteria=criteria, numbers=numbers, upwards=upwards, changes=tuple(applied))


def _revised(
    current: Mapping[str, Criterion], old: Sequence[Criterion], new: Sequence[Criterion]
) -> Iterator[Criterion]:
    """Yield the criteria that a new version of the rubric changes.

    Whatever the new version leaves alone stays as markers have made it.
    """
    before = {criterion.id: criterion for criterion in old}
    kept = {criterion.id for criterion in new}
    yield from (replace(current[dropped], removed=True) for dropped in before if dropped not in kept)
    for criterion in new:
        if not (earlier := before.get(criterion.id)):
            yield criterion
        elif criterion != earlier:
            at_the_desk = current[criterion.id]
            text = criterion.text if criterion.text != earlier.text else at_the_desk.text
            marks = criterion.marks if criterion.marks != earlier.marks else at_the_desk.marks
            yield replace(at_the_desk, text=text, marks=marks)


def total(start: Fraction, criteria: Iterable[Criterion]) -> Fraction:
    return start + sum(criterion.counts for criterion in criteria)


def within(mark: Fraction, most: Fraction) -> Fraction:
    return max(Fraction(), min(mark, most))


def following(
    history: tuple[Override, ...], rubrics: Mapping[str, Rubric], changes: Sequence[CriteriaChange]
) -> Iterator[Override]:
    for target, old in in_force(history).items():
        if old.start is None:
            continue
        scheme = scheme_of(target, rubrics.get(target, ()), changes)
        # If criteria.json has been lost, the copies are all that is left of it.
        if (scheme.changes or not old.edited) and (new := _follow(old, scheme)) != old:
            yield _credited(new, old, scheme)


def mark_under(decision: Override, scheme: Scheme) -> Fraction | None:
    """Give the mark that the decision would have with these criteria."""
    return decision.mark if decision.start is None else _follow(decision, scheme).mark


def signed(marks: Fraction) -> str:
    if marks > 0:
        sign = "+"
    elif marks < 0:
        sign = "−"
    else:
        sign = ""
    return f"{sign}{show_mark(abs(marks))}"


def describe_change(change: CriteriaChange) -> str:
    if not (criterion := change.criterion):
        return "marks count up from 0" if change.upwards else "marks count down from full marks"
    return f"“{criterion.text}” is {'removed' if criterion.removed else signed(criterion.marks)}"


def _follow(old: Override, scheme: Scheme) -> Override:
    assert old.start is not None and old.max is not None
    criteria = tuple(scheme.criteria.get(criterion.id, criterion) for criterion in old.criteria)
    start, unmet = old.start, old.unmet
    # A criterion that the scheme does not know still counts, and must not be listed as unmet under other
    # words. A 0 for meeting no criterion stays a 0, whichever way the item counts later.
    if all(criterion.id in scheme.criteria for criterion in criteria) and (criteria or scheme.upwards):
        start, unmet = scheme.start(old.automatic, old.max), scheme.unmet(old.automatic, criteria)
    mark = within(total(start, criteria) + old.adjustment, old.max)
    return replace(old, mark=mark, start=start, criteria=criteria, unmet=unmet)


def _credited(new: Override, old: Override, scheme: Scheme) -> Override:
    """Put the new override in the name of whoever made the last change that bears on it."""
    differ = {criterion.id for criterion in {*new.criteria, *new.unmet} ^ {*old.criteria, *old.unmet}}
    causes = [
        change
        for change in scheme.changes
        if (change.criterion and change.criterion.id in differ)
        or (change.upwards is not None and new.start != old.start)
    ]
    if causes:
        who, when, why = causes[-1].who, causes[-1].when, f"now {describe_change(causes[-1])}"
    else:
        who, when, why = THE_RUBRIC, datetime.now(UTC).replace(microsecond=0), "its criteria have changed"
    return replace(new, who=who, when=when, why=why, follows=True, edited=bool(scheme.changes), undoes="")
