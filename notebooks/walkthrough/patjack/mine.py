"""A match of Patjack played on the student's own ring, with the student's own deck.

Each small class is tried alone before the method that uses it, so that a slip is blamed on its own place.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

from walkthrough.examiner import Examiner, require, same, show
from walkthrough.patjack import probes
from walkthrough.patjack.rules import (
    CHIP,
    PACK,
    POINTS,
    RANKS,
    STAKE,
    House,
    Scene,
    Seat,
    automatic,
    empty_table,
    objection,
    unfold,
)
from walkthrough.steps import Step, listed

SUITS = {"CLUB": "♣", "DIAMOND": "♦", "HEART": "♥", "SPADE": "♠"}
SUIT_WORDS = {"CLUB": " of Clubs", "DIAMOND": " of Diamonds", "HEART": " of Hearts", "SPADE": " of Spades"}
RANK_WORDS = "Ace Two Three Four Five Six Seven Eight Nine Ten Jack Queen King".split()  # noqa: SIM905


def ring_words(names: list[str]) -> str:
    return f"{' → '.join([*names, names[0]])}\nnumPlayers is {len(names)}"


def attributes(values: dict[str, Any]) -> str:
    return "\n".join(f"{name} is {show(value)}" for name, value in values.items())


def read(sign: tuple[Any, Any]) -> str:
    suit, rank = sign
    require(
        suit in list(SUITS) and rank in range(1, 14), "gives no Card with a Suit and a Rank where one belongs"
    )
    return RANKS[int(rank) - 1] + SUITS[suit]


class PatjackExaminer(Examiner[Scene], House):
    """The student's code deals, and the rules go on from whatever cards it dealt."""

    # Each step builds on the student's objects from the one before.
    stands_in = False

    def __init__(self, work: Any, seed: int, players: int) -> None:
        self.names = automatic(players)
        Examiner.__init__(self, work, empty_table(self.names))
        House.__init__(self, seed)
        self.table: Any = None
        self.players: dict[int, Any] = {}

    def steps(self) -> Iterator[Step[Scene]]:
        checks = {"sit": self.sit, "bet": self.place_bet, "settle": self.settle, "over": self.remove_busted}
        for step in unfold(self.names, self):
            self.scene = step.scene
            if step.kind in checks:
                checks[step.kind](step.scene)
            yield step

    def sit(self, scene: Scene) -> None:
        right = {"name": "Ant", "sum": 0, "winnings": STAKE, "bet": 0, "faceUp": None, "faceDown": None}
        with self.asking("Player", "Player('Ant')", attributes(right)):
            player = self.module.Player("Ant")
            got = {name: getattr(player, name) for name in right}
            require(got == right, attributes(got))
        with self.asking("PlayerNode", "PlayerNode(p, next)", "P is p, and Next is next"):
            last = self.module.PlayerNode(player, None)
            node = self.module.PlayerNode(player, last)
            require(node.P is player and node.Next is last, "keeps something else in P or Next")
        right = {"firstPlayer": None, "numPlayers": 0}
        with self.asking("Patjack", "Patjack()", attributes(right)):
            self.table = self.module.Patjack()
            got = {name: getattr(self.table, name) for name in right}
            require(got == right, attributes(got))
        for count, name in enumerate(self.names, 1):
            names = list(self.names[:count])
            with self.asking("AddPlayer", f"game.AddPlayer({name!r})", ring_words(names)):
                self.table.AddPlayer(name)
                self.players = dict(enumerate(self.walk(self.table, names)))

    def walk(self, table: Any, names: list[str]) -> list[Any]:
        players, got, count, closed = self.inside(probes.follow)(table, len(names))
        did = " → ".join(name if isinstance(name, str) else show(name) for name in got)
        did += f"\nnumPlayers is {show(count)}"
        require(got == [*names, names[0]] and same(count, len(names)), did)
        require(closed, f"{did}\nbut the last Next is another node than firstPlayer")
        return list(players)

    def hands(self, scene: Scene) -> list[tuple[str, str]]:
        if scene.game == 1:
            self.try_taking(self.try_cards())
            self.try_deck()
        allowed = "gives each player two cards from a new deck, any two\nsets each sum to their value"
        with self.asking("DealCards", "game.DealCards()", allowed):
            self.table.DealCards()
            held = self.inside(probes.holdings)(*self.players.values())
            hands = [(read(up), read(down)) for up, down, _ in held]
            dealt = [card for hand in hands for card in hand]
            require(len(set(dealt)) == len(dealt), f"deals a card twice: {' '.join(dealt)}")
            for at, hand, (*_, total) in zip(scene.ring, hands, held, strict=True):
                did = f"gives {self.names[at]} {hand[0]} and {hand[1]}, and the sum {show(total)}"
                require(same(total, Seat("", cards=hand).total), did)
        return hands

    def try_cards(self) -> dict[str, Any]:
        cards = {}
        for number, (rank, word, suit) in enumerate(zip(RANKS, RANK_WORDS, cycle(SUITS), strict=False), 1):
            words, sign = word + SUIT_WORDS[suit], rank + SUITS[suit]
            allowed = f"is {sign}\nValue() returns {POINTS[rank]}\nstr gives {words!r}"
            with self.asking("Card", f"Card(SuitType.{suit}, RankType.{word.upper()})", allowed):
                card = cards[sign] = self.module.Card(
                    self.module.SuitType[suit], self.module.RankType(number)
                )
                got = (read(self.inside(probes.sign_of)(card)), card.Value(), str(card))
                did = f"is {got[0]}\nValue() returns {show(got[1])}\nstr gives {show(got[2])}"
                require(got == (sign, POINTS[rank], words), did)
        return cards

    def try_taking(self, cards: dict[str, Any]) -> None:
        call = "player.TakeCards(A♣, 2♦)\nplayer.TakeCards(3♥, K♣)"
        with self.asking("TakeCards", call, "faceUp is 3♥, faceDown is K♣, and sum is 13"):
            player = self.module.Player("Ant")
            player.TakeCards(cards["A♣"], cards["2♦"])
            player.TakeCards(cards["3♥"], cards["K♣"])
            [(up, down, total)] = self.inside(probes.holdings)(player)
            did = f"faceUp is {read(up)}, faceDown is {read(down)}, and sum is {show(total)}"
            require((read(up), read(down), total) == ("3♥", "K♣", 13), did)

    def try_deck(self) -> None:
        with self.asking("Deck", "Deck()", "deck is a list of 52 cards"):
            deck = self.module.Deck()
            cards = deck.deck
            require(isinstance(cards, list), f"deck is {show(cards)}")
            require(len(cards) == 52, f"deck holds {len(cards)} cards")
        allowed = "returns each of the 52 cards once, in any order\nthen raises IndexError"
        with self.asking("DealCard", "deck.DealCard()  # 53 times", allowed):
            signs, raises = self.inside(probes.deal_out)(deck)
            dealt = set(map(read, signs))
            require(len(dealt) == 52, f"never returns {' '.join(card for card in PACK if card not in dealt)}")
            require(raises, "raises nothing when the deck is empty")

    def place_bet(self, scene: Scene) -> None:
        assert scene.focus is not None
        seat, player = scene.seats[scene.focus], self.players[scene.focus]
        bad = self.random.choice([0, -CHIP, CHIP // 2, seat.bet + CHIP // 2, seat.money + CHIP])
        # A player with $10 left goes all in, so every edge of the rule comes up in a match.
        for bet in (seat.bet, bad):
            reason, right = objection(bet, seat.money), {"bet": seat.bet, "winnings": seat.money}
            allowed = f"raises ValueError, because {reason}" if reason else "takes the bet"
            call = f"# {seat.name} has ${seat.money}\nplayer.PlaceBet({bet})"
            with self.asking("PlaceBet", call, f"{allowed}\n{attributes(right)}"):
                taken, got = self.inside(probes.offer)(player, bet)
                did = "takes the bet" if taken else "raises ValueError"
                require(taken == (not reason) and got == right, f"{did}\n{attributes(got)}")

    def try_paying(self) -> None:
        for method, money in (("Win", STAKE + 30), ("Lose", STAKE - 30)):
            call = f"# with ${STAKE}, and a bet of $30\nplayer.{method}()"
            with self.asking(method, call, f"winnings is {money}"):
                player = self.module.Player("Ant")
                player.PlaceBet(30)
                getattr(player, method)()
                require(same(player.winnings, money), f"winnings is {show(player.winnings)}")

    def settle(self, scene: Scene) -> None:
        if scene.game == 1:
            self.try_paying()
        seats = [scene.seats[at] for at in scene.ring]
        sums = ", ".join(f"{seat.name} {seat.total} (bet ${seat.bet})" for seat in seats)
        allowed = "\n".join(f"{seat.name} {seat.outcome}, and has ${seat.money}" for seat in seats)
        with self.asking("SettleBets", f"# {sums}\ngame.SettleBets()", f"{allowed}\nnobody leaves the ring"):
            self.table.SettleBets()
            players = self.walk(self.table, [seat.name for seat in seats])
            got = [purse["winnings"] for purse in self.inside(probes.purses)(*players)]
            lines = [
                f"{seat.name} has ${show(money)}{'' if same(money, seat.money) else '  ✗'}"
                for seat, money in zip(seats, got, strict=True)
            ]
            require(got == [seat.money for seat in seats], "\n".join(lines))
        for seat, player in zip(seats, players, strict=True):
            if scene.game == 1 or seat.money <= CHIP:
                call = f"# {seat.name} has ${seat.money}\nplayer.IsBust()"
                with self.asking("IsBust", call, f"returns {not seat.money}"):
                    bust = player.IsBust()
                    require(same(bust, not seat.money), f"returns {show(bust)}")

    def remove_busted(self, scene: Scene) -> None:
        names = [self.names[at] for at in scene.ring]
        bust = [self.names[at] for at in self.players if at not in scene.ring]
        call = f"# bust: {listed(bust) or 'nobody'}\ngame.RemoveBusted()"
        with self.asking("RemoveBusted", call, ring_words(names)):
            self.table.RemoveBusted()
            self.players = dict(zip(scene.ring, self.walk(self.table, names), strict=True))
        if bust:
            self.try_neighbours_leaving()

    def try_neighbours_leaving(self) -> None:
        """The hardest case for RemoveBusted is one that luck seldom brings."""
        names = list(automatic(5))
        call = f"# at another table, of {listed(names)}, only Ant and Deer have money\ngame.RemoveBusted()"
        with self.asking("RemoveBusted", call, ring_words(["Ant", "Deer"])):
            table = self.module.Patjack()
            for name in names:
                table.AddPlayer(name)
            for player, money in zip(self.walk(table, names), (CHIP, 0, 0, CHIP, 0), strict=True):
                player.winnings = money
            table.RemoveBusted()
            self.walk(table, ["Ant", "Deer"])
