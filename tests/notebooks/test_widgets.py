"""The widgets as the kernel sees them. The browser tests see that they are drawn."""

import re
from html import escape
from io import BytesIO

import pytest
from matplotlib.image import imread
from walkthrough.findings import marked
from walkthrough.patjack.lesson import Patjack
from walkthrough.patjack.plots import plot_money
from walkthrough.patjack.rules import match
from walkthrough.patjack.view import view as patjack_view
from walkthrough.sudoku.lesson import Editor, Trials
from walkthrough.sudoku.plots import plot_waits
from walkthrough.trash.lesson import Trash
from walkthrough.trash.plots import plot_game_lengths


def press(box, label):
    [button] = [child for child in box.children if getattr(child, "description", "") == label]
    button.click()


def test_stepping_stays_inside_the_run():
    stepper = Trash().stepper
    press(stepper.controls, "Back")
    assert stepper.index == 0
    stepper.go(10**6)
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


def seated(name="", players=3, seed=1):
    lesson = Patjack(players, seed)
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
    while (last := lesson.stepper.step).kind == "ask":
        lesson.amount.value = f" ${last.scene.seats[0].money} "
        lesson.bet()
        assert lesson.stepper.step.scene.seats[0].bet == last.scene.seats[0].money
        lesson.bet()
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


def test_restart_lets_a_bust_guest_play_again():
    lesson = seated()
    while lesson.waiting():
        lesson.amount.value = str(lesson.stepper.step.scene.seats[0].money)
        lesson.bet()
        lesson.bet()
    assert lesson.stepper.step.says.startswith("Guest has $0")
    press(lesson.stepper.controls, "Restart")
    lesson.bet()
    lesson.amount.value = "20"
    lesson.bet()
    assert lesson.stepper.step.says.startswith("Guest bets $20 out of $100")


def test_the_step_count_is_the_same_whatever_the_hidden_cards():
    positions, outcomes = set(), set()
    for seed in range(12):
        lesson = seated(seed=seed)
        lesson.amount.value = "100"
        lesson.bet()
        positions.add((lesson.stepper.position.value, lesson.stepper.slider.max))
        press(lesson.stepper.controls, "Next game")
        outcomes.add(lesson.stepper.step.scene.seats[0].money)
    assert outcomes == {0, 100, 200}
    assert positions == {("4 of 4 so far", 4)}


def test_playing_waits_at_the_guests_turn():
    lesson = seated()
    press(lesson.stepper.controls, "Restart")
    press(lesson.stepper.controls, "Play")
    for _ in range(5):
        lesson.stepper.clock.value += 1
    assert (lesson.stepper.step.kind, lesson.stepper.play.description) == ("ask", "Play")


def test_next_record_says_when_there_is_none():
    stepper = Trials(seed=1).stepper
    records = [index for index, step in enumerate(stepper.steps) if step.kind == "record" and index]
    for index in records:
        press(stepper.controls, "Next record")
        assert (stepper.index, "There is no" in stepper.screen.value) == (index, False)
    press(stepper.controls, "Next record")
    assert stepper.index == records[-1]
    assert "There is no next record" in stepper.screen.value


def test_the_size_box_says_what_it_sets():
    stepper = Trash().stepper
    [box] = [each for each in stepper.settings.children if each.description == "Starting slots"]
    box.value = 7
    assert [len(layout.cards) for layout in stepper.step.scene.layouts] == [7, 7]


@pytest.mark.parametrize(
    ("allowed", "did", "left", "right"),
    [
        ("returns '1:0, 2:7'", "returns '1:0,2:7'", [" "], []),
        ("prints\nDiscarding A5", "prints\nmy turn\nDiscarding 5A\nbye", ["A5"], ["5A"]),
        ("prints\nPlaying B2\nDiscarding A5", "prints\nDiscarding A5", ["Playing B2"], []),
        ("takes the bet", "<b>", ["takes the bet"], ["&lt;b&gt;"]),
    ],
)
def test_only_the_difference_is_marked(allowed, did, left, right):
    assert [re.findall("<mark>(.*?)</mark>", side) for side in marked(allowed, did)] == [left, right]


@pytest.mark.parametrize(
    "plot",
    [
        lambda: plot_game_lengths(1, 2),
        lambda: plot_waits([5, 9], 7.0),
        lambda: plot_money(match(5, 1)),
    ],
    ids=["trash", "sudoku", "patjack"],
)
def test_a_plot_reads_on_light_and_dark_paper(plot):
    pixels = imread(BytesIO(plot().png)).reshape(-1, 4)
    assert (pixels[:, 3] == 0).mean() > 0.4, "It has a background of its own."
    ink = pixels[pixels[:, 3] == 1, :3]
    light = ((ink + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    # The contrast, as WCAG measures it, with JupyterLab's white and its #111.
    assert min(1.05 / (light.max() + 0.05), (light.min() + 0.05) / 0.0556) > 3.5
