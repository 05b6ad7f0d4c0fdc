"""The tests in which a slip tends to loop for ever come last, since the item has one budget."""

import pytest
from patjack_table import ALL_CARDS, NAMES, assign, check_seating, listed, new_game, ring_of, seat, words_for

from autograder import item

FULL_TABLE = [f"P{number}" for number in range(1, 27)]


def add_all(game, names):
    for name in names:
        game.AddPlayer(name)


def hands(patjack, game):
    """The cards that the players hold, and those left in the deck."""
    cards = [card for node in ring_of(patjack, game)[0] for card in (node.P.faceUp, node.P.faceDown)]
    return words_for(cards), words_for(getattr(game.deck, "deck", []))


def watch_dealing(patjack):
    """Returns a reader of the cards that have passed through DealCard, and through TakeCards."""
    dealt, taken, deal, take = [], [], patjack.Deck.DealCard, patjack.Player.TakeCards

    def DealCard(*args, **kwargs):
        dealt.append(deal(*args, **kwargs))
        return dealt[-1]

    def TakeCards(self, *args, **kwargs):
        taken.extend([*args, *kwargs.values()])
        take(self, *args, **kwargs)

    patjack.Deck.DealCard, patjack.Player.TakeCards = DealCard, TakeCards
    return lambda: (words_for(dealt), words_for(taken))


def change_players(patjack, game, names):
    """Put new players into the nodes. Only code that really follows the ring will find them."""
    for node, name in zip(ring_of(patjack, game)[0], names, strict=True):
        node.P = patjack.Player(name)


def follows_links(patjack, method):
    """Call the method, and say whether it went from one node to another, by Next or any other link."""
    node, steps = patjack.PlayerNode, []
    read = node.__getattribute__

    def watched_read(self, name):
        value = read(self, name)
        steps.append(type(value) is type(self))
        return value

    node.__getattribute__ = watched_read
    try:
        method()
    finally:
        node.__getattribute__ = read
    return any(steps)


def check_settling(patjack, inside, sums, outcomes, bets=()):
    """In `outcomes`, + wins, - loses and = stands pat. Bets differ, so that none can pass for another."""
    names, bets = FULL_TABLE[: len(sums)], bets or [10 + index % 9 * 10 for index in range(len(sums))]
    game, look = inside(seat)(patjack, names, sum=sums, bet=bets, winnings=[100] * len(sums))
    game.SettleBets()
    right = [100 + {"+": bet, "-": -bet, "=": 0}[sign] for bet, sign in zip(bets, outcomes, strict=True)]
    found = check_seating(look, names, "After SettleBets")
    assert found == right, (
        f"With sums of {listed(sums)} and bets of {listed(bets)} out of 100 each, "
        f"the winnings should become {listed(right)}. They are {listed(found)}."
    )


def check_removal(patjack, inside, pattern):
    """In `pattern`, x is a player who is bust. Returns the watched game."""
    names = NAMES[: len(pattern)]
    game, look = inside(seat)(patjack, names, winnings=[0 if mark == "x" else 10 for mark in pattern])
    game.RemoveBusted()
    left = [name for name, mark in zip(names, pattern, strict=True) if mark != "x"]
    gone = [name for name in names if name not in left]
    kept = check_seating(look, left, f"With {listed(gone)} bust at a table of {listed(names)}")
    assert kept == [10] * len(left), "Those who stay at the table did not keep their winnings."
    return game, look


@item("Patjack", weight=0.5)
def test_empty_table(patjack, inside):
    """A new table has no players, and has the attribute deck."""
    game, look = inside(new_game)(patjack)
    check_seating(look, [], "At a new table")
    assert hasattr(game, "deck"), "A new Patjack has no attribute `deck`."


@item("Patjack", weight=3, hint="A new node goes between the last and the first. Alone, it points at itself.")
def test_add_players(patjack, inside):
    """Each new player sits last, in a ring of PlayerNodes that leads back to firstPlayer."""
    game, look = inside(new_game)(patjack)
    for count, name in enumerate(NAMES[:4], 1):
        game.AddPlayer(name)
        check_seating(look, NAMES[:count], f"After adding {listed(NAMES[:count])}")
    check_seating(inside(new_game)(patjack)[1], [], "At a second, new table")


@item("Patjack", weight=1.5, hint="Count the players before you link anything: 26 fit, and no more.")
def test_full_table(patjack, inside):
    """26 players can sit down. A 27th raises ValueError and changes nothing."""
    game, look = inside(new_game)(patjack)
    inside(add_all)(game, FULL_TABLE[:-1])
    game.AddPlayer(FULL_TABLE[-1])
    with pytest.raises(ValueError):
        game.AddPlayer("P27")
    check_seating(look, FULL_TABLE, "After the 27th player is refused")


@item(
    "Patjack", weight=1.5, hint="Go round the ring exactly once, and include the first and the last player."
)
@pytest.mark.parametrize("count", [2, 26])
def test_deal(patjack, inside, count):
    """DealCards gives everyone two cards, through DealCard and TakeCards."""
    game, look = inside(seat)(patjack, FULL_TABLE[:count])
    watched = inside(watch_dealing)(patjack)
    game.DealCards()
    held, _ = inside(hands)(patjack, game)
    for index, card in enumerate(held):
        assert card in ALL_CARDS, (
            f"After the deal, player {index // 2 + 1} of {count} holds {card}, not a card."
        )
    dealt, taken = watched()
    assert set(dealt) == set(held), f"The {len(held)} cards held are not the {len(dealt)} that DealCard gave."
    assert sorted(taken) == sorted(held), (
        f"TakeCards() was called {len(taken) // 2} times for {count} players."
    )
    check_seating(look, FULL_TABLE[:count], "After the deal")


@item("Patjack", weight=1.5, hint="Start DealCards by putting a new Deck in self.deck.")
def test_new_deck(patjack, inside):
    """Every deal comes from a new Deck, which is kept in deck."""
    game, _ = inside(seat)(patjack, NAMES[:3])
    full = len(inside(lambda patjack: words_for(patjack.Deck().deck))(patjack))
    for which in ("first", "second"):
        game.DealCards()
        held, rest = inside(hands)(patjack, game)
        assert len(rest) == full - 6, (
            f"After the {which} deal to three players, its Deck holds {len(rest)} cards, not {full - 6}."
        )
        assert len({*held, *rest}) == full, f"After the {which} deal, a card is in two places at once."


@item("Patjack", weight=2, hint="A win needs a sum above both neighbours', and a loss one below both.")
@pytest.mark.parametrize(
    ("sums", "outcomes"), [([9, 15, 11, 4, 6], "=+=-="), ([12, 14, 13, 20, 3, 8], "=+-+-=")]
)
def test_settle(patjack, inside, sums, outcomes):
    """Above both neighbours wins the bet, below both loses it, and in between stands pat."""
    check_settling(patjack, inside, sums, outcomes)


@item("Patjack", weight=1.5, hint="The first and the last player are each other's neighbours.")
@pytest.mark.parametrize(
    ("sums", "outcomes"),
    [
        ([20, 12, 5], "+=-"),
        ([5, 12, 20], "-=+"),
        ([10, 4, 18, 14], "=-+="),
        ([5, 17] * 13, "-+" * 13),
    ],
)
def test_settle_ends(patjack, inside, sums, outcomes):
    """The players at both ends of the ring are settled once, against each other too."""
    check_settling(patjack, inside, sums, outcomes)


@item("Patjack", weight=1.5, hint="Compare with > and <, not with >= and <=.")
@pytest.mark.parametrize(
    ("sums", "outcomes"),
    [([15, 15, 4], "==-"), ([7, 20, 7], "=+="), ([9, 9, 9, 3, 12], "===-+")],
)
def test_settle_ties(patjack, inside, sums, outcomes):
    """A player who ties with either neighbour stands pat."""
    check_settling(patjack, inside, sums, outcomes)


@item("Patjack", hint="The one opponent is both neighbours, and a bet is settled only once.")
def test_settle_two_players(patjack, inside):
    """Of two players, the higher wins and the lower loses, and a tie stands pat."""
    for sums, outcomes in [([18, 6], "+-"), ([6, 7], "-+"), ([11, 11], "==")]:
        check_settling(patjack, inside, sums, outcomes)


@item("Patjack", weight=0.5, hint="Leave it to RemoveBusted to unlink players.")
def test_settle_all_in(patjack, inside):
    """Players who lose an all-in bet stay seated, and count as neighbours, until RemoveBusted."""
    check_settling(patjack, inside, [4, 9, 6, 20], "-+-+", bets=[100] * 4)


@item("Patjack", weight=1.5, hint="Make the node before point past the one that leaves, and count it off.")
@pytest.mark.parametrize("pattern", [".x.x.", ".x"])
def test_remove(patjack, inside, pattern):
    """A bust player leaves from the middle or the end of the ring, and nobody else does."""
    check_removal(patjack, inside, pattern)
    check_removal(patjack, inside, "..")


@item("Patjack", hint="Keep no Python list of players or nodes in the object: follow Next.")
def test_players_live_in_the_ring(patjack, inside):
    """Dealing, settling and removing act on whoever is in the ring's nodes at the time."""
    game, look = inside(seat)(patjack, NAMES[:3])
    inside(change_players)(patjack, game, NAMES[3:])
    when = "After new players were put into the nodes"
    game.DealCards()
    assert inside(hands)(patjack, game)[0][0] in ALL_CARDS, f"{when}, DealCards gave them no cards."
    inside(assign)(patjack, game, sum=[10, 20, 15], bet=[10] * 3, winnings=[100] * 3)
    followed = inside(follows_links)(patjack, game.SettleBets)
    assert check_seating(look, NAMES[3:], when) != [100] * 3, f"{when}, SettleBets left their money alone."
    assert followed, "SettleBets found the neighbours without following any node's Next."
    inside(assign)(patjack, game, winnings=[100, 0, 100])
    game.RemoveBusted()
    check_seating(look, NAMES[3::2], f"{when} and {NAMES[4]} went bust")


@item(
    "Patjack",
    weight=1.5,
    hint="When the first player leaves, firstPlayer and the last node's Next both change.",
)
@pytest.mark.parametrize("pattern", ["x.x.", "x."])
def test_remove_first(patjack, inside, pattern):
    """When the first player is bust, the next one who is not becomes firstPlayer."""
    check_removal(patjack, inside, pattern)


@item("Patjack", weight=0.5, hint="If you remember the last node, keep that up to date when players leave.")
def test_add_after_removal(patjack, inside):
    """After the last player has left, a newcomer still sits last."""
    game, look = check_removal(patjack, inside, "..x")
    game.AddPlayer("Late")
    check_seating(look, [*NAMES[:2], "Late"], "After the last player left and Late was added")


@item("Patjack", hint="After unlinking a node, look at the one that took its place before you move on.")
@pytest.mark.parametrize("pattern", [".xx.", ".xxx", "xx.x", "xxx"])
def test_remove_neighbours(patjack, inside, pattern):
    """Neighbours who are bust together all leave, across the ends of the ring too."""
    check_removal(patjack, inside, pattern)
