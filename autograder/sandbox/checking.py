"""Checking what a child sends against the types of its messages. That runs none of the student's code."""

from typing import Any, TypeVar, get_args

import msgspec

from autograder.bridge.messages import Callback

Message = TypeVar("Message")
_CALLBACKS = {kind.__name__: kind for kind in get_args(Callback)}


def read_as(value: Any, kind: type[Message]) -> Message:
    """Convert a value to this type of message. Raise ValueError unless every field has its type."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"a malformed message: {error}") from None


def read_callback(value: Any) -> Callback:
    if not (type(value) is tuple and value and type(value[0]) is str and value[0] in _CALLBACKS):
        raise ValueError("an unknown callback")
    callback: Callback = read_as(value[1:], _CALLBACKS[value[0]])
    return callback
