"""How the marks of Trash are shared out when a function is partly right."""

from fractions import Fraction

import pytest

from autograder.course.faults import load_faults
from autograder.course.layout import bundled_root, load_course
from autograder.course.stubs import without_markers
from autograder.files import read_text
from autograder.intake.records import Submission
from autograder.marking.marker import Marker

COURSE = load_course(bundled_root())
PART = COURSE.part("trash")
REFERENCE = without_markers(read_text(PART.reference))
FAULTS = {(fault.item, fault.name): fault.source for fault in load_faults(PART)}


@pytest.fixture(scope="module")
def mark():
    with Marker(COURSE, "trash") as marker:
        yield lambda source, item: marker.mark_item(
            Submission(files={"trash.py": source.encode()}), "trash", item
        )


def edited(*edits):
    source = REFERENCE
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    return source


def without_gaps(*numbers):
    """The reference with these of play's gaps as the stub has them."""
    source = read_text(PART.reference)
    for number in numbers:
        start = source.index(f"# BEGIN SOLUTION: gap {number}")
        source = source[:start] + "raise NotImplementedError  " + source[source.index("# END", start) :]
    return without_markers(source)


@pytest.mark.parametrize(
    ("item", "edits", "share"),
    [
        (
            "playTurn",
            [('print(f"Playing', 'str(f"Playing'), ('print(f"Disc', 'str(f"Disc')],
            Fraction(10, 12),
        ),
        ("playTurn", [("on location", "at location")], Fraction(11, 12)),
        ("playTurn", [("Discarding", "Throwing away")], Fraction(11, 12)),
        ("playTurn", [("print(showTable(T))", "pass")], Fraction(11, 12)),
        ("playTurn", [("    while _fits", "    print = str\n    while _fits")], Fraction(3, 4)),
        ("drawCard", [("from deck", "from the deck")], Fraction(7, 8)),
        ("drawCard", [('print(f"Drawing', 'str(f"Drawing')], Fraction(3, 4)),
        ("playTurn", [("    while _fits", "    T = T[:]\n    while _fits"), ("return c\n", "\n")], 0.25),
        ("drawCard", [(".pop()\n        print", "[-1]\n        print"), ("return card\n", "\n")], 0.25),
    ],
)
def test_logic_and_printing_are_marked_apart(mark, item, edits, share):
    result = mark(edited(*edits), item)
    assert result.score == result.max * Fraction(share)


@pytest.mark.parametrize(
    ("fault", "description"),
    [
        ("scores the cards' values", "adds the labels"),
        ("crowns the first to finish", "lowest total wins"),
        ("names only one of the tied winners", "ties on the lowest total"),
        ("lets the first player start each round", "starts the next round"),
        ("does not refill the deck", "deck runs out"),
    ],
)
def test_one_broken_rule_of_play_is_named_and_costs_little(mark, fault, description):
    result = mark(FAULTS["play", fault], "play")
    assert any(description in failure.test for failure in result.failures)
    assert 7 <= result.score < 10


def test_each_gap_of_play_adds_marks(mark):
    scores = [mark(without_gaps(*range(first, 6)), "play").score for first in range(1, 7)]
    assert scores[:3] == [0, 0, 0]  # No second turn can be played before the third gap is filled.
    assert 0 < scores[3] < scores[4] < scores[5] == 10


@pytest.mark.parametrize(
    "edits",
    [
        pytest.param(
            [('"round": 1,', '"round": 1, "seats": nplayers,'), ("% nplayers", '% G["seats"]')],
            id="needs its own key",
        ),
        pytest.param(
            [
                (
                    'G["deck"] = scramble(G["discard"][:-1])',
                    'G["deck"] = G["discard"][:-1]; random.shuffle(G["deck"])',
                )
            ],
            id="refills with random.shuffle",
        ),
        pytest.param(
            [('G["round"] += 1', 'G["round"] += 1; G["tables"] = dealTables(G["sizes"], createDeck(30))')],
            id="deals tables that it never uses",
        ),
        pytest.param([("print(viewGame(G, i))", "print(G, viewGame(G, i))")], id="prints its whole state"),
    ],
)
def test_play_may_be_arranged_freely(mark, edits):
    assert mark(edited(*edits), "play").score == 10


def test_play_may_end_with_exit(mark):
    ending = "\n_play = play\ndef play(nplayers=1, nrounds=5):\n    {}\n    raise SystemExit\n"
    assert mark(REFERENCE + ending.format("_play(nplayers, nrounds)"), "play").score == 10
    assert mark(REFERENCE + ending.format("pass"), "play").score == 0


def test_only_a_line_that_is_really_extra_is_remarked_on(mark):
    assert mark(REFERENCE, "playTurn").details == ()
    assert (
        "'hello'"
        in mark(edited(("    while _fits", "    print('hello')\n    while _fits")), "playTurn").details[0]
    )
    reworded = mark(edited(("on location", "on slot")), "playTurn")
    assert (reworded.details, reworded.failures[0].got) == ((), "Playing D1 on slot 1")
    assert reworded.failures[0].hints == (
        "The numbers are right, but the text around them must be exact too.",
    )
