"""What a marker does at the desk, as overrides: criteria, a typed mark, comments, and taking it back."""

from collections.abc import Collection, Sequence
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook import decisions
from autograder.gradebook.criteria import Scheme, total, within
from autograder.gradebook.record import LATE, Criterion, LineComment, Mark, Override, Record, in_force
from autograder.gradebook.stored import CriteriaChange, fingerprint
from autograder.marking.results import ItemResult, show_mark

LONGEST_TEXT = 20_000


class Clash(UserError):
    """Something has changed since the marker saw it."""


class Choice(Struct, frozen=True, kw_only=True):
    """All that a marker wants of one item of one student."""

    # These are the ids of the criteria to apply. None leaves the criteria as they are.
    criteria: tuple[str, ...] | None = None
    # The mark is as typed, or "plain" for the plain run's mark. None keeps what was typed before, and ""
    # takes it away.
    mark: str | None = None
    # No criterion applies, so the mark is the one that the criteria start from.
    stands: bool = False
    # This says whether the marker saw the item count up from 0. The same criteria give another mark when it
    # counts down.
    upwards: bool | None = None
    comment: str = ""
    lines: tuple[LineComment, ...] = ()
    why: str = ""


def version(record: Record, target: str) -> str:
    """Give a string that stands for the state of the target.

    It changes when a person decides on the target, when the work or the grader's finding changes, or when a
    criterion that the mark rests on is removed.
    """
    found: object = record.late.days, [need.text for need in record.needs if need.target == target]
    removed = 0
    if mark := record.mark_of(target):
        item = mark.result
        found = item.score, item.max, item.status, item.failed, item.doubts, item.plain_score
        removed = sum(criterion.removed for criterion in mark.override.criteria) if mark.override else 0
    return f"{len(_decisions(record, target))}:{fingerprint([record.submission, repr(found)])[:16]}:{removed}"


def check_version(record: Record, target: str, seen: str) -> None:
    if (now := version(record, target)) == seen:
        return
    decided = _decisions(record, target)
    if decided and now.partition(":")[0] != seen.partition(":")[0]:
        raise Clash(f"{decided[-1].who} has just marked this.")
    if _work_of(now) != _work_of(seen):
        raise Clash("This work has just been graded again.")
    raise Clash("A criterion of this mark has just been removed or brought back.")


def overtaken(record: Record, target: str, seen: str, action: str) -> bool:
    """Say whether more has happened since the version `seen` than the marker's own `action`."""
    if any(decision.action != action for decision in _decisions(record, target)[-1:]):
        return True
    # The days late are themselves part of their version, so only an item's work can be compared.
    return bool(record.mark_of(target)) and _work_of(version(record, target)) != _work_of(seen)


def chosen(record: Record, mark: Mark, scheme: Scheme, choice: Choice, who: str) -> Override:
    """Make the override for a marker's choice.

    Comments alone give no mark, and leave the grader's or the last marker's mark as it is.
    """
    item, earlier = mark.result, mark.override
    _check_length(choice.comment, choice.why, *(line.text for line in choice.lines))
    had = _ids(earlier.criteria) if earlier else set()
    wanted = had if choice.criteria is None else set(choice.criteria)
    start = scheme.start(item.score, item.max)
    if choice.mark is None and not choice.stands and wanted == had:
        if earlier:
            commented = _with_comments(earlier, choice, who)
            _check_reason(commented, item, start)
            return commented
    elif item.score is None and choice.upwards not in (None, scheme.upwards):
        raise Clash("The way that this item counts has just changed. Choose the mark again.")
    criteria = () if choice.stands else _picked(wanted, scheme, earlier)
    value: Fraction | None
    if choice.stands:
        value = start
    elif choice.mark and choice.mark.strip():
        value = decisions.item_mark(mark.in_sentence, item, choice.mark)
    else:
        kept = adjustment(mark, scheme) if choice.mark is None else Fraction()
        value = total(start, criteria) + kept if criteria or kept else None
    reason = "; ".join(criterion.text for criterion in criteria) or choice.comment.strip()
    reason = decisions.REASONS.get((choice.mark or "").strip(), reason)
    why = choice.why.strip() or reason or ("cleared" if value is None else "marked at the desk")
    override = replace(
        decisions.override(record, mark.key, value, choice.comment, who, why), lines=choice.lines
    )
    if value is not None:
        override = decisions.with_criteria(override, criteria, scheme)
        _check_reason(override, item, start)
    return override


def days_late(record: Record, choice: Choice, who: str) -> Override:
    """Make the override for a marker's choice of days late. A note alone does not change the days."""
    if choice.mark is not None:
        why = choice.why or "set at the desk"
        return decisions.set_mark(record, LATE, choice.mark or None, comment="", who=who, why=why)
    if earlier := in_force(record.history).get(LATE):
        return _with_comments(earlier, choice, who)
    raise UserError("Type the days late that this note is about.")


def _with_comments(earlier: Override, choice: Choice, who: str) -> Override:
    """Copy an override with new comments.

    The copy keeps what the original marker saw, so a mark that is stale stays stale.
    """
    return replace(
        earlier,
        comment=choice.comment.strip(),
        lines=choice.lines,
        why=choice.why.strip() or "only the comments changed",
        follows=False,
        undoes="",
        **decisions.signature(who),
    )


def added(mark: Mark, choice: Choice) -> Choice:
    """Add `choice` to what this member of a group already has."""
    if not (earlier := mark.latest):
        return choice
    comments = [earlier.comment]
    if f"\n{choice.comment.strip()}\n" not in f"\n{earlier.comment}\n":
        comments.append(choice.comment.strip())
    had = [criterion.id for criterion in earlier.criteria if not criterion.removed]
    return replace(
        choice,
        criteria=(*had, *(choice.criteria or ())),
        comment="\n".join(filter(None, comments)),
        lines=earlier.lines,
    )


def adjustment(mark: Mark, scheme: Scheme) -> Fraction:
    """Give how far a typed mark is from what the criteria give."""
    if not mark.override or mark.score is None:
        return Fraction()
    if mark.override.start is not None:
        return mark.override.adjustment
    return mark.score - scheme.start(mark.result.score, mark.result.max)


def undoing(record: Record, target: str, action: str, who: str) -> list[Override]:
    """Give the override that puts back what stood before `action`.

    The list is empty if the action never happened or is already undone.
    """
    standing: list[Override] = []
    for decision in record.history:
        if decision.target == target and not decision.follows:
            standing = standing[:-1] if decision.undoes else [*standing, decision]
    if all(decision.action != action for decision in standing):
        return []
    if standing[-1].action != action:
        raise Clash(f"{standing[-1].who} has marked this since.")
    undone = decisions.override(record, target, None, "", who, "undone")
    if before := standing[-2:-1]:
        # The restored override keeps what its marker saw, so a mark that was stale is stale again.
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
        others = [
            change.who for change in scheme.changes if change.criterion and change.criterion.id == new.id
        ]
        raise Clash(f"{others[-1] if others else 'A regrade'} has just changed this criterion.")
    _check_length(new.text)
    if not new.text:
        raise UserError("Say what the criterion is. Students read it as the reason for their mark.")
    if abs(new.marks) > (most := mark.result.max) and not new.removed:
        raise UserError(f"A criterion of {mark.in_sentence} is worth at most {show_mark(most)} either way.")
    # The item's first criterion shows which way this marker counts.
    upwards = None if scheme.criteria or scheme.changes else new.marks > 0
    return [CriteriaChange(target=mark.key, criterion=new, upwards=upwards, **decisions.signature(who))]


def _decisions(record: Record, target: str) -> list[Override]:
    """Give the decisions on the target that a person made."""
    return [decision for decision in record.history if decision.target == target and not decision.follows]


def _work_of(version: str) -> list[str]:
    return version.split(":")[1:2]


def _picked(ids: Collection[str], scheme: Scheme, earlier: Override | None) -> tuple[Criterion, ...]:
    had = earlier.criteria if earlier else ()
    known = {criterion.id: criterion for criterion in had} | scheme.criteria
    if any(criterion_id not in known or known[criterion_id].removed for criterion_id in ids):
        raise UserError("A criterion that you chose has just been removed. Discard this, and choose again.")
    return tuple(criterion for criterion_id, criterion in known.items() if criterion_id in ids)


def _ids(criteria: Sequence[Criterion]) -> set[str]:
    return {criterion.id for criterion in criteria if not criterion.removed}


def _check_reason(override: Override, item: ItemResult, start: Fraction) -> None:
    """Refuse a low mark that the student would see no reason for.

    The student can see either run's mark and the criteria. Any lower mark needs a comment.
    """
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
