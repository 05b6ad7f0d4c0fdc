"""Looking up values in one step of a recording."""

from autograder.replay.recording import RecordedStep, Value

# A thing's number, and the label of one value in it.
Slot = tuple[int, str]


def cells_of(step: RecordedStep, thing: int) -> dict[str, Value]:
    return found.cells if (found := step.things.get(thing)) else {}


def value_at(step: RecordedStep, cell: Slot) -> Value | None:
    return cells_of(step, cell[0]).get(cell[1])


def global_frames(step: RecordedStep) -> list[int]:
    return [key for key in step.stack if (frame := step.things[key]) and not frame.title]


def likeness(step: RecordedStep, value: Value | None) -> str:
    """All that can be reached from it, as text. "…" stands for what was not drawn."""
    parts, waiting, seen = [], [value], set()
    while waiting:
        parts.append(repr(each := waiting.pop()))
        if type(each) is int and each not in seen:
            seen.add(each)
            thing = step.things.get(each)
            whole = thing and thing.kind != "table" and thing.size == len(thing.values)
            parts.append(f"{thing and (thing.labels, thing.size)}{'' if whole else '…'}")
            waiting += thing.values if thing else ()
    return " ".join(parts)
