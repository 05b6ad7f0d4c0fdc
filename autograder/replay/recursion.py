"""A recursion that goes on until Python stops it: its first few calls, and what each was given."""

from collections import Counter
from collections.abc import Sequence

from autograder.replay.jumps import Jump, cells_of, likeness
from autograder.replay.recording import RecordedFunction, RecordedStep, Value
from autograder.words import all_of

# The jump goes to this call of the function, and the replay ends at the later one.
_JUMP_CALL, _LAST_CALL = 4, 10
# The note lists the arguments of this many calls, if none is longer than this.
_LISTED, _LONGEST_VALUE = 6, 12


def endless_recursion(
    steps: list[RecordedStep], start: int, functions: list[RecordedFunction]
) -> tuple[list[RecordedStep], Jump] | None:
    """Give the steps that are worth showing, if the call that begins at `start` is such a recursion."""
    unfinished = _unfinished_calls(steps, start)
    [(function, times)] = Counter(steps[at].function for at in unfinished).most_common(1)
    if times < _JUMP_CALL:
        return None
    calls = [at for at in unfinished if steps[at].function == function][:_LAST_CALL]
    name = functions[function].name
    note = f"`{name}` is called again before it can return, over and over, until Python stops it."
    if said := _arguments([steps[at] for at in calls], functions[function].parameters):
        note = f"{note} {said}"
    return steps[: calls[-1] + 1], Jump("the recursion", calls[_JUMP_CALL - 1], note)


def _unfinished_calls(steps: list[RecordedStep], start: int) -> list[int]:
    """Give the first step of each call that is still running at the last step, outermost first."""
    calls: list[int] = []
    for at in range(start, len(steps)):
        step = steps[at]
        calls = [call for call in calls if steps[call].depth < step.depth or _is_same_call(steps[call], step)]
        if not (calls and _is_same_call(steps[calls[-1]], step)):
            calls.append(at)
    return calls


def _is_same_call(first: RecordedStep, second: RecordedStep) -> bool:
    return first.stack[-1] == second.stack[-1]


def _arguments(calls: list[RecordedStep], parameters: int) -> str:
    """Say how the arguments go from call to call. Each step is the first of its call."""
    same, runs = [], []
    for name in list(cells_of(calls[0], calls[0].stack[-1]))[:parameters]:
        values = [cells_of(step, step.stack[-1]).get(name) for step in calls]
        seen = {likeness(step, value) for step, value in zip(calls, values, strict=True)}
        if len(seen) == 1 and "…" not in seen.pop():
            same.append(f"`{name}`")
        elif all(type(value) is str and len(value) <= _LONGEST_VALUE for value in values):
            runs.append(f"`{name}` is {_first_few(values)}")
        elif len(set(sizes := list(map(_size_of, calls, values)))) > 1 and None not in sizes:
            runs.append(f"`len({name})` is {_first_few(sizes)}")
    if runs:
        return f"From call to call, {' and '.join(runs[:2])}"
    return f"Each of these calls gets the same {all_of(same)}." if 0 < len(same) == parameters else ""


def _size_of(step: RecordedStep, value: Value | None) -> int | None:
    thing = step.things.get(value) if type(value) is int else None
    return thing.size if thing and thing.kind in ("list", "set", "dict") else None


def _first_few(values: Sequence[object]) -> str:
    return ", ".join([*map(str, values[:_LISTED]), "…"]).replace("`", "")
