"""playTurn and drawCard. Logic tests ignore what is printed, and printing tests ignore all else."""

from typing import NamedTuple

import pytest
from notation import card, pile, table

from autograder import item

TWELVE = "A14 B14 C14 D14 A15 B15 C15 D15 E15 A12 E14 B11"
DRAWING = r"Drawing [A-Z]\d+ from (deck|discard)"


def check_turn(trash, hand, before, after, discard):
    slots = table(before)
    returned = trash.playTurn(card(hand), slots)
    assert slots == table(after)
    assert returned == card(discard)


@item("playTurn", weight=2, hint="Change the table that you were given, not a copy. Label 1 is at index 0.")
def test_table_is_changed(trash):
    """The card goes face up into the slot that has its value as label, in the caller's table."""
    for hand, after in [("B2", "A7 *B2 C9"), ("D1", "*D1 B8 C9")]:
        slots = table("A7 B8 C9")
        trash.playTurn(card(hand), slots)
        assert slots == table(after)


@item(
    "playTurn", weight=2, hint="Pick up the slot's card before you put yours there, and return the last one."
)
def test_discard_is_returned(trash):
    """The card that cannot be placed is returned."""
    assert trash.playTurn(card("B2"), table("A7 B8 C9")) == card("B8")
    assert trash.playTurn(card("B6"), table("A7 B8 C9")) == card("B6")


@item("playTurn", hint="On a table of 2 slots, a 2 fits and a 3 does not.")
def test_last_slot(trash):
    """The last slot can be played, and a value just above it is discarded."""
    check_turn(trash, "A2", "B7 C8", "B7 *A2", "C8")
    check_turn(trash, "A3", "B7 C8", "B7 C8", "A3")
    check_turn(trash, "A1", "B2", "*A1", "B2")


@item("playTurn", hint="A card needs a slot that is still face down.")
def test_slot_already_face_up(trash):
    """A card whose slot is already face up is discarded, and the table stays as it is."""
    check_turn(trash, "A1", "*B1 C8 D9", "*B1 C8 D9", "A1")
    check_turn(trash, "A2", "*B1 C8 D9", "*B1 *A2 D9", "C8")


@item("playTurn", weight=2, hint="Keep going, with a loop, for as long as the card in hand can be placed.")
def test_chain(trash):
    """Each uncovered card is played in its turn, to the left or to the right."""
    check_turn(trash, "A2", "B7 C1 D9", "*C1 *A2 D9", "B7")
    check_turn(trash, "A3", "B4 C9 D1 B2 E8", "*D1 *B2 *A3 *B4 E8", "C9")


@item("playTurn", hint="Ask of every uncovered card whether its slot is still face down.")
def test_chain_stops(trash):
    """A chain stops at a card whose slot is face up, even if that slot was filled in this turn."""
    check_turn(trash, "C1", "A2 *B2 D9", "*C1 *B2 D9", "A2")
    check_turn(trash, "C1", "A1 B8 D9", "*C1 B8 D9", "A1")
    check_turn(trash, "C1", "A2 B1 D9", "*C1 *A2 D9", "B1")


@item("playTurn", hint="The turn that fills the table ends like any other, with a discard.")
def test_chain_fills_the_table(trash):
    """One chain can fill the whole table, and its last card is still discarded."""
    check_turn(trash, "A3", "B2 C1 D1", "*D1 *B2 *A3", "C1")


@item("playTurn", hint="Take the size from len(T): tables may be of any size, and no card is wild.")
def test_two_digit_values(trash):
    """Values of 10 and more are ordinary cards."""
    check_turn(trash, "C10", TWELVE, TWELVE.replace("A12 E14 B11", "*C10 *B11 *A12"), "E14")
    for hand in ("A11", "A12", "A13"):
        check_turn(trash, hand, "B7 C8", "B7 C8", hand)


class Turn(NamedTuple):
    hand: str
    table: str
    placements: tuple
    discard: str
    shown: str

    @property
    def lines(self):
        return (*self.placements, self.discard, self.shown)


CHAIN = Turn(
    "B2",
    "A5 C1 B4",
    ("Playing B2 on location 2", "Playing C1 on location 1"),
    "Discarding A5",
    "  1[C1] 2[B2] 3[ ]",
)
NO_PLACEMENT = Turn("D12", "*A1 C1", (), "Discarding D12", "  1[A1] 2[ ]")
LAST_TURN = Turn("D1", "B5 *A2 *C3", ("Playing D1 on location 1",), "Discarding B5", "  1[D1] 2[A2] 3[C3]")


@item("playTurn", aspect="printing", hint="Print the card that is put down, and its label, not its index.")
@pytest.mark.parametrize("turns", [[CHAIN], [LAST_TURN, NO_PLACEMENT]])
def test_prints_each_placement(trash, console, turns):
    """Each placement is printed, in order."""
    for turn in turns:
        trash.playTurn(card(turn.hand), table(turn.table))
        console.expect_lines(*turn.placements, form=r"Playing [A-Z]\d+ on location \d+", ignore=turn.lines)


@item("playTurn", aspect="printing", hint="Every turn ends with a discard, so print it after the loop.")
@pytest.mark.parametrize("turn", [CHAIN, NO_PLACEMENT, LAST_TURN])
def test_prints_the_discard(trash, console, turn):
    """Every turn prints its discard, after any placements."""
    trash.playTurn(card(turn.hand), table(turn.table))
    earlier = printed_among(console, *turn.placements)
    console.expect_lines(*earlier, turn.discard, form=r"Discarding [A-Z]\d+", ignore=turn.lines)


@item("playTurn", aspect="printing", hint="Show the table once the turn is over, whatever happened in it.")
@pytest.mark.parametrize("turn", [CHAIN, NO_PLACEMENT, LAST_TURN])
def test_prints_the_table(trash, console, turn):
    """Every turn ends by printing the table."""
    trash.playTurn(card(turn.hand), table(turn.table))
    console.expect_lines(*printed_among(console, turn.discard), turn.shown, ignore=turn.lines)


def printed_among(console, *lines):
    """Those that are there. Whether they should be is another test's question, so that it is asked once."""
    printed = [line.rstrip() for line in console.printed.splitlines()]
    return list(dict.fromkeys(line for line in printed if line in lines))


def draw(trash, deck, discard, text):
    slots = table(text)
    return trash.drawCard(deck, discard, len(slots), slots)


def check_draw(trash, discard, text, expected):
    """The top of the deck is A9, so that is the card to expect when the discard is of no use."""
    assert draw(trash, pile("C8 A9"), pile(discard), text) == card(expected)


@item("drawCard", weight=2, hint="The top of a pile is its last item.")
def test_useful_discard(trash):
    """The top discard is taken if it can be placed, and the top of the deck if it cannot."""
    check_draw(trash, "B1", "A5 B6 C7", "B1")
    check_draw(trash, "B7", "A5 B6 C7", "A9")


@item("drawCard", hint="With size 2, a 2 fits and a 3 does not.")
def test_discard_for_the_last_slot(trash):
    """A discard for the last slot is taken, and a value just above it is not."""
    check_draw(trash, "B2", "A5 B6", "B2")
    check_draw(trash, "B3", "A5 B6", "A9")
    check_draw(trash, "C12", TWELVE, "C12")
    check_draw(trash, "C12", "A5", "A9")


@item("drawCard", weight=2, hint="Look at the slot that the discard belongs to: label 1 is at index 0.")
def test_discard_for_a_face_up_slot(trash):
    """A discard is only taken while its slot is face down."""
    check_draw(trash, "B2", "A5 *C2 D6", "A9")
    check_draw(trash, "B2", "*A1 C7 *D3", "B2")


@item("drawCard", hint="Only discard[-1] is on offer.")
def test_only_the_top_discard(trash):
    """Discards below the top one count for nothing."""
    check_draw(trash, "B1 C2 D7", "A5 B6 C7", "A9")
    check_draw(trash, "D7 C2 B1", "A5 B6 C7", "B1")


@item("drawCard", hint="Check that the pile holds a card before you look at its top.")
def test_empty_discard_pile(trash):
    """With no discards the card comes from the top of the deck, down to its last card."""
    deck = pile("C1 A4")
    assert draw(trash, deck, [], "A5 B6") == card("A4")
    assert draw(trash, deck, [], "A5 B6") == card("C1")


@item("drawCard", weight=2, hint="pop() removes the top card from the caller's list; a slice does not.")
@pytest.mark.parametrize(
    ("discarded", "expected"),
    [
        ("D7 C6 B2", {"deck": pile("B8 C1 A2"), "discard": pile("D7 C6")}),
        ("D7 C6 B4", {"deck": pile("B8 C1"), "discard": pile("D7 C6 B4")}),
    ],
)
def test_card_leaves_its_pile(trash, discarded, expected):
    """The card leaves its pile, and the other pile and the table stay as they are."""
    deck, discard, slots = pile("B8 C1 A2"), pile(discarded), table("A5 B6")
    trash.drawCard(deck, discard, 2, slots)
    assert deck == expected["deck"]
    assert discard == expected["discard"]
    assert slots == table("A5 B6"), "drawCard changed the table. Placing the card is playTurn's job."


@item("drawCard", aspect="printing", hint="Name the card that you return, as displayCard shows it.")
def test_prints_from_discard(trash, console):
    """A draw from the discard pile is printed."""
    draw(trash, pile("C8 A9"), pile("D7 B1"), "A5 B6 C7")
    console.expect_lines("Drawing B1 from discard", form=DRAWING)


@item(
    "drawCard", aspect="printing", hint="Whenever the deck is used, print its card as displayCard shows it."
)
@pytest.mark.parametrize("discard", ["", "B7", "B2"])
def test_prints_from_deck(trash, console, discard):
    """A draw from the deck is printed."""
    draw(trash, pile("C8 A10"), pile(discard), "A5 *C2 C7")
    console.expect_lines("Drawing A10 from deck", form=DRAWING)
