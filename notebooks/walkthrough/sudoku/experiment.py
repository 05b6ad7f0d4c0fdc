"""The real experiment, with progress and a way to stop."""

from functools import partial
from itertools import pairwise
from math import isfinite, nan
from pathlib import Path
from time import perf_counter
from typing import Any

import ipywidgets as widgets

import autograder
from walkthrough.background import Background
from walkthrough.my_work import chosen, file_box
from walkthrough.stepper import Panel, button, note, number, row, seed_box
from walkthrough.steps import counted
from walkthrough.sudoku.band import band
from walkthrough.sudoku.plots import plot_waits
from walkthrough.sudoku.search import search

MOST_SOLUTIONS = 1000


class Experiment(Panel):
    """First a guess, then the search, then the student's theory. Stop ends whichever is under way."""

    def __init__(self, path: str | Path | None = None, seed: int = 2) -> None:
        self.wanted, self.seed = number("Solutions", 25, 1, MOST_SOLUTIONS), seed_box(seed)
        self.guess = widgets.Text(description="Your guess", placeholder="grids per solution")
        self.guess.on_msg(lambda _, message, __: self.start() if message.get("event") == "submit" else None)
        self.file = file_box("sudoku", path)
        self.bar = widgets.IntProgress(max=25, description="Found").add_class("dm-slider")
        self.count, self.result = widgets.HTML().add_class("dm-count"), widgets.HTML()
        self.background = Background(self.fail)
        # How many grids had been tried at each solution, while the search lasts.
        self.found: list[int] | None = None
        # The number of grids that the counter shows, and the guess with which the search began.
        self.tried, self.guessed = 0, 0.0
        # The result so far, as it stands if the theory never comes.
        self.without_theory = ""
        buttons = button("Search", self.start, "search", primary=True), button("Stop", self.stop, "stop")
        controls = row(self.guess, *buttons, self.wanted, self.seed, self.file)
        parts = [controls, row(self.bar, self.count), self.result]
        super().__init__("experiment", "to search real random grids, and plot the waits", parts)

    def start(self) -> None:
        self.background.stop()
        guessed = read_guess(self.guess.value)
        if guessed is None:
            how = "How many grids does one solution take, on average? Type a number, such as 500 or 20,000."
            self.result.value = note("not-yet", "Guess first.", how)
            return
        self.guessed = guessed
        self.found, self.bar.max, self.result.value = [], self.wanted.value, ""
        self.show(0, 0, 0)
        self.background.start(partial(self.search, self.found, self.wanted.value, self.seed.value))

    def stop(self) -> None:
        if not self.background.stop():
            return
        found, self.found = self.found, None
        if found:
            self.bar.value = len(found)
            self.background.start(partial(self.report, found, "Stopped after"))
        elif found is None:
            self.result.value = self.without_theory
        else:
            self.result.value = note(
                "not-yet", "Stopped before the first solution.", "No wait has ended, so there is no average."
            )

    def fail(self, error: BaseException) -> None:
        self.result.value = note("wrong", "✗ The search failed.", str(error))

    def search(self, found: list[int], wanted: int, seed: int) -> None:
        began = perf_counter()
        for progress in search(seed):
            if progress.found:
                with self.background.showing():
                    found += [tried for tried, _ in progress.found][: wanted - len(found)]
                    self.show(len(found), found[-1], perf_counter() - began)
            if len(found) == wanted:
                break
            self.background.report(partial(self.show, len(found), progress.tried, perf_counter() - began))
        self.report(found, "Found")

    def show(self, found: int, tried: int, seconds: float) -> None:
        self.bar.value, self.tried = found, tried
        self.count.value = f"<b>{found} of {self.bar.max}</b> from {tried:,} grids in {seconds:.1f} s"

    def report(self, found: list[int], outcome: str) -> None:
        waits = [after - before for before, after in pairwise([0, *found])]
        average = sum(waits) / len(waits)
        low, high = band(average, len(waits))
        words = (
            f"The average wait was {found[-1]:,} ÷ {len(found):,} = {average:,.0f} grids, and you guessed "
            f"{self.guessed:,.0f}. The 95% band is {low:,.0f} to {high:,.0f}."
        )
        if unfinished := self.tried - found[-1]:
            words += (
                f" The {unfinished:,} grids tried since the last solution are left out, because "
                "that wait had not ended."
            )
        measured = note("not-yet", f"{outcome} {counted(len(waits), 'solution')}.", words)
        with self.background.showing():
            self.found, self.without_theory = None, measured + note("not-yet", "Stopped before the plot.")
            self.result.value = measured + note("not-yet", "Running your ExpectedTrials()…")
        theory, read = their_theory(chosen(self.file))
        if isinstance(theory, str):
            rest = note("not-yet", "○", f"{theory} {read}") + plot_waits(waits, None).html()
        else:
            rest = compared(theory, low <= theory <= high, read) + plot_waits(waits, theory).html()
        with self.background.showing(last=True):
            self.result.value = measured + rest


def read_guess(text: str) -> float | None:
    """A number of grids, written as 20000, 20,000 or 2e4."""
    try:
        guess = float(text.replace(",", "").replace(" ", ""))
    except ValueError:
        return None
    return guess if 1 <= guess < 1e30 else None


def their_theory(path: Path | None) -> tuple[float | str, str]:
    """The student's `ExpectedTrials()`, or why there is none to plot. Then which file was read."""
    read = ""
    try:
        with autograder.open_work("sudoku", path) as work:
            read = f"Read {work.file}."
            value = as_number(expected_trials(work.module))
    except NotImplementedError:
        return "Once you have written ExpectedTrials(), it is drawn on the plot.", read
    except (
        autograder.UserError,
        autograder.StudentError,
        autograder.Stopped,
        autograder.SandboxError,
    ) as error:
        return f"Your ExpectedTrials() gave no answer: {error}", read
    if not isfinite(value):
        return "Your ExpectedTrials() did not return a number that can be plotted.", read
    return value, read


def expected_trials(module: Any) -> Any:
    """The marking also accepts this function as a method of `Sudoku`."""
    if not hasattr(module, "ExpectedTrials") and hasattr(getattr(module, "Sudoku", None), "ExpectedTrials"):
        return module.Sudoku().ExpectedTrials()
    return module.ExpectedTrials()


def as_number(value: Any) -> float:
    """Not a number, if it is none. A Fraction or a Decimal is one."""
    try:
        return nan if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return nan


def compared(theory: float, inside: bool, read: str) -> str:
    yours = f"Your ExpectedTrials(), {theory:,.0f}, is"
    if inside:
        return note("right", f"✓ {yours} inside the band.", f"More solutions make a stricter test. {read}")
    return note(
        "not-yet", f"? {yours} outside the band.", f"Try other seeds: one in twenty misses the truth. {read}"
    )
