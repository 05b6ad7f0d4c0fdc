"""The test's side of the wire: proxies for the student's objects. Equality is decided here."""

import builtins
import functools
import sys
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from types import GeneratorType
from typing import Any

from autograder.sandbox.child.wire import ABILITIES, KINDS, MAX_DEPTH, MAX_VALUES, Shared, TooBig, Wire

Ask = Callable[..., Any]

# Forwarded only if the stub defines them. Or an object could answer `abs(result - 5) < 0.1` as it liked.
_OPERATORS = "add sub mul truediv floordiv mod pow matmul neg abs and or xor lt le gt ge contains"
_READABLE_DUNDERS = ("__name__", "__doc__", "__qualname__")
# Modules that are the same on both sides.
LIBRARIES = sys.stdlib_module_names | {"numpy"}
_SCALARS = (int, bool, float, type(None))
_CONTAINERS = (list, tuple, dict, set, frozenset)
_MAX_OBJECTS = 200_000


class Circular(Exception):
    """A value contains itself."""


class Remote:
    """Attributes live on the student's object. Also mixed into copies of their tuples, lists and the like."""

    _remote_: tuple[Ask, list[Any], str]

    def __getattr__(self, name: str) -> Any:
        # Libraries probe for special names, and must not set off the student's code.
        if name == "_remote_" or (name.startswith("__") and name not in _READABLE_DUNDERS):
            raise AttributeError(name)
        return self._remote_[0]("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._remote_[0]("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._remote_[0]("delattr", self, name)

    def __str__(self) -> str:
        return str(self._remote_[0]("str", self))

    def __deepcopy__(self, memo: object) -> Any:
        return snapshot(self) if isinstance(self, list | dict | set) else self


class Handle(Remote):
    """An object that is not plain data."""

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, Remote) and self._remote_[0]("isinstance", value, self) is True

    def __subclasscheck__(self, value: Any) -> bool:
        return isinstance(value, Remote) and self._remote_[0]("issubclass", value, self) is True


@functools.lru_cache(maxsize=256)
def _handle_type(abilities: str, operators: frozenset[str]) -> type:
    able = [name for name in ABILITIES if name in abilities.split()]
    methods: dict[str, Any] = {f"__{name}__": _forward(name) for name in ("repr", "format", "bool", *able)}
    for name in _OPERATORS.split():
        if f"__{name}__" in operators:
            methods[f"__{name}__"] = _forward(f"__{name}__")
        if f"__r{name}__" in operators:
            methods[f"__r{name}__"] = _forward(f"__{name}__", reflected=True)
    if "call" in able:
        methods["__call__"] = lambda self, *args, **named: self._remote_[0](
            "call", self, args, tuple(named.items())
        )
    elif "__eq__" in operators:
        methods |= {"__eq__": _same_state, "__hash__": lambda self: hash(label_of(self))}
    if abilities.endswith(" generator"):
        methods["__class__"] = property(lambda self: GeneratorType)
    return type("Handle", (Handle,), methods)


def _forward(name: str, reflected: bool = False) -> Callable[..., Any]:
    if reflected:
        return lambda self, other: self._remote_[0](name, other, self)
    return lambda self, *args: self._remote_[0](name, self, *args)


def _same_state(left: Handle, right: Any) -> bool:
    """For classes with value equality: the same class and equal attributes, whatever their __eq__ says."""
    if left is right or not isinstance(right, Handle) or label_of(left) != label_of(right):
        return left is right
    return bool(left._remote_[0]("state", left) == left._remote_[0]("state", right))


_COPIES = {
    base: type(base.__name__, (Remote, base), {}) for base in (tuple, str, int, float, *KINDS.values())
}


def label_of(value: Remote) -> str:
    return value._remote_[2]


def snapshot(value: Any) -> Any:
    """A copy of the plain containers in `value`, as they are now."""
    if isinstance(value, list):
        return [snapshot(each) for each in value]
    if isinstance(value, dict):
        return {key: snapshot(each) for key, each in value.items()}
    if type(value) is tuple:
        return tuple([each if type(each) in (int, str) else snapshot(each) for each in value])
    if isinstance(value, set):
        return set(value)
    return value.copy() if type(value).__name__ == "ndarray" else value


class TestWire(Wire):
    def __init__(self, ask: Ask, operators: frozenset[str]) -> None:
        super().__init__(1)
        self._ask, self._operators = ask, operators
        self.callbacks: list[Callable[..., Any]] = []
        self._objects: dict[int, Any] = {}
        self._error_numbers: dict[type, int] = {}
        self._tidy_at = 32

    def encode_other(self, value: Any, depth: int) -> Any:
        if isinstance(value, Remote):
            if value._remote_[0] is not self._ask:
                raise TypeError("This object belongs to an earlier run of the student's code.")
            return value._remote_[1]
        if isinstance(value, type) and value in self._error_numbers:
            return ["object", self._error_numbers[value]]
        if isinstance(value, type) and value.__module__ == "builtins":
            return ["builtin", value.__name__]
        if callable(value):
            if value not in self.callbacks:
                self.callbacks.append(value)
            return ["callback", self.callbacks.index(value)]
        return self._encode_collection(value, depth)

    def _encode_collection(self, value: Any, depth: int) -> Any:
        for name, base in KINDS.items():
            if isinstance(value, base):
                return self.share(value, name, "", depth)
        if isinstance(value, tuple | KeysView | ValuesView | ItemsView):
            return self.encode(tuple(value), depth)
        if isinstance(value, Iterator):
            return ["iterator", self.encode_other(value.__next__, depth)[1]]
        raise TypeError(f"A {type(value).__name__} cannot be passed to student code. Build it with `inside`.")

    def decode_other(self, tag: str, fields: list[Any], depth: int) -> Any:
        if tag == "callback":
            return self.callbacks[fields[0]]
        if tag == "builtin":
            return _error_base(getattr(builtins, fields[0]))
        number, name, *rest = fields
        if type(number) is not int or type(name) is not str or len(self._objects) > _MAX_OBJECTS:
            raise TooBig
        if number not in self._objects:
            make: Any = self._make_error_class if tag == "error" else self._make_object
            self._objects[number] = make(number, name[:80], *self.decode_all(rest, depth))
        return self._objects[number]

    def make_container(self, kind: str, number: int, label: str) -> Any:
        if not label:
            return KINDS[kind]()
        return self._link(_COPIES[KINDS[kind]](), ["shared", number], f"<{label[:80]}>")

    def _make_object(self, number: int, label: str, data: Any, abilities: str) -> Any:
        made = _handle_type(abilities, self._operators)() if data is None else _COPIES[type(data)](data)
        return self._link(made, ["object", number], label)

    def _make_error_class(self, number: int, name: str, module: str, *bases: Any) -> type:
        # A library's exception is the same class here, if the test has imported that library.
        library = module.partition(".")[0] in LIBRARIES
        known = vars(sys.modules[module]).get(name) if library and module in sys.modules else None
        made = _error_base(known) if known else type(name, tuple(dict.fromkeys(map(_error_base, bases))), {})
        self._error_numbers[made] = number
        return made

    def _link(self, made: Any, reference: list[Any], label: str) -> Any:
        vars(made)["_remote_"] = (self._ask, reference, label)
        return made

    def tidy(self) -> list[int]:
        """Stop tracking the containers that the test no longer holds, so that a long test stays quick."""
        if len(self.shared) < self._tidy_at:
            return []
        unheld, gone = _holders(Shared([], "list")), []
        for number in list(self.shared):
            if _holders(self.shared[number]) == unheld and not self.shared[number].changed():
                self.forget([number])
                gone.append(number)
        self._tidy_at = 2 * len(self.shared) + 32
        return gone

    def restore(self) -> None:
        """Undo the student's changes to the test's containers: one may be a constant that the next gets."""
        for number, entry in self.shared.items():
            if number > 0 and entry.original is not None:
                entry.fill(entry.original)


def _holders(entry: Shared) -> int:
    return sys.getrefcount(entry.value)


def _error_base(kind: Any) -> type[BaseException]:
    """Student code must not be able to raise what would end the grader."""
    if not (isinstance(kind, type) and issubclass(kind, BaseException)):
        raise ValueError("not an exception class")
    if issubclass(kind, BaseExceptionGroup) or not issubclass(kind, Exception | SystemExit):
        return type(kind.__name__, (Exception,), {})
    return kind


def check_size(values: list[Any]) -> None:
    """Refuse what a test could not safely compare or print. Sharing lets a short message hold a lot."""
    sizes: dict[int, int | None] = {}

    def size(value: Any, depth: int) -> int:
        if not isinstance(value, _CONTAINERS):
            if isinstance(value, range):
                return len(value[: MAX_VALUES + 1])
            return len(value) // 100 if isinstance(value, (str, bytes)) else 0
        if id(value) not in sizes:
            if depth > MAX_DEPTH:
                raise TooBig
            sizes[id(value)] = None
            total = len(value)
            for each in (*value, *value.values()) if isinstance(value, dict) else value:
                if type(each) not in _SCALARS:
                    total += len(each) // 100 if type(each) is str else size(each, depth + 1)
            sizes[id(value)] = total
        if (known := sizes[id(value)]) is None:
            raise Circular
        return known

    if any(size(value, 0) > MAX_VALUES for value in values):
        raise TooBig
