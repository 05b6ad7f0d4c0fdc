"""The chapters of Run my code by themselves: what each shows of a mistake, and what it leaves open."""

import pytest

from tests.notebooks.lesson_runs import PARTS, chapter, findings, reference_with, verdicts, with_fault

OPEN_CHOICES = {
    "a key of their own": (
        0,
        "_new, _view = newGame, viewGame\n"
        "newGame = lambda *size: _new(*size) | {'mine': ''}\n"
        "viewGame = lambda G, i: _view(G, i) + G['mine']",
    ),
    "an extra printed line": (0, "_turn = playTurn\nplayTurn = lambda c, T: print('mine') or _turn(c, T)"),
    "play ends with exit()": (1, "_play = play\ndef play(*size):\n    _play(*size)\n    exit()"),
}


@pytest.mark.parametrize(("number", "ending"), OPEN_CHOICES.values(), ids=OPEN_CHOICES)
def test_an_open_choice_is_not_wrong(number, ending, tmp_path):
    steps = chapter("trash", number, reference_with(tmp_path, "trash", ending))
    assert verdicts(steps) == {"right"}, findings(steps)[-1]


@pytest.mark.parametrize(
    ("part", "number", "name", "function", "words"),
    [
        ("trash", 0, "shuffles a copy and returns the old list", "scramble", "in their old order"),
        ("trash", 1, "scores the cards' values", "play", "Current scores"),
        ("trash", 1, "names only one of the tied winners", "play", "prints no such line"),
        ("trash", 1, "crowns the first to finish", "play", "The winner is"),
        ("sudoku", 0, "never draws a 4", "Sudoku.Initialize", "never drawn a 4"),
        ("patjack", 0, "deals from the top without shuffling", "Deck.DealCard", "the last game's deck"),
        ("patjack", 0, "the sum carries over", "Player.TakeCards", "sum is"),
        ("patjack", 1, "the last player gets no cards", "Patjack.DealCards", "gives no cards to Eel"),
    ],
)
def test_a_mistake_is_shown_in_the_game(part, number, name, function, words, tmp_path):
    last = findings(chapter(part, number, with_fault(tmp_path, part, name)))[-1]
    assert (last.verdict, last.function) == ("wrong", function)
    assert words in last.did


def test_a_chain_that_stops_early_halts_at_its_second_placement(tmp_path):
    wrong = chapter("trash", 0, with_fault(tmp_path, "trash", "places one card only"))
    right = chapter("trash", 0, PARTS["trash"].reference)
    second = next(at for at in range(1, len(right)) if right[at - 1].kind == right[at].kind == "place")
    assert [step.scene for step in wrong] == [step.scene for step in right[: second + 1]]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("input()", "input()"),
        ("raise SystemExit", "exit()"),
        ("return 1 / 0", "ZeroDivisionError"),
        ("return T.nothing", "AttributeError"),
        ("raise NotImplementedError", "NotImplementedError"),
    ],
)
def test_an_accident_is_a_wrong_step(body, words, tmp_path):
    path = reference_with(tmp_path, "trash", f"def unfilled(T):\n    {body}\n")
    last = findings(chapter("trash", 0, path, players=1, rounds=1))[-1]
    assert (last.verdict, last.function) == ("wrong", "unfilled")
    assert words in last.did


@pytest.mark.parametrize("junk", ["None", "[[1, [2]], {}]", "object()"])
@pytest.mark.parametrize(
    ("part", "number", "name", "body"),
    [
        *[("trash", 0, name, "*_: {junk}") for name in ("newGame", "dealTables", "playTurn")],
        ("sudoku", 0, "Sudoku.Initialize", "self: setattr(self, 'S', {junk})"),
        ("patjack", 0, "Deck.DealCard", "self: {junk}"),
        ("patjack", 1, "Patjack.AddPlayer", "self, _: setattr(self, 'firstPlayer', {junk})"),
    ],
)
def test_a_value_of_any_shape_is_a_wrong_step_and_not_a_crash(part, number, name, body, junk, tmp_path):
    path = reference_with(tmp_path, part, f"{name} = lambda {body.format(junk=junk)}")
    last = findings(chapter(part, number, path))[-1]
    assert (last.verdict, last.function) == ("wrong", name)


def test_a_ring_that_is_too_long_is_not_drawn_as_if_it_ended(tmp_path):
    path = reference_with(tmp_path, "patjack", "Patjack.RemoveBusted = lambda self: None")
    assert "Ant → Bear → Crow → Deer → Eel → …" in findings(chapter("patjack", 1, path))[-1].did
