"""What a marker does at the desk, as overrides: criteria, a typed mark, comments, and taking it back."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook import decisions
from autograder.gradebook.criteria import Scheme, total, within
from autograder.gradebook.reasons import Criterion, LineComment
from autograder.gradebook.record import Mark, Override, Record
from autograder.gradebook.stored import CriteriaChange, fingerprint
from autograder.marking.results import ItemResult, show_mark

LONGEST_TEXT = 20_000


class Clash(UserError):
    """What the marker saw is no longer so."""


class Choice(Struct, frozen=True, kw_only=True):
    """All that a marker wants of one item of one student."""

    # Their ids.
    criteria: tuple[str, ...] = ()
    # As typed, or "plain" for the plain run's. None keeps what was typed before, and "" takes it away.
    mark: str | None = None
    # No criterion applies, so the mark is the one that they start from.
    stands: bool = False
    comment: str = ""
    lines: tuple[LineComment, ...] = ()
    why: str = ""


def version(record: Record, target: str) -> str:
    """It changes when a person decides on the target, or the work or the grader's finding changes."""
    decided = sum(each.target == target and not each.follows for each in record.history)
    found: object = record.late.days, [need.text for need in record.needs if need.target == target]
    if mark := record.mark_of(target):
        item = mark.result
        found = item.score, item.max, item.status, item.failed, item.doubts, item.plain_score
    return f"{decided}:{fingerprint([record.submission, repr(found)])[:16]}"


def check_version(record: Record, target: str, seen: str) -> None:
    if (now := version(record, target)) == seen:
        return
    decided = [each for each in record.history if each.target == target and not each.follows]
    if decided and now.partition(":")[0] != seen.partition(":")[0]:
        raise Clash(f"{decided[-1].who} has just marked this.")
    raise Clash("This work has just been graded again.")


def chosen(record: Record, mark: Mark, scheme: Scheme, choice: Choice, who: str) -> Override:
    """Comments alone give no mark, and leave the grader's as it is."""
    item, earlier = mark.result, mark.override
    _check_length(choice.comment, choice.why, *(each.text for each in choice.lines))
    criteria = () if choice.stands else _picked(choice.criteria, scheme, earlier)
    start = scheme.start(item.score, item.max)
    value: Fraction | None
    if choice.stands:
        value = start
    elif choice.mark and choice.mark.strip():
        value = decisions.item_mark(mark.key, item, choice.mark)
    elif choice.mark is None and earlier and _ids(earlier.criteria) == _ids(criteria):
        value = mark.score
    else:
        kept = adjustment(mark, scheme) if choice.mark is None else Fraction()
        value = total(start, criteria) + kept if criteria or kept else None
    reason = "; ".join(each.text for each in criteria) or choice.comment.strip()
    reason = decisions.REASONS.get((choice.mark or "").strip(), reason)
    why = choice.why.strip() or reason or ("cleared" if value is None else "marked at the desk")
    override = replace(
        decisions.override(record, mark.key, value, choice.comment, who, why), lines=choice.lines
    )
    if value is not None:
        override = decisions.with_criteria(override, criteria, scheme)
        _check_reason(override, item, start)
    return override


def added(mark: Mark, choice: Choice) -> Choice:
    """For a group: `choice` on top of what this member already has."""
    if not (earlier := mark.latest):
        return choice
    comments = [earlier.comment, choice.comment.strip() * (choice.comment.strip() not in earlier.comment)]
    had = [each.id for each in earlier.criteria if not each.removed]
    return replace(
        choice,
        criteria=(*had, *choice.criteria),
        comment="\n".join(filter(None, comments)),
        lines=earlier.lines,
    )


def adjustment(mark: Mark, scheme: Scheme) -> Fraction:
    """How far a typed mark is from what the criteria give."""
    if not mark.override or mark.score is None:
        return Fraction()
    if mark.override.start is not None:
        return mark.override.adjustment
    return mark.score - scheme.start(mark.result.score, mark.result.max)


def undoing(record: Record, target: str, action: str, who: str) -> list[Override]:
    """Put back what stood before `action`. Nothing, if it never happened or is already undone."""
    standing: list[Override] = []
    for each in record.history:
        if each.target == target and not each.follows:
            standing = standing[:-1] if each.undoes else [*standing, each]
    if all(each.action != action for each in standing):
        return []
    if standing[-1].action != action:
        raise Clash(f"{standing[-1].who} has marked this since.")
    undone = decisions.override(record, target, None, "", who, "undone")
    if before := standing[-2:-1]:
        # It keeps what its marker saw, so a mark that was stale is stale again.
        undone = replace(before[0], who=undone.who, when=undone.when, why=undone.why, action="")
    return [replace(undone, undoes=action)]


def criterion_change(
    mark: Mark, scheme: Scheme, new: Criterion, seen: Criterion | None, who: str
) -> list[CriteriaChange]:
    """`seen` is the criterion as the marker saw it, or None for a new one."""
    new = replace(new, text=" ".join(new.text.split()))
    if (now := scheme.criteria.get(new.id)) == new:
        return []
    if now != seen:
        others = [each.who for each in scheme.changes if each.criterion and each.criterion.id == new.id]
        raise Clash(f"{others[-1] if others else 'A regrade'} has just changed this criterion.")
    _check_length(new.text)
    if not new.text:
        raise UserError("Say what the criterion is. Students read it as the reason for their mark.")
    if abs(new.marks) > (most := mark.result.max) and not new.removed:
        raise UserError(f"A criterion of {mark.key} is worth at most {show_mark(most)} either way.")
    # The first one shows which way this marker counts.
    upwards = new.marks > 0 if not scheme.criteria and not scheme.changes else None
    return [CriteriaChange(target=mark.key, criterion=new, upwards=upwards, **decisions.signature(who))]


def _picked(ids: Sequence[str], scheme: Scheme, earlier: Override | None) -> tuple[Criterion, ...]:
    known = {each.id: each for each in (earlier.criteria if earlier else ())} | scheme.criteria
    if any(each not in known or known[each].removed for each in ids):
        raise UserError("A criterion that you chose has just been removed. Discard this, and choose again.")
    return tuple(criterion for each, criterion in known.items() if each in ids)


def _ids(criteria: Sequence[Criterion]) -> set[str]:
    return {each.id for each in criteria if not each.removed}


def _check_reason(override: Override, item: ItemResult, start: Fraction) -> None:
    """The student can read off either run's mark and the criteria. Anything lower needs words."""
    if override.mark == item.plain_score:
        return
    explained = item.score is not None or override.criteria or override.unmet
    expected = within(total(start, override.criteria), item.max) if explained else item.max
    assert override.mark is not None
    if override.mark < expected and not (override.comment or override.lines):
        raise UserError(
            f"{show_mark(override.mark)} is below {show_mark(expected)}, and the student would not see why. "
            "Add a comment, or apply a criterion."
        )


def _check_length(*texts: str) -> None:
    if max(map(len, texts)) > LONGEST_TEXT:
        raise UserError(f"That is over the limit of {LONGEST_TEXT:,} characters. Shorten it.")
