"""Building pandas' values from the parts that `table_parts` gives.

Nothing is unpickled, and every builder is a constructor that checks what it is given, since the parts may be
a student's forgery.
"""

import builtins
import json
import re
from collections.abc import Callable
from typing import Any

from autograder.bridge.values import TooBig, library, plain_dtype

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.


Parts = tuple[Any, ...]

# A range of labels takes no room in a message, but a test may list it.
_MAX_ROWS = 20_000_000


def from_parts(parts: Parts) -> Any:
    return _BUILDERS[parts[0]](library("pandas") if parts[0] not in _NUMPY_ALONE else None, *parts[1:])


def decorate(table: Any, attrs: Parts, allows_duplicates: bool) -> Any:
    table.attrs, table.flags.allows_duplicate_labels = dict(attrs), allows_duplicates
    return table


def _frame(pandas: Any, index: Parts, labels: Parts, columns: Parts, *extras: Any) -> Any:
    rows = from_parts(index)
    plain = pandas.RangeIndex(len(rows))
    # Each column becomes a Series first, so that pandas does not guess its dtype again.
    series = [pandas.Series(column, plain, column.dtype, copy=False) for column in from_parts(columns)]
    frame = pandas.DataFrame(dict(enumerate(series)), plain)
    frame.index, frame.columns = rows, from_parts(labels)
    return decorate(frame, *extras)


def _series(pandas: Any, index: Parts, cells: Parts, name: Any, *extras: Any) -> Any:
    values = from_parts(cells)
    return decorate(pandas.Series(values, from_parts(index), values.dtype, name), *extras)


def _index(pandas: Any, cells: Parts, name: Any, freq: Parts | None) -> Any:
    values = from_parts(cells)
    index = pandas.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    if freq:
        index.freq = from_parts(freq)
    return index


def checked_range(start: int, stop: int, step: int) -> tuple[int, int, int]:
    if len(range(start, stop, step)) > _MAX_ROWS:
        raise TooBig
    return start, stop, step


def _numbers(_: None, shape: Parts, dtype: str, data: bytes) -> Any:
    return library("numpy").frombuffer(data, plain_dtype(dtype)).reshape(shape).copy()


def _objects(_: None, shape: Parts, cells: Any) -> Any:
    if type(cells) not in (tuple, list):  # A range could be of any length.
        raise TypeError("cells are not listed")
    return library("numpy").fromiter(cells, object, len(cells)).reshape(shape)


def _atoms(_: None, shape: Parts, text: str) -> Any:
    nan = library("numpy").nan  # It must be this very object, since people write `cell is np.nan`.
    cells = json.JSONDecoder(parse_constant=lambda name: nan if name == "NaN" else float(name)).decode(text)
    return _objects(None, shape, cells)


def _nullable(pandas: Any, cells: Parts, gaps: Parts) -> Any:
    data = from_parts(cells)
    kind = {"b": "BooleanArray", "f": "FloatingArray"}.get(data.dtype.kind, "IntegerArray")
    return getattr(pandas.arrays, kind)(data, from_parts(gaps))


def _in_zone(utc: Any, zone: Parts | None) -> Any:
    return utc.tz_localize("UTC").tz_convert(from_parts(zone)) if zone else utc


def _fixed_zone(_: None, seconds: str) -> Any:
    return library("_datetime").timezone(library("_datetime").timedelta(seconds=float.fromhex(seconds)))


def _text_dtype(pandas: Any, storage: str, has_na: bool) -> Any:
    """Make a string dtype. pandas 3's `str` marks a gap with NaN, as pandas 2's "pyarrow_numpy" does."""
    if has_na or storage == "pyarrow_numpy":
        return pandas.StringDtype(storage)
    return pandas.StringDtype(storage, library("numpy").nan)


def _named_dtype(pandas: Any, name: str) -> Any:
    if not re.fullmatch(r"boolean|(U?Int|Float)\d+|period\[.*\]", name):
        raise ValueError("not the name of a dtype")
    return pandas.api.types.pandas_dtype(name)


def maybe(convert: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else convert(value)


# Each builder gets pandas as its first argument, except that these need only NumPy and get None.
_NUMPY_ALONE = ("numbers", "atoms", "objects", "dtype")
_BUILDERS: dict[str, Callable[..., Any]] = {
    "list": lambda _, *items: list(map(from_parts, items)),
    "frame": _frame,
    "series": _series,
    "index": _index,
    "range": lambda pd, start, stop, step, name: pd.RangeIndex(*checked_range(start, stop, step), name=name),
    "levels": lambda pd, levels, codes, *names: pd.MultiIndex(
        from_parts(levels), from_parts(codes), names=names
    ),
    "numbers": _numbers,
    "atoms": _atoms,
    "objects": _objects,
    "text": lambda pd, dtype, cells: pd.array(from_parts(cells), from_parts(dtype)),
    "nullable": _nullable,
    "wrapped": lambda pd, cells: pd.arrays.NumpyExtensionArray(from_parts(cells)),
    "coded": lambda pd, dtype, codes: pd.Categorical.from_codes(from_parts(codes), dtype=from_parts(dtype)),
    "times": lambda pd, ticks, unit, zone: _in_zone(
        pd.array(from_parts(ticks).view(plain_dtype(f"M8[{unit}]"))), zone
    ),
    "spans": lambda pd, cells: pd.array(from_parts(cells)),
    "periods": lambda pd, ordinals, name: pd.arrays.PeriodArray(from_parts(ordinals), pd.PeriodDtype(name)),
    "intervals": lambda pd, left, right, closed: pd.arrays.IntervalArray.from_arrays(
        from_parts(left), from_parts(right), closed
    ),
    "Timestamp": lambda pd, ticks, unit, zone: _in_zone(
        pd.Timestamp(library("numpy").datetime64(ticks, unit)), zone
    ),
    "Timedelta": lambda pd, *ticks: pd.Timedelta(library("numpy").timedelta64(*ticks)),
    "Period": lambda pd, ordinal, freq: pd.Period(ordinal=ordinal, freq=from_parts(freq)),
    "Interval": lambda pd, *parts: pd.Interval(*parts),
    "NaT": lambda pd: pd.NaT,
    "NA": lambda pd: pd.NA,
    "offset": lambda pd, name: pd.tseries.frequencies.to_offset(name),
    "date offset": lambda pd, times, normalize, steps: pd.DateOffset(times, normalize, **dict(steps)),
    "dtype": lambda _, name: library("numpy").dtype(object) if name == "O" else plain_dtype(name),
    "category": lambda pd, categories, ordered: pd.CategoricalDtype(maybe(from_parts, categories), ordered),
    "zoned": lambda pd, unit, zone: pd.DatetimeTZDtype(unit, from_parts(zone)),
    "string": _text_dtype,
    "interval": lambda pd, subtype, closed: pd.IntervalDtype(maybe(from_parts, subtype), closed),
    "named": _named_dtype,
    "ZoneInfo": lambda _, key: library("zoneinfo").ZoneInfo(key),
    "pytz": lambda _, name: library("pytz").timezone(name),
    "tzutc": lambda *_: library("dateutil.tz").tz.tzutc(),
    "timezone": _fixed_zone,
}
