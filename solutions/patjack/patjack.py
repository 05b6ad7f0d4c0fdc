"""Patjack: bet that your two cards beat those of both of your neighbours at a round table.

README.md has the rules and the marks. Replace each TODO and the `raise` under it with your code.
Keep the names and the parameters. You may add helpers and imports from the standard library.
"""

# BEGIN HIDDEN
import random
from collections.abc import Iterator
from contextlib import suppress

# END HIDDEN
from enum import Enum

# BEGIN HIDDEN
from typing import Any

_SEATS = 26  # two cards each use up the whole deck
_CHIP = 10  # every bet is a whole number of chips
# END HIDDEN


class SuitType(Enum):
    CLUB = 1
    DIAMOND = 2
    HEART = 3
    SPADE = 4


class RankType(Enum):
    ACE = 1
    TWO = 2
    THREE = 3
    FOUR = 4
    FIVE = 5
    SIX = 6
    SEVEN = 7
    EIGHT = 8
    NINE = 9
    TEN = 10
    JACK = 11
    QUEEN = 12
    KING = 13


class Card:
    """One playing card."""

    def __init__(self, suit: SuitType, rank: RankType) -> None:
        """Keep the suit in `Suit` and the rank in `Rank`."""
        # BEGIN SOLUTION: set the two attributes.
        self.Suit = suit
        self.Rank = rank
        # END SOLUTION

    def Value(self) -> int:
        """Return 1 for an ace, its number for a two to a ten, and 10 for a jack, queen or king."""
        # BEGIN SOLUTION: work out the value from the rank.
        # Only the face cards have ranks above ten.
        return min(self.Rank.value, 10)
        # END SOLUTION

    def __str__(self) -> str:
        """Return the card's name.

        >>> str(Card(SuitType.HEART, RankType.QUEEN))
        'Queen of Hearts'
        """
        # BEGIN SOLUTION: build the name from the rank and the suit.
        # The enums spell their members in capitals, and the suits in the singular.
        return f"{self.Rank.name.title()} of {self.Suit.name.title()}s"
        # END SOLUTION


class Deck:
    """The cards that have not been dealt yet."""

    def __init__(self) -> None:
        """Make `deck` a list of the 52 different cards, in any order."""
        # BEGIN SOLUTION: create self.deck.
        # There is no need to shuffle, because dealing picks at random.
        self.deck = [Card(suit, rank) for suit in SuitType for rank in RankType]
        # END SOLUTION

    def DealCard(self) -> Card:
        """Remove a random card from `deck` and return it. Raise IndexError if none is left."""
        # BEGIN SOLUTION: deal one card, giving each the same chance.
        if not self.deck:
            raise IndexError("The deck has no cards left.")
        # Popping takes the card out of the list, so it cannot come up twice.
        return self.deck.pop(random.randrange(len(self.deck)))
        # END SOLUTION


class Player:
    """One player's cards and money."""

    def __init__(self, name: str) -> None:
        """Keep `name`. Start `sum` and `bet` at 0, `winnings` at 100, `faceUp` and `faceDown` at None."""
        # BEGIN SOLUTION: set the six attributes.
        self.name = name
        self.sum = 0
        self.winnings = 100
        self.bet = 0
        # Nobody holds a card until the first deal.
        self.faceUp: Card | None = None
        self.faceDown: Card | None = None
        # END SOLUTION

    def TakeCards(self, faceUp: Card, faceDown: Card) -> None:
        """Keep both cards in place of the last two, and set `sum` to their total value."""
        # BEGIN SOLUTION: keep the cards and add them up.
        self.faceUp = faceUp
        self.faceDown = faceDown
        # The total starts afresh: nothing carries over from the last game.
        self.sum = faceUp.Value() + faceDown.Value()
        # END SOLUTION

    def PlaceBet(self, amount: int) -> None:
        """Set `bet` to `amount`. No money moves yet.

        Raise ValueError, and change nothing, unless `amount` is at least 10, a multiple of 10 and
        no more than `winnings`. With $100, the bets 10 and 100 are fine, and 0, 15 and 110 are not.
        """
        # BEGIN SOLUTION: check the amount, then keep it.
        # All checks come first, so a refused bet leaves the old one standing.
        if amount < _CHIP:
            raise ValueError(f"The smallest bet is ${_CHIP}.")
        if amount % _CHIP:
            raise ValueError(f"A bet must be a multiple of ${_CHIP}.")
        if amount > self.winnings:
            raise ValueError(f"You have only ${self.winnings}.")
        self.bet = amount
        # END SOLUTION

    def Win(self) -> None:
        """Add `bet` to `winnings`."""
        # BEGIN SOLUTION: collect the bet.
        # The house pays, so no other player is touched.
        self.winnings += self.bet
        # END SOLUTION

    def Lose(self) -> None:
        """Take `bet` from `winnings`."""
        # BEGIN SOLUTION: pay the bet.
        self.winnings -= self.bet
        # END SOLUTION

    def IsBust(self) -> bool:
        """Return whether the player has no money left."""
        # BEGIN SOLUTION: look at the winnings.
        # Money never goes below zero, since nobody may bet more than they have.
        return self.winnings == 0
        # END SOLUTION


class PlayerNode:
    """One seat at the table: a link of the circular list."""

    def __init__(self, p: Player, next: "PlayerNode | None") -> None:
        """Keep the player in `P` and the following node in `Next`."""
        # BEGIN SOLUTION: set the two attributes.
        self.P = p
        # This is None only until the node is linked into a ring.
        self.Next: Any = next
        # END SOLUTION


class Patjack:
    """The table. Following `Next` from `firstPlayer` visits every seat and leads back to the first."""

    def __init__(self) -> None:
        """Start with `firstPlayer` None and `numPlayers` 0. `deck` may be a Deck or None."""
        # BEGIN SOLUTION: set the three attributes.
        self.firstPlayer: PlayerNode | None = None
        self.numPlayers = 0
        self.deck: Deck | None = None
        # END SOLUTION

    def AddPlayer(self, name: str) -> None:
        """Seat a new Player last. Raise ValueError, and change nothing, if 26 are seated already."""
        # BEGIN SOLUTION: link a new node into the ring, and count it.
        if self.numPlayers == _SEATS:
            raise ValueError(f"One deck seats only {_SEATS} players.")
        # The newcomer sits last, so the seat after theirs is the first one.
        node = PlayerNode(Player(name), self.firstPlayer)
        if self.firstPlayer is None:
            # A ring of one leads back to itself.
            node.Next = node
            self.firstPlayer = node
        else:
            _last_node(self).Next = node
        self.numPlayers += 1
        # END SOLUTION

    def DealCards(self) -> None:
        """Put a new Deck in `deck`, and give everyone two cards with DealCard and TakeCards."""
        # BEGIN SOLUTION: go once round the ring.
        # Every game starts from all 52 cards.
        self.deck = Deck()
        for node in _nodes(self):
            node.P.TakeCards(self.deck.DealCard(), self.deck.DealCard())
        # END SOLUTION

    def SettleBets(self) -> None:
        """A `sum` above both neighbours' wins the bet, and one below both loses it. Nobody leaves.

        With the sums 12, 20, 7, 7 round the table, the second player wins and the others stand pat.
        """
        # BEGIN SOLUTION: compare each player with both neighbours.
        # Links only lead forwards, so judge the middle one of each three seats in a row.
        # At a table of two, the seats on either side are the same seat.
        for node in _nodes(self):
            left, player, right = node.P, node.Next.P, node.Next.Next.P
            if player.sum > max(left.sum, right.sum):
                player.Win()
            elif player.sum < min(left.sum, right.sum):
                player.Lose()
        # END SOLUTION

    def RemoveBusted(self) -> None:
        """Unlink everyone who is bust. Keep the order, and keep `firstPlayer` and `numPlayers` right."""
        # BEGIN SOLUTION: link past each player who is bust.
        # Unlinking needs the node before, and the one before the first is the last.
        previous = _last_node(self)
        for _ in range(self.numPlayers):
            node = previous.Next
            if node.P.IsBust():
                # Stay on the same previous node, as the next player may be bust too.
                previous.Next = node.Next
                self.numPlayers -= 1
                if node is self.firstPlayer:
                    self.firstPlayer = previous.Next
            else:
                previous = node
        # A lone node points at itself, so linking past it is not enough to empty the table.
        if self.numPlayers == 0:
            self.firstPlayer = None
        # END SOLUTION

    def InitializeGame(self) -> None:
        """Ask for the number of players (2 to 26), then for each name, and seat them in that order."""
        # BEGIN SOLUTION: ask with input(). After a bad number, say so and ask again.
        for seat in range(1, _ask_count() + 1):
            # Someone who types nothing still needs a name to be called by.
            self.AddPlayer(input(f"Name of player {seat}: ").strip() or f"Player {seat}")
        # END SOLUTION

    def PlayGame(self) -> None:
        """Play one game: deal, show the face-up cards, take the bets, show the rest, settle, remove."""
        # BEGIN SOLUTION: follow the steps in README.md. After a bad bet, say so and ask again.
        self.DealCards()
        # Note everyone's money now, to show what this game did to it.
        before = [(node.P, node.P.winnings) for node in _nodes(self)]
        _show("Face up", [(player, f"{player.faceUp}") for player, _ in before])
        for node in _nodes(self):
            _ask_bet(node.P)
        self.SettleBets()
        # Only now that all bets are in may a hidden card or a total be seen.
        _show("The cards are turned", [(player, _outcome(player, had)) for player, had in before])
        self.RemoveBusted()
        # END SOLUTION


# BEGIN HIDDEN
def _nodes(game: Patjack) -> Iterator[PlayerNode]:
    """Each node once, in seat order."""
    node: Any = game.firstPlayer
    # A ring has no end to look out for, so count the steps instead.
    for _ in range(game.numPlayers):
        yield node
        node = node.Next


def _last_node(game: Patjack) -> Any:
    """The node that leads back to the first, or None at an empty table."""
    return next((node for node in _nodes(game) if node.Next is game.firstPlayer), None)


def _ask_count() -> int:
    """Keep asking until the answer is a number of players that one deck can serve."""
    while True:
        answer = input(f"How many are playing Patjack (2 to {_SEATS})? ")
        # Words get the same message as a number that is out of range.
        with suppress(ValueError):
            if 2 <= int(answer) <= _SEATS:
                return int(answer)
        print(f"Please type a whole number from 2 to {_SEATS}.")


def _ask_bet(player: Player) -> None:
    """Keep asking until the player has placed a bet."""
    while True:
        answer = input(f"{player.name}, you have ${player.winnings}. Your bet? $")
        try:
            player.PlaceBet(int(answer))
            return
        except ValueError as problem:
            # PlaceBet explains its refusals well, but int does not.
            print(problem if answer.strip(" -").isdecimal() else "Please type a number, such as 20.")


def _outcome(player: Player, had: int) -> str:
    """A player's whole hand, and what became of their money."""
    hand = f"{player.faceUp} and {player.faceDown}"
    leaves = ", out of the game" if player.IsBust() else ""
    return f"{hand:<39} {player.sum:>2}   ${had} -> ${player.winnings}{leaves}"


def _show(title: str, rows: list[tuple[Player, str]]) -> None:
    """Print a line for each player, with the names in a column."""
    width = max(len(player.name) for player, _ in rows)
    print(f"\n{title}:", *(f"  {player.name:<{width}}  {text}" for player, text in rows), "", sep="\n")


# END HIDDEN
def Main() -> None:
    """Set up a table, play games until one player is left, and name the winner in the last line."""
    # BEGIN SOLUTION: play a whole match.
    game = Patjack()
    game.InitializeGame()
    while game.numPlayers > 1:
        game.PlayGame()
    # The highest hand never loses, so exactly one player is still seated.
    (seat,) = _nodes(game)
    print(f"{seat.P.name} wins the match with ${seat.P.winnings}!")
    # END SOLUTION


if __name__ == "__main__":
    try:
        Main()
    except (KeyboardInterrupt, EOFError):
        print("\nGoodbye.")
