"""The lessons' questions: each answer is hidden until a guess, and is true."""

import ast
import re
from collections import Counter
from html import escape
from itertools import product
from pathlib import Path

import nbformat
import pytest
from walkthrough.guess import Guess, Question
from walkthrough.patjack import questions as patjack
from walkthrough.patjack.lesson import RingLines
from walkthrough.sudoku import questions as sudoku
from walkthrough.trash import questions as trash
from walkthrough.trash import shuffle
from walkthrough.trash.lesson import Trash
from walkthrough.trash.rules import Card, Layout, Scene, score

from tests.notebooks.test_widgets import press

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
QUESTIONS = {
    part: {name: value for name, value in vars(module).items() if isinstance(value, Question)}
    for part, module in {"trash": trash, "sudoku": sudoku, "patjack": patjack}.items()
}


def cells(part):
    return nbformat.read(NOTEBOOKS / f"{part}.ipynb", as_version=4).cells


def page(widget):
    """All the text that the browser is given to draw."""
    return str(getattr(widget, "value", "")) + "".join(map(page, getattr(widget, "children", ())))


def opening_game():
    [source] = [cell.source for cell in cells("trash") if cell.source.startswith("Trash(")]
    return eval(source)


def right_choice(quiz):
    objections = quiz.prompts[quiz.stepper.index].objections
    [choice] = [choice for choice, objection in objections.items() if not objection]
    return choice


@pytest.mark.parametrize("part", QUESTIONS)
def test_a_notebook_asks_each_question_and_stores_no_answer(part):
    stored = str(cells(part))
    for name, question in QUESTIONS[part].items():
        [cell] = [cell for cell in cells(part) if f"Guess(questions.{name}" in cell.source]
        assert [output.data for output in cell.outputs] == [{"text/plain": repr(Guess(question))}]
        assert question.because[:30] not in stored


@pytest.mark.parametrize("question", [question for part in QUESTIONS.values() for question in part.values()])
def test_the_first_guess_brings_the_answer(question):
    for choice in question.choices:
        guess = Guess(question, "the evidence")
        assert escape(question.because) not in page(guess)
        assert "the evidence" not in page(guess)
        guess.buttons[choice].click()
        guess.buttons[question.right].click()
        assert escape(question.because) in page(guess)
        assert "the evidence" in page(guess)
        assert ("✓" in page(guess.answer)) == (choice == question.right)


def evidence(part):
    """Runs a lesson's cells up to Run my code, and gives the figures that follow each guess."""
    names, shown = {}, {}
    for cell in cells(part):
        if cell.source.startswith("## Run my code"):
            return shown
        if cell.cell_type == "code":
            *statements, last = ast.parse(cell.source).body
            exec(ast.unparse(statements), names)
            if ast.unparse(last).startswith("Guess("):
                guess = eval(ast.unparse(last), names)
                shown[guess.question] = list(map(float, re.findall(r"\d+(?:\.\d+)?", str(guess.evidence))))
            else:
                exec(ast.unparse(last), names)
    raise AssertionError("The lesson has no Run my code.")


@pytest.mark.exhaustive
def test_the_figures_bear_out_the_answers():
    shown = evidence("trash") | evidence("sudoku") | evidence("patjack")
    medians = shown[trash.GAME_LENGTH][-8:]
    assert 2 < medians[7] / medians[1] < 3
    grids = shown[sudoku.BEST_TRIAL][1::2]
    assert str(max(whole for whole, count in enumerate(grids) if count)) == sudoku.BEST_TRIAL.right
    assert grids[0] + grids[1] > 5000
    assert str(round(shown[sudoku.SMALL_WAIT][0])) == sudoku.SMALL_WAIT.right
    widths = dict(zip(shown[sudoku.HALF_THE_BAND][::4], shown[sudoku.HALF_THE_BAND][3::4], strict=True))
    assert min(widths, key=lambda count: abs(widths[count] - widths[25] / 2)) == int(
        sudoku.HALF_THE_BAND.right
    )
    wins, loses, stands_pat = shown[patjack.COMMONEST]
    assert wins == pytest.approx(loses, abs=1.5)
    assert stands_pat > wins + 5
    wins, loses, _ = shown[patjack.BEST_CARD]
    assert wins > 5 * loses


def test_the_score_is_that_of_the_rules():
    loser = Layout((Card("C", 5), Card("B", 2), Card("A", 2)), frozenset({1, 3}))
    scene = Scene((1, 3), (0, 0), layouts=(Layout((Card("A", 1),), frozenset()), loser))
    assert str(score(scene).scene.scores[1]) == trash.SCORE.right


def test_the_runs_of_the_shuffle_are_those_of_the_loop_that_students_write():
    endings = Counter()
    for picks in product(range(3), repeat=3):
        cards = list(shuffle.START)
        for place, pick in enumerate(picks):
            cards[place], cards[pick] = cards[pick], cards[place]
        assert shuffle.ending(tuple(pick + 1 for pick in picks)) == tuple(cards)
        endings[tuple(cards)] += 1
    drawn = re.findall(r'"dm-title">(\d)', shuffle.view(shuffle.every_run()[-1]))
    assert drawn == [str(endings[order]) for order in shuffle.ORDERS] == list("455544")


def test_trash_opens_on_a_short_game_whose_first_round_has_every_kind_of_move():
    steps = opening_game().stepper.steps
    first_round = " ".join(step.says for step in steps if step.scene.round == 1)
    assert len(steps) < 30
    for reason in ("because it fits", "does not fit", "picks up", "there is no slot", "already face up"):
        assert reason in first_round


@pytest.mark.parametrize("size", [(1, 2, 0), (3, 4, 1), (8, 10, 0)])
def test_the_right_choice_is_the_move_that_follows(size):
    lesson = Trash(*size)
    steps, prompts = lesson.stepper.steps, lesson.quiz.prompts
    assert list(prompts) == [
        at - 1 for at, step in enumerate(steps) if step.kind in ("draw", "place", "discard")
    ]
    for index, prompt in prompts.items():
        before, after = steps[index].scene, steps[index + 1].scene
        if steps[index + 1].kind == "draw":
            move = "Discard" if after.deck == before.deck else "Deck"
            assert before.player == after.player
            assert prompt.asks == f"{after.who} draws. Deck or discard?"
        else:
            move = str(after.filled or "Discard")
        assert [choice for choice, objection in prompt.objections.items() if not objection] == [move]


@pytest.mark.parametrize("control", ["Forward", "Play", "Next turn", "Next round", "slider"])
def test_no_control_passes_a_question(control):
    stepper = opening_game().stepper
    if control == "slider":
        stepper.slider.value = 20
    else:
        press(stepper.controls, control)
        stepper.clock.value += 1
    assert (stepper.index, stepper.play.description) == (0, "Play")
    assert "Answer the question below first." in stepper.screen.value


def test_a_wrong_answer_gets_its_reason_and_counts_once():
    lesson = opening_game()
    quiz = lesson.quiz
    press(quiz.choices, "Discard")
    assert ("pile is empty" in quiz.reply.value, lesson.stepper.index) == (True, 0)
    for choice in ("Deck", "3"):
        press(quiz.choices, choice)
    press(lesson.stepper.controls, "Back")
    press(quiz.choices, "3")
    assert quiz.tally.value == "1 of 2 right first time"
    press(lesson.stepper.controls, "Restart")
    assert (quiz.tally.value, lesson.stepper.held_at) == ("", 0)


@pytest.mark.parametrize("make", [opening_game, RingLines])
def test_the_buttons_under_the_picture_lead_to_the_end(make):
    quiz = make().quiz
    for index in range(len(quiz.stepper.steps) - 1):
        press(quiz.choices, right_choice(quiz) if index in quiz.prompts else "Go on")
        assert quiz.stepper.index == index + 1
    assert quiz.tally.value == f"{len(quiz.prompts)} of {len(quiz.prompts)} right first time"
    press(quiz.choices, "Start again")
    assert quiz.stepper.index == 0
