"""Patjack: bet that your two cards beat those of both of your neighbours at a round table.

README.md has the rules and the marks. Replace each TODO and the `raise` under it with your code.
Keep the names and the parameters. You may add helpers and imports from the standard library.
"""

from enum import Enum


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
        # TODO: set the two attributes.
        raise NotImplementedError

    def Value(self) -> int:
        """Return 1 for an ace, its number for a two to a ten, and 10 for a jack, queen or king."""
        # TODO: work out the value from the rank.
        raise NotImplementedError

    def __str__(self) -> str:
        """Return the card's name.

        >>> str(Card(SuitType.HEART, RankType.QUEEN))
        'Queen of Hearts'
        """
        # TODO: build the name from the rank and the suit.
        raise NotImplementedError


class Deck:
    """The cards that have not been dealt yet."""

    def __init__(self) -> None:
        """Make `deck` a list of the 52 different cards, in any order."""
        # TODO: create self.deck.
        raise NotImplementedError

    def DealCard(self) -> Card:
        """Remove a random card from `deck` and return it. Raise IndexError if none is left."""
        # TODO: deal one card, giving each the same chance.
        raise NotImplementedError


class Player:
    """One player's cards and money."""

    def __init__(self, name: str) -> None:
        """Keep `name`. Start `sum` and `bet` at 0, `winnings` at 100, `faceUp` and `faceDown` at None."""
        # TODO: set the six attributes.
        raise NotImplementedError

    def TakeCards(self, faceUp: Card, faceDown: Card) -> None:
        """Keep both cards in place of the last two, and set `sum` to their total value."""
        # TODO: keep the cards and add them up.
        raise NotImplementedError

    def PlaceBet(self, amount: int) -> None:
        """Set `bet` to `amount`. No money moves yet.

        Raise ValueError, and change nothing, unless `amount` is at least 10, a multiple of 10 and
        no more than `winnings`. With $100, the bets 10 and 100 are fine, and 0, 15 and 110 are not.
        """
        # TODO: check the amount, then keep it.
        raise NotImplementedError

    def Win(self) -> None:
        """Add `bet` to `winnings`."""
        # TODO: collect the bet.
        raise NotImplementedError

    def Lose(self) -> None:
        """Take `bet` from `winnings`."""
        # TODO: pay the bet.
        raise NotImplementedError

    def IsBust(self) -> bool:
        """Return whether the player has no money left."""
        # TODO: look at the winnings.
        raise NotImplementedError


class PlayerNode:
    """One seat at the table: a link of the circular list."""

    def __init__(self, p: Player, next: "PlayerNode | None") -> None:
        """Keep the player in `P` and the following node in `Next`."""
        # TODO: set the two attributes.
        raise NotImplementedError


class Patjack:
    """The table. Following `Next` from `firstPlayer` visits every seat and leads back to the first."""

    def __init__(self) -> None:
        """Start with `firstPlayer` None and `numPlayers` 0. `deck` may be a Deck or None."""
        # TODO: set the three attributes.
        raise NotImplementedError

    def AddPlayer(self, name: str) -> None:
        """Seat a new Player last. Raise ValueError, and change nothing, if 26 are seated already."""
        # TODO: link a new node into the ring, and count it.
        raise NotImplementedError

    def DealCards(self) -> None:
        """Put a new Deck in `deck`, and give everyone two cards with DealCard and TakeCards."""
        # TODO: go once round the ring.
        raise NotImplementedError

    def SettleBets(self) -> None:
        """A `sum` above both neighbours' wins the bet, and one below both loses it. Nobody leaves.

        With the sums 12, 20, 7, 7 round the table, the second player wins and the others stand pat.
        """
        # TODO: compare each player with both neighbours.
        raise NotImplementedError

    def RemoveBusted(self) -> None:
        """Unlink everyone who is bust. Keep the order, and keep `firstPlayer` and `numPlayers` right."""
        # TODO: link past each player who is bust.
        raise NotImplementedError

    def InitializeGame(self) -> None:
        """Ask for the number of players (2 to 26), then for each name, and seat them in that order."""
        # TODO: ask with input(). After a bad number, say so and ask again.
        raise NotImplementedError

    def PlayGame(self) -> None:
        """Play one game: deal, show the face-up cards, take the bets, show the rest, settle, remove."""
        # TODO: follow the steps in README.md. After a bad bet, say so and ask again.
        raise NotImplementedError


def Main() -> None:
    """Set up a table, play games until one player is left, and name the winner in the last line."""
    # TODO: play a whole match.
    raise NotImplementedError


if __name__ == "__main__":
    try:
        Main()
    except (KeyboardInterrupt, EOFError):
        print("\nGoodbye.")
