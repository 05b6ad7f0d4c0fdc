"""Run my code on each Patjack class alone, and on whole programs."""

import ast
import re

import pytest
from walkthrough.my_work import summary

from tests.notebooks.lesson_runs import PARTS, chapter, run, saved, with_fault


def only_written(part, *classes):
    """The stub, with the reference's version of some classes, and its private helpers."""
    nodes = ast.parse(PARTS[part].reference.read_text(encoding="utf-8")).body
    named = [(getattr(node, "name", "_"), node) for node in nodes if not isinstance(node, ast.If)]
    wanted = [ast.unparse(node) for name, node in named if name in classes or name.startswith("_")]
    return "\n".join([PARTS[part].stub.read_text(encoding="utf-8"), *wanted])


@pytest.mark.parametrize(
    ("classes", "right"),
    [
        (["Card"], "Card, Value and __str__"),
        (["Card", "Deck"], "Card, Value, __str__, Deck and DealCard"),
        (["Player"], "Player, PlaceBet, Win, Lose and IsBust"),
        (["PlayerNode"], "PlayerNode"),
    ],
    ids=str,
)
def test_each_patjack_class_is_tried_as_soon_as_it_is_written(classes, right, tmp_path):
    done = chapter("patjack", 0, saved(tmp_path, "patjack", only_written("patjack", *classes)))
    assert f"Right so far: {right}. Waiting" in summary(done)


def test_a_slip_in_the_only_written_class_is_shown_with_its_difference(tmp_path):
    source = only_written("patjack", "Card") + "\nCard.__str__ = lambda self: 'Ace of Club'"
    screen = run("patjack", saved(tmp_path, "patjack", source)).stepper.screen.value
    assert re.findall("<mark>(.*?)</mark>", screen) == ["Clubs", "Club"]


@pytest.mark.parametrize(
    ("part", "number", "name", "function", "words"),
    [
        ("trash", 1, "scores the cards' values", "play", "Current scores"),
        ("trash", 1, "names only one of the tied winners", "play", "prints no such line"),
        ("trash", 1, "crowns the first to finish", "play", "The winner is"),
        ("sudoku", 2, "fills the grid only once", "AverageTrials", "no new Initialize()"),
        ("sudoku", 2, "prints the measured average twice", "Main", "leaves out your ExpectedTrials()"),
        ("patjack", 2, "lets one player play alone", "InitializeGame", "returns without reading"),
        ("patjack", 2, "shows the sum in the question", "PlayGame", "before the last bet"),
        ("patjack", 2, "stops with two players left", "Main", "ValueError"),
    ],
)
def test_a_whole_program_is_judged(part, number, name, function, words, tmp_path):
    last = chapter(part, number, with_fault(tmp_path, part, name)).findings[-1]
    assert (last.verdict, last.function) == ("wrong", function)
    assert words in last.did


def test_play_is_followed_up_to_its_first_gap(tmp_path):
    source = PARTS["trash"].reference.read_text(encoding="utf-8")
    source = source.replace('G["current"] = (i + 1) % nplayers', "raise NotImplementedError")
    steps = chapter("trash", 1, saved(tmp_path, "trash", source)).steps
    assert [step.kind for step in steps if step.kind != "place"] == [
        "chapter",
        "deal",
        "draw",
        "discard",
        "wait",
    ]
