"""The child's side of the wire: the student's objects stay here, and cross as numbers."""

import builtins
from collections.abc import Callable
from enum import Enum
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

from autograder.sandbox.child.wire import ABILITIES, KINDS, Wire

# What a subclass of a built-in type really holds, whatever its methods claim.
_UNDERLYING: dict[type, Callable[[Any], Any]] = {
    tuple: lambda value: tuple(tuple.__iter__(value)),
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
}
_SPECIAL = {f"__{name}__" for name in ABILITIES}
_NEVER = object()


class ChildWire(Wire):
    def __init__(self, call_back: Callable[[int, tuple[Any, ...], dict[str, Any]], Any]) -> None:
        super().__init__(-1)
        self._call_back = call_back
        self._objects: list[Any] = []
        self._object_numbers: dict[int, int] = {}
        self._callbacks: dict[int, Callable[..., Any]] = {}
        self._callback_numbers: dict[int, int] = {}

    def encode_other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if id(value) in self._callback_numbers:
            return ["callback", self._callback_numbers[id(value)]]
        if issubclass(kind, type) and issubclass(value, BaseException):
            return self._encode_error_class(value, depth)
        for name, base in KINDS.items():
            if issubclass(kind, base):
                return self.share(value, name, kind.__name__, depth)
        for base, underlying in _UNDERLYING.items():
            if issubclass(kind, base):
                data = self.encode(underlying(value), depth + 1)
                keeps_attributes = base is tuple or issubclass(kind, Enum)
                return ["object", self.number(value), label(value), data, ""] if keeps_attributes else data
        return ["object", self.number(value), label(value), None, abilities(kind)]

    def decode_other(self, tag: str, fields: list[Any], depth: int) -> Any:
        if tag == "object":
            return self._objects[fields[0]]
        if tag == "builtin":
            return getattr(builtins, fields[0])
        callback = self._callback(fields[0])
        return iter(callback, _NEVER) if tag == "iterator" else callback

    def number(self, value: Any) -> int:
        if id(value) not in self._object_numbers:
            self._object_numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        return self._object_numbers[id(value)]

    def _encode_error_class(self, kind: type, depth: int) -> list[Any]:
        if getattr(builtins, kind.__name__, None) is kind:
            return ["builtin", kind.__name__]
        bases = [base for base in kind.__bases__ if issubclass(base, BaseException)]
        return [
            "error",
            self.number(kind),
            kind.__name__,
            str(kind.__module__),
            *self.encode_all(bases, depth),
        ]

    def _callback(self, number: int) -> Callable[..., Any]:
        # A real function, so that it binds like a method when it is set on a class.
        def callback(*args: Any, **kwargs: Any) -> Any:
            return self._call_back(number, args, kwargs)

        if number not in self._callbacks:
            self._callbacks[number] = callback
            self._callback_numbers[id(callback)] = number
        return self._callbacks[number]


def abilities(kind: type) -> str:
    """What can be done with its objects, so that `callable(x)` and the like tell the truth in a test."""
    if kind is FunctionType:
        return "call"
    special = {name for base in kind.__mro__ for name in _SPECIAL & vars(base).keys()}
    return " ".join(sorted(name.strip("_") for name in special)) + " generator" * (kind is GeneratorType)


def label(value: Any) -> str:
    """What feedback calls this object. Making it runs none of the student's code."""
    kind = type(value)
    if issubclass(kind, Enum):
        return f"{kind.__name__}.{value._name_}"
    if kind is ModuleType:
        return str(value.__name__)
    if issubclass(kind, type | FunctionType | MethodType | BuiltinFunctionType):
        return str(getattr(value, "__qualname__", "function"))
    return f"<{kind.__name__}>"
