"""Dataclasses, a generator of its own for each deck, and a ring that is relinked as a whole."""

import random
from dataclasses import dataclass, field
from enum import Enum
from itertools import product

SuitType = Enum("SuitType", "CLUB DIAMOND HEART SPADE")
RankType = Enum("RankType", "ACE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING")


@dataclass(init=False, unsafe_hash=True)
class Card:
    Suit: SuitType
    Rank: RankType

    def __init__(self, suit, rank):
        self.Suit = suit
        self.Rank = rank

    def Value(self):
        return 10 if self.Rank.value > 10 else self.Rank.value

    def __str__(self):
        return f"{self.Rank.name} of {self.Suit.name}s".title().replace(" Of ", " of ")


@dataclass(eq=False)
class Deck:
    deck: list = field(default_factory=lambda: [Card(*pair) for pair in product(SuitType, RankType)])
    dealer: random.Random = field(default_factory=random.Random)

    def DealCard(self):
        card = self.dealer.choice(self.deck)
        self.deck = [other for other in self.deck if other is not card]
        return card


@dataclass(eq=False)
class Player:
    name: str
    sum: int = 0
    winnings: int = 100
    bet: int = 0
    faceUp: Card | None = None
    faceDown: Card | None = None

    def TakeCards(self, faceUp, faceDown):
        self.faceUp, self.faceDown = faceUp, faceDown
        self.sum = sum(card.Value() for card in (faceUp, faceDown))

    def PlaceBet(self, amount):
        if amount not in range(10, self.winnings + 1, 10):
            raise ValueError(f"{amount} is not one of 10, 20, ... {self.winnings}")
        self.bet = amount

    def Win(self):
        self.winnings += self.bet

    def Lose(self):
        self.winnings -= self.bet

    def IsBust(self):
        return self.winnings < 1


class PlayerNode:
    def __init__(self, p, next=None):
        self.P = p
        self.Next = next


@dataclass(eq=False)
class Patjack:
    firstPlayer: PlayerNode | None = None
    numPlayers: int = 0
    deck: Deck | None = None

    def seats(self):
        node = self.firstPlayer
        for _ in range(self.numPlayers):
            yield node
            node = node.Next

    def link(self, nodes):
        for node, following in zip(nodes, nodes[1:] + nodes[:1], strict=True):
            node.Next = following
        self.firstPlayer = nodes[0] if nodes else None
        self.numPlayers = len(nodes)

    def AddPlayer(self, name):
        if self.numPlayers > 25:
            raise ValueError("no seat is free")
        self.link([*self.seats(), PlayerNode(Player(name), None)])

    def DealCards(self):
        self.deck = Deck()
        for node in reversed([*self.seats()]):
            down, up = self.deck.DealCard(), self.deck.DealCard()
            node.P.TakeCards(up, down)

    def SettleBets(self):
        for node in self.seats():
            player = node.Next.P
            gaps = [player.sum - node.P.sum, player.sum - node.Next.Next.P.sum]
            if min(gaps) > 0:
                player.Win()
            elif max(gaps) < 0:
                player.Lose()

    def RemoveBusted(self):
        self.link([node for node in self.seats() if not node.P.IsBust()])

    def InitializeGame(self):
        for seat in range(ask("Size of the table?", range(2, 27))):
            self.AddPlayer(input(f"Who sits in seat {seat + 1}? ").strip())

    def PlayGame(self):
        self.DealCards()
        print(" | ".join(f"{node.P.name}: {node.P.faceUp} + ??" for node in self.seats()))
        for node in self.seats():
            node.P.PlaceBet(ask(f"Stake for {node.P.name}?", range(10, node.P.winnings + 1, 10)))
        print(" | ".join(f"{node.P.name}: {node.P.faceDown} makes {node.P.sum}" for node in self.seats()))
        self.SettleBets()
        self.RemoveBusted()


def ask(question, allowed):
    complaint = ""
    while (answer := input(f"{complaint}{question} ").strip()) not in map(str, allowed):
        complaint = f"Not {answer!r}. "
    return int(answer)


def Main():
    game = Patjack()
    game.InitializeGame()
    while game.numPlayers >= 2:
        game.PlayGame()
    print(f"*** {game.firstPlayer.P.name} takes it all ***\n")


if __name__ == "__main__":
    Main()
