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


def watched(*size):
    lesson = Trash(*size)
    lesson.quiz.waits.value = False
    return lesson


def test_stepping_stays_inside_the_run():
    stepper = watched().stepper
    press(stepper.controls, "Back")
    assert stepper.index == 0
    stepper.go(10**6)
    press(stepper.controls, "Forward")
    assert stepper.step.kind == "end"


def test_a_shorter_game_opens_at_its_start():
    stepper = watched(8, 10).stepper
    stepper.go(3000)
    stepper.settings.children[1].value = 1
    assert stepper.position.value == f"1 of {len(stepper.steps)}"
    assert stepper.screen.value.count('class="dm-spot dm-slot') == 8


def test_playing_ends_with_the_run_and_ignores_a_late_tick():
    stepper = watched().stepper
    stepper.go(len(stepper.steps) - 2)
    press(stepper.controls, "Play")
    stepper.clock.value += 1
    assert (stepper.step.kind, stepper.play.description) == ("end", "Play")
    stepper.restart()
    stepper.clock.value += 1
    assert stepper.index == 0


def test_the_editor_refuses_what_is_not_a_grid():
    with pytest.raises(ValueError, match="16 digits"):
        Editor("1234")


def seated(name="", players=3, seed=1):
    lesson = Patjack(players, seed)
    lesson.name.value, lesson.seated.value = name, True
    lesson.act()  # The first press goes to the guest's turn.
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
    lesson.act()
    assert reason in lesson.reply.value
    assert lesson.stepper.steps[-1].scene.game == 1


def all_in(lesson):
    """Plays to the end with the guest's one button. Yields their money before each bet, once it is made."""
    while lesson.action.description != "Play again":
        money, betting = lesson.stepper.step.scene.seats[0].money, lesson.waiting()
        lesson.amount.value = f" ${money} "
        lesson.action.click()
        if betting:
            yield money


def test_a_guest_is_told_what_each_bet_won():
    results = set()
    for seed in range(12):
        lesson = seated(players=2, seed=seed)
        for before in all_in(lesson):
            guest, other = lesson.stepper.step.scene.seats
            result = {2 * before: f"won ${before}", before: "stood pat", 0: f"lost ${before}"}[guest.money]
            assert f"You {result}." in lesson.reply.value
            assert f"was {guest.total}, against Ant&#x27;s {other.total}." in lesson.reply.value
            results.add(result.split()[0])
        assert "You are bust" in lesson.reply.value
    assert results == {"won", "lost", "stood"}


def test_the_last_player_left_is_told_so():
    lesson = seated(players=2, seed=3)
    while lesson.action.description != "Play again":
        lesson.act()
    money = lesson.stepper.step.scene.seats[0].money
    assert f"You won the match, with ${money}." in lesson.reply.value


def test_the_result_is_still_there_at_the_next_bet_but_not_before_the_reveal():
    lesson = seated()
    lesson.act()
    result = re.search(r"<b>You (.*?)</b>", lesson.reply.value)[1]
    lesson.act()
    assert f"In the last game you {result}" in lesson.reply.value
    lesson.stepper.go(3)
    assert lesson.reply.value == ""


def test_a_guest_is_never_dealt_a_game_that_they_have_seen():
    def first_cards(steps):
        return tuple(seat.cards for seat in steps[1].scene.seats)

    lesson = Patjack(5, 1)
    deals = [first_cards(lesson.stepper.steps)]
    for start_again in (
        lambda: setattr(lesson.seated, "value", True),
        lambda: press(lesson.stepper.controls, "Restart"),
        lambda: setattr(lesson.name, "value", "Owl"),
    ):
        start_again()
        lesson.act()
        deals.append(first_cards(lesson.stepper.steps))
    assert len(set(deals)) == 4


@pytest.mark.parametrize("name", ['<img src=x>"', r"_$\nope$", "王芳", "Bear"])
@pytest.mark.filterwarnings("error")
def test_a_name_stays_text(name):
    lesson = seated(name)
    lesson.act()
    lesson.draw_plot()
    assert [seat.name for seat in lesson.stepper.step.scene.seats].count(name) == 1
    for page in (lesson.plot.value, *map(patjack_view, lesson.stepper.steps)):
        assert escape(name) in page
        assert "<img src=x" not in page


def test_a_bust_guest_can_play_again():
    lesson = seated()
    list(all_in(lesson))
    assert lesson.stepper.step.says.startswith("Guest has $0")
    lesson.act()
    lesson.act()
    assert lesson.waiting()
    assert lesson.stepper.step.scene.seats[0].money == 100


def test_the_step_count_is_the_same_whatever_the_hidden_cards():
    positions, outcomes = set(), set()
    for seed in range(12):
        lesson = seated(seed=seed)
        positions.add((lesson.stepper.position.value, lesson.stepper.slider.max))
        lesson.amount.value = "100"
        lesson.act()
        outcomes.add(lesson.stepper.step.scene.seats[0].money)
    assert outcomes == {0, 100, 200}
    assert positions == {("3 of 3 so far", 3)}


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
    stepper = watched().stepper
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
