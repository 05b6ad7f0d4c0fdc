"""The test's side of the wire: what it believes of the student's objects, and what it lends of its own."""

import contextlib
import functools
import inspect
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from datetime import date, tzinfo
from enum import Enum
from pathlib import Path
from types import (
    FunctionType,
    MappingProxyType,
    ModuleType,
)
from typing import Any

from autograder.bridge.objects import ObjectWire, is_library, label
from autograder.bridge.proxies import OPERATORS, Remote, find_class, is_remote, label_of
from autograder.bridge.table_parts import NotCopied
from autograder.bridge.tables import can_change
from autograder.bridge.values import CONTAINERS, PARTS, UNDERLYING, Shared, TooBig, contents, storage
from autograder.bridge.wire import MAX_DEPTH
from autograder.sandbox.lending import FUNCTION_TYPES, can_lend, may_do
from autograder.sandbox.limits import StudentError, Unsupported
from autograder.sandbox.work_module import WorkModule, namespace

# These packages' exceptions steer a test run. Student code must not be able to skip a test, or to end one
# early.
TEST_RUNNERS = ("unittest", "pytest", "_pytest", "hypothesis", "bdb", "doctest", "autograder")
# Tables of this size take a fair share of a child's memory.
MANY_TABLE_BYTES = 5_000_000
# Calling these does no harm, whatever the arguments.
_DATA_CLASSES = (object, bool, complex, range, type(None), *UNDERLYING, *CONTAINERS.values())
_VIEWS = {MappingProxyType, *map(type, ({}.keys(), {}.values(), {}.items()))}
_SCALARS = {int, bool, float, type(None)}
# In `TestWire.operators`, this says that an operator was used between a student's object and a plain value.
_MIXED = "mixed"


class Circular(Exception):
    """A value contains itself."""


class TestWire(ObjectWire):
    """The test's end of the wire.

    A student's object could answer `abs(result - 5) < 0.1` however it liked. So a student's operator is
    called only if its family is in `allowed`, that is, if the same test met that family in the reference. If
    `allowed` is None, every family is allowed.
    """

    def __init__(self, ask: Callable[..., Any], allowed: frozenset[str] | None, mix_in: bool) -> None:
        super().__init__(1, ask)
        self._allowed, self.mix_in = allowed, mix_in
        # This test met these families of operators.
        self.operators: set[str] = set()
        # These operators were not called, although Python would have called them.
        self.declined: set[str] = set()
        # On purpose, and unlike pytest, the grader did not call a student's operator or did not obey their
        # skip.
        self.withheld = False
        # This holds the kind of each container and object that has crossed. See `_register`.
        self.crossed: set[str] = set()
        # The student's tables of these classes came as proxies, which pandas may not accept as its own.
        self.uncopied: set[str] = set()
        # Student code has a proxy for the objects with these ids.
        self._lent: set[int] = set()
        # It may only call the objects with these ids.
        self._functions: set[int] = set()
        self._tidy_at = 32

    def may_do(self, operation: str, target: Any, *arguments: Any) -> bool:
        """Say whether student code may have this operation done on the test's side."""
        if id(target) in self._functions:
            return operation == "call"
        return id(target) in self._lent and may_do(operation, target, *arguments)

    def unpack(self, message: list[Any], size: int) -> tuple[Any, list[Any]]:
        try:
            return super().unpack(message, size)
        except NotCopied as error:
            raise Unsupported(f"A table could not be copied from the student's code ({error}).") from None

    def make(self, number: int, kind: str, *details: Any) -> Any:
        made = super().make(number, kind, *details)
        if kind == "uncopied":
            self.uncopied.add(type(made).__name__)
        return made

    def _register(self, number: int, value: Any, kind: str) -> None:
        super()._register(number, value, kind)
        if kind in ("object", "container", "function"):
            home = type(value).__module__
            if number > 0 or is_remote(type(value)):
                kind = "lent" if number > 0 else "own"
            else:
                kind = f"built-in {type(value).__name__}" if home in ("builtins", "types") else "library"
        self.crossed.add(kind)

    def real_class(self, module: str, name: str) -> type | None:
        found = find_class(module, name)
        if found and issubclass(found, BaseException):
            steers = any(base.__module__.partition(".")[0] in TEST_RUNNERS for base in found.__mro__)
            self.withheld |= steers
            usable = issubclass(found, Exception | SystemExit) and is_library(found.__module__)
            return found if usable and not steers else None
        return found if found in _DATA_CLASSES or (module, name) in PARTS else None

    def make_class(self, module: str, name: str, bases: tuple[Any, ...], members: list[str]) -> type:
        if (module, name) == ("builtins", "BaseException"):  # Its subclasses must not end the grader.
            bases = (Exception,)
        self.operators.update(OPERATORS[member] for member in members if member in OPERATORS)
        return super().make_class(module, name, bases, members)

    def is_instance(self, proxy: Remote, mirror: type) -> bool:
        return self.ask("special", mirror, "__instancecheck__", proxy) is True

    def make_error(self, kind: Any, args: tuple[Any, ...], text: str, state: dict[str, Any]) -> BaseException:
        if self.mix_in and issubclass(kind, Exception):
            members = {"__str__": lambda _: text} | ({"_remote_": kind._remote_} if is_remote(kind) else {})
            bases = (StudentError,) if kind is Exception else (StudentError, kind)
            kind = type(kind)(kind.__name__, bases, members)
        return super().make_error(kind, args, text, state)

    def operate(self, proxy: Remote, name: str, *others: Any) -> Any:
        family, mixed = OPERATORS[name], not all(map(is_remote, others))
        wanted = {family, _MIXED} if mixed and family != "contains" else {family}
        own_class = is_remote(type(proxy))
        if not (own_class and (self._allowed is None or wanted <= self._allowed)):
            if not (others and others[0] is proxy) and name != "__hash__":
                self.withheld |= own_class
                if family != "equality" or not (own_class or type(proxy).__module__ == "builtins"):
                    self.declined.add(f"{type(proxy).__name__}.{name}")
            return _without_asking(proxy, name, others)
        if not all(map(self._can_send, others)):
            return NotImplemented  # Python then asks the other side, such as `pytest.approx` or `mock.ANY`.
        self.operators |= wanted
        answer = super().operate(proxy, name, *others)
        if name in ("__eq__", "__ne__") and answer is not NotImplemented and others[0] is not proxy:
            answer = bool(answer)
            # The child makes this check, so it catches an `__eq__` that always agrees, and not a forged
            # reply.
            if answer is (name == "__eq__") and self.ask("agrees", proxy, name, *others):
                self.ask("fail", "agrees", type(proxy).__name__)
        return answer

    def namespace(self, proxy: Remote, local: Any) -> Any:
        return namespace(lambda: proxy, local, 2)

    def subclass(self, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        cell = members.pop("__classcell__", None)
        listed = tuple((key, *_unwrapped(value)) for key, value in members.items() if key != "__qualname__")
        made = self.ask("subclass", name, bases, listed)
        if cell is not None:
            cell.cell_contents = made
        return made

    def encode_other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if is_remote(value):
            raise Unsupported(
                f"{label_of(value)} was kept from an earlier test. Make it in the test or a fixture."
            )
        if path := import_path(value):
            return self.introduce(value, "import", path, depth)
        lendable = can_lend(value if isinstance(value, type) else kind)
        if callable(value) and (issubclass(kind, FUNCTION_TYPES) or not lendable):
            self._functions.add(id(value))
            return self.introduce(
                value, "function", (label(value).rpartition(".")[2], *_signature(value)), depth
            )
        if is_library(kind.__module__) and issubclass(kind, Enum | re.Pattern | tzinfo):
            return self.introduce(value, "pickle", (pickle.dumps(value),), depth)
        if not lendable or issubclass(kind, date):
            return self._encode_copy(value, depth)
        self._lent.add(id(value))
        return super().encode_other(value, depth)

    def _encode_copy(self, value: Any, depth: int) -> Any:
        """Encode an object that cannot be lent as the plain data that it holds."""
        kind = type(value)
        if issubclass(kind, os.PathLike):
            return self.encode(Path(value), depth)
        if container := storage(kind):
            return self.introduce(value, container.__name__, (), depth)
        for base in kind.__mro__:
            if base in UNDERLYING:
                return self.encode(UNDERLYING[base](value), depth)
            if found := PARTS.get((base.__module__, base.__name__)):
                return [found[0], *self.encode_all(found[1](value), depth)]
        raise Unsupported(f"A {kind.__module__}.{kind.__name__} cannot be passed in. Build it with `inside`.")

    def _can_send(self, value: Any) -> bool:
        return is_remote(value) or type(value).__module__.partition(".")[0] not in TEST_RUNNERS

    def tidy(self) -> list[int]:
        """Stop tracking the containers that the test has let go of, so that a long test stays quick."""
        if len(self.shared) < self._tidy_at and not (self._tables and self.table_bytes > MANY_TABLE_BYTES):
            return []
        unheld, gone = _holders(Shared([])), []
        for number in list(self.shared):
            if _holders(self.shared[number]) == unheld and not self.shared[number].changed():
                self._lent.discard(id(self.shared[number].value))
                self.forget([number])
                gone.append(number)
        self._tidy_at = 2 * len(self.shared) + 32
        return gone

    def restore(self) -> None:
        """Undo the student's changes to the test's containers, since the next test may use the same ones."""
        for number, entry in self.shared.items():
            if number > 0 and entry.original is not None:
                entry.fill(entry.original)


def _signature(function: Any) -> list[tuple[tuple[str, int], ...]]:
    """Give the names and kinds of a plain function's parameters. Their defaults are not sent."""
    if type(function) is not FunctionType or hasattr(function, "__wrapped__"):
        return []
    return [
        tuple(
            (name, int(parameter.kind)) for name, parameter in inspect.signature(function).parameters.items()
        )
    ]


def _holders(entry: Shared) -> int:
    return sys.getrefcount(entry.value)


def _without_asking(proxy: Any, name: str, others: tuple[Any, ...]) -> Any:
    """Do what the operator does for a class that does not define it."""
    base = next((base for base in type(proxy).__mro__ if base in _DATA_CLASSES), object)
    if name == "__contains__" and base is object:
        return any(item is others[0] or item == others[0] for item in proxy)
    if method := next((vars(ancestor)[name] for ancestor in base.__mro__ if name in vars(ancestor)), None):
        return method(proxy, *others)
    if not others:
        raise TypeError(f"{type(proxy).__name__} does not support {name}")
    return NotImplemented


def _unwrapped(member: Any) -> tuple[str, Any]:
    if type(member) is property:
        return "property", (member.fget, member.fset, member.fdel)
    if type(member) in (staticmethod, classmethod):
        return type(member).__name__, member.__func__
    return "", member


def import_path(value: Any) -> tuple[str, ...]:
    """Give the path by which a child can import a library's module, class or function, or else ()."""
    if issubclass(type(value), ModuleType):
        return (value.__name__,) if is_library(value.__name__) or type(value) is WorkModule else ()
    if is_remote(value) or not callable(value) or type(value).__module__ == "unittest.mock":
        return ()
    owner = getattr(value, "__objclass__", None) or type(getattr(value, "__self__", value))
    module = (getattr(value, "__module__", None) or owner.__module__).removeprefix("_")
    for home in (module, f"_{module}"):
        for name in (getattr(value, "__qualname__", ""), getattr(value, "__name__", "")):
            with contextlib.suppress(AttributeError, KeyError):
                if (
                    is_library(home)
                    and functools.reduce(getattr, name.split("."), sys.modules[home]) is value
                ):
                    return home, *name.split(".")
    return ()


def snapshot(value: Any) -> Any:
    """Copy the plain containers in `value`, so that later changes do not show."""
    kind = type(value)
    if kind is list or kind is tuple:
        plain = len(value) > 100 and _SCALARS.issuperset(map(type, value))
        return kind(
            value if plain else [item if type(item) in (int, str) else snapshot(item) for item in value]
        )
    if kind is dict:
        return {key: snapshot(item) for key, item in value.items()}
    if kind in CONTAINERS.values():
        return value.copy()
    return value if kind in _SCALARS or is_remote(value) or not can_change(value) else value.copy()


def check_size(values: Iterable[Any], most: int) -> None:
    """Refuse values that a test could not safely compare or print.

    A short message can describe a huge value, by referring to the same parts many times.
    """
    # Each value is kept beside its size, so that no other object gets its id meanwhile.
    sizes: dict[int, tuple[Any, int | None]] = {}

    def size(value: Any, depth: int) -> int:
        if type(value) is range:
            return len(value[: most + 1])
        if id(value) not in sizes:
            if depth > MAX_DEPTH:
                raise TooBig
            sizes[id(value)], parts = (value, None), _parts(value)
            total = len(parts)
            for part in parts:
                if (kind := type(part)) not in _SCALARS:
                    total += len(part) // 100 if kind is str or kind is bytes else size(part, depth + 1)
            sizes[id(value)] = value, total
        if (known := sizes[id(value)][1]) is None:
            raise Circular
        return known

    if any(size(value, 0) > most for value in values):
        raise TooBig


def _parts(value: Any) -> Any:
    kind = type(value)
    if kind is tuple or kind is list or kind is frozenset:
        return value
    if base := storage(kind):
        return contents(value, base)
    if is_remote(value):
        return next((UNDERLYING[base](value) for base in (tuple, frozenset) if issubclass(kind, base)), ())
    return tuple(value.items() if kind is MappingProxyType else value) if kind in _VIEWS else ()
