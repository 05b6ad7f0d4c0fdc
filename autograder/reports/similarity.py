"""Pairs of unusually similar files, for staff to look at. Nothing here changes a mark.

copydetect turns a file into fingerprints that ignore names, comments and layout. An index of who holds
each fingerprint then proposes a few partners per file, so the work grows with the class and not its square.
"""

from dataclasses import dataclass

import numpy as np
from copydetect.utils import filter_code, hashed_kgrams, winnow
from numpy.typing import NDArray

Prints = NDArray[np.int64]

# A fingerprint covers this many characters of code in which every name is one letter: about two lines.
_LENGTH = 25
_WINDOW = 6
# How many of a fingerprint's other holders are asked for, and how many partners are then compared in full.
_NEIGHBOURS = 8
_PARTNERS = 3
# A pair is reported from this share of the smaller file's uncommon fingerprints, and this many of them.
_LEAST_SHARE = 0.6
_LEAST_SHARED = 20
_MOST_CHARACTERS = 100_000


@dataclass(frozen=True)
class Pair:
    students: tuple[str, str]
    share: float


class Index:
    """One part's files, kept as fingerprints only."""

    def __init__(self, stub: str) -> None:
        self._ignored = np.unique(_hashes(stub)[0])
        self._prints: dict[str, Prints] = {}

    def add(self, student: str, text: str) -> None:
        chosen, _ = winnow(_hashes(text)[0], _WINDOW)
        self._prints[student] = np.setdiff1d(chosen, self._ignored, assume_unique=True)

    def pairs(self) -> list[Pair]:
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
        pairs = [Pair((students[one], students[other]), share) for (one, other), share in found.items()]
        return sorted(pairs, key=lambda pair: (-pair.share, pair.students))

    def shared_lines(self, pair: Pair, text: str) -> set[int]:
        """The lines of `text`, which is one of the pair's files, that match the other's."""
        shared = np.intersect1d(*(self._prints[student] for student in pair.students))
        hashes, offsets = _hashes(text)
        starts = np.flatnonzero(np.isin(hashes, shared))
        kept = (starts[:, None] + np.arange(_LENGTH)).ravel()
        # Each row of `offsets` is a place in the filtered code and how much had been dropped before it.
        rows = np.searchsorted(offsets[:, 0], kept).clip(max=len(offsets) - 1)
        places = kept + np.maximum.accumulate(offsets[:, 1])[rows] + len(text) - len(text.lstrip("\n"))
        line_ends = [index for index, letter in enumerate(text) if letter == "\n"]
        return set((np.searchsorted(line_ends, places) + 1).tolist())

    def _drop_common(self) -> None:
        values, holders = np.unique(np.concatenate(list(self._prints.values())), return_counts=True)
        common = holders > max(3, len(self._prints) // 3)
        for student, prints in self._prints.items():
            self._prints[student] = prints[~common[np.searchsorted(values, prints)]]


def _hashes(text: str) -> tuple[Prints, NDArray[np.int64]]:
    code, offsets = filter_code(text[:_MOST_CHARACTERS], "", "python")
    # Python's hash of a tuple of numbers, unlike that of text, is the same in every run.
    return hashed_kgrams(tuple(map(ord, code)), _LENGTH).astype(np.int64), offsets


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
