"""Model tests for patjack.py: each class alone, then the classes together."""

import pytest
from patjack import Card, Deck, Patjack, Player, PlayerNode, RankType, SuitType


def table(count):
    """A game whose players are called P0, P1 and so on."""
    game = Patjack()
    for seat in range(count):
        game.AddPlayer(f"P{seat}")
    return game


def players(game):
    """The players in seat order. Counting the steps means that a broken ring cannot hang a test."""
    found, node = [], game.firstPlayer
    for _ in range(game.numPlayers):
        found.append(node.P)
        node = node.Next
    assert node is game.firstPlayer
    return found


def names(game):
    return [player.name for player in players(game)]


def type_in(monkeypatch, *answers):
    """Answer input() from a list. The list is returned, to show what was never asked for."""
    left = list(answers)
    monkeypatch.setattr("builtins.input", lambda prompt="": left.pop(0))
    return left


def test_card_values():
    """An ace is worth 1, a number card its number, and a face card 10."""
    values = [Card(SuitType.CLUB, rank).Value() for rank in RankType]
    assert values == [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]


def test_card_name():
    """A card is named by its rank, then its suit in the plural."""
    assert str(Card(SuitType.HEART, RankType.QUEEN)) == "Queen of Hearts"


def test_deck_deals_each_card_once():
    """A deck deals 52 different cards, and then raises IndexError."""
    deck = Deck()
    dealt = [deck.DealCard() for _ in range(52)]
    assert len({(card.Suit, card.Rank) for card in dealt}) == 52
    with pytest.raises(IndexError):
        deck.DealCard()


def test_deck_is_random():
    """Twenty new decks do not all start with the same card."""
    assert len({str(Deck().DealCard()) for _ in range(20)}) > 1


def test_take_cards():
    """A king and a three make 13."""
    player = Player("Ann")
    player.TakeCards(Card(SuitType.CLUB, RankType.KING), Card(SuitType.HEART, RankType.THREE))
    assert player.sum == 13


@pytest.mark.parametrize("amount", [0, -10, 15, 110])
def test_bad_bet(amount):
    """A bet that is too low, not in tens or too high is refused, and changes nothing."""
    player = Player("Ann")
    with pytest.raises(ValueError):
        player.PlaceBet(amount)
    assert (player.bet, player.winnings) == (0, 100)


def test_win_then_lose_everything():
    """A player wins $10, then bets all $110, loses it and is bust."""
    player = Player("Ann")
    player.PlaceBet(10)
    player.Win()
    assert not player.IsBust()
    player.PlaceBet(110)
    player.Lose()
    assert player.winnings == 0
    assert player.IsBust()


def test_node():
    """A node keeps its player and the following node."""
    ann, following = Player("Ann"), PlayerNode(Player("Bob"), None)
    node = PlayerNode(ann, following)
    assert node.P is ann
    assert node.Next is following


def test_full_table():
    """26 players sit in the order in which they came, and a 27th is refused."""
    game = table(26)
    with pytest.raises(ValueError):
        game.AddPlayer("Late")
    assert names(game) == [f"P{seat}" for seat in range(26)]


def test_deal_cards():
    """Three players get six different cards."""
    game = table(3)
    game.DealCards()
    cards = [card for player in players(game) for card in (player.faceUp, player.faceDown)]
    assert len({(card.Suit, card.Rank) for card in cards}) == 6


@pytest.mark.parametrize(
    ("sums", "money"),
    [([20, 12, 5], [110, 100, 90]), ([12, 20, 7, 7], [100, 110, 100, 100]), ([4, 9], [90, 110])],
)
def test_settle_bets(sums, money):
    """Only a sum strictly above or below both neighbours' moves money, at the ends of the ring too."""
    game = table(len(sums))
    for player, total in zip(players(game), sums, strict=True):
        player.sum, player.bet = total, 10
    game.SettleBets()
    assert [player.winnings for player in players(game)] == money


@pytest.mark.parametrize(("bust", "left"), [([0], ["P1", "P2", "P3"]), ([1, 2], ["P0", "P3"])])
def test_remove_busted(bust, left):
    """The first player can leave, and so can two players in a row."""
    game = table(4)
    for seat in bust:
        players(game)[seat].winnings = 0
    game.RemoveBusted()
    assert names(game) == left


def test_initialize_game_asks_again(monkeypatch):
    """Bad numbers of players are asked for again, and then the names are seated in order."""
    type_in(monkeypatch, "abc", "1", "27", "2", "Ann", "Bob")
    game = Patjack()
    game.InitializeGame()
    assert names(game) == ["Ann", "Bob"]


def test_play_game_asks_again(monkeypatch):
    """Bad bets are asked for again, and the good ones decide what is won and lost."""

    def deal(game):
        for player, rank in zip(players(game), [RankType.KING, RankType.TWO], strict=True):
            player.TakeCards(Card(SuitType.CLUB, rank), Card(SuitType.HEART, rank))

    monkeypatch.setattr(Patjack, "DealCards", deal)
    unasked = type_in(monkeypatch, "abc", "15", "20", "30")
    game = table(2)
    game.PlayGame()
    assert unasked == []
    assert [player.winnings for player in players(game)] == [120, 70]
