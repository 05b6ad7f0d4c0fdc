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
    return tuple(map(words_of, cards))


def words_of(card):
    with suppress(Exception):
        return f"{card.Rank.name} {card.Suit.name}"
    return repr(card)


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
    """The ring as plain values: its names, numPlayers, what is wrong with it, and everyone's winnings."""
    nodes, problem = ring_of(patjack, game)
    names, winnings = (tuple(getattr(node.P, key, None) for node in nodes) for key in ("name", "winnings"))
    return names, game.numPlayers, problem, winnings


def watched(patjack, game):
    """The game, and a function that gives its seating at the time."""
    return game, lambda: seating(patjack, game)


def new_game(patjack):
    return watched(patjack, patjack.Patjack())


def seat(patjack, names, **columns):
    """A watched game with these players. Each of `columns` holds one attribute's value for each of them."""
    game = filled(patjack, list(names))
    if any(columns.values()):
        # In the middle of a game everyone holds cards, and a method may print them.
        with suppress(Exception):
            for attribute, words in [("faceUp", "TWO CLUB"), ("faceDown", "THREE HEART")]:
                assign(patjack, game, **{attribute: [make_card(patjack, words) for _ in names]})
    assign(patjack, game, **columns)
    return watched(patjack, game)


def assign(patjack, game, **columns):
    for attribute, values in columns.items():
        for node, value in zip(ring_of(patjack, game)[0], values, strict=False):
            setattr(node.P, attribute, value)


def filled(patjack, names):
    """AddPlayer seats the players if it can, since it may keep attributes of the student's own up to date.

    If it cannot, the ring is linked here, so that the other methods can still earn their marks.
    """
    with suppress(Exception):
        game = patjack.Patjack()
        for name in names:
            game.AddPlayer(name)
        if seating(patjack, game)[:3] == (tuple(names), len(names), ""):
            return game
    game, nodes = patjack.Patjack(), [patjack.PlayerNode(patjack.Player(name), None) for name in names]
    for index, node in enumerate(nodes):
        nodes[index - 1].Next = node
    game.firstPlayer, game.numPlayers = nodes[0], len(nodes)
    return game


def check_seating(look, names, when):
    """Fail unless just these players sit in a closed ring. Returns their winnings."""
    found, count, problem, winnings = look()
    assert not problem, f"{when}: {problem}"
    assert list(found) == names, f"{when}, the ring should hold {listed(names)}. It holds {listed(found)}."
    assert count == len(names), f"{when}, numPlayers should be {len(names)}. It is {count!r}."
    return list(winnings)


def listed(values):
    return ", ".join(map(str, values)) or "nobody"
