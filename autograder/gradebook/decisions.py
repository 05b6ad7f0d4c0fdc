"""Turning what a marker asks for into overrides, or saying why it cannot be one."""

import re
from datetime import UTC, datetime
from fractions import Fraction

from autograder.errors import UserError
from autograder.gradebook.record import FILES, LATE, OUTDATED, Override, Record, Row, in_force
from autograder.marking.results import show_mark

_MOST_DAYS = 9999


def find_target(record: Record, wanted: str) -> str:
    """An item may go by its id alone, where only one part has it."""
    keys = [mark.key for mark in record.marks]
    if wanted in (*keys, *in_force(record.history), *(need.target for need in record.needs)):
        return wanted
    fits = [key for key in keys if key.partition(".")[2] == wanted] or [LATE] * (wanted == LATE)
    if len(fits) != 1:
        raise UserError(
            f"{wanted!r} does not name one item. Choose from: {', '.join(fits or [*keys, LATE])}."
        )
    return fits[0]


def set_mark(record: Record, target: str, value: object, *, comment: str, who: str, why: str) -> Override:
    """`value` is a mark, or the days late, as a number or as typed. None withdraws the override."""
    if not why.strip():
        raise UserError("Say why the mark is changed. The reason is kept for staff.")
    if value is None:
        if target not in in_force(record.history):
            raise UserError(f"{record.student} has no override of {target} to withdraw.")
        return _override(record, target, None, "", who, why)
    item = next((mark.result for mark in record.marks if mark.key == target), None)
    if not item and target != LATE:
        raise UserError(f"{target} takes no mark. Confirm it instead.")
    number = _number(value)
    if item and (number is None or number > item.max):
        raise UserError(
            f"{str(value)!r} is not a mark for {target}. Give one from 0 to {show_mark(item.max)}."
        )
    if not item and (number is None or number.denominator != 1 or number > _MOST_DAYS):
        raise UserError(f"{str(value)!r} is not a number of days late. Give a whole number; 0 is on time.")
    return _override(record, target, number, comment, who, why)


def confirmations(record: Record, target: str | None, *, who: str, why: str) -> list[Override]:
    """Let things stand as they are: one target that needs a person, or else every provisional mark."""
    current = in_force(record.history)
    scores = {mark.key: mark.score for mark in record.marks}
    chosen = []
    for need in record.needs:
        if need.target != target and (target or need.kind != "provisional"):
            continue
        earlier = current.get(need.target)
        if need.target in (FILES, OUTDATED):
            value: Fraction | None = Fraction()
        elif need.kind == "stale":
            # An item that has left the rubric has no score, so this withdraws its override.
            value = earlier.mark if earlier and need.target == LATE else scores.get(need.target)
        elif (value := scores.get(need.target)) is None:
            if target:
                raise UserError(f"{record.student} has no value for {target} to confirm. Give it one.")
            continue
        chosen.append(_override(record, need.target, value, earlier.comment if earlier else "", who, why))
    return chosen


def check_unchanged(seen: Record, now: Record, target: str) -> None:
    """Nobody should overrule a decision, or mark a submission, that they have not seen."""
    unseen = [each for each in now.history[len(seen.history) :] if each.target == target]
    if unseen:
        raise UserError(
            f"{unseen[-1].who} has just marked this. Look at their mark; save again to replace it."
        )
    if now.submission != seen.submission or now.result.items != seen.result.items:
        raise UserError("This work has just been graded again. Look at the new result, then save again.")


def standing(row: Row) -> str:
    if row.final is None:
        return "no mark yet"
    late = f" ({show_mark(row.raw or row.final)} less {show_mark(row.penalty)} for lateness)" * bool(
        row.penalty
    )
    return f"{show_mark(row.final)} / {show_mark(row.max)}{late}{', provisional' * row.provisional}"


def describe(override: Override) -> str:
    if override.mark is None:
        what = "withdrawn"
    elif override.target in (FILES, OUTDATED):
        what = "confirmed"
    else:
        what = show_mark(override.mark) + (" days" if override.target == LATE else "")
    when = f"{override.when.astimezone():%Y-%m-%d %H:%M}"
    return f"{override.target}: {what} by {override.who}, {when}. Why: {override.why}"


def _number(value: object) -> Fraction | None:
    text = str(value).strip().replace(",", ".")
    exact = isinstance(value, Fraction) and value >= 0
    return Fraction(text) if exact or re.fullmatch(r"\d{1,9}(\.\d{0,20})?|\.\d{1,20}", text) else None


def _override(
    record: Record, target: str, mark: Fraction | None, comment: str, who: str, why: str
) -> Override:
    if not who.strip():
        raise UserError("Say who is marking. The name is kept with the mark, for staff.")
    item = next((each.result for each in record.marks if each.key == target), None)
    return Override(
        target=target,
        mark=mark,
        comment=comment.strip(),
        who=who.strip(),
        when=datetime.now(UTC).replace(microsecond=0),
        why=why.strip(),
        submission=record.submission,
        automatic=item.score if item else None,
        max=item.max if item else None,
    )
