"""scramble. A fair shuffle fails any of these tests with probability below 3e-7, the sum of:

test_in_place, test_keeps_the_cards   3 / 12!                  < 1e-8
test_every_order                      2 / 2**40 + 6 * (5/6)**120   < 1e-8
test_full_deck                        104 / 2**32              < 3e-8
test_even_chances                     24 * P(|X - 1000| > 190) < 1e-7, for X ~ Binomial(24000, 1/24)
"""

from collections import Counter
from itertools import permutations

from autograder import item

# The chi-square statistic of the 24 orders of four cards averages 23 for a fair shuffle, and
# 23 + 0.03 * shuffles for swap-with-any-index. So that fair shuffles are cheap to mark, one that looks
# even at a checkpoint, (shuffles so far, largest statistic), passes there. Checkpoints never fail
# anyone: only the last count does, which is why the bound above need not mention them.
CHECKPOINTS = [(1800, 27), (3600, 45), (7200, 85)]
LAST_COUNT = 24_000
TOLERANCE = 190


def hand(size):
    return [(value, "A") for value in range(1, size + 1)]


def shuffled(module, cards):
    """The new order, wherever it was left: being in place and returning D have tests of their own."""
    deck = list(cards)
    returned = module.scramble(deck)
    return returned if isinstance(returned, list) else deck


def count_orders(module, size, times):
    cards = hand(size)
    return dict(Counter(tuple(shuffled(module, cards)) for _ in range(times)))


def halves_reached(module, times):
    """The cards of a full deck that were seen in its bottom half, and those seen in its top half."""
    cards = [(value, suit) for suit in "ABCD" for value in range(1, 14)]
    bottom, top = set(), set()
    for _ in range(times):
        deck = shuffled(module, cards)
        bottom.update(deck[:26])
        top.update(deck[26:])
    return len(bottom), len(top)


def values(order):
    return [value for value, _ in order]


@item("scramble", hint="Swap cards inside D itself, two at a time: D[i], D[j] = D[j], D[i].")
def test_in_place(trash):
    """The caller's list is the one that is shuffled."""
    deck = hand(12)
    trash.scramble(deck)
    assert deck != hand(12), "After the call, the list that was passed in is still in its old order."
    assert sorted(deck, key=repr) == sorted(hand(12), key=repr), (
        "After the call, the list that was passed in no longer holds the same cards."
    )


@item("scramble", hint="End with return D, outside the loop, whatever the length of D.")
def test_returns_the_same_list(trash):
    """D itself is returned, also when it has one card or none."""
    for size in (3, 1, 0):
        deck = hand(size)
        returned = trash.scramble(deck)
        assert returned is not None, "scramble returned None. It should return D."
        assert returned is deck, "scramble should return D itself, not a copy or another value."
        assert len(deck) == size, f"The list had {size} cards, and now it has {len(deck)}."


@item("scramble", weight=2, hint="A swap needs both old values: D[i], D[j] = D[j], D[i].")
def test_keeps_the_cards(trash):
    """The order changes from call to call, and no card is lost or doubled."""
    first, second = shuffled(trash, hand(12)), shuffled(trash, hand(12))
    for card in hand(12):
        assert second.count(card) == 1, f"The card {card} is now in the list {second.count(card)} times."
    assert len(second) == 12, f"The list had 12 cards, and now it has {len(second)}."
    assert second != hand(12), "The cards are still in their old order."
    assert second != first, "Two calls gave the very same order. Do not give random.seed a number."


@item("scramble", weight=2, hint="In a fair shuffle any card can end up anywhere, also where it started.")
def test_every_order(trash, inside):
    """Every order of two cards and of three cards comes up."""
    for size, times in [(2, 40), (3, 120)]:
        counts = inside(count_orders)(trash, size, times)
        for order in permutations(hand(size)):
            assert order in counts, (
                f"In {times} shuffles of {values(hand(size))}, the order {values(order)} never came up."
            )


@item("scramble", hint="Let the loop and the random index depend on len(D).")
def test_full_deck(trash, inside):
    """In a deck of 52, every card can reach both the top half and the bottom half."""
    bottom, top = inside(halves_reached)(trash, 32)
    assert (bottom, top) == (52, 52), (
        f"In 32 shuffles of 52 cards, {bottom} different cards were seen in the bottom half and {top} in "
        "the top half. A fair shuffle brings all 52 to both."
    )


@item(
    "scramble",
    weight=3,
    hint="Swapping each card with any index favours some orders. Choose only among the cards "
    "whose place is not yet settled, the card itself included.",
)
def test_even_chances(trash, inside):
    """Every order of four cards is equally likely."""
    orders = list(permutations(hand(4)))
    counts = Counter()
    for total, limit in CHECKPOINTS:
        counts.update(inside(count_orders)(trash, 4, total - counts.total()))
        fair = total / len(orders)
        if sum((counts[order] - fair) ** 2 / fair for order in orders) <= limit:
            return
    counts.update(inside(count_orders)(trash, 4, LAST_COUNT - counts.total()))
    fair = LAST_COUNT // len(orders)
    worst = max(orders, key=lambda order: abs(counts[order] - fair))
    assert abs(counts[worst] - fair) <= TOLERANCE, (
        f"In {LAST_COUNT:,} shuffles of [1, 2, 3, 4], the order {values(worst)} came up {counts[worst]:,} "
        f"times. In a fair shuffle each of the 24 orders comes up about {fair:,} times."
    )
