"""The functions that look at cards and tables and change nothing."""

import re

import pytest
from notation import table

from autograder import item


def check_unfilled(trash, text, expected):
    """Whether the answer is exactly True or False is left to one test."""
    slots = table(text)
    answer = trash.unfilled(slots)
    if bool(answer) != expected:
        assert answer is expected
    assert slots == table(text), "unfilled changed the table. It should only look at it."


@item("unfilled", hint="Look at every slot: its first item is True when its card is face up.")
def test_all_down_or_all_up(trash):
    """A table that is all face down is unfilled, and one that is all face up is not."""
    check_unfilled(trash, "A5", True)
    check_unfilled(trash, "*A1", False)
    check_unfilled(trash, "A5 B1 C7", True)
    check_unfilled(trash, "*A1 *B2 *C3", False)


@item("unfilled", weight=3, hint="You can only answer False once you have looked at every slot.")
@pytest.mark.parametrize("text", ["A5 *B2 *C3", "*A1 B2 *C3", "*A1 *B2 C7"])
def test_one_slot_down(trash, text):
    """One face-down slot is enough, be it the first, the last or one between."""
    check_unfilled(trash, text, True)
    check_unfilled(trash, "*A1 *B2 *C3", False)


@item("unfilled", hint="Return True or False itself, and no other value, whatever the table holds.")
def test_answer_is_a_bool(trash):
    """The answer is True or False, and no other value."""
    for text, expected in [("A5 B4", True), ("*A1 *B2", False)]:
        answer = trash.unfilled(table(text))
        if not (answer == expected and str(answer) == str(expected)):  # NumPy's True will do.
            assert answer is expected


@item("displayCard", hint="A card is (value, suit), but it is shown the other way round.")
def test_suit_then_value(trash):
    """A card is shown as its suit, then its value, with nothing between."""
    assert trash.displayCard((5, "A")) == "A5"
    assert trash.displayCard((2, "♠")) == "♠2"


@item("displayCard", hint="Values have no names in Trash: use all the digits of the number.")
def test_every_value_is_a_number(trash):
    """Every value is shown as a number, 1 and those with two digits included."""
    for value, suit in [(1, "C"), (10, "B"), (12, "D")]:
        assert trash.displayCard((value, suit)) == f"{suit}{value}"


@item("showTable", weight=2, hint="Labels start at 1. A face-down slot shows a space, not its card.")
def test_slots_in_order(trash):
    """Each slot shows its label, and its card only if that is face up (spaces at either end aside)."""
    for text, expected in [("A5 *B2", "  1[ ] 2[B2]"), ("*C1 A2 B1", "  1[C1] 2[ ] 3[ ]")]:
        shown = trash.showTable(table(text))
        if not isinstance(shown, str) or shown.strip() != expected.strip():
            assert shown == expected


@item("showTable", weight=2, hint="Put one space between slots, and none after the last: see str.join.")
def test_spacing(trash):
    """The text starts with two spaces and ends with the last bracket."""
    assert trash.showTable(table("A4")) == "  1[ ]"
    assert trash.showTable(table("A4 B1 C3")) == "  1[ ] 2[ ] 3[ ]"


@item("showTable", weight=2, hint="Only read the table, and show each face-up card with displayCard.")
def test_face_up_slots(trash):
    """A face-up slot shows its card between the brackets, and the table is not changed."""
    assert trash.showTable(table("*D1")) == "  1[D1]"
    slots = table("*B1 A7 *C3")
    assert trash.showTable(slots) == "  1[B1] 2[ ] 3[C3]"
    assert slots == table("*B1 A7 *C3"), "showTable changed the table. It should only look at it."


@item("showTable", hint="Do not pad or cut anything: the text is as long as it needs to be.")
def test_long_table(trash):
    """Labels and values may have two digits."""
    shown = trash.showTable(table("A2 B9 C1 D4 A6 B12 C8 D3 *B9 *A10 D13 *C12"))
    expected = "  1[ ] 2[ ] 3[ ] 4[ ] 5[ ] 6[ ] 7[ ] 8[ ] 9[B9] 10[A10] 11[ ] 12[C12]"
    if not isinstance(shown, str) or shown.strip() != expected.strip():
        assert shown == expected


@item("showScores", hint="Players are numbered from 1, but their scores start at S[0].")
def test_scores_in_order(trash):
    """Each player's number is followed by their score, in the players' order (punctuation aside)."""
    for scores, expected in [([5, 0], "1:5, 2:0"), ([7, 30, 4], "1:7, 2:30, 3:4")]:
        shown = trash.showScores(len(scores), scores)
        if not isinstance(shown, str) or re.findall(r"\d+", shown) != re.findall(r"\d+", expected):
            assert shown == expected


@item("showScores", hint="A comma and a space go between two players, not after each: see str.join.")
def test_punctuation(trash):
    """A colon stands between a number and its score, and a comma and a space between two players."""
    assert trash.showScores(2, [0, 17]) == "1:0, 2:17"
    scores = [120, 3, 45]
    assert trash.showScores(3, scores) == "1:120, 2:3, 3:45"
    assert scores == [120, 3, 45], "showScores changed the list of scores. It should only read it."


@item("showScores", hint="A comma goes between two players, not after each.")
def test_one_score(trash):
    """With one player there is no comma."""
    assert trash.showScores(1, [0]) == "1:0"
    assert trash.showScores(1, [25]) == "1:25"


@item("showScores", hint="S.index(score) finds only the first player who has that score.")
def test_tied_scores(trash):
    """Players with the same score each keep their own number."""
    assert trash.showScores(3, [4, 0, 4]) == "1:4, 2:0, 3:4"


@item("showScores", hint="The same rule holds for any number of players.")
def test_many_scores(trash):
    """Player numbers may have two digits."""
    expected = "1:10, 2:9, 3:8, 4:7, 5:6, 6:5, 7:4, 8:3, 9:2, 10:1, 11:0"
    assert trash.showScores(11, list(range(10, -1, -1))) == expected


def game(current, scores, *tables):
    sizes = [len(text.split()) for text in tables]
    return {
        "nplayers": len(tables),
        "round": 3,
        "scores": scores,
        "sizes": sizes,
        "suits": len(tables) + 2,
        "cardinality": max(sizes) + 3,
        "current": current,
        "tables": [table(text) for text in tables],
    }


@item("viewGame", hint="The player with index i is shown as number i + 1.")
def test_heading_and_table(trash):
    """The heading gives the player's number and score, and their table follows (newlines aside)."""
    for i, expected in enumerate(
        ["\nPlayer1 to play (score=4):\n  1[ ]", "\nPlayer2 to play (score=0):\n  1[B1] 2[ ]"]
    ):
        shown = trash.viewGame(game(i, [4, 0], "A4", "*B1 C5"), i)
        if not isinstance(shown, str) or shown.split() != expected.split():
            assert shown == expected


@item(
    "viewGame", weight=2, hint="There is a newline before the heading and one after it, but none at the end."
)
def test_newlines(trash):
    """The text is a newline, the heading, a newline, and then showTable's text."""
    assert trash.viewGame(game(0, [0], "A4"), 0) == "\nPlayer1 to play (score=0):\n  1[ ]"
    assert trash.viewGame(game(1, [3, 12], "A4", "*B1"), 1) == "\nPlayer2 to play (score=12):\n  1[B1]"


@item("viewGame", hint="Use the parameter i, not G['current'].")
def test_any_player(trash):
    """The player shown is the one with index i, whoever's turn it is, and the game is not changed."""
    G = game(0, [1, 6, 2], "A4", "C2 *B2", "*D1")
    assert trash.viewGame(G, 1) == "\nPlayer2 to play (score=6):\n  1[ ] 2[B2]"
    before = game(0, [1, 6, 2], "A4", "C2 *B2", "*D1")
    assert {key: G.get(key) for key in before} == before, "viewGame changed G. It should only read it."
