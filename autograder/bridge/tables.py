"""pandas' values, and NumPy's arrays of objects, cross as parts from which the other side builds its own."""

import builtins
import contextlib
import re
import warnings
from collections.abc import Iterator
from operator import is_
from typing import Any

from autograder.bridge.table_builders import Parts, decorate, from_parts
from autograder.bridge.table_parts import ATOMS, NotCopied, parts_of
from autograder.bridge.values import Shared, TooBig

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# A message holds only so many values, so each counts for some bytes. An object may take several.
_BYTES_PER_VALUE, _BYTES_PER_OBJECT = 30, 150
_ROWS = re.compile(r"DataFrame|Series|Categorical|ndarray|\w*(Index|Array)")


def is_pandas(value: Any) -> bool:
    """Say whether this is a pandas value, or one of NumPy's that only `describe` can carry."""
    kind = type(value)
    package = str(kind.__module__).partition(".")[0]
    if package == "numpy":
        return value.dtype.kind == "O" if kind.__name__ == "ndarray" else kind.__name__.endswith("DType")
    return package == "pandas" and not issubclass(kind, type | BaseException)


def is_table(kind: type) -> bool:
    """Say whether this class holds rows."""
    return any(
        str(base.__module__).partition(".")[0] in ("pandas", "numpy") and _ROWS.fullmatch(base.__name__)
        for base in kind.__mro__[:-1]
    )


def can_change(value: Any) -> bool:
    return is_table(type(value)) and not type(value).__name__.endswith("Index")


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Hide pandas' warnings and turn its exceptions into NotCopied. Both would pass for the student's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (TooBig, MemoryError):
        raise
    except Exception as error:
        raise NotCopied(f"{type(error).__name__}: {error}"[:200]) from None


def describe(value: Any, most: int | None = None) -> Parts:
    """Take a value apart. A table with more than `most` cells is refused before anything is copied."""
    with _quietly():
        if most is not None and is_table(type(value)) and value.size > most:
            raise TooBig
        return parts_of(value)


def build(*parts: Any) -> Any:
    with _quietly():
        return from_parts(parts)


def size_of(part: Any) -> int:
    """Estimate the size of a part in bytes."""
    if type(part) is tuple:
        return _BYTES_PER_VALUE * len(part) + sum(map(size_of, part))
    if type(part) in (str, bytes):
        return len(part)
    return 0 if type(part) in ATOMS else _BYTES_PER_OBJECT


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
                decorate(value, *items[-2:])
            else:
                value[...] = new
        self.look()


def _same(now: Any, seen: Any) -> bool:
    """Say whether two parts are the same. Objects in cells are compared by identity, as a list's are."""
    if type(now) is not type(seen) or type(now) is not tuple:
        return now is seen or (type(now) is type(seen) in (str, bytes, int) and now == seen)
    return len(now) == len(seen) and (all(map(is_, now, seen)) or all(map(_same, now, seen)))
