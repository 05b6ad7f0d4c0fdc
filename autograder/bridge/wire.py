"""How values cross between a test and a child: as size-limited, type-tagged JSON.

Containers are numbered when they first cross, and each message carries the new contents of those that
changed. So both sides see the same changes, identity and sharing. Whatever is not plain data is numbered
too, and left to `objects.ObjectWire`.
"""

import builtins
import contextlib
import json
from collections.abc import Iterable
from operator import eq
from typing import Any

from autograder.bridge import tables
from autograder.bridge.messages import Reply, Request
from autograder.bridge.values import (
    BUILDERS,
    CONTAINERS,
    PARTS,
    PLAIN_KINDS,
    SETTINGS,
    Shared,
    TooBig,
    encode_nan,
    is_writeable,
    library,
    plain_dtype,
)

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# These limit one message from a child. It may also send back a few times as much as the test has sent it.
MAX_BYTES = 16_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 100
_ECHOES = 4
# These limit one message from a test.
MAX_TEST_BYTES = 500_000_000
MAX_TEST_VALUES = 20_000_000
# Tables may hold this share of a message's bytes. Written out, they take twice as many.
_TABLE_SHARE = 3 / 8
# Checking a table takes as long as carrying 2,000 values, plus one value for every 10 of its bytes.
_VALUES_PER_TABLE, _BYTES_PER_VALUE = 2000, 10

_ATOMS = {str, bool, float, type(None)}
_SMALL = 2**63
_to_json = json.JSONEncoder(check_circular=False).encode


class Wire:
    """One side's view of what has crossed during one test."""

    def __init__(self, step: int) -> None:
        # The test numbers its things 1, 2, ... and the child -1, -2, ...
        self._step = self._next = step
        self.shared: dict[int, Shared] = {}
        self.objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._new: list[Any] = []
        self._filled: list[Any] = []
        self._room = self._table_room = 0
        self._tables: dict[int, tables.SharedTable] = {}
        # The test has sent at most this many values and bytes in one message.
        self._sent_values = self.test_bytes = 0
        # Hashing a key can send a message while another is half read.
        self.unpacking = False

    def encode_other(self, value: Any, depth: int) -> Any:
        raise NotImplementedError

    def make(self, number: int, kind: str, *details: Any) -> Any:
        """Make this side's counterpart of something that the other side has just introduced."""
        if kind == "table":
            return tables.build(*details)
        if kind in ("array", "view"):
            return self._make_array(*details)
        container = CONTAINERS[kind]
        settings = details[:2] if container in SETTINGS else ()
        return container(*settings)

    @property
    def test_values(self) -> int:
        """The cost of carrying a message, counted in values. If it is high, the student is not charged."""
        if not self._tables:
            return self._sent_values
        return (
            self._sent_values + _VALUES_PER_TABLE * len(self._tables) + self.table_bytes // _BYTES_PER_VALUE
        )

    @property
    def table_bytes(self) -> int:
        """The size of all the tables. Each side keeps a copy of them, by which it notices changes."""
        return sum(table.size for table in self._tables.values())

    @property
    def child_values(self) -> int:
        return MAX_VALUES + _ECHOES * self._sent_values

    @property
    def child_bytes(self) -> int:
        return MAX_BYTES + _ECHOES * self.test_bytes

    def pack(self, header: Request | Reply, value: Any) -> bytes:
        from_test = self._step > 0
        self._new, self._filled, self._room = [], [], MAX_TEST_VALUES if from_test else self.child_values
        most = MAX_TEST_BYTES if from_test else self.child_bytes
        self._table_room = int(most * _TABLE_SHARE)
        if not self.unpacking:
            changed = [number for number, entry in self.shared.items() if entry.changed()]
            for number in changed:
                self._send_contents(number, 0)
        encoded = self.encode(value, 0)
        data = _to_json([header, self._new, self._filled, encoded]).encode()
        if len(data) > most:
            raise TooBig
        if from_test:
            self._note_size(len(data))
        return data

    def unpack(self, message: list[Any], size: int) -> tuple[Any, list[Any]]:
        """Give the value in a message of `size` bytes, and the containers that the message changed."""
        _, new, filled, encoded = message
        from_test, nested = self._step < 0, self.unpacking
        self._room, self.unpacking = MAX_TEST_VALUES if from_test else self.child_values, True
        try:
            self._spend(len(new), 0)
            for number, kind, *details in new:
                if number in self.shared or number in self.objects or number * self._step >= 0:
                    raise ValueError("a number is taken")
                self._register(number, self.make(number, kind, *self.decode_all(details, 0)), kind)
                if kind == "table":
                    self.shared[number].look()
            for number, items in filled:
                entry = self.shared[number]
                entry.original = entry.seen if entry.original is None else entry.original
                entry.fill(tuple(self.decode_all(items, 0)))
            value = self.decode(encoded, 0)
            if from_test and not nested:
                self._note_size(size)
        finally:
            self.unpacking = nested
        return value, [self.shared[number].value for number, _ in filled]

    def skip(self, loaded: tuple[Any, ...]) -> None:
        """Number a module and its functions as `pack` would, when the other side already knows of them."""
        for value in loaded:
            if value not in (None, ()) and id(value) not in self._numbers:
                self._register(self._next, value, "object")
                self._next += self._step

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            del self._numbers[id(self.shared.pop(number).value)]
            self._tables.pop(number, None)

    def number_of(self, value: Any) -> int:
        """Give the value's number on the wire, or 0 if it has not crossed."""
        return self._numbers.get(id(value), 0)

    def encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is float:
            return value if value == value else encode_nan(value)
        if kind is str or kind is bool or value is None:
            return value
        if kind is int and -_SMALL < value < _SMALL:
            return value
        if kind is tuple:
            return ["tuple", *self.encode_all(value, depth)]
        if number := self._numbers.get(id(value)):
            return ["ref", number]
        if CONTAINERS.get(kind.__name__) is kind:
            return self.introduce(
                value, kind.__name__, SETTINGS[kind](value) if kind in SETTINGS else (), depth
            )
        package = str(kind.__module__).partition(".")[0]
        if found := PARTS.get((package, kind.__name__)):
            return [found[0], *self.encode_all(found[1](value), depth)]
        if package == "numpy" and getattr(getattr(value, "dtype", 0), "kind", "O") in PLAIN_KINDS:
            return self._encode_numpy(value, depth)
        if package in ("numpy", "pandas") and tables.is_pandas(value):
            return self._encode_pandas(value, depth)
        return self.encode_other(value, depth)

    def _encode_pandas(self, value: Any, depth: int) -> Any:
        parts = None
        with contextlib.suppress(TooBig, MemoryError):
            parts = tables.describe(value, self._table_room)
        size = tables.size_of(parts) if tables.is_table(type(value)) else 0
        if parts is None or size > max(self._table_room, 0):
            return self.encode_other(value, depth)
        self._table_room -= size
        if not tables.can_change(value):
            return ["pandas", *self.encode_all(parts, depth)]
        return self.introduce(value, "table", parts, depth)

    def _encode_numpy(self, value: Any, depth: int) -> Any:
        if value.nbytes > (MAX_TEST_BYTES if self._step > 0 else self.child_bytes):
            raise TooBig
        if type(value).__name__ != "ndarray":
            if value.shape:  # The value is of a subclass, such as a matrix.
                return self.encode_other(value, depth)
            if value.dtype.kind in "SU":
                return self.encode(value.item(), depth + 1)
            return ["numpy", value.dtype.str, self.encode(value.tobytes(), depth + 1)]
        layout, base = (value.dtype.str, value.shape), value.base
        if type(base) is type(value) and self.number_of(base) in self.shared and base.flags.c_contiguous:
            offset = value.__array_interface__["data"][0] - base.__array_interface__["data"][0]
            view = base, offset, value.strides, is_writeable(value)
            return self.introduce(value, "view", (*layout, *view), depth)
        return self.introduce(value, "array", layout, depth)

    def encode_all(self, values: Any, depth: int) -> list[Any]:
        # This loop and the next are most of the cost of a call, so the commonest cases are spelled out.
        self._spend(len(values), depth)
        if len(values) > 100 and _all_plain(values):
            return list(values)
        encoded: list[Any] = []
        for value in values:
            kind = type(value)
            if kind is str or kind is bool or (kind is int and -_SMALL < value < _SMALL):
                encoded.append(value)
            elif kind is tuple:
                encoded.append(["tuple", *self.encode_all(value, depth + 1)])
            else:
                encoded.append(self.encode(value, depth + 1))
        return encoded

    def decode_all(self, items: list[Any], depth: int) -> list[Any]:
        self._spend(len(items), depth)
        if len(items) > 100 and {list, dict}.isdisjoint(map(type, items)):
            return items
        decoded = []
        for item in items:
            if type(item) is list and item[0] == "tuple":
                item = tuple(self.decode_all(item[1:], depth + 1))
            elif type(item) is list or type(item) is dict:
                item = self.decode(item, depth + 1)
            decoded.append(item)
        return decoded

    def decode(self, encoded: Any, depth: int) -> Any:
        if type(encoded) is not list:
            if type(encoded) is dict:
                raise ValueError("a value has no tag")
            return encoded
        tag, *fields = encoded
        if tag == "tuple":
            return tuple(self.decode_all(fields, depth))
        if tag == "ref":
            return self.shared[fields[0]].value if fields[0] in self.shared else self.objects[fields[0]]
        return (tables.build if tag == "pandas" else BUILDERS[tag])(*self.decode_all(fields, depth))

    def introduce(self, value: Any, kind: str, details: tuple[Any, ...], depth: int) -> list[Any]:
        """Number `value`, and tell the other side what to make of it. Anything in `details` is sent first."""
        number, self._next = self._next, self._next + self._step
        self._register(number, value, kind)
        self._new.append([number, kind, *self.encode_all(details, depth)])
        if kind == "table":  # A table cannot be made empty and then filled, so its details are its contents.
            self._tables[number].remember(details)
        elif number in self.shared:
            self._send_contents(number, depth)
        return ["ref", number]

    def _register(self, number: int, value: Any, kind: str) -> None:
        if kind in CONTAINERS or kind in ("array", "container"):
            self.shared[number] = Shared(value)
        elif kind == "table":
            self.shared[number] = self._tables[number] = tables.SharedTable(value)
        else:
            self.objects[number] = value
        self._numbers.setdefault(id(value), number)

    def _send_contents(self, number: int, depth: int) -> None:
        entry = self.shared[number]
        if entry.base not in (None, bytearray) and entry.base.__len__(entry.value) > self._room:
            raise TooBig
        entry.look()
        if number in self._tables:
            self._table_room -= self._tables[number].size
        self._filled.append([number, self.encode_all(entry.seen, depth)])

    def _spend(self, values: int, depth: int) -> None:
        self._room -= values
        if self._room < 0 or depth > MAX_DEPTH:
            raise TooBig

    def _note_size(self, size: int) -> None:
        self._sent_values = max(self._sent_values, MAX_TEST_VALUES - self._room)
        self.test_bytes = max(self.test_bytes, size)

    def _make_array(self, name: str, shape: tuple[int, ...], *view: Any) -> Any:
        """Make an empty array, or a view.

        For a view, `view` holds the array that it looks into, an offset, strides and whether it is writeable.
        """
        numpy, dtype = library("numpy"), plain_dtype(name)
        if self._step > 0 and numpy.broadcast_to(False, shape).size * dtype.itemsize > self.child_bytes:
            raise TooBig
        if not view:
            return numpy.zeros(shape, dtype)
        if type(view[0]) is not numpy.ndarray or view[0].dtype.hasobject:
            raise ValueError("a view of something other than an array of plain values")
        base, offset, strides, writeable = view
        array = numpy.ndarray(shape, dtype, numpy.ascontiguousarray(base), offset, strides)
        if not writeable:
            array.setflags(write=False)
        return array


def _all_plain(values: Any) -> bool:
    """Say whether JSON can take these values as they are."""
    kinds = set(map(type, values))
    if float in kinds:  # A NaN, which does not equal itself, may need a tag.
        return kinds <= _ATOMS and all(map(eq, values, values))
    return kinds <= _ATOMS or (kinds == {int} and min(values) > -_SMALL and max(values) < _SMALL)
