"""What `autograder check trash` runs. The tests that give your marks try more cases than these."""

import re
from collections import Counter
from contextlib import suppress

import pytest

from autograder import item


@item("createDeck")
def test_small_deck(trash):
    """The cards are tuples (value, suit), and they come suit by suit, with the values 1 to ncards."""
    assert trash.createDeck(2, "AB") == [(1, "A"), (2, "A"), (1, "B"), (2, "B")]


@item("createDeck", hint="Keep the default values that the stub gives both parameters.")
def test_default_deck(trash):
    """With no arguments it makes the usual 52 cards."""
    assert trash.createDeck() == [(value, suit) for suit in "♠♡♢♣" for value in range(1, 14)]


@item("createDeck", hint="Start from an empty list inside createDeck. A list made outside it is shared.")
def test_each_deck_is_new(trash):
    """A second call makes a new list, with nothing left over from the first."""
    first = trash.createDeck(1, "A")
    second = trash.createDeck(1, "B")
    assert second is not first, "Two calls returned the very same list."
    assert second == [(1, "B")]


@item("scramble", hint="Swap cards inside D, and end with return D.")
def test_in_place(trash):
    """The list that is passed in gets a new order, keeps its cards, and is returned."""
    cards = [(value, "A") for value in range(1, 14)]
    deck = list(cards)
    returned = trash.scramble(deck)
    assert deck != cards, "The list that was passed in is still in its old order."
    assert sorted(deck, key=repr) == sorted(cards, key=repr), "Some cards were lost, doubled or changed."
    assert returned is deck, "scramble should return D itself."


def shuffle_four_cards(trash):
    """Shuffle A1 A2 A3 A4 1,200 times, and count how often each order comes out."""
    decks = [[(1, "A"), (2, "A"), (3, "A"), (4, "A")] for _ in range(1200)]
    for deck in decks:
        trash.scramble(deck)
    return Counter(str(deck) for deck in decks)


@item("scramble")
def test_fair(trash, inside):
    """Four cards have 24 orders, and each comes out about as often as any other."""
    counts = inside(shuffle_four_cards)(trash)
    assert len(counts) == 24, (
        f"1,200 shuffles of four cards gave {len(counts)} different order(s), not 24. "
        "Any card must be able to end up in any place, also the one where it started."
    )
    # A fair shuffle can look uneven by luck, but it evens out when it is given more tries.
    while max(counts.values()) > 1.55 * min(counts.values()):
        assert counts.total() < 12_000, (
            f"In 12,000 shuffles, one order came out {max(counts.values())} times and another only "
            f"{min(counts.values())} times. In how many ways can your loop run on four cards? "
            "Can they be shared equally among 24 orders?"
        )
        counts += inside(shuffle_four_cards)(trash)


@item("dealTables")
def test_deal(trash):
    """Each table has its size and is face down, and the dealt cards leave the deck."""
    deck = [(1, "A"), (2, "A"), (3, "A"), (4, "A")]
    cards = list(deck)
    tables = trash.dealTables([2, 1], deck)
    match tables:
        case [[[up1, card1] as slot, [up2, card2]], [[up3, card3]]]:
            assert slot == [False, card1]
            assert not (up1 or up2 or up3), "Every slot should start face down."
            assert len(deck) == 1, (
                f"One card should be left in the deck, but it holds {deck}. "
                "deck.pop() takes a card out of the caller's list."
            )
            assert sorted([card1, card2, card3, *deck], key=repr) == cards, (
                "Each card should be either in one slot or in the deck."
            )
        case _:
            raise AssertionError(
                f"It should return a table of 2 slots and a table of 1, not {tables!r}. "
                "A slot is a list [False, card]."
            )


@item("unfilled")
def test_unfilled(trash):
    """It is True while any slot is face down, and False after that."""
    assert trash.unfilled([[True, (1, "B")], [False, (5, "A")]]) is True
    assert trash.unfilled([[True, (1, "B")], [True, (2, "A")]]) is False


@item("displayCard")
def test_display_card(trash):
    """A card is shown as its suit, then its value."""
    assert trash.displayCard((5, "A")) == "A5"
    assert trash.displayCard((12, "D")) == "D12"


@item("showTable")
def test_show_table(trash):
    """Each slot shows its label, and its card if that is face up."""
    assert trash.showTable([[False, (5, "A")]]) == "  1[ ]"
    assert trash.showTable([[True, (1, "B")], [False, (5, "A")], [False, (2, "C")]]) == "  1[B1] 2[ ] 3[ ]"


@item("showScores")
def test_show_scores(trash):
    """Each player's number is followed by their score, with a comma and a space between two players."""
    assert trash.showScores(1, [4]) == "1:4"
    assert trash.showScores(2, [0, 17]) == "1:0, 2:17"
    assert trash.showScores(3, [5, 2, 5]) == "1:5, 2:2, 3:5"


@item("playTurn", hint="Pick up the slot's card before you put yours there. Label 1 is at index 0.")
def test_chain(trash):
    """A chain of cards is placed on the table, and the first that does not fit is returned."""
    table = [[False, (5, "A")], [False, (1, "C")], [False, (4, "B")]]
    assert trash.playTurn((2, "B"), table) == (5, "A")
    assert table == [[True, (1, "C")], [True, (2, "B")], [False, (4, "B")]]


@item("playTurn", hint="A card fits if its value is a label on the table and that slot is face down.")
def test_which_cards_fit(trash):
    """A card for a face-up slot is discarded at once, and one for the last slot is placed."""
    table = [[True, (1, "A")], [False, (3, "C")]]
    assert trash.playTurn((1, "B"), table) == (1, "B")
    assert trash.playTurn((2, "B"), table) == (3, "C")


@item("playTurn", aspect="printing")
def test_turn_is_printed(trash, console):
    """Each placement is printed, then the discard, then the table."""
    trash.playTurn((2, "B"), [[False, (1, "C")], [False, (5, "A")]])
    console.expect_lines("Playing B2 on location 2", "Discarding A5", "  1[ ] 2[B2]")


@item("drawCard", hint="The top of a pile is its last item, and the discard pile may be empty.")
def test_draw(trash):
    """A discard that fits is taken from its pile. Otherwise the top card of the deck is."""
    deck, discard = [(6, "C"), (7, "D"), (4, "A")], [(2, "B")]
    table = [[True, (1, "C")], [False, (5, "A")]]
    assert trash.drawCard(deck, discard, 2, table) == (2, "B")
    assert discard == []
    assert trash.drawCard(deck, discard, 2, table) == (4, "A")
    assert deck == [(6, "C"), (7, "D")]
    assert trash.drawCard(deck, [(3, "B")], 2, table) == (7, "D")


@item("drawCard", aspect="printing")
def test_draw_is_printed(trash, console):
    """The card and its pile are printed."""
    table = [[True, (1, "C")], [False, (5, "A")]]
    trash.drawCard([(4, "A")], [(2, "B")], 2, table)
    console.expect_lines("Drawing B2 from discard")
    trash.drawCard([(4, "A")], [(1, "B")], 2, table)
    console.expect_lines("Drawing A4 from deck")


@item("newGame", hint="Check each key and its value against the table in the handout.")
def test_new_game(trash):
    """The dictionary has the seven keys, with their starting values."""
    game = trash.newGame(2, 4)
    assert isinstance(game, dict), f"newGame should return a dictionary, not {game!r}."
    expected = {"nplayers": 2, "round": 1, "scores": [0, 0], "sizes": [4, 4], "suits": 4, "cardinality": 7}
    found = {
        key: list(game[key]) if type(game[key]) is tuple else game[key] for key in expected if key in game
    }
    assert found == expected
    assert "current" in game, "The key 'current' is missing."


@item("newGame")
def test_who_starts(trash):
    """With two players, 'current' is sometimes 0 and sometimes 1, and never anything else."""
    starters = set()
    for _ in range(40):
        current = trash.newGame(2, 4)["current"]
        assert current in (0, 1), (
            f"'current' is {current!r}, but the two players have the indexes 0 and 1. "
            "randint(a, b) can give b itself, while randrange(a, b) stops before it."
        )
        starters.add(current)
    assert len(starters) == 2, f"In 40 new games, 'current' was always {current}. Pick it at random."


@item("viewGame")
def test_view_game(trash):
    """The text is a newline, a heading for player number i + 1, a newline and that player's table."""
    game = {"nplayers": 2, "round": 2, "scores": [3, 0], "sizes": [2, 1], "suits": 4, "cardinality": 5}
    game |= {"current": 1, "tables": [[[True, (1, "B")], [False, (5, "C")]], [[False, (4, "A")]]]}
    assert trash.viewGame(game, 1) == "\nPlayer2 to play (score=0):\n  1[ ]"
    assert trash.viewGame(game, 0) == "\nPlayer1 to play (score=3):\n  1[B1] 2[ ]"


@item("play", hint="Run python trash.py, and compare the game with the lines in the handout.")
def test_one_player(trash, console):
    """One player with two slots wins two rounds, and then the game."""
    with suppress(SystemExit):
        trash.play(1, 2)
    console.expect_lines(
        "Player1 will start the game.",
        "Round1:",
        "Player1 to play (score=0):",
        "  1[ ] 2[ ]",
        "Round1 complete: player 1 wins the round.",
        "Current scores: 1:0",
        "Round2:",
        "  1[ ]",
        "Round2 complete: player 1 wins the round.",
        "The winner is Player1, with a final score of 0.",
        among_others=True,
    )


@item("play")
def test_two_players(trash, console):
    """With one slot each, the loser of the only round scores its label, 1, and the other wins the game."""
    with suppress(SystemExit):
        trash.play(2, 1)
    won = re.search(r"Round1 complete: player ([12]) wins the round\.", console.printed)
    assert won, "There should be a line such as 'Round1 complete: player 2 wins the round.'"
    console.expect_lines(
        "Current scores: " + ("1:0, 2:1" if won[1] == "1" else "1:1, 2:0"),
        f"The winner is Player{won[1]}, with a final score of 0.",
        among_others=True,
    )


def fix_the_luck(trash, luck, fail):
    """Let the last player start, and put stand-ins in place of drawCard and playTurn.

    Every turn now draws from the deck and discards that card. `luck` has a number for each turn: how many
    of the player's slots turn face up. Returns a function that tells what each drawCard was given.
    """
    real_new_game, draws = trash.newGame, []

    def newGame(*args, **kwargs):
        game = real_new_game(*args, **kwargs)
        game["current"] = game["nplayers"] - 1
        return game

    def drawCard(deck, discard, size, T, *args, **kwargs):
        if not deck:
            fail("drawCard was given an empty deck. Keep the given lines that refill it from the discards.")
        if len(draws) > 30:
            fail("The game does not end. Gap 4 takes one from the size of the round's winner.")
        draws.append({"deck": list(deck), "discard": list(discard), "size": size, "slots": len(T)})
        return deck.pop()

    def playTurn(c, T, *args, **kwargs):
        lucky = luck.pop(0) if luck else len(T)
        for index, slot in enumerate(T[:lucky]):
            T[index] = [True, slot[1]]
        return c

    trash.newGame, trash.drawCard, trash.playTurn = newGame, drawCard, playTurn
    return lambda: draws


def play_with_luck(trash, inside, nplayers, nrounds, luck):
    get_draws = inside(fix_the_luck)(trash, list(luck), pytest.fail)
    with suppress(SystemExit):
        trash.play(nplayers, nrounds)
    return get_draws()


@item("play")
def test_piles(trash, inside):
    """Each round has a scrambled deck, each discard goes on its pile, and drawCard gets the table's size."""
    draws = play_with_luck(trash, inside, 1, 3, luck=[0, 3, 2, 1])
    assert len(draws) == 4, f"This game should call drawCard 4 times, not {len(draws)}."
    assert draws[1]["discard"] == draws[0]["deck"][-1:], (
        "Gap 2: the card that playTurn returned is not on the discard pile in the next turn."
    )
    assert not draws[2]["discard"], "Gap 1: round 2 did not start with an empty discard pile."
    assert draws[2]["size"] == draws[2]["slots"], (
        f"Gap 2: in round 2, drawCard got the size {draws[2]['size']} for {draws[2]['slots']} slots."
    )
    for draw in draws:
        new_deck = sorted(draw["deck"], key=lambda card: (card[1], card[0]))
        assert draw["deck"] != new_deck, "Gap 1: the deck is still in order. It was not scrambled."


@item("play")
def test_long_round(trash, inside):
    """A round goes on after its deck of 11 cards has run out."""
    draws = play_with_luck(trash, inside, 1, 1, luck=[0] * 12)
    assert len(draws) == 13, f"The table was filled in turn 13, but the round had {len(draws)} turn(s)."


@item("play")
@pytest.mark.parametrize(
    ("first_round", "final_scores", "winners"),
    [([2], "1:3, 2:2", ["2"]), ([0, 1, 2], "1:2, 2:2", ["1", "2"])],
)
def test_three_rounds(trash, inside, console, first_round, final_scores, winners):
    """With the luck fixed, Player2 starts and wins round 1, and Player1 wins the other two rounds."""
    play_with_luck(trash, inside, 2, 2, luck=[*first_round, 0, 2, 1])
    text = console.printed
    for winner, starter in re.findall(r"(\d) wins the round.*?Round\d:.*?Player(\d) to", text, re.DOTALL):
        assert starter == winner, f"Player{winner} won a round, but Player{starter} started the next one."
    scores = re.findall(r"Current scores: (.*\d)", text)
    assert scores and scores[-1] == final_scores, (
        f"Gap 4 adds the labels of the face-down slots to the scores so far. They should end at "
        f"{final_scores!r}, but they went {scores}."
    )
    named = sorted(set(re.findall(r"The winner is Player(\d)", text)))
    assert named == winners, (
        f"Gap 5: the totals are {final_scores}, and everyone with the lowest wins. There should be a "
        f"winner's line for player {' and '.join(winners)}, not for {' and '.join(named) or 'nobody'}."
    )
