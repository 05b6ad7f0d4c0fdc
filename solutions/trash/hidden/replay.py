"""Plays the student's game and turns the spies' notes into rounds and turns.

A turn's player is told by the cards on the table, so it does not matter where `play` keeps its state.
"""

import json
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from spies import GAVE_UP, install


class Draw(NamedTuple):
    """What drawCard was given, and what it returned."""

    deck: list
    discard: list
    size: int
    table: list
    card: list


class Turn(NamedTuple):
    player: int
    draw: Draw | None
    card: list
    before: list
    after: list
    discarded: list

    @property
    def fills_table(self):
        return all(face_up for face_up, _ in self.after)


@dataclass
class Round:
    number: int
    shuffled: list  # the deck before the deal
    deck: list  # and after it
    tables: list  # as they lie now
    turns: list = field(default_factory=list)

    @property
    def winner(self):
        winner = next((turn.player for turn in self.turns if turn.fills_table), None)
        assert winner is not None, f"Round {self.number} ended before any table was all face up."
        return winner


class Game:
    def __init__(self, nplayers, nrounds, events, printed, error):
        self.nplayers, self.nrounds, self.error = nplayers, nrounds, error
        self.lines = [line.rstrip() for line in printed.splitlines()]
        self.starter = None
        self.rounds = []
        self._dealt = self._draw = None
        for kind, *details in json.loads(f"[{','.join(events)}]"):
            getattr(self, f"_on_{kind}")(*details)

    def _on_start(self, current):
        self.starter = current

    def _on_deal(self, shuffled, tables, deck):
        dealt = self._dealt
        if dealt and not dealt.turns and len(dealt.tables) < self.nplayers:
            # One call for each player is as good as one call for all.
            dealt.tables, dealt.deck = dealt.tables + tables, deck
        else:
            self._dealt = Round(len(self.rounds) + 1, shuffled, deck, tables)

    def _on_draw(self, *details):
        self._draw = Draw(*details)

    def _on_turn(self, card, before, after, discarded):
        this = self._dealt
        assert this, "A turn was played before dealTables was called."
        assert before in this.tables, "playTurn was given a table that is no player's table in this round."
        if not this.turns:
            self.rounds.append(this)
        player = this.tables.index(before)
        this.tables[player] = after
        this.turns.append(Turn(player, self._draw, card, before, after, discarded))
        self._draw = None

    def needs(self, rounds):
        """There is no credit for a game that stops before it shows what the test is about."""
        assert self.rounds, "No turn was played: play should call dealTables, drawCard and playTurn."
        assert len(self.rounds) >= rounds, (
            f"The game ended in round {len(self.rounds)}. It should go on until a table's size is 0."
        )


@contextmanager
def played(trash, inside, console, nplayers, nrounds, script=()):
    """One game, as far as it got, so that a gap left for later does not cost the earlier ones.

    If the checks fail and the student's code raised an error, that error is the more useful to show.
    """
    longest = nplayers * (nrounds - 1) + 1
    read_events = inside(install)(trash, list(script), longest)
    error = None
    try:
        with suppress(SystemExit):  # a game may end with exit(); the referee notices if that was too soon
            trash.play(nplayers, nrounds)
    except Exception as raised:
        error = raised
    try:
        yield Game(nplayers, nrounds, read_events(), console.read(), error)
    except AssertionError:
        if error is None:
            raise
        assert GAVE_UP not in str(error), (
            "The game never ends. A round is over when a table is all face up, and the game is over "
            "when a table's size is 0."
        )
        raise error from None
