"""Values as feedback shows them: as Python would write them, but bounded in size.

A student's `__repr__` is never used.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.bridge.proxies import is_remote, label_of
from autograder.bridge.values import UNDERLYING, contents, storage
from autograder.words import same_start

MAX_SHOWN = 1200
# A larger table is only outlined.
_MOST_CELLS, _MOST_HEADINGS = 40, 8
_BRACKETS = ((list, "[", "]"), (tuple, "(", ")"), (dict, "{", "}"), ((set, frozenset), "{", "}"))


def write(value: Any, depth: int = 0) -> str:
    """Write a value as text. The student's objects are shown with their attributes, down to `depth`."""
    if is_remote(value):
        return _write_proxy(value, depth)
    for kind, opening, closing in _BRACKETS:
        if isinstance(value, kind):
            return _write_container(value, opening, closing, depth)
    if is_table(value):
        return _write_table(value)
    if isinstance(value, int) and value.bit_length() > 3000:
        return f"<a whole number of about {value.bit_length() * 3 // 10:,} digits>"
    if callable(value):  # It belongs to the test, so the student is not shown its name and address.
        return getattr(value, "__name__", "<a function>") if isinstance(value, type) else "<a function>"
    if isinstance(value, os.PathLike):  # The folder's name is new in every run.
        return f"Path({Path(value).name!r})" if Path(value).is_absolute() else repr(value)
    if isinstance(value, ModuleType):  # Its own text has the path of its file.
        return value.__name__
    if isinstance(value, Iterator):
        return "<an iterator>"
    text = repr(value)
    # Python's default text names the test's module.
    return f"<{type(value).__name__}>" if text == object.__repr__(value) else text


def is_table(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(
        pandas and not is_remote(value) and isinstance(value, pandas.DataFrame | pandas.Series | pandas.Index)
    )


def kind_of(table: Any) -> str:
    return "Index" if type(table).__name__.endswith("Index") else type(table).__name__


def _write_table(table: Any) -> str:
    """Write a table on one line. A small one is written as the call that would make it."""
    kind = kind_of(table)
    if table.size > _MOST_CELLS or (table.ndim == 2 and not table.columns.is_unique):
        headings = list(table.columns) if table.ndim == 2 else []
        listed = ", ".join(map(write, headings[:_MOST_HEADINGS]))
        if len(headings) > _MOST_HEADINGS:
            listed += ", …"
        columns = f", with the columns {listed}" if listed else ""
        return f"<{kind} of {len(table):,} rows{columns}>"
    parts = [write({name: list(cells) for name, cells in table.items()} if table.ndim == 2 else list(table))]
    if kind != "Index" and (labels := write(list(table.index))) != write(list(range(len(table)))):
        parts.append(f"index={labels}")
    if table.ndim == 1 and table.name is not None:
        parts.append(f"name={write(table.name)}")
    return f"{kind}({', '.join(parts)})"


def _write_proxy(value: Any, depth: int) -> str:
    name, kind = label_of(value), type(value)
    if not name.startswith("<"):
        return name
    if base := storage(kind):
        parts = contents(value, base)
        half = len(parts) // 2
        return write(
            dict(zip(parts[:half], parts[half:], strict=True)) if issubclass(base, dict) else base(parts),
            depth,
        )
    if data := [read(value) for base, read in UNDERLYING.items() if issubclass(kind, base)]:
        return write(data[0], depth)
    if not (depth and is_remote(kind)):
        return name
    attributes = value._remote_[0].ask("state", value)
    listed = ", ".join(f"{key}={write(attribute, depth - 1)}" for key, attribute in attributes.items())
    return f"{name.strip('<>')}({listed})"


def _write_container(value: Any, opening: str, closing: str, depth: int) -> str:
    if isinstance(value, dict):
        items = [f"{write(key, depth)}: {write(item, depth)}" for key, item in value.items()]
    else:
        items = [write(item, depth) for item in value]
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
    return opening + ", ".join(items) + ("," if opening == "(" and len(items) == 1 else "") + closing


def draw(value: Any, detailed: bool = False) -> str:
    """Write a value as `write` does, but give a table or grid a line for each row."""
    depth = 2 if detailed else 0
    if type(value) is list and len(value) > 1 and all(isinstance(row, list) for row in value):
        return "[" + ",\n ".join(write(row, depth) for row in value) + "]"
    return write(value, depth)


def clip(text: str, room: int = MAX_SHOWN) -> str:
    return text if len(text) <= room else f"{text[:room]}…"


def clip_pair(expected: str, got: str) -> tuple[str, str]:
    """Cut both texts to size, keeping the first place where they differ in view."""
    same = same_start(expected, got)
    if same < MAX_SHOWN - 200:
        return clip(expected), clip(got)
    return clip(f"…{expected[same - 200 :]}"), clip(f"…{got[same - 200 :]}")
