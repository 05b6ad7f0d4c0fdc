"""Proxies for objects that live in the other process.

Each class in that process has a mirror class in this one, and a proxy is an instance of its class's mirror.
So `type`, `isinstance` and `except` work as they would in one process.
"""

import builtins
import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

_BINARY = "add sub mul truediv floordiv mod divmod pow matmul lshift rshift and or xor"
# Each operator maps to its family. An object could answer these however it liked, so the test's side decides
# when to call them.
OPERATORS = {
    **{f"__{side}{name}__": name for name in _BINARY.split() for side in ("", "r", "i")},
    **{f"__{name}__": name for name in ("neg", "pos", "abs", "invert", "round", "floor", "ceil", "trunc")},
    **dict.fromkeys(["__lt__", "__le__", "__gt__", "__ge__"], "order"),
    **dict.fromkeys(["__eq__", "__ne__", "__hash__"], "equality"),
    "__contains__": "contains",
}
# These special methods give values, which the test judges.
_ABILITIES = """
    call len iter next reversed getitem setitem delitem missing bool int float index complex bytes fspath
    str repr format enter exit await aiter anext aenter aexit
"""
SPECIALS = {*OPERATORS, *(f"__{name}__" for name in _ABILITIES.split())}
# Libraries probe for other special names, such as __array_interface__, and trust what they find.
_READABLE = """
    name qualname doc module dict annotations defaults kwdefaults code func self wrapped init post_init slots
    members dataclass_fields dataclass_params abstractmethods match_args file all version author
"""
READABLE = SPECIALS | {f"__{name}__" for name in _READABLE.split()}
# The mirror of a library's class has only this member. A list that is split at spaces cannot forge it.
LIBRARY = "of a library"
_NAMELESS_TYPES = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}


class Remote:
    """The base of every proxy, whose attributes live on the real object.

    It is also mixed into copies of lists, strings and so on.
    """

    # This holds the wire that made the proxy, and the label that feedback uses for it.
    _remote_: tuple[Any, str]

    def __getattr__(self, name: str) -> Any:
        if name == "_remote_" or _is_local(name):
            raise AttributeError(name)
        return self._remote_[0].ask("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if _is_local(name):
            super().__setattr__(name, value)
        else:
            self._remote_[0].ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._remote_[0].ask("delattr", self, name)

    def __dir__(self) -> Any:
        return self._remote_[0].ask("dir", self)

    def __copy__(self) -> Any:
        return self._remote_[0].ask("copy", self)

    def __deepcopy__(self, memo: object) -> Any:
        return self._remote_[0].ask("deepcopy", self)


class Numbered:
    """The last base of a mirror. Unlike an address, the number on the wire is the same in every run."""

    def __hash__(self: Any) -> int:
        return hash((self._remote_[0].number_of(self), 0))


class RemoteClass(Remote, type):
    """The mirror of a class that a student or a test wrote."""

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any], **options: Any) -> Any:
        if "_remote_" in members:
            return super().__new__(cls, name, bases, members)
        return (
            next(base for base in bases if isinstance(base, RemoteClass))
            ._remote_[0]
            .subclass(name, bases, members)
        )

    def __call__(cls, /, *args: Any, **keywords: Any) -> Any:
        return cls._remote_[0].ask("call", cls, args, tuple(keywords.items()))

    def __getattribute__(cls, name: str) -> Any:
        if name == "__doc__" or name in SPECIALS:
            return cls._remote_[0].ask("getattr", cls, name)
        found = super().__getattribute__(name)
        if name == "__bases__":
            return tuple(base for base in found if base is not Remote and base is not Numbered) or (object,)
        return cls._remote_[0].namespace(cls, found) if name == "__dict__" else found

    def __instancecheck__(cls, value: Any) -> bool:
        if super().__instancecheck__(value):
            return True
        return is_remote(value) and _is_librarys(cls) and bool(cls._remote_[0].is_instance(value, cls))

    def __eq__(cls, other: object) -> bool:
        """Compare two classes.

        A library's class has one mirror as a value, and another as its objects' type.
        """
        if other is cls or is_remote(other) or not issubclass(type(other), type):
            return other is cls
        names = [(kind.__module__, kind.__name__) for kind in (cls, other)]  # type: ignore[attr-defined]
        return names[0] == names[1] and _is_librarys(cls)

    __hash__ = type.__hash__

    def __bool__(cls) -> bool:
        return True

    # An enumeration is a collection of its members.
    def __iter__(cls) -> Any:
        return cls._remote_[0].ask("special", cls, "__iter__")

    def __len__(cls) -> Any:
        return cls._remote_[0].ask("special", cls, "__len__")

    def __getitem__(cls, key: Any) -> Any:
        return cls._remote_[0].ask("getitem", cls, key)


class _Member:
    """A descriptor that stands in a mirror for one name that the real class defines."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: Any) -> Any:
        target = owner if instance is None else instance
        mirrors = (base for base in owner.__mro__ if self._name in vars(base))
        if vars(first := next(mirrors))[self._name] is self:
            return target._remote_[0].ask("getattr", target, self._name)
        while vars(following := next(mirrors))[self._name] is not self:  # It was reached through super().
            first = following
        return target._remote_[0].ask("super", target, first, self._name)


def is_remote(value: Any) -> bool:
    return issubclass(type(value), Remote)


def _is_librarys(mirror: type) -> bool:
    return LIBRARY in type.__getattribute__(mirror, "__dict__")


def label_of(value: Remote) -> str:
    return value._remote_[1]


def link(made: Any, wire: Any, label: str) -> Any:
    object.__setattr__(made, "_remote_", (wire, label))
    return made


def class_mirror(wire: Any, module: str, name: str, bases: tuple[type, ...], members: list[str]) -> type:
    made: type = RemoteClass(name, bases, _namespace(module, members) | {"_remote_": (wire, name)})
    return made


@functools.lru_cache(maxsize=256)
def library_mirror(module: str, name: str, base: type, members: str) -> type:
    """Make the mirror of a library's class, which is the same on both sides."""
    names = _namespace(module, members.split())
    if name == "module":
        names["__dict__"] = property(lambda self: self._remote_[0].namespace(self, {}))
    if name in ("function", "_lru_cache_wrapper"):
        names["__get__"] = lambda self, instance, owner=None: (
            self if instance is None else types.MethodType(self, instance)
        )
    if real := find_class(module, name):
        names["__class__"] = property(lambda self: real)
    return type(name, (Remote, base), names)


def find_class(module: str, name: str) -> type | None:
    """Find a class in a loaded module. Nothing is imported, since the name may come from student code."""
    found = vars(sys.modules.get(module, types)).get(name) if module in sys.modules else None
    found = _NAMELESS_TYPES.get(name) if module == "builtins" and not found else found
    return found if issubclass(type(found), type) and not is_remote(found) else None


def _namespace(module: str, members: list[str]) -> dict[str, Any]:
    names = {
        name: _special(name) if name in SPECIALS else _Member(name) for name in members if not _is_local(name)
    }
    for name in ("__slots__", "__qualname__", "__abstractmethods__"):  # `type` itself would act on these.
        names.pop(name, None)
    if "__await__" in names:
        names |= {"send": _run_to_end, "throw": _run_to_end, "close": lambda self: None}
    names |= {name: _Member(name) for name in ("__doc__", "__annotations__")}  # `Remote` has its own.
    return names | {"__module__": module, "__dict__": _RemoteAttributes()}


class _RemoteAttributes:
    def __get__(self, instance: Any, owner: Any) -> Any:
        return instance._remote_[0].ask("getattr", instance, "__dict__")


@functools.cache
def _special(name: str) -> Callable[..., Any]:
    if name in OPERATORS:
        return lambda self, *args: self._remote_[0].operate(self, name, *args)
    if name == "__call__":
        return lambda self, /, *args, **named: self._remote_[0].ask("call", self, args, tuple(named.items()))
    if name == "__str__":
        return lambda self: self._remote_[0].ask("str", self)
    if name == "__await__":
        return _awaited
    return lambda self, *args: self._remote_[0].ask("special", self, name, *args)


def _awaited(awaitable: Remote) -> Iterator[None]:
    """Run the awaitable to its end on the other side's own event loop."""
    yield from ()
    return awaitable._remote_[0].ask("await", awaitable)  # type: ignore[no-any-return]


def _run_to_end(coroutine: Remote, *_: Any) -> None:
    with contextlib.closing(_awaited(coroutine)) as steps:  # type: ignore[type-var]
        next(steps)


def _is_local(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name not in READABLE
