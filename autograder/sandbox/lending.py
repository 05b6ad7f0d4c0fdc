"""Which of a test's own objects student code may be given, and what it may do with them.

Student code must not reach the test's globals, frames or files through them. So an object is lent only if its
methods are the author's own, or those of a few library classes that can do nothing but hold data.
"""

import abc
import array
import functools
import io
import queue
import random
import sys
import typing
from collections.abc import Iterator
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, MethodWrapperType, SimpleNamespace
from typing import Any

from autograder.bridge.objects import is_library
from autograder.bridge.proxies import SPECIALS
from autograder.bridge.values import CONTAINERS, UNDERLYING

_HARMLESS = (object, abc.ABC, typing.Generic, SimpleNamespace, array.array, *UNDERLYING, *CONTAINERS.values())
_HARMLESS_FAMILIES = (BaseException, Enum, io.IOBase, Iterator, queue.Queue, random.Random)
_HARMLESS_MODULES = (
    "collections",
    "collections.abc",
    "datetime",
    "io",
    "_io",
    "_random",
    "typing",
    "unittest.mock",
)
# These can only be called: their attributes lead to the test's data.
FUNCTION_TYPES = (FunctionType, MethodType, BuiltinFunctionType, MethodWrapperType, functools.partial)
_NAMES = ("__name__", "__qualname__", "__doc__", "__dict__", "__dataclass_fields__")


def can_lend(kind: type) -> bool:
    if kind.__name__ == "_TemporaryFileWrapper":
        return True
    return all(
        not is_library(base.__module__)
        or base in _HARMLESS
        or base.__module__ in _HARMLESS_MODULES
        or issubclass(base, _HARMLESS_FAMILIES)
        for base in kind.__mro__
    )


def may_do(operation: str, target: Any, *arguments: Any) -> bool:
    """Say whether student code may do this operation on `target`, which is known to have been lent."""
    if operation == "special":
        return arguments[0] in SPECIALS
    if operation in ("getattr", "setattr", "delattr"):
        return type(arguments[0]) is str and _may_touch(target, arguments[0], reading=operation == "getattr")
    return operation in ("call", "str", "dir", "copy", "deepcopy", "getitem", "await")


def _may_touch(target: Any, name: str, reading: bool) -> bool:
    mock = sys.modules.get("unittest.mock")
    if mock and issubclass(type(target), mock.NonCallableMock):
        # A mock's own interface is the test's evidence, and `configure_mock` follows dotted names.
        return not (name.startswith("_") or name == "method_calls" or hasattr(mock.NonCallableMock, name))
    if name == "__init__":  # A library's `__init__` could be made to open another file.
        return reading and not is_library(getattr(type(target).__init__, "__module__", "builtins"))
    if name.startswith("__"):
        return reading and name in _NAMES and not (name == "__dict__" and callable(target))
    # A format string can name any attribute of its arguments.
    text = issubclass(target if isinstance(target, type) else type(target), str)
    return not (text and name.startswith("format"))
