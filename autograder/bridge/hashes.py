"""Numbers in place of addresses, by which the objects of a student's class hash alike in every run.

An object's number follows from how many were numbered before it. The wire must know about this `__hash__`, so
as not to take it for a method that the student wrote.
"""

import builtins
import itertools
import sys
import weakref
from functools import partial
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# Each number takes about 400 bytes of the student's memory, so further objects keep their address.
_MOST_NUMBERED = 20_000
_FIRST_SWEEP = 16


class _Numbers:
    def __init__(self) -> None:
        # Each address has its number, and a weak reference that removes the entry when the object is freed.
        self.entries: dict[int, tuple[int, Any]] = {}
        # These objects allow no weak reference. They are kept alive, so that no other takes their address.
        self._kept: dict[int, Any] = {}
        self._count, self._sweep_at, self._full = itertools.count(), _FIRST_SWEEP, False

    def add(self, value: object) -> int:
        address = id(value)
        # A full table stays full, because an object that was hashed by address must never get a number later.
        if self._full or len(self.entries) >= _MOST_NUMBERED:
            self._full = True
            return object.__hash__(value)
        if type(value).__weakrefoffset__:
            watcher = weakref.ref(value, partial(self.entries.pop, address))
        else:
            self._sweep()
            watcher, self._kept[address] = None, value
        # The number is scrambled. Otherwise a set would keep the order of insertion, and code that wrongly
        # counts on that would pass.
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


def forget_numbers() -> None:
    global _numbers
    _numbers.entries.clear()
    _numbers = _Numbers()


def number_of(value: object) -> int:
    entry = _numbers.entries.get(id(value))
    return entry[0] if entry else _numbers.add(value)


def written_names(owner: Any) -> tuple[str, ...]:
    """Give the names in a class or module, except those that the grader or Python put there."""
    members = vars(owner).items()
    return tuple(name for name, member in members if member is not number_of and name != "__builtins__")
