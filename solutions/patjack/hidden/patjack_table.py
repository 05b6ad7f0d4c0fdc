"""Cards and rings for the tests. A ring is only ever walked for a limited number of steps."""

from contextlib import suppress

SUITS = ["CLUB", "DIAMOND", "HEART", "SPADE"]
RANKS = "ACE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING".split()  # noqa: SIM905
ALL_CARDS = [f"{rank} {suit}" for suit in SUITS for rank in RANKS]
# None of these is part of a word that a prompt is likely to hold.
NAMES = ["Yusuf", "Quinn", "Zelda", "Xiomara", "Viktor", "Ulrika"]


def make_card(patjack, words):
    """The card for words such as "QUEEN HEART"."""
    rank, suit = words.split()
    return patjack.Card(getattr(patjack.SuitType, suit), getattr(patjack.RankType, rank))


def words_for(cards):
    return [f"{card.Rank.name} {card.Suit.name}" if hasattr(card, "Rank") else repr(card) for card in cards]


def spoken(words):
    return words.title().replace(" ", " of ") + "s"


def ring_of(patjack, game):
    """The nodes from firstPlayer onwards, and what is wrong with them as a ring, if anything."""
    nodes, node = [], game.firstPlayer
    while isinstance(node, patjack.PlayerNode) and len(nodes) < 60:
        if not isinstance(node.P, patjack.Player):
            return nodes, f"A node's P is {node.P!r}, not a Player."
        nodes.append(node)
        node = node.Next
        if node is nodes[0]:
            return nodes, ""
        if any(node is seen for seen in nodes):
            break
    if not nodes:
        return nodes, "" if node is None else f"firstPlayer is a {type(node).__name__}, not a PlayerNode."
    path = " -> ".join(str(each.P.name) for each in nodes[:8]) + (" -> ..." if nodes[8:] else "")
    end = node.P.name if isinstance(node, patjack.PlayerNode) else repr(node)
    return nodes, f"Next never leads back to firstPlayer: {path} -> {end}."


def seating(patjack, game):
    nodes, problem = ring_of(patjack, game)
    return [node.P.name for node in nodes], game.numPlayers, problem


def seat(patjack, names):
    """A game with these players, and the players.

    AddPlayer seats them if it can, since it may keep attributes of the student's own up to date. If it
    cannot, the ring is linked here, so that the other methods can still earn their marks.
    """
    with suppress(Exception):
        game = patjack.Patjack()
        for name in names:
            game.AddPlayer(name)
        if seating(patjack, game) == (names, len(names), ""):
            return game, [node.P for node in ring_of(patjack, game)[0]]
    game, players = patjack.Patjack(), [patjack.Player(name) for name in names]
    nodes = [patjack.PlayerNode(player, None) for player in players]
    for index, node in enumerate(nodes):
        nodes[index - 1].Next = node
    game.firstPlayer, game.numPlayers = nodes[0], len(nodes)
    return game, players


def check_seating(patjack, inside, game, names, when):
    found, count, problem = inside(seating)(patjack, game)
    assert not problem, f"{when}: {problem}"
    assert found == names, f"{when}, the ring should hold {listed(names)}. It holds {listed(found)}."
    assert count == len(names), f"{when}, numPlayers should be {len(names)}. It is {count!r}."


def listed(values):
    return ", ".join(map(str, values)) or "nobody"
