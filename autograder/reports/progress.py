"""The bar that `grade` and `verify` show while they run."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from autograder.reports.terminal import this_screen

_MOST_NAMED, _MOST_LETTERS = 2, 30


class Bar:
    def __init__(self, update: Callable[..., object] = lambda **_: None) -> None:
        self._update = update

    def advance(self) -> None:
        self._update(advance=1)

    def wait_for(self, slow: Sequence[tuple[str, float]]) -> None:
        """Name what is holding up the run, each with its seconds so far."""
        paint = this_screen().paint
        named = [f"{paint(name[:_MOST_LETTERS])} ({seconds:.0f} s)" for name, seconds in slow[:_MOST_NAMED]]
        more = f" and {len(slow) - len(named)} more" if len(slow) > len(named) else ""
        self._update(description=f"waiting for {', '.join(named)}{more}" if slow else "")


@contextlib.contextmanager
def progress_bar(label: str, total: int, wanted: bool) -> Iterator[Bar]:
    if not wanted:
        yield Bar()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    note = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), note
    console = Console(stderr=True)
    shown = console.is_terminal or console.is_jupyter
    with Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not shown) as bar:
        yield Bar(partial(bar.update, bar.add_task("", total=total)))
