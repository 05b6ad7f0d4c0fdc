"""play. Each test watches one small game, most with a stacked deck, and asks the referee about one rule.

In the scripts, A is whoever starts the game, B plays next, and so on. See `spies.stack` for the format.
There are no hints: an error in any gap can fail any test, and the referee's messages name the broken rule.
"""

from functools import partial

import pytest
import referee
from replay import played

from autograder import item

STARTER_WINS = (True, [1])
SECOND_WINS = (True, [0, 1])
# Two players with two slots. B is the one who reaches size 0, with a total of 3 against A's 2.
FINISHER_LOSES = [STARTER_WINS, SECOND_WINS, STARTER_WINS]
# The same, but B places a 1 in the first round, and both end on 2.
TIE = [(False, [1, 1, 2]), SECOND_WINS, STARTER_WINS]
# Three players with three slots. The first round leaves B with the labels 1 and 3, and C with 2.
UNEVEN = [(False, [1, 2, 3, 2, 0, 1, 3]), SECOND_WINS, STARTER_WINS, STARTER_WINS]
# Four players with two slots. A and B need a 2, C and D need a 1, and every such card is drawn by a player
# who cannot use it and is buried by the next, until all 22 cards of the deck are gone.
DECK_RUNS_OUT = [(False, [1, 1, 2, 2, *[1, 0, 2, 0] * 4, 0, 0]), STARTER_WINS]


@pytest.fixture
def play(trash, inside, console):
    return partial(played, trash, inside, console)


@item("play")
def test_each_round_is_set_up(play):
    """Each round has a new scrambled deck of the right cards, and an empty discard pile."""
    with play(2, 2, [SECOND_WINS, STARTER_WINS]) as game:
        game.needs(rounds=2)
        referee.check_decks(game)


@item("play")
def test_cards_move(play):
    """In a turn the player draws a card and plays it, and the discard goes on top of its pile."""
    # A draws a 3 twice, and B takes the second one from the discards. Later the tables differ in size.
    with play(2, 3, [(True, [3, 0, 3, 1]), SECOND_WINS, STARTER_WINS, STARTER_WINS]) as game:
        game.needs(rounds=1)
        assert len(game.rounds[0].turns) > 2, "The first round ended before any table was all face up."
        for this in game.rounds:
            referee.check_piles(this)


@item("play")
def test_players_take_turns(play):
    """The players take turns in order, and the round ends as soon as a table is all face up."""
    with play(3, 1, [(True, [0, 0, 0, 0, 1])]) as game:
        game.needs(rounds=1)
        referee.check_turn_order(game, game.rounds[0])


@item("play")
def test_who_starts(play):
    """The player whom newGame picked starts the game, and a round's winner starts the next round."""
    with play(3, 2, [SECOND_WINS, SECOND_WINS, STARTER_WINS]) as game:
        game.needs(rounds=2)
        referee.check_starters(game)


@item("play")
def test_sizes(play):
    """The winner of a round has one slot fewer from then on, and the game ends when a size reaches 0."""
    with play(2, 2, FINISHER_LOSES) as game:
        game.needs(rounds=1)
        referee.check_sizes(game)


@item("play", weight=2)
def test_scoring(play):
    """After each round, every player adds the labels of their face-down slots to their score."""
    with play(3, 3, UNEVEN) as game:
        game.needs(rounds=1)
        referee.check_scores(game)


@item("play")
def test_lowest_total_wins(play):
    """The lowest total wins, even when another player was the first to reach size 0."""
    with play(2, 2, FINISHER_LOSES) as game:
        game.needs(rounds=2)
        referee.check_winners(game)


@item("play")
def test_tie(play):
    """Each player who ties on the lowest total gets a winner's line."""
    with play(2, 2, TIE) as game:
        game.needs(rounds=2)
        referee.check_winners(game)


@item("play")
def test_deck_runs_out(play):
    """When the deck runs out, all discards but the top one are scrambled to make a new deck."""
    with play(4, 2, DECK_RUNS_OUT) as game:
        game.needs(rounds=1)
        assert referee.check_piles(game.rounds[0]), "The first round ended when it should have gone on."


@item("play")
@pytest.mark.parametrize(
    ("nplayers", "nrounds", "script"), [(1, 2, [SECOND_WINS, STARTER_WINS]), (24, 1, [SECOND_WINS])]
)
def test_printed_lines(play, nplayers, nrounds, script):
    """A game for one player, and one for 24, prints all its lines in order."""
    with play(nplayers, nrounds, script) as game:
        game.needs(rounds=1)
        referee.check_decks(game)
        referee.check_story(game)
        referee.check_winners(game)


@item("play")
def test_whole_game(play, console):
    """A game with nothing arranged keeps every rule from start to finish."""
    with play(2, 2) as game:
        game.needs(rounds=1)
        referee.check_decks(game)
        for this in game.rounds:
            referee.check_piles(this)
            referee.check_turn_order(game, this)
        referee.check_starters(game)
        referee.check_sizes(game)
        referee.check_story(game)
        referee.check_winners(game)
        assert game.error is None, "play should end without an error."
        if extra := referee.extra_lines(game):
            console.remark(
                f"play prints lines that were not asked for, such as {extra[0]!r}. They cost nothing."
            )
