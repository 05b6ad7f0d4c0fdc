"""A loop that does not end: its first and last few rounds, and the variables that steer it."""

import re
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from autograder.replay.jumps import Jump, Slot, cells_of, global_frames, likeness, value_at
from autograder.replay.messages import WHOLE_ROUNDS
from autograder.replay.recording import RecordedStep
from autograder.sandbox.endless import Runaway
from autograder.source.file import Source, in_cell
from autograder.source.loops import SourceLoop, Variable, loops_around
from autograder.words import all_of

_LABEL, _STOPPED = "the loop", "This loop was still going round when it was stopped."


def endless_loop(
    steps: list[RecordedStep],
    start: int,
    source_of: Callable[[RecordedStep], Source],
    runaway: Runaway | None,
    least_rounds: int = 2,
) -> tuple[list[RecordedStep], Jump] | None:
    """Give the steps that are worth showing, if those from `start` on go round a loop.

    If the feedback has named a `runaway`, the jump goes to that loop and says the same of it.
    """

    def is_head(step: RecordedStep) -> bool:
        if step.event != "line":
            return False
        source = source_of(step)
        if runaway:
            return (source.file, step.line) == (runaway.place.file, runaway.place.line)
        return bool(
            re.match(r"\s*(while|for)\b", "".join(source.text.split("\n")[step.line - 1 : step.line]))
        )

    def is_unfinished(head: RecordedStep) -> bool:
        """Say whether the recording ends in this loop, or in a call that it has made."""
        latest = next(step for step in reversed(steps) if step.stack[-1] == head.stack[-1])
        loops = loops_around(source_of(head).tree, head.line)
        return latest.event != "return" and any(latest.line in loop.lines for loop in loops[:1])

    heads = {_spot(step): step for step in steps[start:] if is_head(step)}
    visits = Counter(_spot(step) for step in steps[start:] if step.event == "line")
    going = (spot for spot in sorted(heads) if visits[spot] > least_rounds and is_unfinished(heads[spot]))
    if not (head := next(going, None)):
        # One round of the named loop may be longer than all that was recorded.
        seen = [at for at, step in enumerate(steps) if is_head(step)]
        if runaway and seen:
            return steps, Jump(_LABEL, seen[-1], _told(runaway, source_of(steps[seen[-1]])))
        return None
    starts = [at for at, step in enumerate(steps) if _spot(step) == head and step.event == "line"]
    watched = [at for at in starts if at >= start]
    rounds = [step for step in steps[watched[0] : watched[-1] + 1] if step.stack[-1] == head[2]]
    source = source_of(rounds[0])
    note, stuck = _what_becomes_of_them(loops_around(source.tree, head[1])[0], rounds, len(watched) - 1)
    # Past the first rounds, a step is shown only if it or the one before is a line's first.
    first, last = starts[: WHOLE_ROUNDS + 1][-1], watched[-WHOLE_ROUNDS - 1 :][0]
    new = {(step.function, step.line): at for at, step in reversed(list(enumerate(steps)))}.values()
    kept = {*range(first + 1), *(at + more for at in new for more in (0, 1)), *range(last, watched[-1] + 1)}
    shown = sorted(at for at in kept if at <= watched[-1])
    note = _told(runaway, source) if runaway else note
    return _only(steps, shown), Jump(_LABEL, shown.index(last), note, stuck=tuple(stuck))


def _spot(step: RecordedStep) -> tuple[int, int, int]:
    return step.depth, step.line, step.stack[-1]


def _told(runaway: Runaway, source: Source) -> str:
    """Give the feedback's sentence, with its names set as code and its lines as a notebook counts them."""

    def place(found: re.Match[str]) -> str:
        cell, line = in_cell(source.cells, int(found[1]))
        return f"in cell {cell}, line {line}" if cell else found[0]

    cause = re.sub(r"on line (\d+)", place, runaway.cause.replace("'", "`"))
    return f"{'This loop never ends.' if runaway.is_endless else _STOPPED} {cause}"


def _what_becomes_of_them(loop: SourceLoop, steps: list[RecordedStep], rounds: int) -> tuple[str, list[Slot]]:
    """Give a note on the variables that steer the loop, and those of them that were meant to change."""
    same, moving = [], []
    for variable in loop.variables:
        seen = {_likeness_of(variable, step) for step in steps}
        if len(seen) > 1:
            moving.append(variable)
        elif not re.search("^$|…|['\"]<", seen.pop()):  # What is not drawn may well change.
            same.append(variable)
    # While one of them moves towards the end, it is no fault in the others that they stay.
    is_stuck = all(variable.is_bound for variable in moving) and len(same + moving) == len(loop.variables)
    stuck = loop.counters(same) if is_stuck else []
    ran = {step.line for step in steps}
    is_set = any(
        touch.is_change and touch.line in ran for variable in stuck for touch in loop.touches(variable)
    )
    if stuck and not is_set:
        note = f"{_STOPPED} In the {rounds} rounds that were watched, {_names(stuck)} stayed the same."
    elif moving or stuck:
        note = f"{_STOPPED} Step on, and see whether {_names(stuck or moving)} can ever make it end."
    else:
        note = _STOPPED
    slots = (_slot_of(variable.path, steps[-1]) for variable in stuck if "." not in variable.path)
    return note, [slot for slot in slots if slot]


def _slot_of(name: str, step: RecordedStep) -> Slot | None:
    frames = (step.stack[-1], *global_frames(step))
    return next(((frame, name) for frame in frames if name in cells_of(step, frame)), None)


def _likeness_of(variable: Variable, step: RecordedStep) -> str:
    """Give the variable's value as text, or "" if it is not drawn."""
    name, _, attribute = variable.path.partition(".")
    value = value_at(step, slot) if (slot := _slot_of(name, step)) else None
    if attribute:
        value = value_at(step, (value, attribute)) if type(value) is int else None
    thing = step.things.get(value) if type(value) is int else None
    if variable.by_length and thing and thing.kind != "object":
        return str(thing.size)
    return "" if value is None else likeness(step, value)


def _names(variables: list[Variable]) -> str:
    return all_of([f"`{variable.text}`" for variable in variables])


def _only(steps: list[RecordedStep], shown: list[int]) -> list[RecordedStep]:
    """Keep the `shown` steps. Each takes over the count and the output of the steps left out before it."""
    groups = (steps[before + 1 : at + 1] for before, at in zip([-1, *shown], shown, strict=False))
    return [
        replace(
            group[-1],
            number=sum(step.number + 1 for step in group) - 1,
            printed="".join(step.printed for step in group)[-2000:],
        )
        for group in groups
    ]
