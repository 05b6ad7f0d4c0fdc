"""Where two of pandas' tables first differ: a sentence, and that corner of each."""

import math
import sys
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from autograder.marking.feedback.values import clip, is_table, kind_of, write
from autograder.marking.results import Table
from autograder.words import count

_ROWS, _COLUMNS = 10, 6
_CELL_WIDTH = 24
_MOST_NAMED = 4

# Each row or column that is drawn has a position in the expected table and one in the other table. Either is
# None if that table lacks it.
Pairs = list[tuple[int | None, int | None]]


def difference(expected: Any, got: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Give fields of a `Failure`. A difference that pandas' `options` overlook is not blamed."""
    compared = _TableComparison(expected, got, options)
    message, row, column = next(compared.differences(), ("", 0, 0))
    tables = compared.corner(row, column)
    wanted, came = _as_text(tables)
    return {"message": message, "tables": tables, "expected": wanted, "got": came}


class _TableComparison:
    def __init__(self, expected: Any, got: Any, options: dict[str, Any]) -> None:
        self._given, self._options = (expected, got), options
        self._frames = ours, theirs = _as_frame(expected), _as_frame(got)
        self._has_columns = expected.ndim == 2
        self._labels = list(ours.index), list(theirs.index)
        self._headings = list(ours.columns), list(theirs.columns)
        self._rows, self._columns = _paired(*self._labels), _paired(*self._headings)

    def differences(self) -> Iterator[tuple[str, int, int]]:
        """Give the differences, the gravest first, each with the row and the column to show."""
        expected, got = self._given
        if kind_of(expected) != kind_of(got):
            yield f"It should be {a_kind_of(expected)}, but is {a_kind_of(got)}.", 0, 0
        if self._has_columns:
            yield from (
                (text, 0, at) for text, at in self._in_labels("column", self._headings, self._columns)
            )
        if self._checks("index") or len(expected) != len(got):
            yield from ((text, at, 0) for text, at in self._in_labels("row", self._labels, self._rows))
        yield from self._in_cells()
        yield from self._in_dtypes()
        yield from ((text, 0, 0) for text in self._in_names())

    def _checks(self, what: str) -> bool:
        return self._options.get(f"check_{what}") is not False

    def _in_labels(self, noun: str, labels: tuple[Any, Any], pairs: Pairs) -> Iterator[tuple[str, int]]:
        ours, theirs = labels
        wrong = (
            at for at, (i, j) in enumerate(pairs) if None in (i, j) or not self._same(ours[i], theirs[j])
        )
        if (first := next(wrong, None)) is None:
            return
        missing, extra = _lacking(ours, theirs), _lacking(theirs, ours)
        if noun == "column" and (missing or extra):
            sentences = []
            if missing:
                sentences.append(f"It lacks {_listed(missing)}.")
            if extra:
                sentences.append(f"It should not have {_listed(extra)}.")
            yield " ".join(sentences), first
        elif len(ours) != len(theirs):
            yield f"It has {count(len(theirs), noun)}, and should have {len(ours):,}.", first
        elif not (missing or extra):
            yield f"The {noun}s are in another order.", first
        else:
            wanted, came = _short(ours[first]), _short(theirs[first])
            yield f"The index differs: a row is labelled {came} where {wanted} belongs.", first

    def _in_cells(self) -> Iterator[tuple[str, int, int]]:
        """Give the first cell that differs. The labels must already agree."""
        found: list[tuple[int, int, Any]] = []
        for column, (ours, theirs) in enumerate(self._column_pairs()):
            cells = () if ours.equals(theirs) else enumerate(zip(ours, theirs, strict=True))
            wrong = ((row, column, pair) for row, pair in cells if not self._same(*pair))
            found += filter(None, [next(wrong, None)])
        if found:
            row, column, (wanted, came) = min(found, key=lambda cell: cell[:2])
            place = f"row {_short(self._labels[0][row])}"
            if self._has_columns:
                place += f", column {_short(self._headings[0][column])}"
            yield f"In {place}, it has {_short(came)} where {_short(wanted)} belongs.", row, column

    def _in_dtypes(self) -> Iterator[tuple[str, int, int]]:
        if self._checks("dtype"):
            for column, (ours, theirs) in enumerate(self._column_pairs()):
                if ours.dtype != theirs.dtype:
                    owner = f"Column {_short(self._headings[0][column])}" if self._has_columns else "It"
                    yield _wrong_dtype(owner, ours.dtype, theirs.dtype), 0, column
        ours, theirs = (frame.index for frame in self._frames)
        if self._checks("index") and self._checks("index_type") and ours.dtype != theirs.dtype:
            yield _wrong_dtype("The index", ours.dtype, theirs.dtype), 0, 0

    def _in_names(self) -> Iterator[str]:
        if not self._checks("names"):
            return
        expected, got = self._given
        named = {"Its index": [frame.index for frame in self._frames]}
        named |= (
            {"Its `columns`": [expected.columns, got.columns]}
            if self._has_columns
            else {"It": [expected, got]}
        )
        for owner, both in named.items():
            wanted, came = map(_name_of, both)
            if wanted != came:
                yield f"{owner} has {came}, and should have {wanted}."

    def _column_pairs(self) -> Iterator[tuple[Any, Any]]:
        ours, theirs = self._frames
        return ((ours.iloc[:, at], theirs.iloc[:, at]) for at in range(ours.shape[1]))

    def _same(self, wanted: Any, came: Any) -> bool:
        if _is_gap(wanted) or _is_gap(came):
            return _is_gap(wanted) and _is_gap(came)
        options = self._options
        if isinstance(wanted, float) and isinstance(came, float) and "rtol" in options:
            given = {"rtol": 1e-5, "atol": 1e-8} | {
                k: v for k, v in options.items() if type(v) in (int, float)
            }
            if options.get("check_exact") is not True:
                return math.isclose(wanted, came, rel_tol=given["rtol"], abs_tol=given["atol"])
        try:
            return bool(wanted == came)
        except (TypeError, ValueError):  # A cell holds an array.
            return write(wanted) == write(came)

    def corner(self, row: int, column: int) -> tuple[Table, Table]:
        rows, columns = _around(self._rows, row, _ROWS), _around(self._columns, column, _COLUMNS)
        grids = [
            self._grid(side, [row[side] for row in rows], [pair[side] for pair in columns]) for side in (0, 1)
        ]
        texts = [list(map(self._cell_pair, *lines)) for lines in zip(*grids, strict=True)]
        ours, theirs = (tuple(tuple(pair[side] for pair in line) for line in texts) for side in (0, 1))
        return ours, theirs

    def _grid(self, side: int, rows: list[int | None], columns: list[int | None]) -> list[list[Any]]:
        frame, labels, headings = self._frames[side], self._labels[side], self._headings[side]
        names = tuple(name for name in frame.index.names if name is not None)
        corner = names[0] if len(names) == 1 else names or _ABSENT
        top = [corner, *(_ABSENT if at is None or headings[at] is None else headings[at] for at in columns)]
        return [
            top,
            *(
                [
                    _ABSENT if row is None else labels[row],
                    *(_ABSENT if None in (row, at) else frame.iat[row, at] for at in columns),
                ]
                for row in rows
            ),
        ]

    def _cell_pair(self, wanted: Any, came: Any) -> tuple[str, str]:
        """Give the text of two cells. Cells that differ must not look alike, as 1 and "1" would."""
        texts = _cell(wanted), _cell(came)
        if texts[0] == texts[1] and not self._same(wanted, came):
            return _short(wanted), _short(came)
        return texts


# This stands for a row or a column that only the other table has.
_ABSENT = object()


def a_kind_of(table: Any) -> str:
    return "an Index" if kind_of(table) == "Index" else f"a {kind_of(table)}"


def _name_of(labelled: Any) -> str:
    names = list(labelled.names) if kind_of(labelled) == "Index" else [labelled.name]
    if all(name is None for name in names):
        return "no name"
    noun = "names" if len(names) > 1 else "name"
    return f"the {noun} {', '.join(map(_short, names))}"


def _as_frame(table: Any) -> Any:
    if table.ndim == 2:
        return table
    pandas = sys.modules["pandas"]
    series = table if isinstance(table, pandas.Series) else pandas.Series(table.to_flat_index())
    return series.to_frame().set_axis(pandas.Index([table.name], dtype=object, tupleize_cols=False), axis=1)


def _paired(ours: list[Any], theirs: list[Any]) -> Pairs:
    """Pair by label if some labels are missing or extra and that is possible, or else by position."""
    if len(ours) != len(theirs):
        places = [{write(label): at for at, label in enumerate(labels)} for labels in (ours, theirs)]
        if list(map(len, places)) == [len(ours), len(theirs)] and places[0].keys() & places[1].keys():
            return [(places[0].get(label), places[1].get(label)) for label in places[0] | places[1]]
    return list(zip_longest(range(len(ours)), range(len(theirs))))


def _around(pairs: Pairs, at: int, room: int) -> Pairs:
    start = 0 if at < room else min(at - 2, len(pairs) - room)
    return pairs[start : start + room]


def _lacking(labels: list[Any], others: list[Any]) -> list[Any]:
    present = set(map(write, others))
    return [label for label in labels if write(label) not in present]


def _listed(labels: list[Any]) -> str:
    named = ", ".join(map(_short, labels[:_MOST_NAMED]))
    if len(labels) > _MOST_NAMED:
        named += ", …"
    noun = "columns" if len(labels) > 1 else "column"
    return f"the {noun} {named}"


def _wrong_dtype(owner: str, wanted: Any, came: Any) -> str:
    if wanted.name == came.name == "category":
        return f"{owner} has the right values, but other categories or another order of them."
    return f"{owner} has the right values, but its dtype is {came}, and should be {wanted}."


def _is_gap(cell: Any) -> bool:
    return not is_table(cell) and sys.modules["pandas"].isna(cell) is True


def _plain(cell: Any) -> Any:
    """Turn a NumPy number into Python's own, since NumPy writes its class beside each number."""
    return cell.item() if isinstance(cell, sys.modules["numpy"].number | sys.modules["numpy"].bool_) else cell


def _short(cell: Any) -> str:
    return clip(write(_plain(cell)), 60)


def _cell(cell: Any) -> str:
    cell, pandas = _plain(cell), sys.modules["pandas"]
    if cell is _ABSENT:
        return ""
    if type(cell) is tuple and cell:
        return clip(", ".join(map(_cell, cell)), _CELL_WIDTH)
    if type(cell) is float:
        return repr(round(cell, 6) if abs(cell) > 1e-3 else float(f"{cell:.4g}"))
    if type(cell) in (pandas.Timestamp, pandas.Timedelta, pandas.Period, pandas.Interval):
        return str(cell).removesuffix(" 00:00:00")
    is_clear = type(cell) is str and cell and cell == cell.strip() and cell.isprintable()
    return clip(cell if is_clear else write(cell), _CELL_WIDTH)


def _as_text(tables: tuple[Table, Table]) -> list[str]:
    """Write both tables with the same column widths, so that a diff marks only the cells that differ."""
    widths = [max(map(len, column)) for column in zip(*tables[0], *tables[1], strict=True)]
    lines = [["  ".join(map(str.rjust, row, widths)).rstrip() for row in table] for table in tables]
    return ["\n".join(line).rstrip() for line in lines]
