"""The exact 95% confidence interval for the mean wait between rare events."""

from functools import cache

import numpy as np

# The band may miss on either side, each time with this chance.
TAIL = 0.025


def band(average: float, count: int) -> tuple[float, float]:
    """The true means that are believable, given the average of `count` waits.

    Waits for a rare event are exponential. Measured in true means, their sum has a gamma distribution, which
    is far too lopsided for "plus or minus two errors".
    """
    total = average * count
    return total / gamma_quantile(1 - TAIL, count), total / gamma_quantile(TAIL, count)


@cache
def gamma_quantile(chance: float, count: int) -> float:
    """The time by which `count` waits have all ended with this chance, found by halving.

    SciPy has this function, but students would have to install it for this one line.
    """
    early, late = 0.0, 10.0 * count
    while late - early > 1e-13 * late:
        middle = (early + late) / 2
        if chance_of_ending(count, middle) < chance:
            early = middle
        else:
            late = middle
    return late


def chance_of_ending(count: int, time: float) -> float:
    """The waits have ended unless fewer than `count` events came in this time, which is a Poisson sum."""
    # Each term is the one before, times `time / events`. Logarithms keep a thousand of them in range.
    logarithms = np.cumsum(np.append(-time, np.log(time / np.arange(1, count))))
    return 1 - float(np.exp(logarithms).sum())
