"""A first look at each class. The hidden tests try many more cases."""

from contextlib import suppress

import pytest

from autograder import item


def card(patjack, rank, suit):
    return patjack.Card(getattr(patjack.SuitType, suit), getattr(patjack.RankType, rank))


def table(patjack, *names):
    game = patjack.Patjack()
    for name in names:
        game.AddPlayer(name)
    return game


def players(game, names):
    """The players in seat order, having checked that the ring holds just these names."""
    found, first = [], game.firstPlayer
    node = first
    for name in names:
        assert hasattr(node, "Next"), f"The ring has {node!r} where the node for {name} should be."
        found.append(node.P)
        node = node.Next
    seated = [player.name for player in found]
    assert seated == names, f"Following Next from firstPlayer should give {names}. It gives {seated}."
    assert node is first, f"The node for {names[-1]} does not lead back to firstPlayer."
    assert game.numPlayers == len(names), f"numPlayers should be {len(names)}. It is {game.numPlayers!r}."
    return found


def make_ann_win(patjack):
    """After each deal at a table of two, Ann gets two kings, and the other player a two and a three."""
    deal = patjack.Patjack.DealCards

    def DealCards(self):
        result = deal(self)
        for player in (self.firstPlayer.P, self.firstPlayer.Next.P):
            up, down = ("KING", "KING") if str(player.name).lower() == "ann" else ("TWO", "THREE")
            player.TakeCards(card(patjack, up, "CLUB"), card(patjack, down, "HEART"))
        return result

    patjack.Patjack.DealCards = DealCards


def watch_hands(patjack):
    """Returns a function that gives, for each name, the sum and the two cards that the player took."""
    take, hands = patjack.Player.TakeCards, {}

    def TakeCards(self, faceUp, faceDown):
        hands[self.name] = (faceUp.Value() + faceDown.Value(), str(faceUp), str(faceDown))
        return take(self, faceUp, faceDown)

    patjack.Player.TakeCards = TakeCards
    return lambda: hands


@item("Card")
def test_card_value(patjack):
    """An ace is worth 1, a seven 7 and a queen 10."""
    assert card(patjack, "ACE", "CLUB").Value() == 1
    assert card(patjack, "SEVEN", "SPADE").Value() == 7
    assert card(patjack, "QUEEN", "HEART").Value() == 10


@item("Card")
def test_card_name(patjack):
    """str() gives a card's name."""
    assert str(card(patjack, "QUEEN", "HEART")) == "Queen of Hearts"
    assert str(card(patjack, "TWO", "CLUB")) == "Two of Clubs"


@item("Deck", hint="Look for an empty list before you pick: random.randint would raise ValueError.")
def test_deck(patjack, inside):
    """A deck deals 52 different cards, and then raises IndexError."""
    deck = patjack.Deck()
    size = inside(lambda deck: len(deck.deck))
    assert size(deck) == 52, f"A new deck holds {size(deck)} cards, not 52."
    assert hasattr(deck.DealCard(), "Rank"), "DealCard() did not return a card."
    assert size(deck) == 51, f"After one deal the deck holds {size(deck)} cards, not 51."
    different = inside(lambda deck: len({(c.Suit, c.Rank) for c in [deck.DealCard() for _ in range(51)]}))
    assert different(deck) == 51, "The same card was dealt twice."
    with pytest.raises(IndexError):
        deck.DealCard()


@item("Deck", hint="Shuffle each new deck, or pick a card at random. Never set a seed.")
def test_deck_is_random(patjack):
    """New decks do not all start with the same card."""
    firsts = {(each.Suit, each.Rank) for each in [patjack.Deck().DealCard() for _ in range(6)]}
    assert len(firsts) > 1, "Six new decks all dealt the same card first."


@item("Player")
def test_take_cards(patjack):
    """A new player has $100 and no cards. A king and a three make a sum of 13."""
    ann = patjack.Player("Ann")
    start = {name: getattr(ann, name) for name in ("name", "sum", "winnings", "bet", "faceUp", "faceDown")}
    assert start == {"name": "Ann", "sum": 0, "winnings": 100, "bet": 0, "faceUp": None, "faceDown": None}
    ann.TakeCards(card(patjack, "KING", "CLUB"), card(patjack, "THREE", "HEART"))
    assert ann.sum == 13


@item("Player")
def test_win_and_lose(patjack):
    """A player wins a bet of $30, then loses a bet of all $130 and is bust."""
    ann = patjack.Player("Ann")
    ann.PlaceBet(30)
    ann.Win()
    assert ann.winnings == 130
    assert not ann.IsBust(), "A player with $130 is not bust."
    ann.PlaceBet(130)
    ann.Lose()
    assert ann.winnings == 0
    assert ann.IsBust(), "A player with $0 is bust."


@item("Player")
@pytest.mark.parametrize("amount", [0, 15, 110])
def test_bad_bet(patjack, amount):
    """A bad bet raises ValueError and changes nothing."""
    ann = patjack.Player("Ann")
    with pytest.raises(ValueError):
        ann.PlaceBet(amount)
    assert ann.bet == 0


@item("PlayerNode")
def test_node(patjack):
    """A node keeps its player in P and the following node in Next."""
    ann, last = patjack.Player("Ann"), patjack.PlayerNode(patjack.Player("Bob"), None)
    node = patjack.PlayerNode(ann, last)
    assert node.P is ann, "P is not the player that the node was given."
    assert node.Next is last, "Next is not the node that was given as the second argument."


@item("Patjack", hint="The last node's Next is firstPlayer. A node on its own points at itself.")
def test_ring(patjack):
    """Players sit in a ring, in the order in which they were added."""
    players(table(patjack, "Ann"), ["Ann"])
    players(table(patjack, "Ann", "Bob", "Cai"), ["Ann", "Bob", "Cai"])


@item("Patjack")
def test_deal(patjack):
    """DealCards gives everyone two cards."""
    game = table(patjack, "Ann", "Bob", "Cai")
    game.DealCards()
    for player in players(game, ["Ann", "Bob", "Cai"]):
        assert None not in (player.faceUp, player.faceDown), f"{player.name} did not get two cards."


@item("Patjack", hint="The first and the last player are each other's neighbours. A tie stands pat.")
def test_settle(patjack):
    """With sums of 20, 12, 12 and 7 and bets of $10, the first player wins and the last one loses."""
    game = table(patjack, "Ann", "Bob", "Cai", "Dee")
    seated = players(game, ["Ann", "Bob", "Cai", "Dee"])
    for player, total in zip(seated, [20, 12, 12, 7], strict=True):
        player.faceUp, player.faceDown = card(patjack, "TWO", "CLUB"), card(patjack, "THREE", "HEART")
        player.sum, player.bet = total, 10
    game.SettleBets()
    winnings = [player.winnings for player in seated]
    assert winnings == [110, 100, 100, 90], (
        f"The winnings should be [110, 100, 100, 90]. They are {winnings}."
    )


@item("Patjack", hint="When the first player leaves, firstPlayer and the last node's Next both change.")
def test_remove(patjack):
    """When Ann and Cai are bust at a table of Ann, Bob, Cai and Dee, the other two are left."""
    game = table(patjack, "Ann", "Bob", "Cai", "Dee")
    for player in players(game, ["Ann", "Bob", "Cai", "Dee"])[::2]:
        player.winnings = 0
    game.RemoveBusted()
    players(game, ["Bob", "Dee"])


@item("interface", hint="int() raises ValueError for text that is not a whole number. Ask in a loop.")
def test_initialize(patjack, console):
    """InitializeGame asks again after a bad number, and then seats the players."""
    console.type("abc", "1", "2", "Ann", "Bob")
    game = patjack.Patjack()
    game.InitializeGame()
    players(game, ["Ann", "Bob"])


@item(
    "interface", hint="Both int() and PlaceBet raise ValueError. Catch it, say what is wrong, and ask again."
)
def test_play_game(patjack, inside, console):
    """PlayGame asks again after a bad bet, shows all the cards, and settles the bets."""
    game = table(patjack, "Ann", "Bob")
    watched = inside(watch_hands)(patjack)
    console.type("abc", "15", "20", "30")
    game.PlayGame()
    hands = watched()
    assert set(hands) == {"Ann", "Bob"}, "Ann and Bob did not both get cards through TakeCards."
    (ann, *cards), (bob, *more) = hands["Ann"], hands["Bob"]
    right = [120, 70] if ann > bob else [80, 130] if ann < bob else [100, 100]
    winnings = [player.winnings for player in players(game, ["Ann", "Bob"])]
    assert winnings == right, (
        f"Ann bet 20 on a sum of {ann} and Bob 30 on {bob}, so they should have {right}, not {winnings}."
    )
    for each in cards + more:
        assert each in console.printed, f"The {each} was never shown."


@item("interface")
def test_main(patjack, inside, console):
    """When Bob loses all his money in the first game, Main names Ann in its last line."""
    inside(make_ann_win)(patjack)
    console.type("2", "Bob", "Ann", "100", "10")
    is_method = not hasattr(patjack, "Main") and hasattr(patjack.Patjack, "Main")
    with suppress(SystemExit):
        (patjack.Patjack() if is_method else patjack).Main()
    assert not console.unread, "It did not ask for the number of players, both names and both bets."
    lines = [line for line in console.printed.splitlines() if any(map(str.isalnum, line))]
    assert lines and "ann" in lines[-1].lower(), "The last line does not name the winner, Ann."
