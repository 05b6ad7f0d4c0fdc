"""What a top-level statement did, so that it need not run again before every test."""

import gc
import marshal
import os
import sys
from collections.abc import Iterable, Iterator
from operator import is_
from random import Random
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.sandbox.child import environment

_MAX_OBJECTS = 100_000
_MAX_BYTES = 2_000_000
# Not sets, whose copies may come in another order.
_PLAIN = (int, float, bool, str, bytes, type(None), tuple, list, dict)


class Before:
    """The student's `modules` just before a statement runs in `names`."""

    def __init__(self, modules: Iterable[str], names: dict[str, Any]) -> None:
        self._modules, self._names, self._bound = set(modules), names, dict(names)
        self._held, self._outside = self._objects(), _outside()

    def unchanged(self) -> bool:
        if self._held is None or self._outside != _outside() or (now := self._objects()) is None:
            return False
        return len(now) == len(self._held) and all(map(is_, now, self._held))

    def result(self) -> bytes | None:
        """What `replay` needs, if all that the statement did was to give names to new, plain data."""
        # These change in ways that cannot be seen.
        if "numpy" in sys.modules or any(
            issubclass(type(each), Iterator | Random) for each in self._held or ()
        ):
            return None
        after = dict(self._names)
        new = {name: each for name, each in after.items() if self._bound.get(name, self) is not each}
        if not (self._bound.keys() <= after.keys() and self._new_and_plain(new)):
            return None
        self._names.clear()
        self._names.update(self._bound)
        alone = self.unchanged()
        self._names.update(new)
        packed = marshal.dumps((new, environment.chance()))
        return packed if alone and len(packed) <= _MAX_BYTES else None

    def _new_and_plain(self, value: Any) -> bool:
        old, found = {id(each) for each in self._held or ()}, [value]
        for each in found:
            shared = type(each) in (list, dict) and id(each) in old
            if shared or type(each) not in _PLAIN or len(found) > _MAX_OBJECTS:
                return False
            found += self._held_by(each)
        return True

    def _objects(self) -> list[Any] | None:
        """Every object that the modules hold, in a fixed order; None if that cannot be told."""
        found: list[Any] = [vars(sys.modules[name]) for name in self._modules if name in sys.modules]
        seen: set[int] = set()
        for each in found:
            if len(found) > _MAX_OBJECTS or type(each).__name__ in ("bytearray", "array", "ndarray"):
                return None
            if id(each) not in seen:
                seen.add(id(each))
                found += self._held_by(each)
        return found

    def _held_by(self, value: Any) -> Iterable[Any]:
        if isinstance(value, ModuleType | CodeType) or value is vars(sys.modules["builtins"]):
            return ()
        if isinstance(value, type | FunctionType) and value.__module__ not in self._modules:
            return ()
        return (*dict.keys(value), *dict.values(value)) if type(value) is dict else gc.get_referents(value)


def replay(result: bytes, names: dict[str, Any]) -> None:
    new, chance = marshal.loads(result)
    names.update(new)
    environment.set_chance(chance)


def _outside() -> object:
    """What else a statement may have prepared for the functions."""
    try:
        return sys.getrecursionlimit(), {each.name: each.stat().st_size for each in os.scandir()}
    except OSError:
        return object()
