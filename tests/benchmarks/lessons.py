"""The speed of the lessons: `python tests/benchmarks/lessons.py`. Exits with 1 if a target is missed."""

import sys
from pathlib import Path
from random import randint
from time import perf_counter, process_time

import psutil

sys.path.insert(0, str(Path(__file__).parents[2] / "notebooks"))

SECONDS = 2


def plain_rate():
    """The loop that a student writes, giving up on a grid at its first bad group."""

    def proper(grid):
        digits = {1, 2, 3, 4}
        return (
            all(set(row) == digits for row in grid)
            and all(set(column) == digits for column in zip(*grid, strict=True))
            and all({*grid[r][c : c + 2], *grid[r + 1][c : c + 2]} == digits for r in (0, 2) for c in (0, 2))
        )

    began, tried = process_time(), 0
    while process_time() - began < SECONDS:
        for _ in range(1000):
            proper([[randint(1, 4) for _ in range(4)] for _ in range(4)])
        tried += 1000
    return tried / (process_time() - began)


def search_rate_and_memory():
    """Grids a second, and the most memory that this whole process held, in MB."""
    from walkthrough.sudoku.search import search

    began, process, peak = process_time(), psutil.Process(), 0
    for count, progress in enumerate(search(1)):
        if count % 100 == 0:
            peak = max(peak, process.memory_info().rss)
            if (seconds := process_time() - began) > SECONDS:
                return progress.tried / seconds, peak / 1e6
    raise AssertionError("The search never ends.")


def redraws(stepper):
    """Milliseconds for each step of a whole run, from moving the slider to the new HTML in the widget."""
    for index in range(1, len(stepper.steps)):
        began = perf_counter()
        stepper.go(index)
        yield (perf_counter() - began) * 1000


def report(text, met):
    print(text + ("" if met else "  MISSED"))
    return met


def main():
    plain, (fast, memory) = plain_rate(), search_rate_and_memory()
    print(f"plain randint loop: {plain:,.0f} grids a second")
    met = [
        report(
            f"search: {fast:,.0f} grids a second, {fast / plain:,.0f} times as many (target 2,000)",
            fast >= 2000 * plain,
        ),
        report(f"search: peak memory {memory:.0f} MB (target 200)", memory < 200),
    ]
    # Imported only now, so that the widgets are not counted in the search's memory.
    from walkthrough.patjack.lesson import Patjack
    from walkthrough.sudoku.lesson import Trials
    from walkthrough.trash.lesson import Trash

    trash = Trash(8, 10)
    trash.quiz.waits.value = False
    for name, lesson in {
        "Trash, 8 players": trash,
        "Sudoku": Trials(),
        "Patjack, 26 seats": Patjack(26),
    }.items():
        times = sorted(redraws(lesson.stepper))
        figures = (
            f"median {times[len(times) // 2]:.2f} ms, slowest {times[-1]:.1f} ms of {len(times):,} steps"
        )
        met.append(report(f"redraw, {name}: {figures} (target 50)", times[-1] < 50))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
