"""Telling whether anything that the test modules hold has changed, so that they must be imported anew."""

import datetime
import functools
import gc
import re
import types
from collections import defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from operator import is_
from pathlib import PurePath
from types import ModuleType
from typing import Any

from autograder.bridge.proxies import is_remote

_MAX_OBJECTS = 200_000
_UNCHANGING = (
    *(str, bytes, int, float, complex, range, type(None), type(...), Decimal, Fraction, PurePath, re.Pattern),
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo, types.CodeType, types.ModuleType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, types.GenericAlias, types.UnionType, slice),
)
# All that one of these holds is other objects, which the garbage collector can list.
_SEE_THROUGH = (
    *(object, tuple, frozenset, list, dict, set, deque, defaultdict, types.MappingProxyType, types.CellType),
    *(types.SimpleNamespace, types.MethodType, types.BuiltinFunctionType, functools.partial),
    *(property, staticmethod, classmethod, Exception),
)
_SIZED = (list, dict, set, deque)
# Python puts these entries in a module, or `imports.py` adds them.
_NOT_THE_TESTS = {"__builtins__", "__spec__", "__loader__", "__getattr__", "_import_work_", "_assert_"}
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


class HeldState:
    def __init__(self, modules: dict[str, ModuleType], others: list[Any]) -> None:
        """`others` are further objects that tests get, such as their parameters."""
        self._modules = modules
        self._holders: list[Any] = [vars(module) for module in modules.values()]
        # An iterator, a file or an array can change in ways that cannot be seen.
        self._hidden = False
        held = [
            value for names in self._holders for name, value in names.items() if name not in _NOT_THE_TESTS
        ]
        self._walk([*held, *others])
        self._sized = [holder for holder in self._holders if type(holder) in _SIZED]
        self._before = self._look()

    def changed(self) -> bool:
        if self._hidden:
            return True
        (sizes, held), (old_sizes, old_held) = self._look(), self._before
        return sizes != old_sizes or len(held) != len(old_held) or not all(map(is_, held, old_held))

    def _look(self) -> tuple[list[int], list[Any]]:
        return list(map(len, self._sized)), gc.get_referents(*self._holders)

    def _walk(self, waiting: list[Any]) -> None:
        seen = set(map(id, self._holders))
        for value in waiting:
            if id(value) not in seen and not self._hidden:
                seen.add(id(value))
                waiting += self._held_by(value)
                self._hidden |= len(seen) > _MAX_OBJECTS

    def _held_by(self, value: Any) -> list[Any]:
        kind = type(value)
        if is_remote(value) or (issubclass(kind, _UNCHANGING) and kind.__module__ not in self._modules):
            return []
        if issubclass(kind, type):
            if value.__module__ not in self._modules:
                return []
            # `vars` gives a read-only view, so this takes the dict behind it.
            return [*gc.get_referents(vars(value)), *value.__bases__]
        if kind is types.FunctionType:
            if value.__module__ not in self._modules and not value.__closure__:
                return []
            return [vars(value), value.__defaults__, value.__kwdefaults__, value.__closure__]
        if kind.__module__ == "typing" or kind.__name__ in ("_abc_data", "_tuplegetter"):
            return []
        built_in = next(
            base
            for base in kind.__mro__
            if not base.__flags__ & _HEAP_TYPE or base.__flags__ & _IMMUTABLE_TYPE
        )
        self._hidden |= built_in not in _SEE_THROUGH and not issubclass(built_in, _UNCHANGING)
        getattr(value, "__dict__", None)  # Python makes it on first use, which would look like a change.
        if kind is not tuple:
            self._holders.append(value)
        return gc.get_referents(value)
