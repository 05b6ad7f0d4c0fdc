"""Having a child record the student's lines, and reading what it sends. None of that is trusted."""

import contextlib
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from autograder.replay.messages import MAX_CALLS, MAX_KEPT, MAX_THINGS, Order
from autograder.sandbox.conversation import Conversation, Scheduled
from autograder.sandbox.limits import FROM_STUDENT_CODE, RAN_ON, Stopped

_MAX_LETTERS = 3_000_000
Text = Annotated[str, Meta(max_length=1000)]
Number = Annotated[int, Meta(ge=0, lt=2**31)]
Value = Text | Number


class Thing(Struct, frozen=True, array_like=True):
    """A box in the drawing. See `child.sketch`."""

    kind: Literal["frame", "list", "set", "dict", "object", "table"]
    title: Text
    labels: Annotated[tuple[Text, ...], Meta(max_length=100)]
    values: Annotated[tuple[Value, ...], Meta(max_length=100)]
    size: Number

    @property
    def cells(self) -> dict[str, Value]:
        """The values, by the label that the viewer gives each."""
        if self.kind == "set":
            return {str(value): value for value in self.values}
        labelled = self.labels and self.kind != "table"
        return dict(zip(self.labels if labelled else map(str, range(100)), self.values, strict=False))


class RecordedStep(Struct, frozen=True, array_like=True):
    number: Number
    # A "line" is about to run. An "end" comes after a top-level statement.
    event: Literal["line", "return", "yield", "raise", "end"]
    function: Number
    line: Number
    depth: Number
    # The frames come outermost first. One with no title holds global variables.
    stack: Annotated[tuple[Number, ...], Meta(min_length=1, max_length=12)]
    # The value is what was returned, or the exception in words.
    value: Value
    # This was printed since the last step that was kept.
    printed: Annotated[str, Meta(max_length=5000)]
    # The child sends only what differs from the step before, with None for what has gone. `read` fills in the
    # rest.
    things: dict[Number, Thing | None]


class Call(Struct, frozen=True, array_like=True):
    request: Number
    kind: Literal["call", "program", "question", "look"]
    start: Number
    end: Number
    # A call is "open" if the child was stopped in it, and "lost" if it could not be followed to its end.
    ending: Literal["done", "open", "endless", "lost"]
    # An endless call's last rounds were watched from this step. For any other call it is the start.
    watched: Number
    steps: list[RecordedStep]


class RecordedFunction(Struct, frozen=True, array_like=True):
    file: Text
    line: Number
    # The name is empty for the top level.
    name: Text
    parameters: Number


class _Sent(Struct, frozen=True, array_like=True):
    functions: Annotated[list[RecordedFunction], Meta(max_length=10_000)]
    calls: Annotated[list[Call], Meta(max_length=MAX_CALLS)]


class Recording(Struct, frozen=True):
    functions: list[RecordedFunction]
    calls: list[Call]
    # The child was stopped for what its last line did, such as a forbidden call, and not for running on.
    refused: bool = False


def starting_at(call: int, order: Order) -> Scheduled:
    """Give the request that has the child record from the test's call of this number on."""
    return Scheduled(call, "record", tuple(order))


def finish(conversation: Conversation) -> Recording | None:
    """End the recording that `starting_at` began. Give None if it is empty, lost or malformed."""
    sent, conversation.scheduled = conversation.last_trace, None
    if not conversation.stopped:
        with contextlib.suppress(*FROM_STUDENT_CODE):
            sent = conversation.request("recorded", ())
    if type(sent) is not str or len(sent) > _MAX_LETTERS:
        return None
    try:
        found = read(sent)
    except (msgspec.DecodeError, ValueError):
        return None
    refused = isinstance(conversation.stopped, Stopped) and conversation.stopped.reason not in RAN_ON
    return found and replace(found, refused=refused)


def read(text: str) -> Recording | None:
    sent = msgspec.json.decode(text, type=_Sent)
    steps = [step for call in sent.calls for step in call.steps]
    if len(steps) > 4 * MAX_KEPT:
        raise ValueError("too many steps")
    things: dict[int, Thing | None] = {}
    for step in steps:
        things = {number: thing for number, thing in (things | step.things).items() if thing}
        frames = [things.get(number) for number in step.stack]
        if len(things) > MAX_THINGS + len(frames) or step.function >= len(sent.functions) or None in frames:
            raise ValueError("a malformed step")
        step.things.clear()
        step.things.update(things)
    calls = [call for call in sent.calls if call.steps]
    return Recording(sent.functions, calls) if calls else None
