"""A first look at each class. The hidden tests try many more cases."""

import itertools
import re
from contextlib import suppress

import pytest

from autograder import item


def card(patjack, rank, suit):
    return patjack.Card(getattr(patjack.SuitType, suit), getattr(patjack.RankType, rank))


def deal_all(deck):
    return [deck.DealCard() for _ in range(len(deck.deck))]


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


def deal_only(patjack, rank):
    """Make every deck deal the four cards of this rank."""
    suits = itertools.cycle(["CLUB", "DIAMOND", "HEART", "SPADE"])
    patjack.Deck.DealCard = lambda self: card(patjack, rank, next(suits))


def answer(console, ask, *answers):
    """Call `ask` and type the answers. Returns what was printed before each answer, with its question."""
    screens = []

    def next_answer(prompt):
        screens.append(console.read().strip())
        assert len(screens) <= len(answers), f"After the answers {answers}, it still asked {prompt!r}."
        return answers[len(screens) - 1]

    console.read()
    console.answer_with(next_answer)
    with suppress(SystemExit):
        ask()
    assert len(screens) == len(answers), (
        f"It never asked for {answers[len(screens)]!r}. Did it take a bad answer, or skip a question?"
    )
    return screens


@item("Card")
def test_new_card(patjack):
    """Card(suit, rank) keeps them in Suit and Rank."""
    queen = card(patjack, "QUEEN", "HEART")
    assert queen.Suit is patjack.SuitType.HEART, "Suit is not the suit that the card was given."
    assert queen.Rank is patjack.RankType.QUEEN, "Rank is not the rank that the card was given."


@item("Card")
def test_card_value(patjack):
    """Value() is 1 for an ace, 7 for a seven and 10 for a queen."""
    assert card(patjack, "ACE", "CLUB").Value() == 1
    assert card(patjack, "SEVEN", "SPADE").Value() == 7
    assert card(patjack, "QUEEN", "HEART").Value() == 10


@item("Card")
def test_card_name(patjack):
    """__str__ gives a card's name."""
    assert str(card(patjack, "QUEEN", "HEART")) == "Queen of Hearts"
    assert str(card(patjack, "TWO", "CLUB")) == "Two of Clubs"


@item("Deck")
def test_new_deck(patjack, inside):
    """Deck() holds 52 different cards."""
    cards = inside(lambda deck: [f"{card.Rank} {card.Suit}" for card in deck.deck])(patjack.Deck())
    assert len(cards) == 52, f"A new deck holds {len(cards)} cards, not 52."
    assert len(set(cards)) == 52, "A new deck holds the same card twice."


@item("Deck")
def test_deal_card(patjack, inside):
    """DealCard() takes a card out of the deck and returns it. Once none is left, it raises IndexError."""
    deck = patjack.Deck()
    size = inside(lambda deck: len(deck.deck))
    before = size(deck)
    assert hasattr(deck.DealCard(), "Rank"), "DealCard() did not return a card."
    assert size(deck) == before - 1, f"The deck held {before} cards, and after one deal {size(deck)}."
    different = inside(lambda deck: len({(card.Suit, card.Rank) for card in deal_all(deck)}))
    assert different(deck) == before - 1, "The same card was dealt twice."
    with pytest.raises(IndexError):
        deck.DealCard()


def first_and_last(patjack):
    """Deal out a new deck, and tell which card came first and which last."""
    dealt = deal_all(patjack.Deck())
    return f"{dealt[0].Rank} {dealt[0].Suit}", f"{dealt[-1].Rank} {dealt[-1].Suit}"


@item("Deck")
def test_deck_is_random(patjack, inside):
    """Each new Deck() has a luck of its own: DealCard() gives its cards in a random order."""
    ends = [inside(first_and_last)(patjack) for _ in range(7)]
    assert len({first for first, last in ends}) > 1, (
        "Seven new decks all dealt the same card first. "
        "Shuffle each new Deck, or let DealCard pick at random. Never set a seed."
    )
    assert len({last for first, last in ends}) > 1, (
        "Seven new decks all dealt the same card last. Can DealCard pick every card that is left?"
    )


@item("Player")
def test_new_player(patjack):
    """Player(name) starts with $100 and no cards."""
    ann = patjack.Player("Ann")
    start = {name: getattr(ann, name) for name in ("name", "sum", "winnings", "bet", "faceUp", "faceDown")}
    assert start == {"name": "Ann", "sum": 0, "winnings": 100, "bet": 0, "faceUp": None, "faceDown": None}


@item("Player")
def test_take_cards(patjack):
    """TakeCards keeps two cards in place of any earlier ones, and sets sum to their total value."""
    ann = patjack.Player("Ann")
    ann.TakeCards(card(patjack, "KING", "CLUB"), card(patjack, "THREE", "HEART"))
    assert ann.sum == 13
    ann.TakeCards(card(patjack, "ACE", "CLUB"), card(patjack, "FOUR", "HEART"))
    assert ann.sum == 5
    assert getattr(ann.faceUp, "Rank", None) is patjack.RankType.ACE, "faceUp is not the first card."
    assert getattr(ann.faceDown, "Rank", None) is patjack.RankType.FOUR, "faceDown is not the second card."


@item("Player")
@pytest.mark.parametrize("amount", [10, 130])
def test_good_bet(patjack, amount):
    """With $130, PlaceBet accepts anything from $10 to all of it. It sets bet, and moves no money."""
    ann = patjack.Player("Ann")
    ann.winnings = 130
    ann.PlaceBet(amount)
    assert ann.bet == amount
    assert ann.winnings == 130


@item("Player")
@pytest.mark.parametrize("amount", [0, 15, 110])
def test_bad_bet(patjack, amount):
    """For a bad bet, PlaceBet raises ValueError and changes nothing."""
    ann = patjack.Player("Ann")
    with pytest.raises(ValueError):
        ann.PlaceBet(amount)
    assert ann.bet == 0


@item("Player")
def test_win(patjack):
    """Win() adds a bet of $30 to the winnings."""
    ann = patjack.Player("Ann")
    ann.PlaceBet(30)
    ann.Win()
    assert ann.winnings == 130


@item("Player")
def test_lose(patjack):
    """Lose() takes a bet of $30 from the winnings."""
    ann = patjack.Player("Ann")
    ann.PlaceBet(30)
    ann.Lose()
    assert ann.winnings == 70


@item("Player")
def test_bust(patjack):
    """IsBust() tells whether the player has no money left."""
    ann = patjack.Player("Ann")
    ann.winnings = 10
    assert not ann.IsBust(), "A player with $10 is not bust."
    ann.winnings = 0
    assert ann.IsBust(), "A player with $0 is bust."


@item("PlayerNode")
def test_node(patjack):
    """PlayerNode(p, next) keeps its player in P and the following node in Next."""
    ann, last = patjack.Player("Ann"), patjack.PlayerNode(patjack.Player("Bob"), None)
    node = patjack.PlayerNode(ann, last)
    assert node.P is ann, "P is not the player that the node was given."
    assert node.Next is last, "Next is not the node that was given as the second argument."


@item("Patjack")
def test_empty_table(patjack):
    """Patjack() starts with nobody at the table."""
    game = patjack.Patjack()
    assert game.firstPlayer is None
    assert game.numPlayers == 0


@item("Patjack", hint="The last node's Next is firstPlayer. A node on its own points at itself.")
def test_ring(patjack):
    """AddPlayer seats the players in a ring, in the order in which they were added."""
    players(table(patjack, "Ann"), ["Ann"])
    players(table(patjack, "Ann", "Bob", "Cai"), ["Ann", "Bob", "Cai"])


@item("Patjack")
def test_full_table(patjack):
    """AddPlayer seats 26 players, and raises ValueError for one more."""
    game = table(patjack, *"ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    with pytest.raises(ValueError):
        game.AddPlayer("Ann")
    assert game.numPlayers == 26


@item("Patjack")
def test_deal(patjack):
    """DealCards gives everyone two cards, from a new deck each time."""
    game = table(patjack, "Ann", "Bob", "Cai")
    game.DealCards()
    for player in players(game, ["Ann", "Bob", "Cai"]):
        assert None not in (player.faceUp, player.faceDown), (
            f"{player.name} did not get two cards. DealCards has to visit every node, by following Next."
        )
    old_deck = game.deck
    game.DealCards()
    assert game.deck is not old_deck, "The second DealCards did not put a new Deck in the attribute deck."


@item("Patjack", hint="The first and the last player are each other's neighbours. A tie stands pat.")
def test_settle(patjack):
    """With sums of 20, 12, 12 and 7 and bets of $10, SettleBets lets the first win and the last lose."""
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


@item("Patjack", hint="When the first player leaves, firstPlayer, numPlayers and the last Next change.")
def test_remove(patjack):
    """When Ann and Cai are bust at a table of Ann, Bob, Cai and Dee, RemoveBusted leaves the other two."""
    game = table(patjack, "Ann", "Bob", "Cai", "Dee")
    for player in players(game, ["Ann", "Bob", "Cai", "Dee"])[::2]:
        player.winnings = 0
    game.RemoveBusted()
    players(game, ["Bob", "Dee"])


@item("Patjack", hint="After you unlink a node, the one that followed it may be bust too.")
def test_remove_neighbours(patjack):
    """When Bob and Cai, who sit side by side, are both bust, RemoveBusted leaves Ann and Dee."""
    game = table(patjack, "Ann", "Bob", "Cai", "Dee")
    for player in players(game, ["Ann", "Bob", "Cai", "Dee"])[1:3]:
        player.winnings = 0
    game.RemoveBusted()
    players(game, ["Ann", "Dee"])


@item("interface")
@pytest.mark.parametrize("names", [["Ann", "Bob"], list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")])
def test_initialize(patjack, console, names):
    """InitializeGame seats as few as 2 players, and as many as 26."""
    console.type(str(len(names)), *names)
    console.answer_with(
        lambda prompt: pytest.fail(
            f"InitializeGame was given {len(names)} and that many names, but it went on asking. "
            "Both 2 and 26 are allowed."
        )
    )
    game = patjack.Patjack()
    game.InitializeGame()
    players(game, names)


@item("interface")
def test_bad_number(patjack, console):
    """InitializeGame says what is wrong with abc, 1 or 27 as the number of players, and asks again."""
    game = patjack.Patjack()
    screens = answer(console, game.InitializeGame, "abc", "1", "27", "3", "Ann", "Bob", "Cai")
    players(game, ["Ann", "Bob", "Cai"])
    for screen in screens[1:4]:
        assert not screens[0].endswith(screen), "After a bad number, InitializeGame printed no message."


@item("interface")
def test_bad_answers(patjack, console):
    """PlayGame catches the ValueError of a bet such as abc or 15, says what is wrong, and asks again."""
    game = table(patjack, "Ann", "Bob")
    screens = answer(console, game.PlayGame, "abc", "15", "20", "30")
    for screen in screens[1:3]:
        assert not screens[0].endswith(screen), "After a bad bet, PlayGame printed no message."


@item("interface")
def test_play_game(patjack, inside, console):
    """PlayGame shows the face-up cards, takes the bets, shows the hidden cards, and settles the bets."""
    game = table(patjack, "Ann", "Bob")
    watched = inside(watch_hands)(patjack)
    before_first_bet, before_last_bet = answer(console, game.PlayGame, "20", "30")
    after_bets = console.read()
    hands = watched()
    assert set(hands) == {"Ann", "Bob"}, "Ann and Bob did not both get cards through TakeCards."
    for _, up, down in hands.values():
        assert up in before_first_bet, f"PlayGame did not show the face-up {up} before the bets."
        assert down not in before_first_bet + before_last_bet, f"PlayGame showed the hidden {down} too soon."
        assert down in after_bets, f"PlayGame did not show the hidden {down} after the bets."
    ann, bob = hands["Ann"][0], hands["Bob"][0]
    right = [120, 70] if ann > bob else [80, 130] if ann < bob else [100, 100]
    winnings = [player.winnings for player in players(game, ["Ann", "Bob"])]
    assert winnings == right, (
        f"Ann bet 20 on a sum of {ann} and Bob 30 on {bob}, so they should have {right}, not {winnings}."
    )


@item("interface")
def test_sums_stay_secret(patjack, inside, console):
    """PlayGame shows no sum until the last bet is in."""
    shown = {}
    for rank in ("SEVEN", "NINE"):
        inside(deal_only)(patjack, rank)
        screens = answer(console, table(patjack, "Ann", "Bob").PlayGame, "10", "10")
        shown[rank] = re.findall(r"\d+", " ".join(screens))
    assert "18" not in shown["NINE"] or "18" in shown["SEVEN"], (
        "Each player held two nines, and PlayGame showed their sum, 18, before the last bet."
    )


@item("interface")
def test_bust_player_leaves(patjack, inside, console):
    """When Bob bets all his money and loses, PlayGame ends with Ann alone at the table."""
    inside(make_ann_win)(patjack)
    game = table(patjack, "Ann", "Bob")
    answer(console, game.PlayGame, "10", "100")
    assert game.numPlayers == 1, "Bob is still seated. PlayGame calls SettleBets, and then RemoveBusted."


@item("interface")
def test_main(patjack, inside, console):
    """When Bob loses all his money in the first game, Main names Ann in its last line."""
    inside(make_ann_win)(patjack)
    is_method = not hasattr(patjack, "Main") and hasattr(patjack.Patjack, "Main")
    answer(console, (patjack.Patjack() if is_method else patjack).Main, "2", "Bob", "Ann", "100", "10")
    lines = [line for line in console.printed.splitlines() if any(map(str.isalnum, line))]
    assert lines and "ann" in lines[-1].lower(), "The last line does not name the winner, Ann."
