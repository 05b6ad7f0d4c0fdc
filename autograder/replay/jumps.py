"""The step that a student most wants to see: the exception, or the write of the wrong value."""

import difflib
import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import Struct

from autograder.marking.results import Failure
from autograder.replay.recording import RecordedFunction, RecordedStep, Recording, Value
from autograder.sandbox.endless import Runaway

# A slot is a thing's number, and the label of one value in it.
Slot = tuple[int, str]

_WRONG, _UNEXPECTED = "the wrong value", "This is the value that the test did not expect."
_TOO_SHORT = "The call ends here, with something missing from the end of what it has made."


def cells_of(step: RecordedStep, thing: int) -> dict[str, Value]:
    return found.cells if (found := step.things.get(thing)) else {}


def value_at(step: RecordedStep, cell: Slot) -> Value | None:
    return cells_of(step, cell[0]).get(cell[1])


def global_frames(step: RecordedStep) -> list[int]:
    return [key for key in step.stack if (frame := step.things[key]) and not frame.title]


def likeness(step: RecordedStep, value: Value | None) -> str:
    """Give all that can be reached from the value, as text. "…" stands for what was not drawn."""
    parts, waiting, seen = [], [value], set()
    while waiting:
        current = waiting.pop()
        parts.append(repr(current))
        if type(current) is int and current not in seen:
            seen.add(current)
            thing = step.things.get(current)
            whole = thing and thing.kind != "table" and thing.size == len(thing.values)
            parts.append(f"{thing and (thing.labels, thing.size)}{'' if whole else '…'}")
            waiting += thing.values if thing else ()
    return " ".join(parts)


class Wrong(NamedTuple):
    """What the test objected to. `path` is as in `Span`, and `owned` are the names that its item owns."""

    failure: Failure = Failure(test="")
    path: tuple[str, ...] = ()
    owned: tuple[str, ...] = ()
    runaway: Runaway | None = None
    # The failure is only the line of a near miss's slip.
    is_slip: bool = False


class Jump(Struct, frozen=True):
    """What a button says after "Jump to", its step, what is said there, and the value to point out."""

    label: str
    step: int
    note: str
    cell: Slot | None = None
    # A loop needs these variables to change, and they do not.
    stuck: tuple[Slot, ...] = ()
    # Something is known to be wrong there.
    alarm: bool = True


def focus_of(found: Recording, failure: Failure) -> int:
    """Find the call that the failure is about. A test may go on to build what it expects, and compare."""
    last = found.calls[-1]
    if last.ending != "done" or last.steps[-1].event == "raise" or failure.subject.startswith("str("):
        return len(found.calls) - 1
    names = [found.functions[call.steps[0].function].name for call in found.calls]
    return max(range(len(names)), key=lambda at: (not names[at].endswith("__"), "__init__" in names[at], at))


def exception(steps: list[RecordedStep]) -> Jump | None:
    """Find where the exception that ended the last call was first raised."""
    at = len(steps) - 1
    raised = [number for number, step in enumerate(steps) if step.event == "raise"]
    # On its way out, the exception may run a `finally`, or leave a `with`.
    if not raised or steps[at].event not in ("raise", "line") or steps[raised[-1]].depth > 1:
        return None
    at = raised.pop()
    while raised and steps[raised[-1]].value == steps[at].value and steps[raised[-1]].depth > steps[at].depth:
        at = raised.pop()
    return Jump("the exception" if steps[at].value else "where it was stopped", at, "")


def wrong_value(
    steps: list[RecordedStep], call: range, wrong: Wrong, line_of: Callable[[RecordedStep], str]
) -> Jump | None:
    """`call` has the steps of the call that the failure is about."""
    subject, first, last = wrong.failure.subject, call[0], call[-1]
    if subject == "printed":
        return _wrong_line(steps, wrong.failure)
    if (subject == "returned" or subject.startswith("str(")) and steps[last].event == "return":
        return _wrong_result(steps[: last + 1], call, wrong, line_of)
    if subject.endswith(" afterwards"):
        argument = value_at(steps[first], (steps[first].stack[-1], subject.split()[0]))
        note = f"The call ends, and no line has changed the part of `{subject.split()[0]}` that is wrong."
        unwritten = Jump(_WRONG, last, note, _descend(steps[last], argument, wrong.path))
        return _last_write(steps[: last + 1], argument, None, wrong.path, first) or (
            unwritten if argument else None
        )
    owner, _, attribute = subject.rpartition(".")
    if cell := _attribute(steps[-1], owner, attribute, wrong.failure.got):
        found = _last_write(steps, value_at(steps[-1], cell), cell, wrong.path, 0)
        # A starting value is seldom the mistake, if a later call should have changed it.
        if owner and (not found or _is_set_up(steps, found.step, call)):
            return Jump(
                _WRONG,
                last,
                f"The call ends, and no line of it has changed the attribute `{attribute}`.",
                cell,
            )
        return found
    # The value may have been returned by a property, for example.
    if steps[-1].event == "return" and steps[-1].value == wrong.failure.got:
        return Jump(_WRONG, len(steps) - 1, _UNEXPECTED)
    return None


def _wrong_result(
    steps: list[RecordedStep], call: range, wrong: Wrong, line_of: Callable[[RecordedStep], str]
) -> Jump | None:
    """The last of the `steps` is the call's return."""
    last, value, line = call[-1], steps[-1].value, line_of(steps[-1])
    if type(value) is int:
        if _is_cut_short(steps[-1], value, wrong.path):
            return Jump("the end", last, _TOO_SHORT)
        return _last_write(steps, value, None, wrong.path, call[0]) or Jump(_WRONG, last, _UNEXPECTED)
    assert isinstance(value, str)
    if value.startswith("<") and not wrong.failure.got.startswith("<"):
        return None  # The test went on to ask this object of a library's, and objects to the answer.
    own_lines = (line_of(steps[at]) for at in call if steps[at].stack[-1] == steps[-1].stack[-1])
    is_whole = not any(steps[at].number for at in call)
    if (
        value == "None"
        and is_whole
        and not any(re.search(r"\b(return|lambda)\b", text) for text in own_lines)
    ):
        return Jump("the end", last, "The call ends without reaching a `return`, so it gives `None`.")
    found = None
    if name := re.fullmatch(r"\s*return (\w+)\s*(#.*)?", line):
        found = _first_wrong_piece(steps, call, name[1], wrong.failure)
        found = found or _last_assignment(steps, call, name[1], line_of)
    return found or Jump(_WRONG, last, _UNEXPECTED)


def _is_cut_short(step: RecordedStep, value: Value | None, path: tuple[str, ...]) -> bool:
    """Say whether the path leads to just past the end of a list."""
    for label in path:
        thing = step.things.get(value) if type(value) is int else None
        if not thing or (thing.kind == "list" and label == str(thing.size)):
            return bool(thing)
        value = thing.cells.get(label)
    return False


def _first_wrong_piece(steps: list[RecordedStep], call: range, name: str, failure: Failure) -> Jump | None:
    """Find where a text that is built piece by piece first leaves the expected one."""
    cell = steps[call[-1]].stack[-1], name
    # Both are written as Python would write them, so they are compared without their last quotes.
    expected, final = failure.expected, str(value_at(steps[call[-1]], cell))
    if not (expected[:1] == final[:1] == "'" and "…" not in expected + final):
        return None
    if expected.startswith(final[:-1]):
        return Jump("the end", call[-1], _TOO_SHORT)
    found = None
    for at in reversed(call[1:]):
        text = value_at(steps[at], cell)
        if type(text) is not str or not final.startswith(text[:-1]) or expected.startswith(text[:-1]):
            break
        found = at
    return _written(steps, found, cell) if found and value_at(steps[found - 1], cell) is not None else None


def _is_set_up(steps: list[RecordedStep], at: int, call: range) -> bool:
    """Say whether the step is in an `__init__` that ran before the call."""
    frame = steps[at].things[steps[at].stack[-1]]
    return at < call[0] and bool(frame and frame.title.endswith(".__init__"))


def no_change(steps: list[RecordedStep], call: range) -> Jump | None:
    """Point out that a call has done nothing that lasts. `last_change` must have found no change."""
    own, end = [steps[at] for at in call], steps[call[-1]]
    is_whole = not any(step.number or step.printed for step in own)
    is_drawn = all("…" not in likeness(step, frame) for step in (own[0], end) for frame in step.stack)
    if is_whole and is_drawn and (end.event, end.value) == ("return", "None") and not global_frames(end):
        note = "The call returns nothing, and it has changed none of the lists and objects that are drawn."
        return Jump("the end", call[-1], note, alarm=False)
    return None


def named_line(steps: list[RecordedStep], functions: list[RecordedFunction], failure: Failure) -> Jump | None:
    """Find the line that the feedback names for a slip: a misspelt `def`, or a line that has just run."""
    for at, step in enumerate(steps):
        function = functions[step.function]
        if function.file == failure.file and failure.code.startswith(("def ", "async def ")):
            # A function's first line is that of its decorator, if it has one.
            if function.name and function.line <= (failure.line or 0) <= step.line:
                return Jump(
                    "the name", at, "This call was made with the name put right. Mend the `def` line."
                )
        elif function.file == failure.file and (step.line, step.event) == (failure.line, "line"):
            return Jump("the slip", at, "The next line has the slip that the feedback names.")
    return None


def last_change(steps: list[RecordedStep], call: range) -> Jump | None:
    """Find the last change to a list or an object, for when the test does not say which value is wrong."""
    for at in reversed(call[1:]):
        before = steps[at - 1].things
        if any(
            thing and thing.kind != "frame" and before.get(key, thing) != thing
            for key, thing in steps[at].things.items()
        ):
            note = "This is the last change that the call makes to a list or an object."
            return Jump("the last change", at, note, alarm=False)
    return None


def last_setting(steps: list[RecordedStep], wrong: Wrong) -> Jump | None:
    """Find the last write to a global variable that the item owns, or else that a notebook's test names."""
    frame = steps[-1].stack[-1]
    for names in (wrong.owned, re.findall(r"\w+", wrong.failure.test.partition(": assert ")[2])):
        cells = [(frame, name) for name in names if name in cells_of(steps[-1], frame)]
        writes = (_last_write(steps, None, cell, (), 0) for cell in cells)
        if last := max(filter(None, writes), key=lambda jump: jump.step, default=None):
            name = last.cell and last.cell[1]
            return Jump(f"where {name} is set", last.step, f"The test looks at `{name}`.", alarm=False)
    return None


def _wrong_line(steps: list[RecordedStep], failure: Failure) -> Jump | None:
    """Find the printed line that is most like the first of the missing lines."""
    # Feedback writes short output as Python would, and has no line break where the test typed an answer.
    expected, got = (re.split(r"\n|\\n", text) for text in (failure.expected, failure.got))
    missing = [line for line in expected if line not in got]
    printed = "".join(step.printed for step in steps).split("\n")
    extra = [line for line in printed if line.strip() and line in failure.got and line not in expected]
    closest = difflib.get_close_matches(missing[0], extra, 1, 0.4) if missing else extra[:1]
    if not closest:
        return None
    wrong = closest[0]
    end = sum(len(line) + 1 for line in printed[: printed.index(wrong)]) + len(wrong)
    at = bisect_left([*accumulate(len(step.printed) for step in steps)], end)
    return Jump("the wrong line", at, "This printed the line that the test did not expect.")


def _last_write(
    steps: list[RecordedStep], value: Value | None, cell: Slot | None, path: tuple[str, ...], start: int
) -> Jump | None:
    """Find the last write to what `path` leads to in `value`, which is in `cell` if that is given."""
    cell = _descend(steps[-1], value, path) or cell

    def seen(step: RecordedStep) -> str:
        return likeness(step, value_at(step, cell) if cell else value)

    # While other objects' methods run, the thing is not drawn at all, which is no change to it.
    thing = cell[0] if cell else value
    drawn = [at for at in range(start, len(steps)) if thing in steps[at].things]
    final = seen(steps[-1])
    at = next((at for before, at in reversed(list(pairwise(drawn))) if seen(steps[before]) != final), None)
    if (
        at is None
        and drawn
        and drawn[0] > start
        and steps[drawn[0]].stack[-1] in _frames_so_far(steps, drawn[0])
    ):
        at = drawn[0]  # This line made it.
    return _written(steps, at, cell) if at else None


def _frames_so_far(steps: list[RecordedStep], at: int) -> set[int]:
    return {step.stack[-1] for step in steps[:at]}


def _last_assignment(
    steps: list[RecordedStep], call: range, name: str, line_of: Callable[[RecordedStep], str]
) -> Jump | None:
    """Find the last assignment to the returned variable, even one that changed nothing.

    `a = b` leads on to `b`.
    """
    frame, found = steps[call[-1]].stack[-1], None
    own = [at for at in call if steps[at].stack[-1] == frame]
    for before, at in reversed(list(pairwise(own))):
        assigned = re.match(rf"\s*{name}\s*(?:=\s*(\w+)\s*(?:#.*)?$|=[^=]|[-+*/%]+=)", line_of(steps[before]))
        if assigned:
            found = _written(steps, at, (frame, name))
            if assigned[1] not in cells_of(steps[at], frame):
                return found
            name = assigned[1]
        elif value_at(steps[before], (frame, name)) != value_at(steps[at], (frame, name)):
            return found or _written(steps, at, (frame, name))
    return found


def _written(steps: list[RecordedStep], at: int, cell: Slot | None) -> Jump:
    if steps[at].number:
        return Jump(_WRONG, at, "The wrong value was written in the steps that are left out.", cell)
    return Jump(_WRONG, at, "The value that the test did not expect was written here.", cell)


def _descend(step: RecordedStep, value: Value | None, path: tuple[str, ...]) -> Slot | None:
    cell = None
    for label in path:
        if type(value) is not int or label not in cells_of(step, value):
            break
        cell = value, label
        value = value_at(step, cell)
    return cell


def _attribute(step: RecordedStep, owner: str, name: str, got: str) -> Slot | None:
    """Find an object's attribute, or else a global variable. Of several, choose the one that holds `got`."""
    owners = [
        key for key, thing in step.things.items() if thing and thing.kind == "object" and thing.title == owner
    ]
    cells = [(key, name) for key in owners or global_frames(step) if name in cells_of(step, key)]
    fitting = cells if len(cells) == 1 else [cell for cell in cells if value_at(step, cell) == got]
    return fitting[0] if len(fitting) == 1 else None
