"""What the student's variables hold at one moment, for a replay. Looking runs none of the student's code.

So nothing here calls `repr`, `len`, `isinstance` or `getattr` on a value whose class could be theirs.
"""

import builtins
from collections import OrderedDict, deque
from collections.abc import Container, Iterable
from enum import Enum
from itertools import islice
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from autograder.bridge.objects import TEST_FILE, is_library
from autograder.bridge.proxies import Remote
from autograder.child.operations import ChildWire
from autograder.replay.messages import MAX_THINGS

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

# A value is text as Python would write it, or the number of a thing.
Value = str | int
# A thing has a kind, a title, a label for each value, the values, and how many values it really has.
Thing = tuple[str, str, tuple[str, ...], tuple[Value, ...], int]

# These limit the items in one thing and the letters in one value. What is past a limit is left out, and "…"
# says so.
MAX_ITEMS, MAX_LETTERS = 60, 80
FROM_TEST = "<from the test>"
_LAST_ITEMS, _TABLE_SIDE, _SHORT_TUPLE = 20, 9, 40
_SEQUENCES = (list, tuple, deque)
_BUILT_IN = (*_SEQUENCES, OrderedDict, dict, set, frozenset, str, int, float, bytes, Enum, Remote, type)
_WRITTEN = {"range", "complex", "Fraction", "Decimal", "date", "timedelta", "PosixPath", "WindowsPath"}
_name, _bases, _members = (vars(type)[field].__get__ for field in ("__name__", "__mro__", "__dict__"))


class _Class:
    """What there is to know about a class, found out once."""

    def __init__(self, kind: type, own: Container[str]) -> None:
        self.kind, self.name = kind, _name(kind)[:MAX_LETTERS]
        module = _members(kind).get("__module__", "builtins")
        module = module if type(module) is str else ""
        self.base: Any = next(
            (base for base in _BUILT_IN if any(base is ancestor for ancestor in _bases(kind))), None
        )
        self.of_test = module == "test" or issubclass(kind, Remote)
        self.own = module in own
        self.package = module.partition(".")[0] if not self.own and is_library(module) else ""
        members = [(name, member) for base in _bases(kind) for name, member in _members(base).items()]
        self.attributes = next(
            (
                member
                for name, member in members
                if name == "__dict__" and type(member) is GetSetDescriptorType
            ),
            None,
        )
        self.slots = [
            (name, member)
            for name, member in members
            if type(member) is MemberDescriptorType and name[:2] != "__"
        ]
        # A list in the class's body is one list for all its objects, which beginners do not expect.
        self.shared = [
            (name, member) for name, member in members if _is_container(member) and name[:1] != "_"
        ]


class Sketcher:
    """A thing keeps its number from step to step. `own` are the modules whose objects may be opened."""

    def __init__(self, own: Container[str]) -> None:
        self._own = own
        self._classes: dict[int, _Class] = {}
        # Each object is held, so that no later object gets its address.
        self._numbers: dict[int, tuple[int, Any]] = {}
        self._count = 0
        self._waiting: dict[int, Any] = {}
        self._queue: deque[int] = deque()

    def new_number(self) -> int:
        self._count += 1
        return self._count

    def frame(self, title: str, variables: Iterable[tuple[str, Any]]) -> Thing:
        return self._labelled("frame", title, list(variables))

    def things(self) -> dict[int, Thing]:
        """Give all the things that the values since the last call lead to, the nearest first."""
        found: dict[int, Thing] = {}
        while self._queue and len(found) < MAX_THINGS:
            number = self._queue.popleft()
            found[number] = self._thing(self._waiting[number])
        self._waiting.clear()
        self._queue.clear()
        return found

    def value(self, value: Any) -> Value:
        if (text := self.text(value)) is not None:
            return text
        if id(value) not in self._numbers:
            self._numbers[id(value)] = self.new_number(), value
        number = self._numbers[id(value)][0]
        if number not in self._waiting:
            self._waiting[number] = value
            self._queue.append(number)
        return number

    def text(self, value: Any, depth: int = 0) -> str | None:
        """Give the value as text, or None if it is drawn as a box."""
        kind = type(value)
        if kind is int or kind is str:
            return _written(kind, value)
        if kind is bool or value is None:
            return repr(value)
        if kind is tuple:
            return self._short_tuple(value, depth)
        about = self._about(kind)
        if about.of_test:
            return FROM_TEST
        if issubclass(kind, Enum):
            return f"{about.name}.{self._key(dict(self._fields(value)).get('_name_')).strip(chr(39))}"
        if about.base in (str, int, float, bytes):
            return _written(about.base, value)
        if about.base is type:
            return FROM_TEST if self._about(value).of_test else f"<class {self._about(value).name}>"
        if issubclass(kind, BaseException):
            return f"<{about.name}>"
        return None if about.base or about.own else self._library_text(value, about)

    def _library_text(self, value: Any, about: _Class) -> str | None:
        function = value.__func__ if about.kind is MethodType else value
        if type(function) is FunctionType:
            # The wire's own functions stand for those that stay with the test.
            of_test = function.__code__.co_filename in (TEST_FILE, ChildWire.make.__code__.co_filename)
            return FROM_TEST if of_test else f"<function {function.__name__[:MAX_LETTERS]}>"
        if about.package == "numpy" and about.name == "ndarray":
            return None if value.ndim in (1, 2) else f"<array of shape {value.shape}>"
        if about.package == "numpy" and getattr(getattr(value, "dtype", None), "kind", "O") in "biufU":
            return self.text(value.item()) if value.shape == () else f"<{about.name}>"
        if about.package == "pandas" and about.name in ("DataFrame", "Series"):
            return None
        if about.package and about.name in _WRITTEN:
            try:
                return _clipped(repr(value))
            except ValueError:  # The number has too many digits.
                pass
        return FROM_TEST if about.package == "unittest" else f"<{about.name}>"

    def _short_tuple(self, value: tuple[Any, ...], depth: int) -> str | None:
        """Give a short tuple as text.

        One that can never change, such as a playing card, reads best that way.
        """
        if len(value) > _SHORT_TUPLE // 3 or depth > 2:
            return None
        parts = [self.text(item, depth + 1) for item in value]
        ending = ",)" if len(parts) == 1 else ")"
        text = "(" + ", ".join(part or "" for part in parts) + ending
        return text if None not in parts and len(text) <= _SHORT_TUPLE else None

    def _key(self, value: Any) -> str:
        return self.text(value) or f"<{self._about(type(value)).name}>"

    def _about(self, kind: type) -> _Class:
        if id(kind) not in self._classes:
            self._classes[id(kind)] = _Class(kind, self._own)
        return self._classes[id(kind)]

    def _thing(self, value: Any) -> Thing:
        about = self._about(type(value))
        base = about.base
        if base in _SEQUENCES:
            return self._sequence(
                about.name, base.__len__(value), base.__iter__(value), _backwards(base, value)
            )
        if base in (dict, OrderedDict):
            pairs = [(self._key(key), item) for key, item in islice(dict.items(value), MAX_ITEMS)]
            if base is OrderedDict and all(type(key) in (str, int) for key in dict.keys(value)):
                pairs = [(self._key(key), item) for key, item in islice(base.items(value), MAX_ITEMS)]
            return (*self._labelled("dict", about.name, pairs)[:4], dict.__len__(value))
        if base in (set, frozenset):
            members = sorted(islice(base.__iter__(value), MAX_ITEMS), key=self._order)
            return "set", about.name, (), tuple(map(self.value, members)), base.__len__(value)
        if about.package:
            return self._table(about.name, value)
        fields = self._fields(value)
        fields += [
            (f"{about.name}.{name}", member) for name, member in about.shared if name not in dict(fields)
        ]
        return self._labelled("object", about.name, fields)

    def _sequence(self, title: str, size: int, items: Iterable[Any], backwards: Iterable[Any]) -> Thing:
        if size <= MAX_ITEMS:
            return "list", title, (), tuple(map(self.value, items)), size
        first = MAX_ITEMS - _LAST_ITEMS
        shown = [*islice(items, first), *reversed([*islice(backwards, _LAST_ITEMS)])]
        labels = map(str, (*range(first), *range(size - _LAST_ITEMS, size)))
        return "list", title, tuple(labels), tuple(map(self.value, shown)), size

    def _labelled(self, kind: str, title: str, pairs: list[tuple[str, Any]]) -> Thing:
        labels = tuple([_clipped(label) for label, _ in pairs[:MAX_ITEMS]])
        return kind, title, labels, tuple([self.value(value) for _, value in pairs[:MAX_ITEMS]]), len(pairs)

    def _table(self, name: str, value: Any) -> Thing:
        """Draw an array or a table. The labels are the columns', and each row starts with its own label."""
        if name == "ndarray" and value.ndim == 1:
            ends = value[:MAX_ITEMS].tolist(), value[::-1][:_LAST_ITEMS].tolist()
            return self._sequence("array", len(value), *ends)
        title = " × ".join(map(str, value.shape))
        if name == "ndarray":
            corner = value[:_TABLE_SIDE, :_TABLE_SIDE]
            name, rows, columns = "array", range(len(corner)), range(corner.shape[1])
        else:
            part = value.iloc[:_TABLE_SIDE]
            part = part.to_frame() if name == "Series" else part.iloc[:, :_TABLE_SIDE]
            corner, rows, columns = part.to_numpy(object), part.index, part.columns
        cells = [
            self._key(cell)
            for label, row in zip(rows, corner.tolist(), strict=True)
            for cell in (label, *row)
        ]
        return "table", f"{name} {title}", ("", *map(self._key, columns)), tuple(cells), value.size

    def _fields(self, value: Any) -> list[tuple[str, Any]]:
        about = self._about(type(value))
        attributes = about.attributes.__get__(value) if about.attributes else {}
        fields = [
            (name, attribute) for name, attribute in islice(dict.items(attributes), 200) if type(name) is str
        ]
        for name, slot in about.slots:
            try:  # noqa: SIM105, since this runs for every object of every step
                fields.append((name, slot.__get__(value)))
            except AttributeError:
                pass
        return fields

    def _order(self, member: Any) -> tuple[int, str]:
        """Give a key to sort a set's members by, since a set's own order may depend on addresses."""
        text = self.text(member) or " ".join(self._key(value) for _, value in self._fields(member))
        return len(text), text


def is_data(value: Any) -> bool:
    """Say whether the value is data, as opposed to what `def`, `class` and `import` make."""
    return not issubclass(type(value), (FunctionType, type, ModuleType, type(len), MethodType))


def _is_container(value: Any) -> bool:
    return any(type(value) is kind for kind in (list, dict, set))


def _backwards(base: Any, value: Any) -> Iterable[Any]:
    if base is tuple:
        return tuple.__getitem__(value, slice(None, -_LAST_ITEMS - 1, -1))
    return base.__reversed__(value)  # type: ignore[no-any-return]


def _written(base: Any, value: Any) -> str:
    if base is int and (bits := int.bit_length(value)) > 3 * MAX_LETTERS:
        return f"<a number of about {round(bits * 0.30103):,} digits>…"
    if base in (str, bytes) and (size := base.__len__(value)) > MAX_LETTERS:
        start, end = (base.__getitem__(value, part) for part in (slice(50), slice(-20, None)))
        return f"{start!r}…{end!r} ({size:,} long)"
    return base.__repr__(value)  # type: ignore[no-any-return]


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_LETTERS else f"{text[:MAX_LETTERS]}…"
