"""One list or object that is in several places of another, as `[row] * 4` does."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from autograder.replay.jumps import Jump, Slot, cells_of
from autograder.replay.recording import RecordedStep


class Sharing(NamedTuple):
    """From this step on, `holder` has `thing` more than once."""

    step: int
    holder: int
    thing: int


def with_sharing(jump: Jump | None, steps: list[RecordedStep], call: range) -> Jump | None:
    """Have the jump name the sharing that the call leaves behind, where that may be the mistake.

    A wrong value that was written into the shared thing keeps its jump. A wrong value elsewhere has
    nothing to do with the sharing.
    """
    found = _left_by(steps, call)
    if not (jump and jump.cell):
        return _to_its_start(steps, found[0]) if found else jump
    for sharing in found:
        if jump.cell[0] in _reached_from(steps[call[-1]], [sharing.thing]) or jump.cell[0] == sharing.holder:
            if sharing.step >= jump.step or not _places(steps[jump.step], sharing)[1:]:
                return _to_its_start(steps, sharing)
            if jump.cell[0] != sharing.holder:
                note = (
                    f"{_one_and_the_same(steps[jump.step], sharing)}, so this line changed them all at once."
                )
                return replace(jump, note=note)
    return jump


def _to_its_start(steps: list[RecordedStep], sharing: Sharing) -> Jump:
    step = steps[sharing.step]
    note = f"{_one_and_the_same(step, sharing)}, so a change to one is a change to all."
    return Jump(f"the shared {_noun(step, sharing.thing)}", sharing.step, note, _places(step, sharing)[1])


def _left_by(steps: list[RecordedStep], call: range) -> list[Sharing]:
    """Give each sharing that lasts in the call's result or arguments, the earliest first.

    One that is older than the call counts from when the call changes the shared thing, if it ever does.
    """
    first, last = steps[call[0]], steps[call[-1]]
    given = [value for frame in first.stack for value in cells_of(first, frame).values()]
    found = []
    for holder in _reached_from(last, [last.value, *given]):
        for thing in _repeated(last, holder):
            shared = [at for at in call if thing in _repeated(steps[at], holder)]
            if shared[0] == call[0]:
                shared = [at for at in shared if steps[at].things[thing] != first.things[thing]]
            found += [Sharing(at, holder, thing) for at in shared[:1]]
    return sorted(found)


def _repeated(step: RecordedStep, holder: int) -> list[int]:
    """Give the things that can change, and that this list or dict holds more than once."""
    box = step.things.get(holder)
    if not box or box.kind not in ("list", "dict"):
        return []
    held = Counter(value for value in box.values if type(value) is int)
    things = ((number, step.things.get(number)) for number, times in held.items() if times > 1)
    return [number for number, thing in things if thing and thing.title not in ("tuple", "frozenset")]


def _reached_from(step: RecordedStep, values: list[str | int]) -> list[int]:
    reached = [value for value in values if type(value) is int]
    for number in reached:
        inner = dict.fromkeys(cells_of(step, number).values())
        reached += [value for value in inner if type(value) is int and value not in reached]
    return reached


def _places(step: RecordedStep, sharing: Sharing) -> list[Slot]:
    cells = cells_of(step, sharing.holder)
    return [(sharing.holder, label) for label, value in cells.items() if value == sharing.thing]


def _one_and_the_same(step: RecordedStep, sharing: Sharing) -> str:
    holder = _name_of(step, sharing.holder)
    first, second, *others = (f"`{holder}[{label}]`" for _, label in _places(step, sharing))
    places = f"{first}, {second} and {len(others)} more" if others else f"{first} and {second}"
    return f"{places} are one and the same {_noun(step, sharing.thing)}"


def _noun(step: RecordedStep, number: int) -> str:
    thing = step.things[number]
    return thing.kind if thing and thing.kind != "table" else "object"


def _name_of(step: RecordedStep, wanted: int) -> str:
    """Give the shortest way to write the thing in the code that is running."""
    names = dict.fromkeys(reversed(step.stack), "")
    waiting = list(names)
    for holder in waiting:
        kind = box.kind if (box := step.things.get(holder)) else ""
        for label, value in cells_of(step, holder).items():
            if type(value) is int and value not in names:
                part = {"frame": label, "object": f".{label}"}.get(kind, f"[{label}]")
                names[value] = names[holder] + part
                waiting.append(value)
    # A result that no variable holds has no name of its own.
    return names.get(wanted, "result" if wanted == step.value else "result[…]").replace("`", "")
