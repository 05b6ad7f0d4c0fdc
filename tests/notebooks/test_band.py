"""The band of the Sudoku search is the exact interval, for any number of solutions."""

from io import BytesIO
from math import log

import numpy as np
import pytest
from matplotlib.image import imread
from walkthrough.sudoku.band import band
from walkthrough.sudoku.plots import plot_waits


def test_one_wait_has_a_closed_form():
    assert band(1, 1) == pytest.approx((1 / -log(0.025), 1 / -log(0.975)), rel=1e-11)


@pytest.mark.parametrize(
    "counts",
    [(2, 3, 10, 25, 100, 745, 1000), pytest.param(range(1, 1001), marks=pytest.mark.exhaustive)],
    ids=["some", "all"],
)
def test_agrees_with_scipys_chi_squared(counts):
    from scipy.special import chdtri

    for count in counts:
        exact = [2 * count / chdtri(2 * count, tail) for tail in (0.025, 0.975)]
        assert band(1, count) == pytest.approx(exact, rel=1e-9)


def test_the_band_of_one_solution_can_be_seen():
    opacity = imread(BytesIO(plot_waits([5_000_000], None).png))[..., 3]
    assert np.isclose(opacity, 0.25, atol=0.01).mean() > 0.05


@pytest.mark.parametrize("count", [1, 3, 25, 400])
def test_the_band_holds_the_true_mean_nineteen_times_in_twenty(count):
    averages = np.random.default_rng(0).geometric(1e-6, (10_000, count)).mean(axis=1)
    lows, highs = band(averages, count)
    assert np.mean((lows <= 1e6) & (highs >= 1e6)) == pytest.approx(0.95, abs=0.016)
