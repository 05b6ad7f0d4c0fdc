"""The types that cross the wire as copies: immutable values, and containers that both sides keep in step."""

import builtins
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from operator import is_
from types import MappingProxyType
from typing import Any

# This module uses a copy of the built-in names, so that nothing which a test or a student patches into
# `builtins` reaches the wire.
globals()["__builtins__"] = dict(vars(builtins))

MAX_INT_BITS = 1_000_000
# A NumPy array of one of these kinds holds nothing but its bytes.
PLAIN_KINDS = "biufcSUMm"
# This bit is one of an array's flags. Asking for the flag by name makes some arrays warn.
_WRITEABLE = 0x400
# Each of these modules has a NaN of its own, which `is`, `in` and `count` know by its identity.
_NAN_OWNERS = ("numpy", "math")
# Subclasses come before their bases.
CONTAINERS: dict[str, Any] = {
    kind.__name__: kind for kind in (Counter, OrderedDict, defaultdict, deque, list, dict, set, bytearray)
}
# These give the arguments that a container is made with, besides its contents.
SETTINGS: dict[type, Callable[[Any], tuple[Any, ...]]] = {
    defaultdict: lambda table: (table.default_factory,),
    deque: lambda queue: ((), queue.maxlen),
}
# These give what a subclass of an immutable type really holds, whatever its methods claim.
UNDERLYING: dict[type, Callable[[Any], Any]] = {
    tuple: lambda value: tuple(tuple.__iter__(value)),
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
}


class TooBig(Exception):
    """A value is past one of the wire's limits."""


def library(name: str) -> Any:
    """Import a library. That is put off until one of its values crosses."""
    return builtins.__import__(name)


def is_writeable(array: Any) -> bool:
    return bool(array.flags.num & _WRITEABLE)


def encode_nan(nan: float) -> Any:
    for name in _NAN_OWNERS:
        if nan is getattr(sys.modules.get(name), "nan", None):
            return [f"{name}.nan"]
    return nan


def storage(kind: type) -> Any:
    """Give the built-in type that holds the contents of this container, or None."""
    if kind is list or kind is dict:
        return kind
    return next(
        (base for base in (OrderedDict, dict, deque, list, set, bytearray) if issubclass(kind, base)), None
    )


def contents(value: Any, base: Any) -> tuple[Any, ...]:
    """Read through the built-in type, whatever a subclass claims. A dict gives its keys, then its values."""
    if base is None:  # The value is a NumPy array.
        return value.tobytes(), is_writeable(value)
    if base is bytearray:
        return (bytes(memoryview(value)),)
    if base is dict or base is OrderedDict:
        return (*base.keys(value), *base.values(value))
    return tuple(base.__iter__(value))


class Shared:
    """A container that both sides hold."""

    __slots__ = ("base", "original", "seen", "value")

    def __init__(self, value: Any) -> None:
        self.value, self.base = value, storage(type(value))
        self.seen: tuple[Any, ...] = ()
        # The container held these contents before the other side first changed them.
        self.original: tuple[Any, ...] | None = None

    def look(self) -> None:
        self.seen = contents(self.value, self.base)

    def changed(self) -> bool:
        now = contents(self.value, self.base)
        if self.base is None or self.base is bytearray:
            return now != self.seen
        # Items are compared by identity, since 1 == True and a student's __eq__ may say anything.
        return len(now) != len(self.seen) or not all(map(is_, now, self.seen))

    def fill(self, items: tuple[Any, ...]) -> None:
        value, base, half = self.value, self.base, len(items) // 2
        if base is None:
            data, writeable = items
            value.setflags(write=True)  # A read-only array changes too, when the array under it does.
            value[...] = library("numpy").frombuffer(data, value.dtype).reshape(value.shape)
            value.setflags(write=writeable is True)
        else:
            base.clear(value)
        # These loops run in Python, so that a timer can interrupt them if all the keys' hashes collide.
        if base is dict or base is OrderedDict:
            for key, item in zip(items[:half], items[half:], strict=True):
                base.__setitem__(value, key, item)
        elif base is set:
            base.update(value, (item for item in items))
        elif base is not None:
            base.extend(value, items[0] if base is bytearray else items)
        self.look()


def _big_int(digits: str) -> int:
    if len(digits) * 4 > MAX_INT_BITS:
        raise TooBig
    return int(digits, 16)


def _pairs(view: Any) -> tuple[Any, ...]:
    return tuple(view.items() if isinstance(view, MappingProxyType) else view)


# A class inherits these from `object` unless it defines them. Others, such as __getattribute__, could do
# harm, and so do not cross.
INHERITED = {
    f"__{name}__": vars(object)[f"__{name}__"]
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "hash", "str", "repr")
}
_FIELD_PARTS = ("name", "default", "default_factory", "init", "repr", "hash", "compare", "kw_only")


def _field_parts(field: Any) -> tuple[Any, ...]:
    kind = field.type if type(field.type) in (type, str) else repr(field.type)
    return field._field_type.name, kind, *(getattr(field, name) for name in _FIELD_PARTS)


def _field(role: str, kind: Any, *parts: Any) -> Any:
    """Build a real field, since `dataclasses` knows its fields by identity and would not accept a proxy."""
    dataclasses = library("dataclasses")
    field = dataclasses.field()
    roles = (dataclasses._FIELD, dataclasses._FIELD_CLASSVAR, dataclasses._FIELD_INITVAR)
    field._field_type, field.type = {marker.name: marker for marker in roles}[role], kind
    for name, part in zip(_FIELD_PARTS, parts, strict=True):
        setattr(field, name, part)
    return field


def _moment_parts(when: Any) -> tuple[Any, ...]:
    """Take a time or a datetime apart.

    Only a `timezone` or a named `ZoneInfo` is copied. Any other zone crosses as the offset in the text.
    """
    zone = when.tzinfo
    kind = type(zone).__module__, type(zone).__name__
    is_copied = kind == ("datetime", "timezone") or (kind == ("zoneinfo", "ZoneInfo") and zone.key)
    return when.isoformat(), when.fold, zone if is_copied else None


def _moment(kind: str, text: str, fold: int, zone: Any) -> Any:
    when = getattr(library("_datetime"), kind).fromisoformat(text)
    return when.replace(fold=fold, tzinfo=when.tzinfo if zone is None else zone)


def plain_dtype(name: str) -> Any:
    dtype = library("numpy").dtype(str(name))
    if dtype.kind not in PLAIN_KINDS:
        raise ValueError("an array holds more than numbers, times or text")
    return dtype


# Each package and class has a tag, and a function that gives the parts from which the value is rebuilt.
PARTS: dict[tuple[str, str], tuple[str, Callable[[Any], tuple[Any, ...]]]] = {
    ("builtins", "frozenset"): ("frozenset", tuple),
    ("builtins", "int"): ("int", lambda number: (hex(number),)),
    ("builtins", "bytes"): ("bytes", lambda data: (data.hex(),)),
    ("builtins", "complex"): ("complex", lambda number: (number.real, number.imag)),
    ("builtins", "range"): ("range", lambda span: (span.start, span.stop, span.step)),
    ("builtins", "slice"): ("slice", lambda span: (span.start, span.stop, span.step)),
    ("builtins", "ellipsis"): ("ellipsis", lambda _: ()),
    ("builtins", "NotImplementedType"): ("NotImplemented", lambda _: ()),
    # `__exit__` is given a traceback. Its frames do not cross.
    ("builtins", "traceback"): ("none", lambda _: ()),
    ("builtins", "mappingproxy"): ("mapping", _pairs),
    **{
        ("builtins", f"{kind}_{view}"): (view, _pairs)
        for kind in ("dict", "odict")
        for view in ("keys", "values", "items")
    },
    ("fractions", "Fraction"): ("Fraction", lambda ratio: (ratio.numerator, ratio.denominator)),
    ("decimal", "Decimal"): ("Decimal", lambda number: (str(number),)),
    ("datetime", "timedelta"): ("timedelta", lambda span: (span.days, span.seconds, span.microseconds)),
    ("datetime", "date"): ("date", lambda day: (day.isoformat(),)),
    ("datetime", "time"): ("time", _moment_parts),
    ("datetime", "datetime"): ("datetime", _moment_parts),
    ("datetime", "timezone"): ("timezone", lambda zone: zone.__getinitargs__()),
    ("zoneinfo", "ZoneInfo"): ("ZoneInfo", lambda zone: (zone.key,)),
    **{("pathlib", f"{system}Path"): ("Path", lambda path: (str(path),)) for system in ("Posix", "Windows")},
    ("dataclasses", "Field"): ("Field", _field_parts),
    ("dataclasses", "_MISSING_TYPE"): ("MISSING", lambda _: ()),
    ("uuid", "UUID"): ("UUID", lambda id: (id.hex,)),
    # matplotlib gives a masked array for the points of a scatter plot.
    ("numpy", "MaskedArray"): ("masked", lambda array: (array.data, array.mask)),
}
# `_datetime` has the real classes, even while a test has patched those of `datetime`.
BUILDERS: dict[str, Callable[..., Any]] = {
    "frozenset": lambda *items: frozenset(item for item in items),
    "int": _big_int,
    "bytes": bytes.fromhex,
    "complex": complex,
    "range": range,
    "slice": slice,
    "ellipsis": lambda: ...,
    "NotImplemented": lambda: NotImplemented,
    "none": lambda: None,
    "mapping": lambda *pairs: MappingProxyType(dict(pair for pair in pairs)),
    "keys": lambda *keys: dict.fromkeys(key for key in keys).keys(),
    "values": lambda *values: dict(enumerate(values)).values(),
    "items": lambda *pairs: dict(pair for pair in pairs).items(),
    "Fraction": lambda top, bottom: library("fractions").Fraction(top, bottom),
    "Decimal": lambda text: library("decimal").Decimal(text),
    "timedelta": lambda *parts: library("_datetime").timedelta(*parts),
    "date": lambda text: library("_datetime").date.fromisoformat(text),
    "time": lambda *parts: _moment("time", *parts),
    "datetime": lambda *parts: _moment("datetime", *parts),
    "timezone": lambda *parts: library("_datetime").timezone(*parts),
    "ZoneInfo": lambda key: library("zoneinfo").ZoneInfo(key),
    "numpy.nan": lambda: library("numpy").nan,
    "math.nan": lambda: library("math").nan,
    "Path": lambda text: library("pathlib").Path(text),
    "Field": _field,
    "MISSING": lambda: library("dataclasses").MISSING,
    "inherited": lambda name: INHERITED[name],
    "numpy": lambda dtype, value: library("numpy").frombuffer(value, plain_dtype(dtype))[0],
    "masked": lambda data, mask: library("numpy.ma").ma.MaskedArray(data.view(), mask.view()),
    "UUID": lambda text: library("uuid").UUID(text),
}
