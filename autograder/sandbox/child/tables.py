"""pandas' values, and NumPy's arrays of objects, as plain parts from which the other side builds its own.

Parts are nested tuples that each start with a tag. Nothing is unpickled, and every builder is a constructor
that checks what it is given, since the parts may be a student's forgery.
"""

import builtins
import contextlib
import functools
import json
import re
import warnings
from collections.abc import Callable, Iterator
from operator import is_
from typing import Any

from autograder.sandbox.child.values import Shared, TooBig, library, plain_dtype

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

Parts = tuple[Any, ...]

# A range of labels takes no room in a message, but a test may list it.
_MAX_ROWS = 20_000_000
# A message holds only so many values, so each counts for some bytes. An object may take several.
_BYTES_PER_VALUE, _BYTES_PER_OBJECT = 30, 150
_ROWS = re.compile(r"DataFrame|Series|Categorical|ndarray|\w*(Index|Array)")
_ATOMS = {str, int, float, bool, type(None)}
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class NotCopied(TooBig):
    """It is of a kind that has no parts, or its parts make nothing."""


def is_pandas(value: Any) -> bool:
    """Or one of NumPy's values that only `describe` can carry."""
    kind = type(value)
    package = str(kind.__module__).partition(".")[0]
    if package == "numpy":
        return value.dtype.kind == "O" if kind.__name__ == "ndarray" else kind.__name__.endswith("DType")
    return package == "pandas" and not issubclass(kind, type | BaseException)


def is_table(kind: type) -> bool:
    """Whether it holds rows."""
    return any(
        str(base.__module__).partition(".")[0] in ("pandas", "numpy") and _ROWS.fullmatch(base.__name__)
        for base in kind.__mro__[:-1]
    )


def can_change(value: Any) -> bool:
    return is_table(type(value)) and not type(value).__name__.endswith("Index")


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """pandas' warnings would pass for the student's, and so would its exceptions."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (TooBig, MemoryError):
        raise
    except Exception as error:
        raise NotCopied(f"{type(error).__name__}: {error}"[:200]) from None


def describe(value: Any, most: int | None = None) -> Parts:
    """`most` is the size of the largest that is wanted. One far beyond it is refused before any copying."""
    with _quietly():
        if most is not None and is_table(type(value)) and value.size > most:
            raise TooBig
        return _describe(value)


def build(*parts: Any) -> Any:
    with _quietly():
        return _build(parts)


def size_of(part: Any) -> int:
    """In bytes, roughly."""
    if type(part) is tuple:
        return _BYTES_PER_VALUE * len(part) + sum(map(size_of, part))
    return len(part) if type(part) in (str, bytes) else 0 if type(part) in _ATOMS else _BYTES_PER_OBJECT


class SharedTable(Shared):
    size = 0

    def remember(self, parts: Parts) -> None:
        self.seen, self.size = parts, size_of(parts)

    def look(self) -> None:
        self.remember(describe(self.value))

    def changed(self) -> bool:
        try:
            return not _same(describe(self.value), self.seen)
        except NotCopied:
            return True

    def fill(self, items: Parts) -> None:
        value, new = self.value, build(*items)
        with _quietly():
            if type(new) is not type(value):
                raise TypeError("a table has changed its class")
            if items[0] in ("frame", "series"):
                type(value).__init__(value, new)
                _decorate(value, *items[-2:])
            else:
                value[...] = new
        self.look()


def _same(now: Any, seen: Any) -> bool:
    """The objects in cells are compared by identity, as a list's are."""
    if type(now) is not type(seen) or type(now) is not tuple:
        return now is seen or (type(now) is type(seen) in (str, bytes, int) and now == seen)
    return len(now) == len(seen) and (all(map(is_, now, seen)) or all(map(_same, now, seen)))


def _describe(value: Any) -> Parts:
    kind: Any = type(value)
    return _describer(kind)(value)


@functools.cache
def _describer(kind: type) -> Callable[[Any], Parts]:
    """A subclass that is not pandas' own may hold more than its base, and so has no parts."""
    package = str(kind.__module__).partition(".")[0]
    for base in kind.__mro__ if package in ("pandas", "numpy") else ():
        if base.__name__ in _DESCRIBERS:
            return _DESCRIBERS[base.__name__]
    raise NotCopied(f"a {kind.__name__} has no parts")


def _build(parts: Parts) -> Any:
    return _BUILDERS[parts[0]](library("pandas") if parts[0] not in _NUMPY_ALONE else None, *parts[1:])


def _cells(labelled: Any) -> Parts:
    """Of a Series or an Index."""
    return _describe(
        labelled.values if isinstance(labelled.dtype, library("numpy").dtype) else labelled.array
    )


def _extras(table: Any) -> Parts:
    return tuple(table.attrs.items()), table.flags.allows_duplicate_labels


def _decorate(table: Any, attrs: Parts, allows_duplicates: bool) -> Any:
    table.attrs, table.flags.allows_duplicate_labels = dict(attrs), allows_duplicates
    return table


def _frame_parts(frame: Any) -> Parts:
    # `items` would make a Series of each column, which takes ten times as long, for every message.
    columns = ("list", *map(_describe, frame._iter_column_arrays()))
    return "frame", _describe(frame.index), _describe(frame.columns), columns, *_extras(frame)


def _frame(pandas: Any, index: Parts, labels: Parts, columns: Parts, *extras: Any) -> Any:
    rows = _build(index)
    plain = pandas.RangeIndex(len(rows))
    # As Series, whose dtypes pandas does not guess again.
    series = [pandas.Series(each, plain, each.dtype, copy=False) for each in _build(columns)]
    frame = pandas.DataFrame(dict(enumerate(series)), plain)
    frame.index, frame.columns = rows, _build(labels)
    return _decorate(frame, *extras)


def _series(pandas: Any, index: Parts, cells: Parts, name: Any, *extras: Any) -> Any:
    values = _build(cells)
    return _decorate(pandas.Series(values, _build(index), values.dtype, name), *extras)


def _index_parts(index: Any) -> Parts:
    has_freq = type(index).__name__ in ("DatetimeIndex", "TimedeltaIndex") and index.freq is not None
    return "index", _cells(index), index.name, _describe(index.freq) if has_freq else None


def _index(pandas: Any, cells: Parts, name: Any, freq: Parts | None) -> Any:
    values = _build(cells)
    index = pandas.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    if freq:
        index.freq = _build(freq)
    return index


def _range(start: int, stop: int, step: int) -> tuple[int, int, int]:
    if len(range(start, stop, step)) > _MAX_ROWS:
        raise TooBig
    return start, stop, step


def _levels_parts(index: Any) -> Parts:
    levels, codes = (("list", *map(_describe, each)) for each in (index.levels, index.codes))
    return "levels", levels, codes, *index.names


def _array_parts(array: Any) -> Parts:
    if array.dtype.kind != "O":
        return "numbers", array.shape, plain_dtype(array.dtype.str).str, array.tobytes()
    cells = array.ravel().tolist()
    if _ATOMS.issuperset(map(type, cells)):  # As one text they cross many times quicker.
        return "atoms", array.shape, _to_json(cells)
    return "objects", array.shape, tuple(cells)


def _numbers(_: None, shape: Parts, dtype: str, data: bytes) -> Any:
    return library("numpy").frombuffer(data, plain_dtype(dtype)).reshape(shape).copy()


def _objects(_: None, shape: Parts, cells: Any) -> Any:
    if type(cells) not in (tuple, list):  # A range could be of any length.
        raise TypeError("cells are not listed")
    return library("numpy").fromiter(cells, object, len(cells)).reshape(shape)


def _atoms(_: None, shape: Parts, text: str) -> Any:
    nan = library("numpy").nan  # The very one, since people write `cell is np.nan`.
    cells = json.JSONDecoder(parse_constant=lambda name: nan if name == "NaN" else float(name)).decode(text)
    return _objects(None, shape, cells)


def _nullable_parts(array: Any) -> Parts:
    data = array.to_numpy(array.dtype.numpy_dtype, na_value=False)
    return "nullable", _describe(data), _describe(array.isna())


def _nullable(pandas: Any, cells: Parts, gaps: Parts) -> Any:
    data = _build(cells)
    kind = {"b": "BooleanArray", "f": "FloatingArray"}.get(data.dtype.kind, "IntegerArray")
    return getattr(pandas.arrays, kind)(data, _build(gaps))


def _zone_parts(zone: Any) -> Parts | None:
    kind = type(zone)
    if zone is None:
        return None
    if kind.__name__ in ("ZoneInfo", "timezone", "tzutc"):
        return kind.__name__, getattr(zone, "key", None) or zone.utcoffset(None).total_seconds().hex()
    if kind.__module__.partition(".")[0] == "pytz" and zone.zone:
        return "pytz", zone.zone
    raise NotCopied(f"a {kind.__name__} has no parts")


def _in_zone(utc: Any, zone: Parts | None) -> Any:
    return utc.tz_localize("UTC").tz_convert(_build(zone)) if zone else utc


def _fixed_zone(_: None, seconds: str) -> Any:
    return library("_datetime").timezone(library("_datetime").timedelta(seconds=float.fromhex(seconds)))


@functools.lru_cache(maxsize=64)
def _offset_parts(offset: Any) -> Parts:
    """Its short name, such as "2h", unless that leaves something out."""
    parts: Parts = ("offset", offset.freqstr)
    if type(offset).__name__ == "DateOffset" and all(type(each) is int for each in offset.kwds.values()):
        parts = "date offset", offset.n, offset.normalize, tuple(offset.kwds.items())
    if _build(parts) != offset:
        raise NotCopied(f"{offset} has no parts")
    return parts


def _text_dtype(pandas: Any, storage: str, has_na: bool) -> Any:
    """pandas 3's `str` marks a gap with NaN, and so did pandas 2's storage "pyarrow_numpy"."""
    if has_na or storage == "pyarrow_numpy":
        return pandas.StringDtype(storage)
    return pandas.StringDtype(storage, library("numpy").nan)


def _named_dtype(pandas: Any, name: str) -> Any:
    if not re.fullmatch(r"boolean|(U?Int|Float)\d+|period\[.*\]", name):
        raise ValueError("not the name of a dtype")
    return pandas.api.types.pandas_dtype(name)


def _text_parts(array: Any) -> Parts:
    return "text", _describe(array.dtype), _describe(array.to_numpy(object, na_value=None))


def _maybe(convert: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else convert(value)


def _ticks(moment: Any) -> tuple[int, str]:
    return int(moment.asm8.view("i8")), moment.unit


# By the name of a class, or of one of its bases.
_DESCRIBERS: dict[str, Callable[[Any], Parts]] = {
    "DataFrame": _frame_parts,
    "Series": lambda each: ("series", _describe(each.index), _cells(each), each.name, *_extras(each)),
    "Index": _index_parts,
    "RangeIndex": lambda index: ("range", *_range(index.start, index.stop, index.step), index.name),
    "MultiIndex": _levels_parts,
    "ndarray": _array_parts,
    "StringArray": _text_parts,
    "ArrowStringArray": _text_parts,
    "BaseMaskedArray": _nullable_parts,
    "NumpyExtensionArray": lambda array: ("wrapped", _describe(library("numpy").asarray(array))),
    "Categorical": lambda array: ("coded", _describe(array.dtype), _describe(array.codes)),
    "DatetimeArray": lambda array: ("times", _describe(array.asi8), array.unit, _zone_parts(array.tz)),
    "TimedeltaArray": lambda array: ("spans", _describe(array.to_numpy())),
    "PeriodArray": lambda array: ("periods", _describe(array.asi8), array.dtype.name),
    "IntervalArray": lambda array: ("intervals", _describe(array.left), _describe(array.right), array.closed),
    "Timestamp": lambda when: ("Timestamp", *_ticks(when), _zone_parts(when.tz)),
    "Timedelta": lambda span: ("Timedelta", *_ticks(span)),
    "Period": lambda period: ("Period", period.ordinal, _describe(period.freq)),
    "Interval": lambda interval: ("Interval", interval.left, interval.right, interval.closed),
    "NaTType": lambda _: ("NaT",),
    "NAType": lambda _: ("NA",),
    "BaseOffset": _offset_parts,
    "dtype": lambda dtype: ("dtype", "O" if dtype.kind == "O" else plain_dtype(dtype.str).str),
    "CategoricalDtype": lambda dtype: ("category", _maybe(_describe, dtype.categories), dtype.ordered),
    "DatetimeTZDtype": lambda dtype: ("zoned", dtype.unit, _zone_parts(dtype.tz)),
    "StringDtype": lambda dtype: ("string", dtype.storage, dtype.na_value is library("pandas").NA),
    "IntervalDtype": lambda dtype: ("interval", _maybe(_describe, dtype.subtype), dtype.closed),
    **dict.fromkeys(["BaseMaskedDtype", "PeriodDtype"], lambda dtype: ("named", dtype.name)),
}
# Each is given pandas first, unless NumPy can do without it.
_NUMPY_ALONE = ("numbers", "atoms", "objects", "dtype")
_BUILDERS: dict[str, Callable[..., Any]] = {
    "list": lambda _, *items: list(map(_build, items)),
    "frame": _frame,
    "series": _series,
    "index": _index,
    "range": lambda pd, start, stop, step, name: pd.RangeIndex(*_range(start, stop, step), name=name),
    "levels": lambda pd, levels, codes, *names: pd.MultiIndex(_build(levels), _build(codes), names=names),
    "numbers": _numbers,
    "atoms": _atoms,
    "objects": _objects,
    "text": lambda pd, dtype, cells: pd.array(_build(cells), _build(dtype)),
    "nullable": _nullable,
    "wrapped": lambda pd, cells: pd.arrays.NumpyExtensionArray(_build(cells)),
    "coded": lambda pd, dtype, codes: pd.Categorical.from_codes(_build(codes), dtype=_build(dtype)),
    "times": lambda pd, ticks, unit, zone: _in_zone(
        pd.array(_build(ticks).view(plain_dtype(f"M8[{unit}]"))), zone
    ),
    "spans": lambda pd, cells: pd.array(_build(cells)),
    "periods": lambda pd, ordinals, name: pd.arrays.PeriodArray(_build(ordinals), pd.PeriodDtype(name)),
    "intervals": lambda pd, left, right, closed: pd.arrays.IntervalArray.from_arrays(
        _build(left), _build(right), closed
    ),
    "Timestamp": lambda pd, ticks, unit, zone: _in_zone(
        pd.Timestamp(library("numpy").datetime64(ticks, unit)), zone
    ),
    "Timedelta": lambda pd, *ticks: pd.Timedelta(library("numpy").timedelta64(*ticks)),
    "Period": lambda pd, ordinal, freq: pd.Period(ordinal=ordinal, freq=_build(freq)),
    "Interval": lambda pd, *parts: pd.Interval(*parts),
    "NaT": lambda pd: pd.NaT,
    "NA": lambda pd: pd.NA,
    "offset": lambda pd, name: pd.tseries.frequencies.to_offset(name),
    "date offset": lambda pd, times, normalize, steps: pd.DateOffset(times, normalize, **dict(steps)),
    "dtype": lambda _, name: library("numpy").dtype(object) if name == "O" else plain_dtype(name),
    "category": lambda pd, categories, ordered: pd.CategoricalDtype(_maybe(_build, categories), ordered),
    "zoned": lambda pd, unit, zone: pd.DatetimeTZDtype(unit, _build(zone)),
    "string": _text_dtype,
    "interval": lambda pd, subtype, closed: pd.IntervalDtype(_maybe(_build, subtype), closed),
    "named": _named_dtype,
    "ZoneInfo": lambda _, key: library("zoneinfo").ZoneInfo(key),
    "pytz": lambda _, name: library("pytz").timezone(name),
    "tzutc": lambda *_: library("dateutil.tz").tz.tzutc(),
    "timezone": _fixed_zone,
}
