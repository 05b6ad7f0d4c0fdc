"""Counts and lists, as a sentence has them, and how far texts agree."""

import unicodedata
from collections.abc import Sequence
from itertools import takewhile

MOST_LISTED = 5


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def all_of(names: Sequence[str]) -> str:
    """Join the names, as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def some_of(names: Sequence[str], most: int = MOST_LISTED) -> str:
    """List the first few names, and say how many more there are."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def folded(name: str) -> str:
    """Give a form that is the same for any two file names that macOS or Windows takes for one."""
    return unicodedata.normalize("NFC", name).lower()


def same_start(*texts: Sequence[object]) -> int:
    """Give the length of what the texts all begin with. Python 3.15 deprecates `os.path.commonprefix`."""
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False)))
