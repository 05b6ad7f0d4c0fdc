"""Having a child record the student's lines, and reading what it sends. None of that is trusted."""

import contextlib
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from autograder.sandbox.child.recorder import MAX_CALLS, MAX_KEPT
from autograder.sandbox.child.sketch import MAX_THINGS
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.limits import FROM_STUDENT_CODE, RAN_ON, Stopped

_MAX_LETTERS = 3_000_000
Text = Annotated[str, Meta(max_length=1000)]
Number = Annotated[int, Meta(ge=0, lt=2**31)]
Value = Text | Number


class Order(NamedTuple):
    """What to record. A step is one line, return or exception, and they are numbered from 0."""

    # How many steps to keep at the start of each call, and after how many to give up following it.
    first: int
    most: int
    # Further steps to keep: each start and end.
    wanted: tuple[tuple[int, int], ...] = ()
    # Giving up stops the child, for a call that would not end.
    halts: bool = False


class Thing(Struct, frozen=True, array_like=True):
    """A box in the drawing. See `child.sketch`."""

    kind: Literal["frame", "list", "set", "dict", "object", "table"]
    title: Text
    labels: Annotated[tuple[Text, ...], Meta(max_length=100)]
    values: Annotated[tuple[Value, ...], Meta(max_length=100)]
    size: Number

    @property
    def cells(self) -> dict[str, Value]:
        """By what the viewer calls each."""
        if self.kind == "set":
            return {str(each): each for each in self.values}
        labelled = self.labels and self.kind != "table"
        return dict(zip(self.labels if labelled else map(str, range(100)), self.values, strict=False))


class Step(Struct, frozen=True, array_like=True):
    number: Number
    # A "line" is about to run. An "end" comes after a top-level statement.
    event: Literal["line", "return", "yield", "raise", "end"]
    function: Number
    line: Number
    depth: Number
    # The frames, outermost first. One with no title holds global variables.
    stack: Annotated[tuple[Number, ...], Meta(min_length=1, max_length=12)]
    # What was returned, or the exception in words.
    value: Value
    # Since the last step that was kept.
    printed: Annotated[str, Meta(max_length=5000)]
    # As it is sent: what differs from the step before, with None for what has gone. Once it is read: all.
    things: dict[Number, Thing | None]


class Call(Struct, frozen=True, array_like=True):
    request: Number
    kind: Literal["call", "program", "question", "look"]
    start: Number
    end: Number
    # "open" if the child was stopped in it, and "lost" if it could not be followed to its end.
    ending: Literal["done", "open", "endless", "lost"]
    # The step from which an endless call's last rounds were watched, else its start.
    watched: Number
    steps: list[Step]


class Function(Struct, frozen=True, array_like=True):
    file: Text
    line: Number
    # Empty for the top level.
    name: Text
    parameters: Number


class _Sent(Struct, frozen=True, array_like=True):
    functions: Annotated[list[Function], Meta(max_length=10_000)]
    calls: Annotated[list[Call], Meta(max_length=MAX_CALLS)]


class Recording(Struct, frozen=True):
    functions: list[Function]
    calls: list[Call]
    # The child was stopped for what its last line did, such as a forbidden call, and not for running on.
    refused: bool = False


def finish(talk: Conversation) -> Recording | None:
    """End the recording that `talk.to_record` began. None if it is empty, lost or malformed."""
    sent, talk.to_record = next(iter(talk.last_recording), None), None
    if not talk.stopped:
        with contextlib.suppress(*FROM_STUDENT_CODE):
            sent = talk.request("recorded", ())
    if type(sent) is not str or len(sent) > _MAX_LETTERS:
        return None
    try:
        found = read(sent)
    except (msgspec.DecodeError, ValueError):
        return None
    refused = isinstance(talk.stopped, Stopped) and talk.stopped.reason not in RAN_ON
    return found and replace(found, refused=refused)


def read(text: str) -> Recording | None:
    sent = msgspec.json.decode(text, type=_Sent)
    steps = [step for call in sent.calls for step in call.steps]
    if len(steps) > 4 * MAX_KEPT:
        raise ValueError("too many steps")
    things: dict[int, Thing | None] = {}
    for step in steps:
        things = {number: each for number, each in (things | step.things).items() if each}
        frames = [things.get(number) for number in step.stack]
        if len(things) > MAX_THINGS + len(frames) or step.function >= len(sent.functions) or None in frames:
            raise ValueError("a malformed step")
        step.things.clear()
        step.things.update(things)
    calls = [call for call in sent.calls if call.steps]
    return Recording(sent.functions, calls) if calls else None
