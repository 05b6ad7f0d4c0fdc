"""How values cross between a test and a child: as size-limited, type-tagged JSON, never pickle.

Lists, dicts, sets and arrays are numbered when they first cross, and each message carries the new contents
of those that changed. So both sides see the same changes, identity and sharing. Whatever is not plain data
is left to each side's subclass.
"""

import json
import sys
from collections.abc import Callable, Iterable
from operator import is_
from typing import Any

MAX_BYTES = 16_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 100
MAX_INT_BITS = 1_000_000

KINDS: dict[str, type] = {"list": list, "dict": dict, "set": set}
# What a handle can do if the object behind it can.
ABILITIES = ("call", "len", "iter", "next", "reversed", "getitem", "setitem", "delitem", "int", "float")
_ATOMS = (str, bool, float, type(None))
_SMALL = 2**63
_to_json = json.JSONEncoder(check_circular=False).encode


class TooBig(Exception):
    """A value is past one of the limits above."""


class Shared:
    """A container that both sides hold."""

    __slots__ = ("kind", "original", "seen", "value")

    def __init__(self, value: Any, kind: str) -> None:
        self.value, self.kind = value, kind
        self.seen: tuple[Any, ...] = ()
        # Its contents before the other side first changed them.
        self.original: tuple[Any, ...] | None = None

    def contents(self) -> tuple[Any, ...]:
        """Read through the built-in type, whatever a subclass claims."""
        if self.kind == "list":
            return tuple(list.__iter__(self.value))
        if self.kind == "dict":
            return (*dict.keys(self.value), *dict.values(self.value))
        if self.kind == "set":
            return tuple(set.__iter__(self.value))
        return (self.value.tobytes(),)

    def changed(self) -> bool:
        now = self.contents()
        if self.kind == "array":
            return now != self.seen
        # By identity, since 1 == True and a student's __eq__ may say anything.
        return len(now) != len(self.seen) or not all(map(is_, now, self.seen))

    def fill(self, items: tuple[Any, ...]) -> None:
        if self.kind == "list":
            self.value[:] = items
        elif self.kind == "array":
            self.value[...] = _numpy().frombuffer(items[0], self.value.dtype).reshape(self.value.shape)
        else:
            self.value.clear()
            half = len(items) // 2
            entries = zip(items[:half], items[half:], strict=True) if self.kind == "dict" else items
            # A generator, so that a timer can interrupt keys whose hashes all collide.
            self.value.update({k: v for k, v in entries} if self.kind == "dict" else (x for x in entries))  # noqa: C416
        self.seen = self.contents()


class Wire:
    """One side's view of what has crossed during one test."""

    def __init__(self, step: int) -> None:
        # One side numbers its containers 1, 2, ... and the other -1, -2, ...
        self._step = self._next = step
        self.shared: dict[int, Shared] = {}
        self._numbers: dict[int, int] = {}
        self._new: list[Any] = []
        self._filled: list[Any] = []
        self._room = 0

    def encode_other(self, value: Any, depth: int) -> Any:
        raise NotImplementedError

    def decode_other(self, tag: str, fields: list[Any], depth: int) -> Any:
        raise NotImplementedError

    def make_container(self, kind: str, number: int, label: str) -> Any:
        return KINDS[kind]()

    def pack(self, header: list[Any], value: Any) -> bytes:
        self._new, self._filled, self._room = [], [], MAX_VALUES
        for number in [number for number, entry in self.shared.items() if entry.changed()]:
            self._send_contents(number, 0)
        encoded = self.encode(value, 0)
        data = _to_json([header, self._new, self._filled, encoded]).encode()
        if len(data) > MAX_BYTES:
            raise TooBig
        return data

    def unpack(self, message: list[Any]) -> tuple[Any, list[Any]]:
        """The message's value, and the containers that it changed."""
        _, new, filled, encoded = message
        self._room = MAX_VALUES
        self._spend(len(new), 0)
        for number, kind, detail in new:
            if number in self.shared or number * self._step >= 0:
                raise ValueError("a container's number is taken")
            made = _make_array(*detail) if kind == "array" else self.make_container(kind, number, detail)
            self._register(number, made, kind)
        for number, items in filled:
            entry = self.shared[number]
            if entry.original is None:
                entry.original = entry.seen
            entry.fill(tuple(self.decode_all(items, 0)))
        return self.decode(encoded, 0), [self.shared[number].value for number, _ in filled]

    def forget(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            del self._numbers[id(self.shared.pop(number).value)]

    def encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _ATOMS or (kind is int and -_SMALL < value < _SMALL):
            return value
        if kind is tuple:
            return ["tuple", *self.encode_all(value, depth)]
        if kind in (list, dict, set):
            return self.share(value, kind.__name__, "", depth)
        if id(value) in self._numbers:
            return ["shared", self._numbers[id(value)]]
        if kind is frozenset:
            return ["frozenset", *self.encode_all(value, depth)]
        if parts := _PARTS.get((kind.__module__, kind.__name__)):
            return [kind.__name__, *self.encode_all(parts(value), depth)]
        if kind.__module__ == "numpy" and getattr(getattr(value, "dtype", 0), "kind", "O") in "biufcSU":
            if kind.__name__ != "ndarray":
                return self.encode(value.item(), depth + 1)
            return self.share(value, "array", [value.dtype.str, value.shape], depth)
        return self.encode_other(value, depth)

    def encode_all(self, values: Any, depth: int) -> list[Any]:
        # This loop and the next are most of the cost of a call, so the commonest cases are spelled out.
        self._spend(len(values), depth)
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
        if tag == "shared":
            return self.shared[fields[0]].value
        if tag in _BUILDERS:
            return _BUILDERS[tag](*self.decode_all(fields, depth))
        return self.decode_other(tag, fields, depth)

    def share(self, value: Any, kind: str, detail: Any, depth: int) -> list[Any]:
        if (number := self._numbers.get(id(value))) is None:
            number, self._next = self._next, self._next + self._step
            self._register(number, value, kind)
            self._new.append([number, kind, detail])
            self._send_contents(number, depth)
        return ["shared", number]

    def _register(self, number: int, value: Any, kind: str) -> None:
        self.shared[number] = Shared(value, kind)
        self._numbers[id(value)] = number

    def _send_contents(self, number: int, depth: int) -> None:
        entry = self.shared[number]
        if (entry.value.nbytes > MAX_BYTES) if entry.kind == "array" else (len(entry.value) > MAX_VALUES):
            raise TooBig
        entry.seen = entry.contents()
        self._filled.append([number, self.encode_all(entry.seen, depth)])

    def _spend(self, values: int, depth: int) -> None:
        self._room -= values
        if self._room < 0 or depth > MAX_DEPTH:
            raise TooBig


def _numpy() -> Any:
    """Imported only once an array crosses."""
    return sys.modules.get("numpy") or __import__("numpy")


def _make_array(dtype: str, shape: list[int]) -> Any:
    array = _numpy().empty(0, str(dtype))
    if array.dtype.kind not in "biufcSU":
        raise ValueError("an array holds more than numbers or text")
    if _numpy().broadcast_to(False, shape).size * array.itemsize > MAX_BYTES:
        raise TooBig
    return _numpy().zeros(shape, array.dtype)


def _big_int(digits: str) -> int:
    if len(digits) * 4 > MAX_INT_BITS:
        raise TooBig
    return int(digits, 16)


_PARTS: dict[tuple[str, str], Callable[[Any], tuple[Any, ...]]] = {
    ("builtins", "int"): lambda number: (hex(number),),
    ("builtins", "bytes"): lambda data: (data.hex(),),
    ("builtins", "complex"): lambda number: (number.real, number.imag),
    ("builtins", "range"): lambda span: (span.start, span.stop, span.step),
    ("builtins", "slice"): lambda span: (span.start, span.stop, span.step),
    ("fractions", "Fraction"): lambda ratio: (ratio.numerator, ratio.denominator),
    ("datetime", "date"): lambda day: (day.isoformat(),),
    ("datetime", "datetime"): lambda moment: (moment.isoformat(),),
    ("datetime", "timedelta"): lambda span: (span.days, span.seconds, span.microseconds),
    ("decimal", "Decimal"): lambda number: (str(number),),
}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "frozenset": lambda *items: frozenset(item for item in items),
    "int": _big_int,
    "bytes": bytes.fromhex,
    "complex": complex,
    "range": range,
    "slice": slice,
    "Fraction": lambda top, bottom: __import__("fractions").Fraction(top, bottom),
    "date": lambda text: __import__("datetime").date.fromisoformat(text),
    "datetime": lambda text: __import__("datetime").datetime.fromisoformat(text),
    "timedelta": lambda *parts: __import__("datetime").timedelta(*parts),
    "Decimal": lambda text: __import__("decimal").Decimal(text),
}


def frame(data: bytes) -> bytes:
    return len(data).to_bytes(4, "big") + data


def read_frame(read: Callable[[int], bytes]) -> bytes:
    """One length-prefixed message. EOFError if the other side has gone."""
    data, size = bytearray(), None
    while size is None or len(data) < size:
        if not (chunk := read(1 << 16)):
            raise EOFError
        data += chunk
        if size is None and len(data) >= 4:
            size = int.from_bytes(data[:4], "big") + 4
            if size > MAX_BYTES + 4:
                raise TooBig
    # The sides take turns, so anything after the message is not ours.
    if len(data) > size:
        raise ValueError("stray bytes follow a message")
    return bytes(data[4:])
