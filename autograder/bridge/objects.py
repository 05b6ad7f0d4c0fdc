"""Objects, classes and exceptions on the wire. Each stays where it is, and the other side gets a proxy."""

import builtins
import contextlib
import functools
import re
import sys
from collections.abc import Callable
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, WrapperDescriptorType
from typing import Any

from autograder.bridge.hashes import number_of, written_names
from autograder.bridge.proxies import (
    LIBRARY,
    SPECIALS,
    Numbered,
    Remote,
    class_mirror,
    find_class,
    is_remote,
    library_mirror,
    link,
)
from autograder.bridge.tables import is_table
from autograder.bridge.values import CONTAINERS, INHERITED, UNDERLYING, TooBig, storage
from autograder.bridge.wire import Wire

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# Every function that a test runs inside the child has this file name, and this label.
TEST_FILE = "<test>"
# Deckmark and its bundled course are no library, even where they are installed among them.
_INSTALLED = re.compile(r"\b(site|dist)-packages[/\\](?!(autograder|deckmark_course)[/\\])")
_MAX_OBJECTS = 200_000
_MAX_MEMBERS = 500
# At most this many causes of an exception travel with it.
_MAX_CHAIN = 5
_BASES: dict[str, type] = {base.__name__: base for base in (object, *UNDERLYING, *CONTAINERS.values())}
_ALWAYS = ("__str__", "__repr__", "__format__")
_FUNCTIONS = (type, FunctionType, MethodType, BuiltinFunctionType)


class ObjectWire(Wire):
    """A wire that also carries objects. `ask(operation, target, ...)` acts on one of the other side's."""

    def __init__(self, step: int, ask: Callable[..., Any]) -> None:
        super().__init__(step)
        self.ask = ask
        # These exceptions are being encoded. A cause that is among them would make a cycle.
        self._chain: list[BaseException] = []

    def is_library(self, module: str) -> bool:
        return is_library(module)

    def real_class(self, module: str, name: str) -> type | None:
        """Give this side's own copy of a library's class, if the other side may name it."""
        return find_class(module, name)

    def is_instance(self, proxy: Remote, mirror: type) -> bool:
        """Answer `isinstance` for the mirror of a library's class, which does not know its subclasses."""
        return False

    def operate(self, proxy: Remote, name: str, *others: Any) -> Any:
        if self.unpacking and name != "__hash__":  # The keys of one dict are known to differ.
            return NotImplemented
        return self.ask("special", proxy, name, *others)

    def namespace(self, proxy: Remote, local: Any) -> Any:
        """Give what `vars` returns for the proxy of a module or class."""
        return local

    def subclass(self, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        """Make the class for a `class` statement on this side, one of whose bases lives on the other."""
        raise TypeError(f"{name} cannot be derived from a class that lives in another process")

    def encode_other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if issubclass(kind, type):
            return self.introduce(value, *self._describe_class(value), depth + 1)
        if kind is WrapperDescriptorType and value in INHERITED.values():
            return ["inherited", value.__name__]
        if value is number_of:
            return ["inherited", "__hash__"]
        if issubclass(kind, BaseException):
            return self._encode_error(value, depth)
        base, shape = _data_base(kind), self._shape(kind)
        if storage(base):
            return self.introduce(value, "container", (shape, label(value)), depth + 1)
        data = () if base is object else (UNDERLYING[base](value),)
        role = "uncopied" if is_table(kind) else "object"
        return self.introduce(value, role, (shape, label(value), *data), depth + 1)

    def make(self, number: int, kind: str, *details: Any) -> Any:
        if len(self.objects) > _MAX_OBJECTS:
            raise TooBig
        match kind, details:
            case (("object" | "uncopied" | "container"), (shape, str(text), *data)):
                mirror = self._mirror(shape)
                base: Any = _data_base(mirror)
                if (kind == "container") != bool(storage(base)):
                    raise ValueError("not a container")
                return link(base.__new__(mirror, *data), self, text[:80])
            case "class", (str(module), str(name), tuple(bases), str(members)):
                return self.make_class(module, name[:80], bases, members.split()[:_MAX_MEMBERS])
            case "library class", (str(module), str(name), tuple(bases)):
                return self.real_class(module, name) or self.make_class(module, name[:80], bases, [LIBRARY])
            case "error", (type() as error_class, tuple(args), str(text), tuple(state), cause, context):
                error = self.make_error(error_class, args, text, dict(state))
                error.__cause__, error.__context__, error.__suppress_context__ = cause, context, bool(cause)
                return error
        return super().make(number, kind, *details)

    def make_class(self, module: str, name: str, bases: tuple[Any, ...], members: list[str]) -> type:
        mirrors = tuple(base for base in bases if is_remote(base))
        others = tuple(base for base in bases if not is_remote(base) and base is not object)
        if not all(issubclass(base, BaseException) or base in _BASES.values() for base in others):
            raise ValueError("not a base that a mirror can have")
        return class_mirror(self, module, name, (*mirrors, Remote, *others, Numbered), members)

    def make_error(self, kind: Any, args: tuple[Any, ...], text: str, state: dict[str, Any]) -> BaseException:
        """Rebuild an exception. A library's is the real thing, and any other is a proxy that says `text`."""
        base = next(base for base in kind.__mro__ if base.__module__ == "builtins" and not is_remote(base))
        error: BaseException = base.__new__(kind, *args)
        with contextlib.suppress(Exception):  # `__init__` fills in such attributes as `errno`.
            base.__init__(error, *args)
        if is_remote(error):
            link(error, self, f"<{kind.__name__}>")
        else:
            vars(error).update((name, value) for name, value in state.items() if not hasattr(error, name))
        object.__setattr__(error, "_text_", text)
        return error

    def _shape(self, kind: type) -> Any:
        """Give what the other side needs in order to mirror this class."""
        return _library_shape(kind) if self.is_library(str(kind.__module__)) else kind

    def _mirror(self, shape: Any) -> Any:
        if type(shape) is str:
            module, name, base, members = shape.split(" ", 3)
            return library_mirror(module, name, _BASES[base], members)
        if not (is_remote(shape) and isinstance(shape, type)) or issubclass(shape, BaseException):
            raise ValueError("not a mirror")
        return shape

    def _describe_class(self, kind: type) -> tuple[str, tuple[Any, ...]]:
        module, is_error = str(kind.__module__), issubclass(kind, BaseException)
        bases = [
            base
            for base in kind.__bases__
            if (issubclass(base, BaseException) if is_error else not self.is_library(str(base.__module__)))
        ]
        if self.is_library(module):
            return "library class", (module, kind.__name__, tuple(bases))
        inherited = ["__str__"] if is_error else _forwarded(kind)
        names = (*inherited, *written_names(kind))
        members = dict.fromkeys(name for name in names if str(name).isidentifier())
        if is_error:
            members.pop("__init__", None)
        else:
            bases.append(_data_base(kind))
        return "class", (module, kind.__name__, tuple(bases), " ".join(members))

    def _encode_error(self, error: BaseException, depth: int) -> Any:
        kind, args, state = type(error), error.args, {}
        if self.is_library(str(kind.__module__)):
            state = {name: value for name, value in vars(error).items() if _is_simple(value)}
            if isinstance(error, OSError):  # Its `args` lack the file's name.
                args = OSError.__reduce__(error)[1]  # type: ignore[assignment]
        if isinstance(error, BaseExceptionGroup):  # A list would arrive empty, and be filled too late.
            args = (error.message, error.exceptions)
        self._chain.append(error)
        causes = [
            None if len(self._chain) > _MAX_CHAIN or any(cause is later for later in self._chain) else cause
            for cause in (error.__cause__, error.__context__)
        ]
        try:
            details = (kind, args, error_text(error), tuple(state.items()), *causes)
            return self.introduce(error, "error", details, depth + 1)
        finally:
            self._chain.pop()


def is_library(module: str) -> bool:
    """Say whether the module is a library's, and not written by the student or the test's author."""
    if module.partition(".")[0] in sys.stdlib_module_names:
        return True
    return bool(_INSTALLED.search(str(vars(sys.modules.get(module, sys)).get("__file__"))))


def error_text(error: BaseException) -> str:
    with contextlib.suppress(Exception):
        return str.__str__(str(error))[:500]
    return ""


def label(value: Any) -> str:
    """Give the name that feedback uses for this object, without running any of the student's code."""
    kind = type(value)
    if issubclass(kind, Enum):
        return f"{kind.__name__}.{value._name_}"
    if kind is ModuleType:
        return str(value.__name__)
    function = value.__func__ if kind is MethodType else value
    if type(function) is FunctionType and function.__code__.co_filename == TEST_FILE:
        return TEST_FILE
    if issubclass(kind, _FUNCTIONS):
        return str(getattr(value, "__qualname__", "function"))
    return f"<{kind.__name__}>"


def _is_simple(value: Any) -> bool:
    return type(value) in (str, int, float, bool, bytes, type(None))


def _data_base(kind: type) -> type:
    """Give the built-in type whose data a copy holds, or `object`."""
    return storage(kind) or next((base for base in UNDERLYING if issubclass(kind, base)), object)


def _forwarded(kind: type) -> list[str]:
    """List the class's special methods, and the methods of its built-in base that it overrides."""
    base, names = _data_base(kind), dict.fromkeys(_ALWAYS)
    hidden: set[str] = set()
    for ancestor in kind.__mro__:
        if ancestor in base.__mro__:
            hidden.update(vars(ancestor))
        else:
            wanted = (
                name
                for name in written_names(ancestor)
                if name in SPECIALS or (name[:1] != "_" and hasattr(base, name))
            )
            names |= dict.fromkeys(name for name in wanted if name not in hidden)
    return list(names)


@functools.lru_cache(maxsize=256)
def _library_shape(kind: type) -> str:
    name = "".join(kind.__name__.split())
    return " ".join([str(kind.__module__), name, _data_base(kind).__name__, *_forwarded(kind)])
