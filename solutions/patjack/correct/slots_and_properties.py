"""__slots__, properties, exceptions of its own, and recursion in place of loops."""

import random
from enum import Enum

SuitType = Enum("SuitType", "CLUB DIAMOND HEART SPADE")
RankType = Enum("RankType", "ACE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING")


class Refused(ValueError):
    pass


class Card:
    __slots__ = ("Rank", "Suit")

    def __init__(self, suit, rank):
        self.Rank = rank
        self.Suit = suit

    def Value(self):
        return {"JACK": 10, "QUEEN": 10, "KING": 10}.get(self.Rank.name, self.Rank.value)

    def __repr__(self):
        rank, suit = self.Rank.name, self.Suit.name
        return f"{rank[0]}{rank[1:].lower()} of {suit[0]}{suit[1:].lower()}s"


class Deck:
    def __init__(self):
        self.deck = random.sample([Card(suit, rank) for rank in RankType for suit in SuitType], 52)

    def DealCard(self):
        card = self.deck[0]
        del self.deck[0]
        return card


class Player:
    def __init__(self, name):
        self.name, self.sum, self.bet = name, 0, 0
        self.faceUp, self.faceDown = None, None
        self._gain = 0

    @property
    def winnings(self):
        return 100 + self._gain

    @winnings.setter
    def winnings(self, amount):
        self._gain = amount - 100

    def TakeCards(self, faceUp, faceDown):
        self.sum = faceUp.Value() + faceDown.Value()
        self.faceUp, self.faceDown = faceUp, faceDown

    def PlaceBet(self, amount):
        if not (10 <= amount <= self.winnings and amount % 10 == 0):
            raise Refused(f"bet in tens, from $10 to ${self.winnings}")
        self.bet = amount

    def Win(self):
        self._gain += self.bet

    def Lose(self):
        self._gain -= self.bet

    def IsBust(self):
        return not self.winnings


class PlayerNode:
    __slots__ = ("Next", "P")

    def __init__(self, p, next):
        self.Next = next
        self.P = p


def walk(node, steps):
    return [node, *walk(node.Next, steps - 1)] if steps else []


class Patjack:
    def __init__(self):
        self.firstPlayer, self.numPlayers, self.deck = None, 0, None

    @property
    def _ring(self):
        return walk(self.firstPlayer, self.numPlayers)

    def AddPlayer(self, name):
        if self.numPlayers == 26:
            raise Refused("the table is full")
        node = PlayerNode(Player(name), self.firstPlayer)
        self.firstPlayer = self.firstPlayer or node
        (self._ring or [node])[-1].Next = node
        self.numPlayers += 1

    def DealCards(self):
        self.deck = deck = Deck()
        for node in self._ring:
            node.P.TakeCards(deck.DealCard(), deck.DealCard())

    def SettleBets(self):
        triples = [[seat.P for seat in walk(node, 3)] for node in self._ring]
        for left, player, right in triples:
            if left.sum < player.sum > right.sum:
                player.Win()
            elif left.sum > player.sum < right.sum:
                player.Lose()

    def RemoveBusted(self):
        before = next((node for node in self._ring if node.Next.P.IsBust()), None)
        if before is not None:
            if before.Next is self.firstPlayer:
                self.firstPlayer = before.Next.Next if self.numPlayers > 1 else None
            before.Next = before.Next.Next
            self.numPlayers -= 1
            self.RemoveBusted()

    def InitializeGame(self):
        print("Welcome! How many of you are there?")
        answer = input("> ").strip()
        if answer.isdecimal() and 1 < int(answer) < 27:
            for name in [input("Your name > ") for _ in range(int(answer))]:
                self.AddPlayer(name)
        else:
            print("The table takes two to twenty-six.")
            self.InitializeGame()

    def _collect(self, player):
        print(f"{player.name}, what do you bet?")
        try:
            player.PlaceBet(int(input("> ")))
        except ValueError as problem:
            print(f"No: {problem}.")
            self._collect(player)

    def PlayGame(self):
        self.DealCards()
        players = [node.P for node in self._ring]
        print("Showing:", [(player.name, player.faceUp) for player in players])
        for player in players:
            self._collect(player)
        print("Hidden:", [(player.name, player.faceDown) for player in players])
        self.SettleBets()
        self.RemoveBusted()
        print("Money:", {player.name: player.winnings for player in players})


def Main():
    game = Patjack()
    game.InitializeGame()
    while game.firstPlayer.Next is not game.firstPlayer:
        game.PlayGame()
    print(f"Last one sitting: {game.firstPlayer.P.name}.")


if __name__ == "__main__":
    Main()
