from collections import Counter

import pytest
from patjack_table import ALL_CARDS, spoken, words_for

from autograder import item

DECKS = 120


def cards_in(deck):
    return words_for(deck.deck)


def deal_out(deck):
    """For each of 52 deals: whether it gave a card that was in the deck, and left just the others there."""
    steps = []
    for _ in range(52):
        before = [(card.Suit, card.Rank) for card in deck.deck]
        card = deck.DealCard()
        dealt = (getattr(card, "Suit", None), getattr(card, "Rank", None))
        after = [(card.Suit, card.Rank) for card in deck.deck]
        exact = Counter(map(ids, before)) == Counter(map(ids, [*after, dealt]))
        steps.append((words_for([card])[0], len(before), len(after), exact))
    return steps


def ids(pair):
    return id(pair[0]), id(pair[1])


def orders(patjack):
    """The order in which each of many new decks deals, as a letter for each card."""
    letters, words = {}, []
    for _ in range(DECKS):
        deck = patjack.Deck()
        cards = [deck.DealCard() for _ in range(len(deck.deck))]
        keys = [(id(card.Suit), id(card.Rank)) for card in cards]
        for key, card in zip(keys, cards, strict=True):
            if key not in letters:
                letters[key] = chr(48 + ALL_CARDS.index(words_for([card])[0]))
        words.append("".join([letters[key] for key in keys]))
    return " ".join(words)


def dealt_orders(patjack, inside):
    deck = patjack.Deck()
    assert hasattr(deck.DealCard(), "Rank"), "DealCard() did not return a card."
    return [[ord(letter) - 48 for letter in word] for word in inside(orders)(patjack).split(" ")]


@item("Deck", weight=2, hint="Make one card for each suit with each rank.")
def test_full_deck(patjack, inside):
    """A new deck is a list that holds each of the 52 cards once."""
    deck = patjack.Deck()
    assert isinstance(deck.deck, list), "The attribute `deck` is not a list."
    cards = inside(cards_in)(deck)
    for words in ALL_CARDS:
        assert words in cards, f"The {spoken(words)} is missing from a new deck of {len(cards)} cards."
    assert len(cards) == 52, f"A new deck holds {len(cards)} cards, not 52."


@item("Deck", weight=2, hint="pop() both removes an item from a list and returns it.")
def test_dealing_removes(patjack, inside):
    """Each deal returns a card from the deck and leaves all the others in it, down to the last card."""
    for card, before, after, exact in inside(deal_out)(patjack.Deck()):
        assert after == before - 1, f"The deck held {before} cards before a deal, and {after} after it."
        assert exact, f"DealCard() returned {card}, which is not the card that left the deck."


@item("Deck", weight=0.5, hint="Create the list inside __init__, so that each Deck has its own.")
def test_decks_are_separate(patjack, inside):
    """Dealing from one deck takes nothing from another."""
    one, other = patjack.Deck(), patjack.Deck()
    size = len(inside(cards_in)(other))
    one.DealCard()
    sizes = [len(inside(cards_in)(deck)) for deck in (one, other, patjack.Deck())]
    assert sizes == [size - 1, size, size], (
        "After one deal, that deck, another one and a new one held {}, {} and {} cards.".format(*sizes)
    )


@item("Deck", hint="Look for an empty list before you pick, and raise IndexError yourself.")
def test_empty_deck(patjack, inside):
    """When every card has been dealt, the next deal raises IndexError."""
    deck = patjack.Deck()
    inside(lambda deck: len([deck.DealCard() for _ in range(len(deck.deck))]))(deck)
    with pytest.raises(IndexError):
        deck.DealCard()


@item("Deck", weight=2.5, hint="Shuffle each new deck, or pick among all remaining cards. Never set a seed.")
def test_dealing_is_random(patjack, inside):
    """Every remaining card has the same chance of being dealt."""
    # Each limit is on a binomial count. A fair deck fails one of them less than once in ten million.
    dealt = dealt_orders(patjack, inside)
    first, times = Counter(order[0] for order in dealt).most_common(1)[0]
    assert times <= 19, f"In {DECKS} new decks, the {spoken(ALL_CARDS[first])} came first {times} times."
    for quarter, name in enumerate(["first", "second", "third", "last"]):
        counts = Counter(card for order in dealt for card in set(order[13 * quarter : 13 * quarter + 13]))
        for card in set(dealt[0]):
            assert 4 <= counts[card] <= 64, (
                f"In {DECKS} new decks, the {spoken(ALL_CARDS[card])} came in the {name} quarter of the deal "
                f"{counts[card]} times, not about {DECKS // 4}."
            )
    suited = sum(order[0] // 13 == order[1] // 13 for order in dealt)
    assert 4 <= suited <= 60, f"In {DECKS} new decks, the first two cards shared a suit {suited} times."
    paired = sum(order[0] % 13 == order[1] % 13 for order in dealt)
    assert paired <= 28, f"In {DECKS} new decks, the first two cards shared a rank {paired} times."
