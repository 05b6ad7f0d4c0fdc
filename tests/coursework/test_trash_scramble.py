"""The hidden test for bias almost never fails a fair shuffle, and almost always catches a biased one."""

import math
import runpy
from collections import Counter
from itertools import permutations, product
from unittest import mock

import numpy as np
import pytest

from autograder.course.layout import bundled_root, load_course

with mock.patch("autograder.item", lambda *args, **kwargs: lambda test: test):
    HIDDEN = runpy.run_path(str(load_course(bundled_root()).part("trash").hidden_tests / "test_scramble.py"))
ORDERS = list(permutations(HIDDEN["hand"](4)))


def binomial(n, k, p):
    ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    return math.exp(ways + k * math.log(p) + (n - k) * math.log(1 - p))


def test_fair_shuffle_fails_the_last_count_within_the_stated_bound():
    n, tolerance = HIDDEN["LAST_COUNT"], HIDDEN["TOLERANCE"]
    one_order = sum(binomial(n, k, 1 / 24) for k in range(n + 1) if abs(k - n // 24) > tolerance)
    assert 0 < 24 * one_order < 1e-7


def chances(steps):
    """The exact chance of each order, for a shuffle that makes one swap from each list in `steps`."""
    counts = Counter()
    for swaps in product(*steps):
        cards = HIDDEN["hand"](4)
        for i, j in swaps:
            cards[i], cards[j] = cards[j], cards[i]
        counts[tuple(cards)] += 1
    return [counts[order] / counts.total() for order in ORDERS]


def passes(steps, trials):
    """How often the real test passes, given counts drawn from the shuffle's exact distribution."""
    rng, odds = np.random.default_rng(0), chances(steps)

    def count_orders(module, size, times):
        return dict(zip(ORDERS, rng.multinomial(times, odds).tolist(), strict=True))

    passed = 0
    for _ in range(trials):
        try:
            HIDDEN["test_even_chances"](None, lambda function: count_orders)
        except AssertionError:
            continue
        passed += 1
    return passed


def test_fair_shuffle_passes():
    assert passes([[(i, j) for j in range(i, 4)] for i in range(4)], 1000) == 1000


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([[(i, j) for j in range(4)] for i in range(4)], id="any index"),
        pytest.param([[(i, j) for j in range(4)] for i in (3, 2, 1)], id="any index, backwards"),
        pytest.param([[(i, j) for j in range(i + 1, 4)] for i in range(3)], id="never stays"),
        pytest.param([list(product(range(4), repeat=2))] * 4, id="random pairs"),
    ],
)
def test_biased_shuffle_is_caught(steps):
    assert passes(steps, 1000) <= 1
