"""The real experiment, with progress and a way to stop."""

from itertools import pairwise
from pathlib import Path
from threading import Event, Thread
from time import perf_counter

import ipywidgets as widgets

from walkthrough.my_work import chosen, file_box
from walkthrough.stepper import Panel, button, note, number, row, seed_box
from walkthrough.steps import counted
from walkthrough.sudoku.mine import their_theory
from walkthrough.sudoku.plots import band, plot_waits
from walkthrough.sudoku.search import search

SECONDS_BETWEEN_UPDATES = 0.1
MOST_SOLUTIONS = 1000


class Experiment(Panel):
    """The search has a thread of its own, so that the kernel is free to hear Stop."""

    def __init__(self, path: str | Path | None = None, seed: int = 2) -> None:
        self.wanted, self.seed = number("Solutions", 25, 1, MOST_SOLUTIONS), seed_box(seed)
        self.file = file_box("sudoku", path)
        self.bar = widgets.IntProgress(max=25, description="Found").add_class("dm-slider")
        self.count, self.result = widgets.HTML().add_class("dm-count"), widgets.HTML()
        self.stopping = Event()
        self.thread = Thread()
        start, stop = (
            button("Search", self.start, "search", primary=True),
            button("Stop", self.stopping.set, "stop"),
        )
        parts = [row(start, stop, self.wanted, self.seed, self.file), row(self.bar, self.count), self.result]
        super().__init__("experiment", "to search real random grids, and plot the waits", parts)

    def start(self) -> None:
        if not self.thread.is_alive():
            self.stopping.clear()
            self.thread = Thread(target=self.run, args=(self.wanted.value, self.seed.value), daemon=True)
            self.thread.start()

    def run(self, wanted: int, seed: int) -> None:
        self.bar.value, self.bar.max, self.result.value = 0, wanted, ""
        found: list[int] = []
        began = shown = perf_counter()
        for progress in search(seed):
            found += [tried for tried, _ in progress.found][: wanted - len(found)]
            if len(found) == wanted or self.stopping.is_set():
                break
            if perf_counter() - shown > SECONDS_BETWEEN_UPDATES:
                shown = perf_counter()
                self.show(len(found), progress.tried, shown - began)
        self.show(len(found), found[-1] if len(found) == wanted else progress.tried, perf_counter() - began)
        self.result.value = self.report([after - before for before, after in pairwise([0, *found])], wanted)

    def show(self, found: int, tried: int, seconds: float) -> None:
        self.bar.value = found
        self.count.value = f"<b>{found} of {self.bar.max}</b> from {tried:,} grids in {seconds:.1f} s"

    def report(self, waits: list[int], wanted: int) -> str:
        if not waits:
            return note("not-yet", "Stopped before the first solution.")
        average = sum(waits) / len(waits)
        low, high = band(average, len(waits))
        heading = f"{'Found' if len(waits) == wanted else 'Stopped after'} {counted(len(waits), 'solution')}."
        words = f"The average wait was {average:,.0f} grids. The 95% band is {low:,.0f} to {high:,.0f}."
        self.result.value = measured = note("not-yet", heading, words)
        theory = their_theory(chosen(self.file))
        if isinstance(theory, str):
            return measured + note("not-yet", "○", theory) + plot_waits(waits, None).html()
        return measured + compared(theory, low <= theory <= high) + plot_waits(waits, theory).html()


def compared(theory: float, inside: bool) -> str:
    yours = f"Your ExpectedTrials(), {theory:,.0f}, is"
    if inside:
        return note("right", f"✓ {yours} inside the band.", "More solutions make a stricter test.")
    return note("not-yet", f"? {yours} outside the band.", "Try other seeds: one in twenty misses the truth.")
