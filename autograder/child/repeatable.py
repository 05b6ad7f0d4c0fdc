"""Repeatable values in place of addresses and the clock, so that a file always gets the same verdict.

Python hashes most objects by their address, so a set of them comes out in another order each time. Here
they hash by `bridge.hashes` instead. `sandbox/repeats.py` puts the calls in.
"""

import builtins
import os
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType
from typing import Any

from autograder.bridge.constants import CALENDARS, CLOCKS, REPEATABLE_CLASS, REPEATABLE_FUNCTION
from autograder.bridge.hashes import forget_numbers, number_of

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

_SOME_RECENT_TIME = 1_700_000_000


# The clock last showed this many seconds to a random seed. It is None until the test first asks.
_seconds: float | None = None


def install() -> None:
    vars(builtins).update({REPEATABLE_CLASS: _hash_by_number, REPEATABLE_FUNCTION: _replace_function})


def restart(*, loading: bool) -> None:
    """Restart the clock. Objects that top-level code has made keep their numbers during the test."""
    global _seconds
    _seconds = None
    if loading:
        forget_numbers()


def _hash_by_number(kind: Any) -> Any:
    """Make a class's objects hash by number.

    This runs after the class's own decorators, which may give it a hash or take that away.
    """
    # A protocol would demand the new member of all its instances.
    if not issubclass(type(kind), type) or vars(kind).get("_is_protocol"):
        return kind
    owner = next(base for base in kind.__mro__ if vars(base).get("__hash__", number_of) is not number_of)
    written = vars(owner)["__hash__"]
    if owner is object and kind.__hash__ is not number_of:
        type.__setattr__(kind, "__hash__", number_of)
    elif owner is kind and written is object.__hash__:
        # The student wrote this member, so it must not be hidden as `number_of` is.
        type.__setattr__(kind, "__hash__", lambda self: number_of(self))
    elif owner is not object and kind.__hash__ is number_of:
        # A mixin's number must not hide the hash of a later base, such as `tuple`.
        type.__setattr__(kind, "__hash__", written)
    return kind


def _replace_function(function: Any) -> Any:
    """Give a repeatable version of `id` or a real clock.

    A function of the student's own, or a clock that a test has patched, stays as it is.
    """
    if function is id:
        return number_of
    if type(function) is BuiltinFunctionType and function.__name__ in CLOCKS:
        return partial(_read_clock, function)
    return function


def _read_clock(clock: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """Give a reading of the same type as the real one, but drawn from the test's random seed."""
    global _seconds
    real, name = clock(*args, **keywords), clock.__name__.removesuffix("_ns")
    fraction = int.from_bytes(os.urandom(6)) / 2**48
    _seconds = fraction * 1e6 if _seconds is None else _seconds + 1 + fraction
    seconds = _seconds + _SOME_RECENT_TIME if name in CALENDARS else _seconds
    if isinstance(real, float):
        return seconds
    if isinstance(real, int):
        return int(seconds) if name == "getpid" else int(seconds * 1e9)
    return type(real).fromtimestamp(seconds, real.tzinfo)
