"""Repeatable values in place of addresses and the clock, so that a file always gets the same verdict.

Python hashes most objects by their address, so a set of them comes out in another order each time. Here an
object's number follows from how many were numbered before it. `sandbox/repeats.py` puts the calls in.
"""

import builtins
import itertools
import os
import sys
import weakref
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# Built-in names that no source can spell: a decorator for classes, and a wrapper for `id` and the clocks.
CLASS, FUNCTION = "<repeatable class>", "<repeatable function>"
# The first count from 1970, and the others from when the machine started.
_CALENDARS, _TIMERS = ("time", "now", "utcnow"), ("monotonic", "perf_counter", "process_time")
CLOCKS = {"getpid", *_CALENDARS, *_TIMERS, *(f"{name}_ns" for name in ("time", *_TIMERS))}
_SOME_RECENT_TIME = 1_700_000_000
# Each number takes about 400 bytes of the student's memory, so further objects keep their address.
_MOST_NUMBERED = 20_000
_FIRST_SWEEP = 16


class _Numbers:
    def __init__(self) -> None:
        # By address: the number, and a weak reference that removes the entry when the object goes.
        self.entries: dict[int, tuple[int, Any]] = {}
        # Objects that allow no weak reference. They are kept, so that no other takes their address.
        self._kept: dict[int, Any] = {}
        self._count, self._sweep_at, self._full = itertools.count(), _FIRST_SWEEP, False

    def add(self, value: object) -> int:
        address = id(value)
        # Once full, always full: an object that was given its address must never get a number later.
        if self._full or len(self.entries) >= _MOST_NUMBERED:
            self._full = True
            return object.__hash__(value)
        if type(value).__weakrefoffset__:
            watcher = weakref.ref(value, partial(self.entries.pop, address))
        else:
            self._sweep()
            watcher, self._kept[address] = None, value
        # Scrambled, or a set would keep the order of insertion, and code that counts on that would pass.
        number = abs(hash((next(self._count), 0))) % 2**32
        return self.entries.setdefault(address, (number, watcher))[0]

    def _sweep(self) -> None:
        """Let go of the kept objects that nothing else holds."""
        if len(self._kept) < self._sweep_at:
            return
        alone = {0: object()}
        for address in list(self._kept):
            if sys.getrefcount(self._kept.get(address)) == sys.getrefcount(alone.get(0)):
                self.entries.pop(address, None)
                self._kept.pop(address, None)
        self._sweep_at = 2 * len(self._kept) + _FIRST_SWEEP


_numbers = _Numbers()
# What the clock last showed to a seed, in seconds. It is None until the test first asks.
_seconds: float | None = None


def install() -> None:
    vars(builtins).update({CLASS: _hash_by_number, FUNCTION: _replace_function})


def restart(*, loading: bool) -> None:
    """Objects that top-level code has made keep their numbers during the test."""
    global _numbers, _seconds
    _seconds = None
    if loading:
        _numbers.entries.clear()
        _numbers = _Numbers()


def number_of(value: object) -> int:
    entry = _numbers.entries.get(id(value))
    return entry[0] if entry else _numbers.add(value)


def written_names(owner: Any) -> tuple[str, ...]:
    """The names in a class or module, without what was put there for it."""
    members = vars(owner).items()
    return tuple(name for name, member in members if member is not number_of and name != "__builtins__")


def _hash_by_number(kind: Any) -> Any:
    """It runs after the class's own decorators, which may give it a hash or take that away."""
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
    """A function of the student's own, or a clock that a test has patched, stays as it is."""
    if function is id:
        return number_of
    if type(function) is BuiltinFunctionType and function.__name__ in CLOCKS:
        return partial(_read_clock, function)
    return function


def _read_clock(clock: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """A reading of the same type as the real one, drawn from the test's seed as a missing seed is."""
    global _seconds
    real, name = clock(*args, **keywords), clock.__name__.removesuffix("_ns")
    fraction = int.from_bytes(os.urandom(6)) / 2**48
    _seconds = fraction * 1e6 if _seconds is None else _seconds + 1 + fraction
    seconds = _seconds + _SOME_RECENT_TIME if name in _CALENDARS else _seconds
    if isinstance(real, float):
        return seconds
    if isinstance(real, int):
        return int(seconds) if name == "getpid" else int(seconds * 1e9)
    return type(real).fromtimestamp(seconds, real.tzinfo)
