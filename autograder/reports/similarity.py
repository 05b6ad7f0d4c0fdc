"""Pairs of unusually similar files, for staff to look at. Nothing here changes a mark.

copydetect hashes and winnows each file's tokens into fingerprints. An index of who holds each fingerprint
then proposes a few partners per file, so the work grows with the class and not with its square.
"""

import keyword
import re
import string
import sys
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.python.tokens import TOKEN


def _copydetect_utils() -> Any:
    """Imported without the package's __init__, which loads matplotlib and takes most of a second."""
    if "copydetect" in sys.modules or not (package := find_spec("copydetect")):
        return import_module("copydetect.utils")
    sys.modules["copydetect"] = module_from_spec(package)
    try:
        return import_module("copydetect.utils")
    finally:
        del sys.modules["copydetect"]


_copydetect = _copydetect_utils()

Prints = NDArray[np.int64]

# Any other token (a name, a number, a string) is 0, so renaming hides nothing.
_WORDS = [*keyword.kwlist, *string.punctuation, "len", "range", "print", "input", "enumerate", "zip", "self"]
_CODES = {word: code for code, word in enumerate(_WORDS, 1)}
# A fingerprint covers this many tokens: about two lines.
_LENGTH = 18
_WINDOW = 4
# How many of a fingerprint's other holders are asked for, and how many partners are then compared in full.
_NEIGHBOURS = 8
_PARTNERS = 3
# A pair is reported from this share of the smaller file's uncommon fingerprints, and this many of them.
_LEAST_SHARE = 0.6
_LEAST_SHARED = 20
_MOST_CHARACTERS = 100_000


@dataclass(frozen=True)
class SimilarPair:
    students: tuple[str, str]
    share: float


class SimilarityIndex:
    """One part's files, kept as fingerprints only."""

    def __init__(self, stub: str) -> None:
        self._ignored = np.unique(_hashes(_tokens(stub)))
        self._prints: dict[str, Prints] = {}

    def add(self, student: str, text: str) -> None:
        chosen, _ = _copydetect.winnow(_hashes(_tokens(text)), _WINDOW)
        self._prints[student] = np.setdiff1d(chosen, self._ignored, assume_unique=True)

    def pairs(self) -> list[SimilarPair]:
        """Each student's closest partner, if that is close enough. The closest pair comes first."""
        if len(self._prints) < 2:
            return []
        self._drop_common()
        students, files = list(self._prints), list(self._prints.values())
        closest: dict[int, tuple[float, int]] = {}
        for one, others in enumerate(_candidates(files)):
            for other in others:
                if (share := _share(files[one], files[other])) >= _LEAST_SHARE:
                    closest[one] = max(closest.get(one, (0, 0)), (share, other))
                    closest[other] = max(closest.get(other, (0, 0)), (share, one))
        found = {(min(one, other), max(one, other)): share for one, (share, other) in closest.items()}
        pairs = [
            SimilarPair((students[one], students[other]), share) for (one, other), share in found.items()
        ]
        return sorted(pairs, key=lambda pair: (-pair.share, pair.students))

    def shared_lines(self, pair: SimilarPair, text: str) -> set[int]:
        """The lines of `text`, which is one of the pair's files, that match the other's."""
        shared = np.intersect1d(self._prints[pair.students[0]], self._prints[pair.students[1]])
        tokens = _tokens(text)
        starts = np.flatnonzero(np.isin(_hashes(tokens), shared))
        places = [tokens[index].start() for start in starts for index in range(start, start + _LENGTH)]
        line_ends = [found.start() for found in re.finditer("\n", text)]
        return set((np.searchsorted(line_ends, places) + 1).tolist())

    def _drop_common(self) -> None:
        values, holders = np.unique(np.concatenate(list(self._prints.values())), return_counts=True)
        common = holders > max(3, len(self._prints) // 3)
        for student, prints in self._prints.items():
            self._prints[student] = prints[~common[np.searchsorted(values, prints)]]


def _tokens(text: str) -> list[re.Match[str]]:
    """Without comments and docstrings. Pygments would take ten times as long as the rest of the report."""
    return [found for found in TOKEN.finditer(text, 0, _MOST_CHARACTERS) if not found.lastgroup]


def _hashes(tokens: list[re.Match[str]]) -> Prints:
    # Python's hash of a tuple of numbers, unlike that of text, is the same in every run.
    codes = tuple([_CODES.get(token[0], 0) for token in tokens])
    return np.asarray(_copydetect.hashed_kgrams(codes, _LENGTH), dtype=np.int64)


def _candidates(files: list[Prints]) -> list[list[int]]:
    """For each file, the later files that most often hold one of its fingerprints."""
    everything = np.concatenate(files)
    order = np.argsort(everything, kind="stable")
    sizes = [len(prints) for prints in files]
    prints, owners = everything[order], np.repeat(np.arange(len(files), dtype=np.int32), sizes)[order]
    found = []
    for places in np.split(np.argsort(order), np.cumsum(sizes)[:-1]):
        after = (places[:, None] + np.arange(1, _NEIGHBOURS + 1)).clip(max=len(prints) - 1)
        same = (prints[after] == prints[places, None]) & (after > places[:, None])
        others, votes = np.unique(owners[after[same]], return_counts=True)
        found.append(others[np.argsort(-votes, kind="stable")[:_PARTNERS]].tolist())
    return found


def _share(one: Prints, other: Prints) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / min(len(one), len(other)) if shared >= _LEAST_SHARED else 0
