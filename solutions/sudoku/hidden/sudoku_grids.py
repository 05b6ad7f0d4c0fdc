"""Grids to try, each written as sixteen digits, row by row."""

from itertools import combinations, permutations, product

GROUPS = {
    "row": [[4 * row + column for column in range(4)] for row in range(4)],
    "column": [[4 * row + column for row in range(4)] for column in range(4)],
    "block": [[corner, corner + 1, corner + 4, corner + 5] for corner in (0, 2, 8, 10)],
}
EXAMPLE = "1432321443212143"


def broken_kinds(grid):
    """Which of "row", "column" and "block" the grid gets wrong somewhere."""
    return [
        kind
        for kind, groups in GROUPS.items()
        if any({grid[cell] for cell in group} != set("1234") for group in groups)
    ]


def rows_of(grid):
    return [[int(digit) for digit in grid[start : start + 4]] for start in (0, 4, 8, 12)]


def spelled(grid):
    return " / ".join(grid[start : start + 4] for start in (0, 4, 8, 12))


def _latin_squares():
    rows = ["".join(order) for order in permutations("1234")]
    squares = [""]
    for _ in range(4):
        squares = [
            top + row for top in squares for row in rows if all(row[c] not in top[c::4] for c in range(4))
        ]
    return squares


def _with(grid, cell, digit):
    return grid[:cell] + digit + grid[cell + 1 :]


def _swaps(grid):
    return [_with(_with(grid, a, grid[b]), b, grid[a]) for a, b in combinations(range(16), 2)]


def _renamed(grid, digits):
    return grid.translate(str.maketrans("1234", "".join(digits)))


_LATIN = _latin_squares()
PROPER = [grid for grid in _LATIN if not broken_kinds(grid)]

# Each is one step from a solution, so a check that overlooks any part of the grid accepts one of them.
_near = [swapped for grid in (EXAMPLE, *PROPER[:12:4]) for swapped in _swaps(grid)]
_near += [_with(EXAMPLE, cell, digit) for cell in range(16) for digit in "1234"]
_near += _LATIN[::7]
# Each of these gets past a check of three rows, three columns and one block.
_near += [
    *("1234231434214143", "1234234131424413", "1234234141233212", "1234134224133121"),
    *("1234231434414123", "1234234141433412", "1234234131224213", "1234134221133421"),
    *("1234241231424321", "1234231234214123", "1234342223414213", "1234341113424123"),
    *("1123234134124231", "1123231434124231", "1213432121343142", "1213342113422134"),
]
NEAR_MISSES = [grid for grid in _near if broken_kinds(grid)]
ONLY = {kind: [grid for grid in NEAR_MISSES if broken_kinds(grid) == [kind]] for kind in GROUPS}

# All twelve groups of one of these hold the same four digits, so a sum or a product can look right.
LOOKALIKES = [_renamed(EXAMPLE, digits) for digits in product("1234", repeat=4) if len(set(digits)) < 4]

STRAY_DIGITS = [_with(EXAMPLE, cell, digit) for digit in "059" for cell in range(16)]
STRAY_DIGITS += [
    _renamed(EXAMPLE, digits) for digits in ("0000", "0123", "0234", "0235", "1235", "2345", "5678")
]
