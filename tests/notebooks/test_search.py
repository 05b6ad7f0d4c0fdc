"""The vectorised search, and the statistics drawn from it."""

from itertools import islice, permutations, product

import numpy as np
import pytest
from walkthrough.sudoku.search import BATCH, batches, search, solutions_in, unpack


def plain(grid):
    rows = [grid[start : start + 4] for start in (0, 4, 8, 12)]
    blocks = [rows[down][across:][:2] + rows[down + 1][across:][:2] for down in (0, 2) for across in (0, 2)]
    return all(sorted(group) == list("1234") for group in (*rows, *zip(*rows, strict=True), *blocks))


def test_agrees_with_the_plain_check_wherever_the_rows_are_proper():
    rows = [a << 6 | b << 4 | c << 2 | d for a, b, c, d in permutations(range(4))]
    text = {row: unpack(np.array([row], np.uint8)) for row in rows}
    grids = list(product(rows, repeat=4))
    right = [at for at, grid in enumerate(grids) if plain("".join(map(text.get, grid)))]
    assert solutions_in(np.array(grids, np.uint8).T) == right
    assert len(right) == 288


def test_accepts_nothing_else_among_all_grids():
    batch = np.zeros((4, 1 << 18), np.uint8)
    batch[1:] = np.indices((4, 256, 256)).reshape(3, -1)
    accepted = []
    for _ in range(256):
        for _ in range(64):
            accepted += [unpack(batch[:, at]) for at in solutions_in(batch)]
            batch[1] += 4
        batch[0] += 1
    assert len(set(accepted)) == 288
    assert all(map(plain, accepted))


def test_cells_are_uniform_and_independent():
    batch = next(batches(0))
    cells = [row >> shift & 3 for row in batch for shift in (0, 2, 4, 6)]
    for one, other in permutations(cells, 2):
        assert np.bincount(one * 4 + other, minlength=16) == pytest.approx([BATCH / 16] * 16, rel=0.06)


def test_a_reported_solution_is_the_grid_drawn_at_that_count():
    progress = next(each for each in search(1) if each.found)
    [(tried, grid)] = progress.found
    number, position = divmod(tried - 1, BATCH)
    assert progress.tried == (number + 1) * BATCH
    assert unpack(next(islice(batches(1), number, None))[:, position]) == grid
    assert plain(grid)
