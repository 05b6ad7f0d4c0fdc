"""The rules of a whole game, one check for each.

Each check goes by what really happened before, not by what should have, so one mistake breaks one check.
"""

import re
from itertools import pairwise
from string import ascii_uppercase

WINNER_LINE = re.compile(r"The winner is Player\d+, with a final score of -?\d+\.")
SCORES_LINE = re.compile(r"Current scores: \d+:-?\d+(, \d+:-?\d+)*")
# Lines that say what happened, so that any other of the same form is false.
CLAIM = re.compile(
    r"Player\d+ will start the game\.|Round\d+:|Round\d+ complete: player \d+ wins the round\."
)


def check_decks(game):
    suits, highest = ascii_uppercase[: game.nplayers + 2], game.nrounds + 3
    fresh = [[value, suit] for suit in suits for value in range(1, highest + 1)]
    orders = [fresh]
    for this in game.rounds:
        assert sorted(this.shuffled) == sorted(fresh), (
            f"Round {this.number} should be dealt from a new deck of {len(fresh)} cards: the values 1 to "
            f"{highest} in each of the suits {suits[0]!r} to {suits[-1]!r}. Its deck had "
            f"{len(this.shuffled)} cards, in the suits {sorted({suit for _, suit in this.shuffled})}."
        )
        assert this.shuffled not in orders, f"The deck was not freshly scrambled before round {this.number}."
        orders.append(this.shuffled)
        draw = this.turns[0].draw
        assert not (draw and draw.discard), f"Round {this.number} did not start with an empty discard pile."


def check_piles(this):
    """Follow each card from its pile to the table and on to the discards. Returns the number of refills."""
    deck, discard, refills = this.deck, [], 0
    for number, turn in enumerate(this.turns, start=1):
        where, draw = f"In turn {number} of round {this.number}", turn.draw
        assert draw, f"{where}, playTurn was called without a call of drawCard before it."
        assert draw.table == turn.before, f"{where}, drawCard and playTurn were given different tables."
        assert draw.size == len(draw.table), (
            f"{where}, drawCard was given the size {draw.size} for a table of {len(draw.table)} slots."
        )
        assert turn.card == draw.card, f"{where}, playTurn was not given the card that drawCard returned."
        if not deck:
            deck, discard, refills = discard[:-1], discard[-1:], refills + 1
            assert draw.deck not in (deck, deck[::-1]), f"{where}, the refilled deck was not scrambled."
        assert draw.discard == discard, (
            f"{where}, the discard pile should be {cards(discard)}, but drawCard got {cards(draw.discard)}."
        )
        assert sorted(draw.deck) == sorted(deck), (
            f"{where}, the deck should hold the {len(deck)} cards that are neither on a table nor "
            f"discarded, but drawCard got a different deck, of {len(draw.deck)} cards."
        )
        deck = [card for card in deck if card != turn.card]
        discard = [card for card in discard if card != turn.card] + [turn.discarded]
    return refills


def cards(pile):
    return [tuple(card) if isinstance(card, list) else card for card in pile]


def check_turn_order(game, this):
    for earlier, turn in pairwise(this.turns):
        assert not earlier.fills_table, (
            f"Round {this.number} went on after Player{earlier.player + 1}'s table was all face up."
        )
        expected = (earlier.player + 1) % game.nplayers
        assert turn.player == expected, (
            f"In round {this.number}, the turn after Player{earlier.player + 1}'s should be "
            f"Player{expected + 1}'s, but it was Player{turn.player + 1}'s."
        )
    assert this.turns[-1].fills_table, f"Round {this.number} ended before any table was all face up."


def check_starters(game):
    first = game.rounds[0].turns[0].player
    assert game.starter is not None, "play should call newGame, which picks the player who starts."
    assert first == game.starter, (
        f"newGame picked Player{game.starter + 1} to start, but Player{first + 1} had the first turn."
    )
    for earlier, this in pairwise(game.rounds):
        assert this.turns[0].player == earlier.winner, (
            f"Player{earlier.winner + 1} won round {earlier.number} and should start the next one, "
            f"but Player{this.turns[0].player + 1} did."
        )


def check_sizes(game):
    sizes = [game.nrounds] * game.nplayers
    for this in game.rounds:
        assert 0 not in sizes, f"Round {this.number} was played, though a table's size had reached 0."
        found = [len(T) for T in this.tables]
        assert found == sizes, f"In round {this.number} the sizes should be {sizes}, but they were {found}."
        sizes[this.winner] -= 1
    assert 0 in sizes, f"The game ended with the sizes {sizes}. It should go on until one of them is 0."


def face_down(this):
    """For each player, the labels that were still face down when the round ended."""
    return [[label for label, slot in enumerate(T, start=1) if not slot[0]] for T in this.tables]


def totals(game):
    """The scores before each round, and last those at the end."""
    history = [[0] * game.nplayers]
    for this in game.rounds:
        history.append([old + sum(labels) for old, labels in zip(history[-1], face_down(this), strict=False)])
    return history


def scores_line(scores):
    return "Current scores: " + ", ".join(f"{i + 1}:{score}" for i, score in enumerate(scores))


def check_scores(game):
    lines = [scores_line(scores) for scores in totals(game)[1:]]
    for this in game.rounds:
        why = f"The players ended round {this.number} with these labels face down: {face_down(this)}. So "
        check_lines(game, lines[: this.number], why)


def story(game):
    """The lines that play must print, up to the winners'."""
    lines = [f"Player{game.rounds[0].turns[0].player + 1} will start the game."]
    for this, (before, after) in zip(game.rounds, pairwise(totals(game)), strict=True):
        lines.append(f"Round{this.number}:")
        for turn in this.turns:
            faces = [f"{suit}{value}" if face_up else " " for face_up, (value, suit) in turn.before]
            lines.append(f"Player{turn.player + 1} to play (score={before[turn.player]}):")
            lines.append("  " + " ".join(f"{i + 1}[{face}]" for i, face in enumerate(faces)))
        lines.append(f"Round{this.number} complete: player {this.winner + 1} wins the round.")
        lines.append(scores_line(after))
    return lines


def check_lines(game, expected, why=""):
    """The expected lines were printed in this order, with any others between them."""
    position = 0
    for number, line in enumerate(expected):
        rest = game.lines[position:]
        if line not in rest:
            after = f" after {expected[number - 1]!r}" if number else ""
            alike = next((each for each in rest if gist(each) == gist(line)), None)
            instead = f" The nearest line that it printed is {alike!r}." if alike else ""
            raise AssertionError(f"{why}play should print {line!r}{after}.{instead}")
        position += rest.index(line) + 1


def check_story(game):
    lines = story(game)
    check_lines(game, lines)
    true = {*lines, *map(scores_line, totals(game))}
    for line in game.lines:
        is_claim = CLAIM.fullmatch(line) or SCORES_LINE.fullmatch(line)
        assert line in true or not is_claim, f"play printed {line!r}, which is not what happened."


def gist(line):
    return re.sub(r"[^a-z\[]", "", line.lower())


def check_winners(game):
    """Goes by the scores that the student printed last, since scoring has a check of its own."""
    shown = next((line for line in reversed(game.lines) if SCORES_LINE.fullmatch(line)), None)
    scores = [int(score) for score in re.findall(r":(-?\d+)", shown)] if shown else totals(game)[-1]
    expected = [
        f"The winner is Player{i + 1}, with a final score of {score}."
        for i, score in enumerate(scores)
        if score == min(scores)
    ]
    last_round = f"Round{len(game.rounds)} complete"
    end = next((i for i, line in enumerate(game.lines) if line.startswith(last_round)), 0)
    found = [line for line in game.lines[end:] if WINNER_LINE.fullmatch(line)]
    if set(found) != set(expected):
        found = found or [line for line in game.lines[end:] if "winner" in line.lower()]
        raise AssertionError(
            f"With the final scores {scores}, play should end with {quoted(expected)}, "
            f"but it printed {quoted(found) or 'no such line'}."
        )
    winners = {tuple(re.findall(r"\d+", line)) for line in expected}
    for number, line in enumerate(game.lines):
        if gist(line) == gist(expected[0]):
            assert number >= end, f"play printed {line!r} before the game was over."
            assert tuple(re.findall(r"\d+", line)) in winners, f"play printed {line!r}, which is not true."


def quoted(lines):
    return " and ".join(repr(line) for line in lines)


def extra_lines(game):
    """Printed lines with words in them that neither play nor the functions that it calls must print."""
    required = set(story(game))
    of_others = re.compile(r"\s*(drawing|playing|discarding|the winner is|1\[)|[\W_]*$", re.IGNORECASE)
    return [line for line in game.lines if line not in required and not of_others.match(line)]
