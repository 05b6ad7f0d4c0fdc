"""Taking pandas' values apart, into nested tuples that each start with a tag."""

import builtins
import functools
import json
from collections.abc import Callable
from typing import Any

from autograder.bridge.table_builders import Parts, checked_range, from_parts, maybe
from autograder.bridge.values import TooBig, library, plain_dtype

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

ATOMS = {str, int, float, bool, type(None)}
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class NotCopied(TooBig):
    """A value is of a kind that cannot be taken apart, or nothing can be built from its parts."""


def parts_of(value: Any) -> Parts:
    kind: Any = type(value)
    return _describer(kind)(value)


@functools.cache
def _describer(kind: type) -> Callable[[Any], Parts]:
    """Find the function that takes this class apart.

    A subclass that is not pandas' own may hold more than its base, and so has no parts.
    """
    package = str(kind.__module__).partition(".")[0]
    if package in ("pandas", "numpy"):
        for base in kind.__mro__:
            if base.__name__ in _DESCRIBERS:
                return _DESCRIBERS[base.__name__]
    raise NotCopied(f"a {kind.__name__} has no parts")


def _cells(labelled: Any) -> Parts:
    """Give the parts of the values in a Series or an Index."""
    return parts_of(labelled.values if isinstance(labelled.dtype, library("numpy").dtype) else labelled.array)


def _extras(table: Any) -> Parts:
    return tuple(table.attrs.items()), table.flags.allows_duplicate_labels


def _frame_parts(frame: Any) -> Parts:
    # `items` would make a Series of each column, which takes ten times as long, for every message.
    columns = ("list", *map(parts_of, frame._iter_column_arrays()))
    return "frame", parts_of(frame.index), parts_of(frame.columns), columns, *_extras(frame)


def _index_parts(index: Any) -> Parts:
    has_freq = type(index).__name__ in ("DatetimeIndex", "TimedeltaIndex") and index.freq is not None
    return "index", _cells(index), index.name, parts_of(index.freq) if has_freq else None


def _levels_parts(index: Any) -> Parts:
    levels, codes = (("list", *map(parts_of, arrays)) for arrays in (index.levels, index.codes))
    return "levels", levels, codes, *index.names


def _array_parts(array: Any) -> Parts:
    if array.dtype.kind != "O":
        return "numbers", array.shape, plain_dtype(array.dtype.str).str, array.tobytes()
    cells = array.ravel().tolist()
    if ATOMS.issuperset(map(type, cells)):  # The cells cross many times quicker as one string.
        return "atoms", array.shape, _to_json(cells)
    return "objects", array.shape, tuple(cells)


def _nullable_parts(array: Any) -> Parts:
    data = array.to_numpy(array.dtype.numpy_dtype, na_value=False)
    return "nullable", parts_of(data), parts_of(array.isna())


def _zone_parts(zone: Any) -> Parts | None:
    kind = type(zone)
    if zone is None:
        return None
    if kind.__name__ in ("ZoneInfo", "timezone", "tzutc"):
        return kind.__name__, getattr(zone, "key", None) or zone.utcoffset(None).total_seconds().hex()
    if kind.__module__.partition(".")[0] == "pytz" and zone.zone:
        return "pytz", zone.zone
    raise NotCopied(f"a {kind.__name__} has no parts")


@functools.lru_cache(maxsize=64)
def _offset_parts(offset: Any) -> Parts:
    """Describe an offset by its short name, such as "2h", unless that leaves something out."""
    parts: Parts = ("offset", offset.freqstr)
    if type(offset).__name__ == "DateOffset" and all(type(amount) is int for amount in offset.kwds.values()):
        parts = "date offset", offset.n, offset.normalize, tuple(offset.kwds.items())
    if from_parts(parts) != offset:
        raise NotCopied(f"{offset} has no parts")
    return parts


def _text_parts(array: Any) -> Parts:
    return "text", parts_of(array.dtype), parts_of(array.to_numpy(object, na_value=None))


def _ticks(moment: Any) -> tuple[int, str]:
    return int(moment.asm8.view("i8")), moment.unit


# A value's describer is found by the name of its class, or of one of its bases.
_DESCRIBERS: dict[str, Callable[[Any], Parts]] = {
    "DataFrame": _frame_parts,
    "Series": lambda data: ("series", parts_of(data.index), _cells(data), data.name, *_extras(data)),
    "Index": _index_parts,
    "RangeIndex": lambda index: ("range", *checked_range(index.start, index.stop, index.step), index.name),
    "MultiIndex": _levels_parts,
    "ndarray": _array_parts,
    "StringArray": _text_parts,
    "ArrowStringArray": _text_parts,
    "BaseMaskedArray": _nullable_parts,
    "NumpyExtensionArray": lambda array: ("wrapped", parts_of(library("numpy").asarray(array))),
    "Categorical": lambda array: ("coded", parts_of(array.dtype), parts_of(array.codes)),
    "DatetimeArray": lambda array: ("times", parts_of(array.asi8), array.unit, _zone_parts(array.tz)),
    "TimedeltaArray": lambda array: ("spans", parts_of(array.to_numpy())),
    "PeriodArray": lambda array: ("periods", parts_of(array.asi8), array.dtype.name),
    "IntervalArray": lambda array: ("intervals", parts_of(array.left), parts_of(array.right), array.closed),
    "Timestamp": lambda when: ("Timestamp", *_ticks(when), _zone_parts(when.tz)),
    "Timedelta": lambda span: ("Timedelta", *_ticks(span)),
    "Period": lambda period: ("Period", period.ordinal, parts_of(period.freq)),
    "Interval": lambda interval: ("Interval", interval.left, interval.right, interval.closed),
    "NaTType": lambda _: ("NaT",),
    "NAType": lambda _: ("NA",),
    "BaseOffset": _offset_parts,
    "dtype": lambda dtype: ("dtype", "O" if dtype.kind == "O" else plain_dtype(dtype.str).str),
    "CategoricalDtype": lambda dtype: ("category", maybe(parts_of, dtype.categories), dtype.ordered),
    "DatetimeTZDtype": lambda dtype: ("zoned", dtype.unit, _zone_parts(dtype.tz)),
    "StringDtype": lambda dtype: ("string", dtype.storage, dtype.na_value is library("pandas").NA),
    "IntervalDtype": lambda dtype: ("interval", maybe(parts_of, dtype.subtype), dtype.closed),
    **dict.fromkeys(["BaseMaskedDtype", "PeriodDtype"], lambda dtype: ("named", dtype.name)),
}
