"""createDeck, dealTables and newGame."""

import pytest
from notation import pile

from autograder import item

SUITS = ("♠", "♡", "♢", "♣")


def cards(ncards, suits):
    return [(value, suit) for suit in suits for value in range(1, ncards + 1)]


@item("createDeck", weight=2, hint="A card is a tuple (value, suit), and the values run from 1 to ncards.")
def test_deck_holds_each_card(trash):
    """The deck holds each value of each suit exactly once."""
    deck, expected = trash.createDeck(3, ("A", "B")), cards(3, "AB")
    # The order, and whether a card is a tuple or a list, are left to the other tests.
    found = [tuple(c) if isinstance(c, list) else c for c in deck] if isinstance(deck, list | tuple) else []
    if sorted(found, key=repr) != sorted(expected, key=repr):
        assert deck == expected


@item("createDeck", weight=2, hint="Finish one suit before you start the next: which loop goes outside?")
def test_deck_order(trash):
    """The cards come suit by suit, with the suits in the order given."""
    assert trash.createDeck(2, ("C", "A", "B")) == cards(2, "CAB")


@item("createDeck", weight=2, hint="Use the two parameters as they come, whatever their size or kind.")
@pytest.mark.parametrize(("ncards", "suits"), [(1, "XYZ"), (15, ["Cups"])])
def test_other_decks(trash, ncards, suits):
    """Any number of cards works, and suits may be a string or a list."""
    assert trash.createDeck(ncards, suits) == cards(ncards, suits)


@item("createDeck")
def test_default_deck(trash):
    """By default there are 13 values and the suits are ♠ ♡ ♢ ♣."""
    assert trash.createDeck(1) == cards(1, SUITS)
    assert trash.createDeck() == cards(13, SUITS)


@item("createDeck", hint="Start a new list inside the function, each time that it is called.")
def test_each_deck_is_new(trash):
    """Each call makes a new list."""
    first = trash.createDeck(2, "A")
    assert first and isinstance(first, list), f"createDeck should return a list of cards, not {first!r}."
    size = len(first)
    second = trash.createDeck(2, "A")
    assert second is not first, "Two calls returned one and the same list."
    assert len(second) == size, f"The first deck had {size} cards, but the second has {len(second)}."


def deal(trash, sizes, deck):
    """The tables, once they are known to be rows of two-part slots, as many as were asked for."""
    wanted = len(sizes)
    tables = trash.dealTables(sizes, deck)
    assert isinstance(tables, list | tuple), f"dealTables should return a list of tables, not {tables!r}."
    for T in tables:
        assert isinstance(T, list), f"A table should be a list of slots, but one is {T!r}."
        for slot in T:
            is_pair = isinstance(slot, list | tuple) and len(slot) == 2 and slot[0] in (False, True)
            assert is_pair, f"A slot should be a list [face_up, card], but one is {slot!r}."
    assert len(tables) == wanted, f"There should be a table for each size: {wanted}, not {len(tables)}."
    assert any(tables), "No card was dealt."
    return tables


def dealt(tables):
    return [card for T in tables for _, card in T]


@item("dealTables", weight=2, hint="Each player's size may be different. Start a new list for each table.")
@pytest.mark.parametrize("sizes", [[3], [2, 4, 1, 2]])
def test_table_sizes(trash, sizes):
    """There is one table for each size, in order, with that many slots."""
    found = [len(T) for T in deal(trash, list(sizes), cards(5, "AB"))]
    assert found == sizes, f"The tables should have the sizes {sizes}, but they have the sizes {found}."


@item("dealTables", weight=2, hint="Cards are dealt face down, into lists, which a turn can change later.")
def test_slots_are_face_down(trash):
    """Every slot is a list [False, card]."""
    for sizes in ([1], [2, 2]):
        for slot in (slot for T in deal(trash, sizes, cards(5, "A")) for slot in T):
            assert slot == [False, slot[1]]


@item("dealTables", weight=2, hint="Take a new card from the deck for every slot.")
def test_cards_come_from_the_deck(trash):
    """Every slot gets a card of its own from the deck."""
    before = pile("B7 A2 C9 A12 B1 C4")
    found = dealt(deal(trash, [2, 2], list(before)))
    for card in found:
        assert card in before, f"A slot holds {card!r}, which is not a card from the deck."
        assert found.count(card) == 1, f"The card {card!r} lies in {found.count(card)} slots."


@item("dealTables", weight=3, hint="deck.pop() changes the caller's list; deck = deck[1:] does not.")
@pytest.mark.parametrize(("sizes", "ncards"), [([2, 1], 6), ([2, 2], 4)])
def test_dealt_cards_leave_the_deck(trash, sizes, ncards):
    """The dealt cards leave the deck and all others stay, even if that leaves it empty."""
    deck = cards(ncards, "A")
    found = dealt(deal(trash, list(sizes), deck))
    for card in cards(ncards, "A"):
        assert not (card in found and card in deck), f"{card!r} was dealt, but it is still in the deck."
        assert card in found or card in deck, f"{card!r} is gone: it is neither on a table nor in the deck."
    left = ncards - sum(sizes)
    assert len(deck) == left, f"The deck should have {left} cards left, but it has {len(deck)}."


@item("dealTables", hint="The game needs the sizes again in the next round, so only read them.")
def test_sizes_are_left_alone(trash):
    """The tables are dealt without changing the list of sizes."""
    sizes = [2, 1]
    deal(trash, sizes, cards(4, "A"))
    assert sizes == [2, 1]


def entries(game, *keys):
    """Only these keys of a game, since any others are the student's own affair."""
    assert isinstance(game, dict), f"newGame should return a dictionary, not {game!r}."
    for key in keys:
        assert key in game, f"The dictionary has no key {key!r}."
    return {key: game[key] for key in keys}


@item("newGame")
def test_players_and_round(trash):
    """'nplayers' is the number of players, and 'round' is 1."""
    for nplayers in (1, 3):
        assert entries(trash.newGame(nplayers, 5), "nplayers", "round") == {"nplayers": nplayers, "round": 1}


@item("newGame", weight=2, hint="Each game needs two new lists, with one number for each player.")
def test_scores_and_sizes(trash):
    """Each player starts with a score of 0 and a size of nrounds."""
    has_tuple = tuple in map(type, entries(trash.newGame(1, 1), "scores", "sizes").values())
    tuples_do = has_tuple and not trips_on_a_tuple(trash.play)
    for nplayers, nrounds in [(2, 4), (3, 1)]:
        found = entries(trash.newGame(nplayers, nrounds), "scores", "sizes")
        found = {key: list(each) if tuples_do else each for key, each in found.items()}
        assert found == {"scores": [0] * nplayers, "sizes": [nrounds] * nplayers}
    again = entries(trash.newGame(3, 1), "scores", "sizes")
    assert all(again[key] is not found[key] for key in found), "Two games share one and the same list."


def trips_on_a_tuple(play):
    """A tuple will do for a play that is written for it. If not, the slip is newGame's, and not play's."""
    try:
        play(2, 1)
    except (Exception, SystemExit) as error:
        return "'tuple' object does not support item assignment" in str(error)
    return False


@item("newGame", hint="Check the spelling of both keys, and how the handout works out each number.")
def test_deck_size(trash):
    """'suits' is nplayers + 2, and 'cardinality' is nrounds + 3."""
    assert entries(trash.newGame(1, 5), "suits", "cardinality") == {"suits": 3, "cardinality": 8}
    assert entries(trash.newGame(6, 12), "suits", "cardinality") == {"suits": 8, "cardinality": 15}


def starters(module, nplayers, games):
    return list({module.newGame(nplayers, 2)["current"] for _ in range(games)})


@item("newGame", weight=2, hint="Any index from 0 to nplayers - 1 may come up, and no other.")
def test_random_starter(trash, inside):
    """'current' is a player's index, picked at random."""
    assert entries(trash.newGame(1, 2), "current") == {"current": 0}
    # A fair pick misses one of three players in 60 games with probability 3 * (2/3)**60 < 1e-10.
    seen = sorted(inside(starters)(trash, 3, 60), key=repr)
    assert seen == [0, 1, 2], f"In 60 games of 3 players 'current' took the values {seen}, not [0, 1, 2]."
