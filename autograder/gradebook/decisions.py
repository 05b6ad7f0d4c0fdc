"""Turning what a marker asks for into overrides, or saying why it cannot be one."""

import re
from datetime import UTC, datetime
from fractions import Fraction
from typing import TypedDict

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook.criteria import Scheme, total, within
from autograder.gradebook.record import FILES, LATE, OUTDATED, Criterion, Override, Record, Row, in_force
from autograder.marking.results import ItemResult, show_mark

_MOST_DAYS = 9999
# These words stand for a run's exact mark, which may have no decimal form. Each has a reason to store.
GRADER, PLAIN = "grader", "plain"
REASONS = {GRADER: "kept the grader's mark", PLAIN: "took the plain run's mark"}


class Signature(TypedDict):
    who: str
    when: datetime


def find_target(record: Record, wanted: str) -> str:
    """Give the target that `wanted` names. An item's id alone will do, where only one part has that id."""
    keys = [mark.key for mark in record.marks]
    if wanted in (*keys, *in_force(record.history), FILES, OUTDATED):
        return wanted
    fits = [key for key in keys if key.partition(".")[2] == wanted]
    if not fits and wanted == LATE:
        fits = [LATE]
    if len(fits) != 1:
        raise UserError(
            f"{wanted!r} does not name one item. Choose from: {', '.join(fits or [*keys, LATE])}."
        )
    return fits[0]


def set_mark(record: Record, target: str, value: object, *, comment: str, who: str, why: str) -> Override:
    """`value` is a mark, or the days late, as a number or as typed. None withdraws the override."""
    mark = record.mark_of(target)
    why = why.strip() or REASONS.get(str(value).strip(), "")
    if not why and mark and mark.awaited:
        why = "marked by hand"  # A first mark changes nothing, so it needs no reason.
    if not why:
        raise UserError("Say why the mark is changed. The reason is kept for staff.")
    if value is None:
        if target not in in_force(record.history):
            raise UserError(f"{record.student} has no override of {target} to withdraw.")
        return override(record, target, None, "", who, why)
    if mark:
        return override(record, target, item_mark(target, mark.result, value), comment, who, why)
    if target != LATE:
        raise UserError(f"{target} takes no mark. Confirm it instead.")
    number = _number(value)
    if number is None or number.denominator != 1 or number > _MOST_DAYS:
        raise UserError(f"{str(value)!r} is not a number of days late. Give a whole number; 0 is on time.")
    return override(record, target, number, comment, who, why)


def item_mark(name: str, item: ItemResult, value: object) -> Fraction:
    """Read a mark as it was typed. `name` is what an error calls the item."""
    word = str(value).strip()
    if word in REASONS:
        score = item.plain_score if word == PLAIN else item.score
        if score is None:
            raise UserError(f"{name} has no {word} mark to take. Give one from 0 to {show_mark(item.max)}.")
        return score
    if (number := _number(value)) is None or number > item.max:
        raise UserError(f"{str(value)!r} is not a mark for {name}. Give one from 0 to {show_mark(item.max)}.")
    return number


def criterion_marks(typed: str) -> Fraction:
    sign, digits = re.findall(r"(?s)\A\s*([-+−–]?)(.*)", typed)[0]
    if (number := _number(digits)) is None:
        raise UserError(f"{typed!r} is not a number of marks. Give one such as -1, +0.5 or 0.")
    return number if sign in "+" else -number


def with_criteria(decision: Override, criteria: tuple[Criterion, ...], scheme: Scheme) -> Override:
    """Give `decision` with its mark explained by these criteria, as far as they account for it."""
    assert decision.mark is not None and decision.max is not None
    start = scheme.start(decision.automatic, decision.max)
    mark, unmet = within(decision.mark, decision.max), scheme.unmet(decision.automatic, criteria)
    if not criteria and (mark or not unmet):
        return replace(decision, mark=mark)
    given = total(start, criteria)
    return replace(
        decision,
        mark=mark,
        start=start,
        criteria=criteria,
        adjustment=Fraction() if within(given, decision.max) == mark else decision.mark - given,
        unmet=unmet,
        edited=bool(scheme.changes),
    )


def confirmations(record: Record, target: str | None, *, who: str, why: str) -> list[Override]:
    """Make overrides that confirm one target that needs a person, or else every provisional mark."""
    current = in_force(record.history)
    scores = {mark.key: mark.score for mark in record.marks}
    chosen = []
    for need in record.needs:
        if need.target != target and (target or need.kind != "provisional"):
            continue
        earlier = current.get(need.target)
        if need.target in (FILES, OUTDATED):
            value: Fraction | None = Fraction()
        elif need.kind == "late" and record.late.question:
            value = Fraction(record.late.days or 0)
        elif need.kind == "stale":
            # An item that has left the rubric has no score, so this withdraws its override.
            value = earlier.mark if earlier and need.target == LATE else scores.get(need.target)
        elif (value := scores.get(need.target)) is None:
            if target:
                raise UserError(f"{record.student} has no value for {target} to confirm. Give it one.")
            continue
        confirmed = override(record, need.target, value, comment_on(record, need.target), who, why)
        if need.kind == "late":
            confirmed = replace(confirmed, flagged=record.late.question)
        chosen.append(_with_reasons(confirmed, earlier))
    return chosen


def comment_on(record: Record, target: str) -> str:
    return next((decision.comment for decision in reversed(record.history) if decision.target == target), "")


def _with_reasons(confirmed: Override, earlier: Override | None) -> Override:
    """Copy the earlier criteria to a confirmed mark, so that the mark goes on following them."""
    if not (earlier and earlier.criteria) or earlier.start is None:
        return confirmed
    if confirmed.mark is None or not confirmed.max:
        return confirmed
    criteria = tuple(criterion for criterion in earlier.criteria if not criterion.removed)
    # A mark that was counted down from full marks starts from the item's current maximum.
    start = confirmed.max if earlier.start == earlier.max else earlier.start
    start = start if confirmed.automatic is None else confirmed.automatic
    given = total(start, criteria)
    return replace(
        confirmed,
        start=start,
        criteria=criteria,
        adjustment=Fraction() if within(given, confirmed.max) == confirmed.mark else confirmed.mark - given,
        unmet=earlier.unmet,
        edited=earlier.edited,
    )


def check_unchanged(seen: Record, now: Record, target: str) -> None:
    """Nobody should overrule a decision, or mark a submission, that they have not seen."""
    unseen = [decision for decision in now.history[len(seen.history) :] if decision.target == target]
    if unseen:
        raise UserError(
            f"{unseen[-1].who} has just marked this. Look at their mark; save again to replace it."
        )
    if now.submission != seen.submission or now.result.items != seen.result.items:
        raise UserError("This work has just been graded again. Look at the new result, then save again.")


def standing(row: Row) -> str:
    if row.final is None:
        return "no mark yet" if row.handed_in else "nothing handed in"
    text = f"{show_mark(row.final)} / {show_mark(row.max)}"
    if row.penalty:
        text += f" ({show_mark(row.raw or row.final)} less {show_mark(row.penalty)} for lateness)"
    if row.provisional:
        text += ", provisional"
    return text


def describe(decision: Override, name: str) -> str:
    """Put a decision in words. `name` is what they call its target."""
    if decision.mark is None:
        what = "comments only" if decision.comment or decision.lines else "withdrawn"
    elif decision.target in (FILES, OUTDATED):
        what = f"confirmed ({decision.flagged})" if decision.flagged else "confirmed"
    else:
        what = show_mark(decision.mark) + (" days" if decision.target == LATE else "")
    when = f"{decision.when.astimezone():%Y-%m-%d %H:%M}"
    return " ".join(
        [f"{name}: {what} by {decision.who}, {when}.", *comments(decision), f"Why: {decision.why}"]
    )


def comments(decision: Override) -> list[str]:
    """Give what staff wrote to the student."""
    on_lines = [f'Comment on {line.place}: "{line.text}"' for line in decision.lines]
    if decision.comment:
        return [f'Comment: "{decision.comment}"', *on_lines]
    return on_lines


def _number(value: object) -> Fraction | None:
    text = str(value).strip().replace(",", ".")
    exact = isinstance(value, Fraction) and value >= 0
    return Fraction(text) if exact or re.fullmatch(r"\d{1,9}(\.\d{0,20})?|\.\d{1,20}", text) else None


def signature(who: str) -> Signature:
    if not who.strip():
        raise UserError("Say who is marking. The name is kept with the mark, for staff.")
    return {"who": who.strip(), "when": datetime.now(UTC).replace(microsecond=0)}


def override(
    record: Record, target: str, mark: Fraction | None, comment: str, who: str, why: str
) -> Override:
    """Make an override. Comments on lines stay, unless the override withdraws the mark."""
    now = record.mark_of(target)
    item = now.result if now else None
    return Override(
        target=target,
        mark=mark,
        comment=comment.strip(),
        lines=now.latest.lines if now and now.latest and mark is not None else (),
        **signature(who),
        why=why.strip(),
        submission=record.submission,
        automatic=item.score if item else None,
        max=item.max if item else None,
        flagged=next((need.text for need in record.needs if need.target == target == FILES), ""),
    )
