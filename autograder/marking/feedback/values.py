"""Values as feedback shows them: as Python would write them, but bounded, and running no student code."""

from collections.abc import Iterator
from typing import Any

from autograder.sandbox.handles import Remote, label_of

MAX_SHOWN = 1200
_BRACKETS = ((list, "[", "]"), (tuple, "(", ")"), (dict, "{", "}"), ((set, frozenset), "{", "}"))


def write(value: Any) -> str:
    if isinstance(value, Remote) and not isinstance(value, list | tuple | dict | set):
        return label_of(value)
    for kind, opening, closing in _BRACKETS:
        if isinstance(value, kind):
            return _write_container(value, opening, closing)
    if isinstance(value, int) and value.bit_length() > 3000:
        return f"<a whole number of about {value.bit_length() * 3 // 10:,} digits>"
    if callable(value):  # The test's own; its name and address are no business of the student's.
        return getattr(value, "__name__", "<a function>") if isinstance(value, type) else "<a function>"
    return "<an iterator>" if isinstance(value, Iterator) else repr(value)


def _write_container(value: Any, opening: str, closing: str) -> str:
    if isinstance(value, dict):
        items = [f"{write(key)}: {write(each)}" for key, each in value.items()]
    else:
        items = [write(each) for each in value]
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
    return opening + ", ".join(items) + ("," if opening == "(" and len(items) == 1 else "") + closing


def draw(value: Any) -> str:
    """Like `write`, but a table or grid has a line for each row."""
    if isinstance(value, list) and len(value) > 1 and all(isinstance(row, list) for row in value):
        return "[" + ",\n ".join(map(write, value)) + "]"
    return write(value)


def clip(text: str, room: int = MAX_SHOWN) -> str:
    return text if len(text) <= room else f"{text[:room]}…"


def clip_pair(expected: str, got: str) -> tuple[str, str]:
    """Both cut to size, keeping the first place where they differ in view."""
    same = next(
        (at for at, pair in enumerate(zip(expected, got, strict=False)) if pair[0] != pair[1]),
        min(len(expected), len(got)),
    )
    if same < MAX_SHOWN - 200:
        return clip(expected), clip(got)
    return clip(f"…{expected[same - 200 :]}"), clip(f"…{got[same - 200 :]}")
