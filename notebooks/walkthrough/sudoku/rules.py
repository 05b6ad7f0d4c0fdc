"""Random 4×4 grids, and what is wrong with them. A grid is a string of 16 digits, row by row."""

from itertools import combinations
from random import Random

from walkthrough.steps import Step, counted, listed

Grid = str

EXAMPLE: Grid = "1432321443212143"
DIGITS = "1234"
BLOCKS = ("top-left", "top-right", "bottom-left", "bottom-right")
# The names of the three groups that each cell is in.
HOMES = [
    (f"row {down + 1}", f"column {across + 1}", f"the {BLOCKS[down // 2 * 2 + across // 2]} block")
    for down in range(4)
    for across in range(4)
]
GROUPS = [name for kind in range(3) for name in dict.fromkeys(home[kind] for home in HOMES)]
# Two cells are rivals if they share a group, so that they may not share a digit.
RIVALS = [
    (one, other, group)
    for one, other in combinations(range(16), 2)
    for group in HOMES[one]
    if group in HOMES[other]
]


def clashes(grid: Grid) -> list[tuple[int, int, str]]:
    """The rivals that hold the same digit, with the group that they share."""
    return [(one, other, group) for one, other, group in RIVALS if grid[one] == grid[other]]


def strays(grid: Grid) -> list[int]:
    """The cells that hold something other than 1 to 4."""
    return [cell for cell, digit in enumerate(grid) if digit not in DIGITS]


def broken(grid: Grid) -> list[str]:
    """The names of the groups that spoil the grid."""
    names = {group for *_, group in clashes(grid)} | {group for cell in strays(grid) for group in HOMES[cell]}
    return sorted(names, key=GROUPS.index)


def verdict(grid: Grid) -> str:
    """The end of a sentence about the grid."""
    names = broken(grid)
    if not names:
        return "is a solution, because every row, column and block holds 1, 2, 3 and 4."
    if cells := strays(grid):
        return f"fails, because {HOMES[cells[0]][0]} holds a {grid[cells[0]]}."
    digit = next(grid[one] for one, _, group in clashes(grid) if group == names[0])
    rest = listed(names[1:]) if len(names) <= 3 else counted(len(names) - 1, "more group")
    also = f", and {rest} {'is' if len(names) == 2 else 'are'} broken too" if rest else ""
    return f"fails, because {names[0]} repeats a {digit}{also}."


def random_grid(random: Random) -> Grid:
    return "".join(random.choices(DIGITS, k=16))


def trials(count: int = 1000, seed: int = 1) -> list[Step[Grid]]:
    """A trial with fewer broken groups than any before it is a "record"."""
    random, fewest, steps = Random(seed), len(GROUPS), []
    for number in range(1, count + 1):
        grid = random_grid(random)
        faults = len(broken(grid))
        steps.append(Step("record" if faults < fewest else "trial", f"Trial {number} {verdict(grid)}", grid))
        fewest = min(fewest, faults)
    return steps
