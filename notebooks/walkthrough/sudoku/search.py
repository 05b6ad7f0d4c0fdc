"""The real search: draws uniformly random grids by the million, and checks every one.

Two random bits make a cell, so one random byte makes a row. A batch is an array of four lines of bytes,
and its column `n` holds the four rows of grid `n`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from walkthrough.sudoku.rules import DIGITS, Grid

Batch = NDArray[np.uint8]

# Small enough to stay in the processor's cache, and large enough that Python's own time does not count.
BATCH = 1 << 17
SHIFTS = (6, 4, 2, 0)
ALL_DIFFERENT = np.array([len({byte >> shift & 3 for shift in SHIFTS}) == 4 for byte in range(256)])


class Progress(NamedTuple):
    tried: int
    # The solutions in the latest batch: how many grids had been tried when each came up, and the grid.
    found: list[tuple[int, Grid]]


def unpack(rows: Batch) -> Grid:
    return "".join(DIGITS[byte >> shift & 3] for byte in rows.tolist() for shift in SHIFTS)


def solutions_in(batch: Batch) -> list[int]:
    """The positions of the solutions. Each test rejects only grids that surely break a rule."""
    # The four different cells of a column cancel out under exclusive or. Few grids get past that.
    left = np.flatnonzero(batch[0] ^ batch[1] == batch[2] ^ batch[3])
    left = left[ALL_DIFFERENT.take(batch.take(left, axis=1)).all(axis=0)]
    return [position for position in left.tolist() if columns_and_blocks_hold(*batch[:, position].tolist())]


def columns_and_blocks_hold(a: int, b: int, c: int, d: int) -> bool:
    """Gathers each column and block into a byte, so that it can be looked up as a row is."""
    columns = [(a >> s & 3) << 6 | (b >> s & 3) << 4 | (c >> s & 3) << 2 | d >> s & 3 for s in SHIFTS]
    blocks = [(top >> s & 15) << 4 | bottom >> s & 15 for top, bottom in ((a, b), (c, d)) for s in (4, 0)]
    return bool(ALL_DIFFERENT[columns + blocks].all())


def batches(seed: int) -> Iterator[Batch]:
    bits = np.random.SFC64(seed)
    while True:
        yield bits.random_raw(BATCH // 2).view(np.uint8).reshape(4, BATCH)


def search(seed: int) -> Iterator[Progress]:
    """Searches for ever, and reports after each batch."""
    for number, batch in enumerate(batches(seed)):
        before = number * BATCH
        yield Progress(
            before + BATCH, [(before + at + 1, unpack(batch[:, at])) for at in solutions_in(batch)]
        )
