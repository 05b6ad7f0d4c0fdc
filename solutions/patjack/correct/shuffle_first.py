"""Plain while loops. The deck is shuffled once, and cards go round the table one at a time."""

from enum import Enum
from random import shuffle

SuitType = Enum("SuitType", "CLUB DIAMOND HEART SPADE")
RankType = Enum("RankType", "ACE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING")


class Card:
    def __init__(self, suit, rank):
        self.Suit, self.Rank = suit, rank

    def Value(self):
        if self.Rank in (RankType.JACK, RankType.QUEEN, RankType.KING):
            return 10
        return self.Rank.value

    def __str__(self):
        return self.Rank.name.capitalize() + " of " + self.Suit.name.capitalize() + "s"


class Deck:
    def __init__(self):
        self.deck = []
        for rank in RankType:
            for suit in SuitType:
                self.deck.append(Card(suit, rank))
        shuffle(self.deck)

    def DealCard(self):
        return self.deck.pop()


class Player:
    def __init__(self, name):
        self.name = name
        self.sum = self.bet = 0
        self.winnings = 100
        self.faceUp = self.faceDown = None

    def TakeCards(self, faceUp, faceDown):
        self.faceUp, self.faceDown = faceUp, faceDown
        self.sum = faceDown.Value() + faceUp.Value()

    def PlaceBet(self, amount):
        if amount <= 0 or amount % 10 != 0 or amount > self.winnings:
            raise ValueError("bad bet")
        self.bet = amount

    def Win(self):
        self.winnings = self.winnings + self.bet
        self.bet = 0

    def Lose(self):
        self.winnings = self.winnings - self.bet
        self.bet = 0

    def IsBust(self):
        return self.winnings <= 0


class PlayerNode:
    def __init__(self, p, next):
        self.P, self.Next = p, next


class Patjack:
    def __init__(self):
        self.firstPlayer = None
        self.numPlayers = 0
        self.deck = Deck()

    def lastNode(self):
        node = self.firstPlayer
        while node.Next is not self.firstPlayer:
            node = node.Next
        return node

    def everyone(self):
        players, node = [], self.firstPlayer
        while len(players) < self.numPlayers:
            players.append(node.P)
            node = node.Next
        return players

    def AddPlayer(self, name):
        if self.numPlayers >= 26:
            raise ValueError("table full")
        node = PlayerNode(Player(name), None)
        if self.numPlayers == 0:
            self.firstPlayer = node
        else:
            self.lastNode().Next = node
        node.Next = self.firstPlayer
        self.numPlayers += 1

    def DealCards(self):
        self.deck = Deck()
        hidden = [self.deck.DealCard() for _ in range(self.numPlayers)]
        for player in self.everyone():
            player.TakeCards(self.deck.DealCard(), hidden.pop(0))

    def SettleBets(self):
        players = self.everyone()
        for i, player in enumerate(players):
            left, right = players[i - 1].sum, players[(i + 1) % len(players)].sum
            if player.sum > left and player.sum > right:
                player.Win()
            if player.sum < left and player.sum < right:
                player.Lose()

    def RemoveBusted(self):
        while self.numPlayers > 0 and self.firstPlayer.P.IsBust():
            self.lastNode().Next = self.firstPlayer.Next
            self.firstPlayer = self.firstPlayer.Next
            self.numPlayers -= 1
        if self.numPlayers == 0:
            self.firstPlayer = None
            return
        node = self.firstPlayer
        while node.Next is not self.firstPlayer:
            if node.Next.P.IsBust():
                node.Next = node.Next.Next
                self.numPlayers -= 1
            else:
                node = node.Next

    def InitializeGame(self):
        text = input("Players: ").strip()
        while not text.isdecimal() or int(text) < 2 or int(text) > 26:
            print("That will not do.")
            text = input("Players: ").strip()
        for _ in range(int(text)):
            self.AddPlayer(input("Name: "))

    def PlayGame(self):
        self.DealCards()
        for player in self.everyone():
            print(player.name, "shows the", player.faceUp)
        for player in self.everyone():
            placed = False
            while not placed:
                try:
                    player.PlaceBet(int(input(player.name + " bets: ")))
                    placed = True
                except ValueError:
                    print("That will not do.")
        for player in self.everyone():
            print(player.name, "also had the", player.faceDown)
        self.SettleBets()
        self.RemoveBusted()


def Main():
    game = Patjack()
    game.InitializeGame()
    while game.numPlayers != 1:
        game.PlayGame()
    print("The winner is", game.firstPlayer.P.name)


if __name__ == "__main__":
    Main()
