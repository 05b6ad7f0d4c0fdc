"""Draws one grid, with its broken rows, columns and blocks marked."""

from walkthrough.steps import Step
from walkthrough.sudoku.rules import BLOCKS, GROUPS, Grid, broken, clashes, strays


def view(step: Step[Grid]) -> str:
    return draw_grid(step.scene)


def draw_grid(grid: Grid) -> str:
    names = broken(grid)
    spoilers = {cell for *cells, _ in clashes(grid) for cell in cells} | set(strays(grid))
    cells = "".join(
        f'<span class="dm-cell{" dm-clash" if cell in spoilers else ""}">{digit}</span>'
        for cell, digit in enumerate(grid)
    )

    def marks(groups: list[str], labels: tuple[str, ...]) -> str:
        return "".join(
            f'<span class="dm-mark dm-{"wrong" if group in names else "right"}" role="img" '
            f'aria-label="{group} is {"broken" if group in names else "whole"}">'
            f"{'✗' if group in names else '✓'}<small>{label}</small></span>"
            for group, label in zip(groups, labels, strict=True)
        )

    return (
        f'<div class="dm-puzzle"><div class="dm-frame"><div class="dm-grid">{cells}</div>'
        f'<div class="dm-rows">{marks(GROUPS[:4], tuple(GROUPS[:4]))}</div>'
        f'<div class="dm-columns">{marks(GROUPS[4:8], ("col 1", "col 2", "col 3", "col 4"))}</div></div>'
        f'<div class="dm-aside"><b>Blocks</b><div class="dm-blocks">{marks(GROUPS[8:], BLOCKS)}</div>'
        f'<b class="dm-tally">{12 - len(names)} of 12 groups are whole</b>'
        f"<span>{'A ringed digit breaks a rule.' if names else 'This is a solution.'}</span></div></div>"
    )
