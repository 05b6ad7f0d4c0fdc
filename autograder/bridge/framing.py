"""How a message lies on the pipe between the grader and a child: its length in four bytes, then JSON."""

import builtins
import json
from collections.abc import Callable
from typing import Any

from autograder.bridge.values import TooBig

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

_from_json = json.JSONDecoder().decode


def read_message(data: bytes) -> Any:
    return _from_json(data.decode())


def frame(data: bytes) -> bytes:
    return len(data).to_bytes(4, "big") + data


def read_frame(read: Callable[[int], bytes], most: int) -> bytes:
    """Read one message, which begins with its length. Raise EOFError if the other side has gone."""
    data, size = bytearray(), None
    while size is None or len(data) < size:
        if not (chunk := read(1 << 16)):
            raise EOFError
        data += chunk
        if size is None and len(data) >= 4:
            size = int.from_bytes(data[:4], "big") + 4
            if size > most + 4:
                raise TooBig
    # The two sides take turns, so nothing may follow the message.
    if len(data) > size:
        raise ValueError("stray bytes follow a message")
    return bytes(data[4:])
