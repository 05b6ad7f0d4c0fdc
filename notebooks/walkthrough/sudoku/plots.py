"""The waits between solutions, and what they say about the true average."""

from itertools import accumulate
from math import sqrt

from walkthrough.drawing import BLUE, ORANGE, Picture, new_plot, picture

MILLION = 1e6


def band(average: float, count: int) -> tuple[float, float]:
    """A 95% confidence interval for the true mean, from the average of `count` waits.

    Waits for a rare event are exponential, so their sum has a gamma distribution, far too lopsided for
    "plus or minus two errors". Its cube root is close to normal (Wilson and Hilferty).
    """
    centre, reach = 1 - 1 / (9 * count), 1.96 / (3 * sqrt(count))
    return average / (centre + reach) ** 3, average / (centre - reach) ** 3


def plot_waits(waits: list[int], theory: float | None) -> Picture:
    counts = range(1, len(waits) + 1)
    averages = [total / count / MILLION for count, total in zip(counts, accumulate(waits), strict=True)]
    lows, highs = zip(*map(band, averages, counts), strict=True)
    above, below = new_plot("Solutions found", "Grids (millions)", rows=2)
    above.bar(counts, [wait / MILLION for wait in waits], color=BLUE, width=0.8 if len(waits) <= 100 else 1)
    above.set_title("The wait for each solution", loc="left")
    below.fill_between(counts, lows, highs, color=BLUE, alpha=0.25, lw=0, label="95% confidence band")
    below.plot(counts, averages, ".-" if len(waits) <= 25 else "-", color=BLUE, label="average so far")
    top = 1.25 * max(2 * averages[-1], *averages)
    if theory is not None:
        on_the_plot = 0 <= theory / MILLION <= top
        label = "your ExpectedTrials()" + ("" if on_the_plot else ", off the plot")
        below.axhline(theory / MILLION, color=ORANGE, linestyle="--", label=label)
    below.set_ylim(0, top)
    below.set_title("The running average", loc="left")
    below.legend(loc="upper center", bbox_to_anchor=(0.5, -0.45), ncols=3, frameon=False)
    beside = "" if theory is None else ", beside your ExpectedTrials()"
    return picture(below, f"The {len(waits)} waits, and their running average with its band{beside}.")
