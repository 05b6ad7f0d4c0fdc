"""Functions that run in the sandbox beside the student's objects, and report on many in one trip."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any


def sign_of(card: Any) -> tuple[Any, Any]:
    return getattr(getattr(card, "Suit", None), "name", None), getattr(
        getattr(card, "Rank", None), "value", None
    )


def follow(table: Any, count: int) -> tuple[list[Any], list[Any], Any, bool]:
    """The players and names that `count` hops meet, numPlayers, and whether the hops came full circle."""
    nodes = [table.firstPlayer]
    while len(nodes) <= count and hasattr(nodes[-1], "Next"):
        nodes.append(nodes[-1].Next)
    players = [getattr(node, "P", node) for node in nodes]
    names = [getattr(player, "name", player) for player in players]
    return players[:-1], names, table.numPlayers, nodes[-1] is nodes[0]


def holdings(*players: Any) -> list[tuple[Any, Any, Any]]:
    return [(sign_of(player.faceUp), sign_of(player.faceDown), player.sum) for player in players]


def card_names(*players: Any) -> list[tuple[str, str]]:
    return [(str(player.faceUp), str(player.faceDown)) for player in players]


def anybody() -> Any:
    """Someone to seat, while there is no Player yet."""
    return SimpleNamespace(name="Ant")


def watch_dealing(player_class: Any) -> Callable[[], dict[Any, Any]]:
    """Returns a function that gives, by name, the players who have taken cards since it was last asked."""
    own, takers = player_class.TakeCards, []

    def take_cards(player: Any, *cards: Any, **named: Any) -> Any:
        takers.append(player)
        return own(player, *cards, **named)

    def dealt_to() -> dict[Any, Any]:
        return {player.name: player for player in [takers.pop(0) for _ in range(len(takers))]}

    player_class.TakeCards = take_cards
    return dealt_to


def purses(*players: Any) -> list[dict[str, Any]]:
    return [{"bet": player.bet, "winnings": player.winnings} for player in players]


def offer(player: Any, place_bet: Any, bet: int) -> tuple[bool, dict[str, Any]]:
    """Whether the bet was taken, and the player's money afterwards."""
    try:
        place_bet(bet)
    except ValueError:
        return False, purses(player)[0]
    return True, purses(player)[0]


def deal_out(deal: Any) -> tuple[list[tuple[Any, Any]], bool]:
    """Deals 52 cards, and says whether a 53rd raises IndexError."""
    dealt = [sign_of(deal()) for _ in range(52)]
    try:
        deal()
    except IndexError:
        return dealt, True
    return dealt, False
