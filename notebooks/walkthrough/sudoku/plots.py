"""The waits between solutions, and what they say about the true average."""

from itertools import accumulate

from walkthrough.drawing import BLUE, ORANGE, Picture, new_plot, picture
from walkthrough.steps import counted
from walkthrough.sudoku.band import band

MILLION = 1e6


def plot_waits(waits: list[int], theory: float | None) -> Picture:
    counts = range(1, len(waits) + 1)
    averages = [total / count / MILLION for count, total in zip(counts, accumulate(waits), strict=True)]
    lows, highs = zip(*map(band, averages, counts), strict=True)
    above, below = new_plot("Solutions found", "Grids (millions)", rows=2)
    above.bar(counts, [wait / MILLION for wait in waits], color=BLUE, width=0.8 if len(waits) <= 100 else 1)
    above.set_title("The wait for each solution", loc="left")
    # The band is drawn in steps, so that it has a width even at a single solution.
    edges = [count + 0.5 for count in range(len(waits) + 1)]
    below.stairs(highs, edges, baseline=lows, fill=True, color=BLUE, alpha=0.25, label="95% confidence band")
    below.plot(counts, averages, ".-" if len(waits) <= 25 else "-", color=BLUE, label="average so far")
    top = 1.25 * max(2 * averages[-1], highs[-1], *averages)
    if theory is not None:
        on_the_plot = 0 <= theory / MILLION <= top
        label = "your ExpectedTrials()" + ("" if on_the_plot else ", off the plot")
        below.axhline(theory / MILLION, color=ORANGE, linestyle="--", label=label)
    below.set(xlim=(0, len(waits) + 1), ylim=(0, top))
    below.set_title("The running average", loc="left")
    below.legend(loc="upper center", bbox_to_anchor=(0.5, -0.45), ncols=3, frameon=False)
    beside = "" if theory is None else ", beside your ExpectedTrials()"
    return picture(below, f"{counted(len(waits), 'wait')}, and the running average with its band{beside}.")
