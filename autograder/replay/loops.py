"""A loop that does not end: its first and last few rounds, and the variables that it never changes."""

import re
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from autograder.replay.jumps import Jump, Slot, cells_of, global_frames, likeness, value_at
from autograder.replay.messages import WHOLE_ROUNDS
from autograder.replay.recording import RecordedStep
from autograder.words import all_of


def endless_loop(
    steps: list[RecordedStep], start: int, line_of: Callable[[RecordedStep], str]
) -> tuple[list[RecordedStep], Jump] | None:
    """Give the steps that are worth showing, if those from `start` on go round a loop."""
    looping = (
        step
        for step in steps[start:]
        if step.event == "line" and re.match(r"\s*(while|for)\b", line_of(step))
    )
    visits = Counter((step.depth, step.line, step.stack[-1]) for step in looping)
    if not (head := min((spot for spot, count in visits.items() if count > 2), default=None)):
        return None
    starts = [
        at
        for at, step in enumerate(steps)
        if (step.depth, step.line, step.stack[-1]) == head and step.event == "line"
    ]
    watched = [at for at in starts if at >= start]
    stuck, moving = _variables(
        [step for step in steps[watched[0] : watched[-1] + 1] if step.stack[-1] == head[2]]
    )
    note = "This loop was still going round when it was stopped."
    note += f" In its last {len(watched) - 1} rounds, {_names(stuck)} never changed." if stuck else ""
    note += f" {_names(moving)} did change." if moving else ""
    # Past the first rounds, a step is shown only if it or the one before is a line's first.
    first, last = starts[: WHOLE_ROUNDS + 1][-1], watched[-WHOLE_ROUNDS - 1 :][0]
    new = {(step.function, step.line): at for at, step in reversed(list(enumerate(steps)))}.values()
    kept = {*range(first + 1), *(at + more for at in new for more in (0, 1)), *range(last, watched[-1] + 1)}
    shown = sorted(at for at in kept if at <= watched[-1])
    return _only(steps, shown), Jump("the endless loop", shown.index(last), note, stuck=tuple(stuck))


def _variables(steps: list[RecordedStep]) -> tuple[list[Slot], list[Slot]]:
    """Give the variables that are the same in all these steps, and the variables that are not."""
    stuck, moving = [], []
    for frame in dict.fromkeys([steps[-1].stack[-1], *global_frames(steps[-1])]):
        for name in cells_of(steps[-1], frame):
            seen = {likeness(step, value_at(step, (frame, name))) for step in steps}
            if len(seen) > 1:
                moving.append((frame, name))
            elif not re.search("…|['\"]<", seen.pop()):  # What is not drawn may well change.
                stuck.append((frame, name))
    return stuck, moving


def _names(cells: list[Slot]) -> str:
    return all_of([f"`{name}`" for _, name in cells])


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
