"""Functions that run in the sandbox beside the student's objects, and report on many in one trip."""

from typing import Any


def sign_of(card: Any) -> tuple[Any, Any]:
    suit, rank = getattr(card, "Suit", None), getattr(card, "Rank", None)
    return getattr(suit, "name", None), getattr(rank, "name", None)


def size_of(deck: Any) -> int | None:
    return len(deck.deck) if hasattr(deck.deck, "__len__") else None


def deal(deal_card: Any, count: int) -> list[tuple[Any, Any]]:
    return [sign_of(deal_card()) for _ in range(count)]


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


def purses(*players: Any) -> list[dict[str, Any]]:
    return [{"bet": player.bet, "winnings": player.winnings} for player in players]


def offer(player: Any, place_bet: Any, bet: int) -> tuple[bool, dict[str, Any]]:
    """Whether the bet was taken, and the player's money afterwards."""
    try:
        place_bet(bet)
    except ValueError:
        return False, purses(player)[0]
    return True, purses(player)[0]
