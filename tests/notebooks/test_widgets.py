"""The widgets as the kernel sees them. The browser tests see that they are drawn."""

from html import escape

import pytest
from walkthrough.patjack.lesson import Patjack
from walkthrough.patjack.view import view as patjack_view
from walkthrough.sudoku.experiment import Experiment
from walkthrough.sudoku.lesson import Editor
from walkthrough.trash.lesson import Trash


def press(box, label):
    [button] = [child for child in box.children if getattr(child, "description", "") == label]
    button.click()


def test_stepping_stays_inside_the_run():
    stepper = Trash().stepper
    press(stepper.controls, "Back")
    assert stepper.index == 0
    for _ in range(20):
        press(stepper.controls, "Next round")
    press(stepper.controls, "Forward")
    assert stepper.step.kind == "end"


def test_a_shorter_game_opens_at_its_start():
    stepper = Trash(8, 10).stepper
    stepper.go(3000)
    stepper.settings.children[1].value = 1
    assert stepper.position.value == f"1 of {len(stepper.steps)}"
    assert stepper.screen.value.count('class="dm-spot dm-slot') == 8


def test_playing_ends_with_the_run_and_ignores_a_late_tick():
    stepper = Trash().stepper
    stepper.go(len(stepper.steps) - 2)
    press(stepper.controls, "Play")
    stepper.clock.value += 1
    assert (stepper.step.kind, stepper.play.description) == ("end", "Play")
    stepper.restart()
    stepper.clock.value += 1
    assert stepper.index == 0


def test_the_quiz_judges_each_answer():
    lesson = Trash(2, 6, 86)
    press(lesson.quiz.box, "1")
    assert "No card is in hand" in lesson.quiz.reply.value
    lesson.stepper.go(1)
    press(lesson.quiz.box, str(lesson.stepper.step.scene.hand.number))
    assert "✓ Yes" in lesson.quiz.reply.value
    press(lesson.quiz.box, "Discard")
    assert "✗ No" in lesson.quiz.reply.value
    assert "1 of 2 right" in lesson.quiz.reply.value


def test_the_editor_refuses_what_is_not_a_grid():
    with pytest.raises(ValueError, match="16 digits"):
        Editor("1234")


def seated(name="", players=3):
    lesson = Patjack(players)
    lesson.name.value, lesson.seated.value = name, True
    lesson.bet()  # The first press goes to the guest's turn.
    return lesson


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("", "whole number"),
        ("ten", "whole number"),
        ("10.5", "whole number"),
        ("9" * 5000, "whole number"),
        ("0", "smallest bet is $10"),
        ("-10", "smallest bet is $10"),
        ("15", "steps of $10"),
        ("110", "only $100"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_bet_gets_its_reason(typed, reason):
    lesson = seated()
    lesson.amount.value = typed
    lesson.bet()
    assert reason in lesson.reply.value
    assert lesson.stepper.steps[-1].scene.game == 1


def test_a_guest_can_go_all_in_until_the_match_ends():
    lesson = seated()
    while (last := lesson.stepper.steps[-1]).kind == "ask":
        lesson.stepper.go(len(lesson.stepper.steps) - 1)
        lesson.amount.value = f" ${last.scene.seats[0].money} "
        lesson.bet()
        assert lesson.stepper.step.scene.seats[0].bet == last.scene.seats[0].money
    lesson.bet()
    assert "no more bets" in lesson.reply.value


@pytest.mark.parametrize("name", ['<img src=x>"', r"_$\nope$", "王芳", "Bear"])
@pytest.mark.filterwarnings("error")
def test_a_name_stays_text(name):
    lesson = seated(name)
    lesson.bet()
    lesson.draw_plot()
    assert [seat.name for seat in lesson.stepper.step.scene.seats].count(name) == 1
    for page in (lesson.plot.value, *map(patjack_view, lesson.stepper.steps)):
        assert escape(name) in page
        assert "<img src=x" not in page


def test_the_experiment_stops_when_told():
    experiment = Experiment()
    experiment.wanted.value = 1000
    experiment.start()
    experiment.stopping.set()
    experiment.thread.join()
    assert "Stopped" in experiment.result.value
    assert experiment.bar.value < 1000
