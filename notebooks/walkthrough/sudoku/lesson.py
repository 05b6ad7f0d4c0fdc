"""The widgets of the Sudoku lesson."""

from functools import partial
from pathlib import Path

import ipywidgets as widgets

from walkthrough.my_work import RunMyCode
from walkthrough.run import Chapter
from walkthrough.stepper import Panel, Stepper, button, row
from walkthrough.sudoku.mine import SudokuExaminer
from walkthrough.sudoku.rules import DIGITS, EXAMPLE, HOMES, Grid, strays, trials, verdict
from walkthrough.sudoku.view import draw_grid, view


class Trials(Panel):
    """Random grids to step through."""

    def __init__(self, seed: int = 1) -> None:
        self.stepper = Stepper(lambda seed: trials(seed=seed), view, seed, jumps={"Next record": "record"})
        self.stepper.load()
        super().__init__("sudoku", "to step through random grids", self.stepper.parts())


class Editor(Panel):
    """A grid to change by hand: the cells are buttons, laid over the same picture."""

    def __init__(self, grid: Grid = EXAMPLE) -> None:
        if len(grid) != 16 or strays(grid):
            raise ValueError(f"A grid is 16 digits from 1 to 4, such as {EXAMPLE!r}.")
        self.grid = grid
        self.says, self.screen = widgets.HTML(), widgets.HTML()
        self.cells = [button("", partial(self.bump, cell)) for cell in range(16)]
        for cell, (down, across, _) in zip(self.cells, HOMES, strict=True):
            cell.tooltip = f"{down}, {across}"
        board = widgets.Box([self.screen, widgets.Box(self.cells).add_class("dm-keys")]).add_class("dm-stack")
        reset = row(
            button("Start again", partial(self.show, grid), "undo"),
            button("All ones", partial(self.show, "1" * 16)),
        )
        self.show(grid)
        super().__init__("editor", "to edit a grid by hand", [reset, self.says, board])

    def bump(self, cell: int) -> None:
        self.show(self.grid[:cell] + DIGITS[int(self.grid[cell]) % 4] + self.grid[cell + 1 :])

    def show(self, grid: Grid) -> None:
        self.grid = grid
        self.says.value = f'<p class="dm-says">This grid {verdict(grid)}</p>'
        self.screen.value = draw_grid(grid)
        for cell, digit in zip(self.cells, grid, strict=True):
            cell.description = digit


def run_my_code(path: str | Path | None = None) -> RunMyCode:
    chapters: list[Chapter] = [SudokuExaminer]
    jumps = {"Next tricky one": "tricky"}
    return RunMyCode("sudoku", path, lambda: chapters, view, jumps=jumps)
