"""What `autograder check trash` runs. The tests that give your marks try more cases than these."""

import re
from contextlib import suppress

from autograder import item


@item("createDeck", hint="Finish one suit before you start the next. Values run from 1 to ncards.")
def test_small_deck(trash):
    """The cards are tuples (value, suit), and they come suit by suit."""
    assert trash.createDeck(2, "AB") == [(1, "A"), (2, "A"), (1, "B"), (2, "B")]


@item("createDeck", hint="Keep the default values that the stub gives both parameters.")
def test_default_deck(trash):
    """With no arguments it makes the usual 52 cards."""
    assert trash.createDeck() == [(value, suit) for suit in "♠♡♢♣" for value in range(1, 14)]


@item("scramble", hint="Swap cards inside D, and end with return D.")
def test_in_place(trash):
    """The list that is passed in gets a new order, keeps its cards, and is returned."""
    cards = [(value, "A") for value in range(1, 14)]
    deck = list(cards)
    returned = trash.scramble(deck)
    assert deck != cards, "The list that was passed in is still in its old order."
    assert sorted(deck, key=repr) == sorted(cards, key=repr), "Some cards were lost, doubled or changed."
    assert returned is deck, "scramble should return D itself."


def orders_of_two(module):
    decks = [[(1, "A"), (2, "A")] for _ in range(40)]
    for deck in decks:
        module.scramble(deck)
    return len({tuple(deck) for deck in decks})


@item("scramble", hint="In a fair shuffle a card sometimes stays where it is.")
def test_both_orders(trash, inside):
    """Two cards come out sometimes in one order and sometimes in the other."""
    assert inside(orders_of_two)(trash) == 2, "40 shuffles of two cards should give exactly two orders."


@item("dealTables", hint="A slot is a list [False, card]. deck.pop() takes a card out of the caller's list.")
def test_deal(trash):
    """Each table has its size and is face down, and the dealt cards leave the deck."""
    deck = [(1, "A"), (2, "A"), (3, "A"), (4, "A")]
    cards = list(deck)
    tables = trash.dealTables([2, 1], deck)
    match tables:
        case [[[up1, card1] as slot, [up2, card2]], [[up3, card3]]]:
            assert slot == [False, card1]
            assert not (up1 or up2 or up3), "Every slot should start face down."
            assert len(deck) == 1, f"One card should be left in the deck, but it holds {deck}."
            assert sorted([card1, card2, card3, *deck], key=repr) == cards, (
                "Each card should be either in one slot or in the deck."
            )
        case _:
            raise AssertionError(f"It should return a table of 2 slots and a table of 1, not {tables!r}.")


@item("unfilled", hint="You can only answer False once you have looked at every slot.")
def test_unfilled(trash):
    """It is True while any slot is face down, and False after that."""
    assert trash.unfilled([[True, (1, "B")], [False, (5, "A")]]) is True
    assert trash.unfilled([[True, (1, "B")], [True, (2, "A")]]) is False


@item("displayCard", hint="Return the text, do not print it.")
def test_display_card(trash):
    """A card is shown as its suit, then its value."""
    assert trash.displayCard((5, "A")) == "A5"
    assert trash.displayCard((12, "D")) == "D12"


@item("showTable", hint="Two spaces go in front, one between slots, and none at the end.")
def test_show_table(trash):
    """Each slot shows its label, and its card if that is face up."""
    assert trash.showTable([[False, (5, "A")]]) == "  1[ ]"
    assert trash.showTable([[True, (1, "B")], [False, (5, "A")], [False, (2, "C")]]) == "  1[B1] 2[ ] 3[ ]"


@item("showScores", hint="A comma and a space go between two players, not after each.")
def test_show_scores(trash):
    """Each player's number is followed by their score."""
    assert trash.showScores(1, [4]) == "1:4"
    assert trash.showScores(2, [0, 17]) == "1:0, 2:17"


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


@item("newGame", hint="Check the spelling of each key against the handout.")
def test_new_game(trash):
    """The dictionary has the seven keys, with their starting values."""
    game = trash.newGame(2, 4)
    assert isinstance(game, dict), f"newGame should return a dictionary, not {game!r}."
    expected = {"nplayers": 2, "round": 1, "scores": [0, 0], "sizes": [4, 4], "suits": 4, "cardinality": 7}
    found = {
        key: list(game[key]) if type(game[key]) is tuple else game[key] for key in expected if key in game
    }
    assert found == expected
    assert game.get("current") in (0, 1), "With two players, the key 'current' should hold 0 or 1."


@item("viewGame", hint="The player with index i is shown as number i + 1.")
def test_view_game(trash):
    """The text is a newline, a heading, a newline and the player's table."""
    game = {"nplayers": 2, "round": 2, "scores": [3, 0], "sizes": [2, 1], "suits": 4, "cardinality": 5}
    game |= {"current": 1, "tables": [[[True, (1, "B")], [False, (5, "C")]], [[False, (4, "A")]]]}
    assert trash.viewGame(game, 1) == "\nPlayer2 to play (score=0):\n  1[ ]"
    assert trash.viewGame(game, 0) == "\nPlayer1 to play (score=3):\n  1[B1] 2[ ]"


def printed_lines(console):
    return [line.rstrip() for line in console.read().splitlines()]


def assert_in_order(lines, *expected):
    """Other lines may come between the expected ones."""
    for line in expected:
        assert line in lines, f"The line {line!r} is missing, or is in the wrong place."
        lines = lines[lines.index(line) + 1 :]


@item("play", hint="Fill in all five gaps, then run python trash.py and read the game.")
def test_one_player(trash, console):
    """One player with two slots wins two rounds, and then the game."""
    with suppress(SystemExit):
        trash.play(1, 2)
    assert_in_order(
        printed_lines(console),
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
    )


@item("play", hint="Gap 4: a face-down slot with label 1 scores 1, whatever card it hides.")
def test_two_players(trash, console):
    """With one slot each, the player who loses the only round scores 1, and the other wins the game."""
    with suppress(SystemExit):
        trash.play(2, 1)
    lines = printed_lines(console)
    won = re.search(r"Round1 complete: player ([12]) wins the round\.", "\n".join(lines))
    assert won, "There should be a line such as 'Round1 complete: player 2 wins the round.'"
    assert_in_order(
        lines,
        "Current scores: " + ("1:0, 2:1" if won[1] == "1" else "1:1, 2:0"),
        f"The winner is Player{won[1]}, with a final score of 0.",
    )
