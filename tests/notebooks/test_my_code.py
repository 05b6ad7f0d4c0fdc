"""The panels that run the student's own file, through the real sandbox."""

import re
import time
from itertools import chain
from pathlib import Path

import pytest
from walkthrough.run import Run
from walkthrough.stepper import note
from walkthrough.trash import lesson as trash

import autograder
from autograder.course.faults import load_faults
from tests.notebooks.lesson_runs import (
    COURSE,
    LESSONS,
    PARTS,
    chapter,
    reference_with,
    run,
    saved,
    verdicts,
    with_fault,
)
from tests.replay.shown import unpack

CORRECT = [(name, path) for name, part in PARTS.items() for path in part.correct_solutions]

# Each single step of these is allowed. Only statistics show the fault, or a call that no game makes.
NO_WRONG_STEP = {
    "swaps with any index",
    "never leaves a card in its place",
    "returns inside the loop",
    "calls random.shuffle",
    "always lets the first player start",
    "shows the current player's table",
    "never draws a 4",
    "rounding favours 2 and 3",
    "shuffles 1 to 4 in each row",
    "deals from the top without shuffling",
    "the last card is never picked early",
    "seats a 27th player",
    # The lesson does not know the figures.
    "swaps the base and the power",
    "counts each solution twice",
    "gives the wait for all 25",
}
# Some faults need a larger table, or other luck, than the first click's.
SIZES = {"trash": {"players": 8, "rounds": 8}, "sudoku": {}, "patjack": {"players": 26}}
FAULTS = [
    (name, fault)
    for name, part in PARTS.items()
    for fault in load_faults(part)
    if fault.name not in NO_WRONG_STEP
]


@pytest.fixture(autouse=True)
def in_the_notebooks_folder(monkeypatch):
    monkeypatch.chdir(COURSE.root / "notebooks")


@pytest.mark.parametrize("part", LESSONS)
def test_the_reference_is_green_and_every_function_is_called(part):
    panel = run(part, PARTS[part].reference)
    assert "✓ Your code kept to the rules" in panel.status.value
    assert f"Read solutions/{part}/{part}.py." in panel.status.value
    called = {finding.function for step in panel.stepper.steps for finding in step.findings}
    owned = [name.partition("(")[0] for item in PARTS[part].items for name in item.functions or ()]
    assert called == {name.removesuffix(".__init__").rpartition(".")[2] for name in owned}
    if part == "sudoku":
        assert "cannot tell whether TotalGrids, CountSolutions and ExpectedTrials" in panel.status.value


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(("part", "path"), CORRECT, ids=[f"{name}-{path.stem}" for name, path in CORRECT])
def test_a_correct_solution_takes_no_wrong_step(part, path, seed):
    panel = run(part, path, seed)
    assert verdicts(panel) == {"right"}, panel.stepper.step.findings
    assert "✓ Your code kept to the rules" in panel.status.value


OPEN_CHOICES = {
    "a key of their own": (
        "trash",
        0,
        "_new, _view = newGame, viewGame\n"
        "newGame = lambda *size: _new(*size) | {'mine': ''}\n"
        "viewGame = lambda G, i: _view(G, i) + G['mine']",
    ),
    "an extra printed line": (
        "trash",
        0,
        "_turn = playTurn\nplayTurn = lambda c, T: print('mine') or _turn(c, T)",
    ),
    "play ends with exit()": ("trash", 1, "_play = play\ndef play(*size):\n    _play(*size)\n    exit()"),
    "Main is a method": ("sudoku", 2, "Sudoku.Main = lambda self, n=25, main=Main: main(n)\ndel Main"),
    "numbers that may be sums": (
        "patjack",
        2,
        "import random\n_deal = Patjack.DealCards\n"
        "Patjack.DealCards = lambda self: print('Lucky:', random.randint(11, 19), 12, 14) or _deal(self)",
    ),
}


@pytest.mark.parametrize(("part", "number", "ending"), OPEN_CHOICES.values(), ids=OPEN_CHOICES)
def test_an_open_choice_is_not_wrong(part, number, ending, tmp_path):
    done = chapter(part, number, reference_with(tmp_path, part, ending))
    assert {finding.verdict for finding in done.findings} == {"right"}, done.findings[-1]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("part", "size"),
    [
        ("trash", {"players": 1, "rounds": 1}),
        ("trash", {"players": 8, "rounds": 10}),
        ("patjack", {"players": 2}),
        ("patjack", {"players": 26}),
    ],
    ids=str,
)
def test_the_smallest_and_largest_games_fit_the_sandbox(part, size):
    assert verdicts(run(part, PARTS[part].reference, **size)) == {"right"}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("part", "fault"), FAULTS, ids=[f"{fault.item}: {fault.name}" for _, fault in FAULTS]
)
def test_a_seeded_fault_stops_the_run_in_its_own_item(part, fault, tmp_path):
    path = saved(tmp_path, part, fault.source)
    tries = chain([{}], ({"seed": seed, **size} for seed in range(2, 12) for size in (SIZES[part], {})))
    panel = next(panel for each in tries if "wrong" in verdicts(panel := run(part, path, **each)))
    *before, last = [finding for step in panel.stepper.steps for finding in step.findings]
    assert last.verdict == "wrong"
    [item] = [item for item in PARTS[part].items if item.id == fault.item]
    assert last.function in re.findall(r"\w+", " ".join([item.id, *item.functions]))
    assert {finding.verdict for finding in before} <= {"right", "possible"}
    assert panel.stepper.step is panel.stepper.steps[-1]
    assert "The rules allow" in panel.stepper.screen.value
    [view] = panel.replay.children
    replay = unpack(view.replay)
    replayed = {str(replay.views[step.function]) for step in replay.steps[replay.calls[-1] :]}
    assert re.search(rf"def ({last.function}|__init__)\(", " ".join(replayed))


def test_a_chain_that_stops_early_halts_at_its_second_placement(tmp_path):
    wrong = chapter("trash", 0, with_fault(tmp_path, "trash", "places one card only")).steps
    right = chapter("trash", 0, PARTS["trash"].reference).steps
    second = next(at for at in range(1, len(right)) if right[at - 1].kind == right[at].kind == "place")
    assert [step.scene for step in wrong] == [step.scene for step in right[: second + 1]]


@pytest.mark.parametrize("part", LESSONS)
@pytest.mark.parametrize("empty", [False, True], ids=["stub", "empty file"])
def test_unwritten_work_is_not_yet(part, empty, tmp_path):
    panel = run(
        part, saved(tmp_path, part, "x = 1\n" if empty else PARTS[part].stub.read_text(encoding="utf-8"))
    )
    assert "wrong" not in verdicts(panel)
    assert "○ Not yet" in panel.status.value


def test_the_lesson_stands_in_for_one_unwritten_function(tmp_path):
    panel = run("trash", reference_with(tmp_path, "trash", "def dealTables(*_): raise NotImplementedError"))
    assert [step.kind for step in panel.stepper.steps].count("end") == 1
    assert "Waiting for you to write dealTables and play, or" in panel.status.value


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("input()", "input()"),
        ("raise SystemExit", "exit()"),
        ("return 1 / 0", "ZeroDivisionError"),
        ("return T.nothing", "AttributeError"),
        ("return '<script>'", "&lt;script&gt;"),
    ],
)
def test_an_accident_is_shown_and_the_next_click_reads_the_fix(body, words, tmp_path):
    panel = run(
        "trash", reference_with(tmp_path, "trash", f"def unfilled(T):\n    {body}\n"), players=1, rounds=1
    )
    assert "leaves the rules, in unfilled" in panel.status.value
    assert words in panel.stepper.screen.value
    reference_with(tmp_path, "trash", "def play(*_): raise NotImplementedError")
    panel.stepper.load()
    panel.background.wait()
    assert re.search(r"Right so far: [^.]*unfilled", panel.status.value)


@pytest.mark.parametrize("junk", ["None", "[[1, [2]], {}]", "object()"])
@pytest.mark.parametrize(
    ("part", "name", "template"),
    [
        *[("trash", name, "{name} = lambda *_: {junk}") for name in ("newGame", "dealTables", "playTurn")],
        ("sudoku", "Initialize", "Sudoku.{name} = lambda self: setattr(self, 'S', {junk})"),
        ("patjack", "AddPlayer", "Patjack.{name} = lambda self, _: setattr(self, 'firstPlayer', {junk})"),
        ("patjack", "DealCard", "Deck.{name} = lambda self: {junk}"),
    ],
)
def test_a_value_of_any_shape_is_a_wrong_step_and_not_a_crash(part, name, template, junk, tmp_path):
    panel = run(part, reference_with(tmp_path, part, template.format(name=name, junk=junk)))
    assert f"leaves the rules, in {name}." in panel.status.value


def test_a_ring_that_is_too_long_is_not_drawn_as_if_it_ended(tmp_path):
    panel = run("patjack", reference_with(tmp_path, "patjack", "Patjack.RemoveBusted = lambda self: None"))
    assert "Ant → Bear → Crow → Deer → …" in re.sub("<[^>]*>", "", panel.stepper.screen.value)


def test_a_missing_file_is_named(tmp_path):
    assert "nowhere.py does not exist" in run("trash", tmp_path / "nowhere.py").status.value


def test_the_default_file_and_a_relative_path_start_from_the_root():
    for path in (None, "coursework/sudoku/sudoku.py"):
        assert chapter("sudoku", 1, path and Path(path)).file == "coursework/sudoku/sudoku.py"


def test_a_long_run_shows_progress_and_can_be_stopped_and_started_again(tmp_path):
    panel = trash.run_my_code(
        reference_with(
            tmp_path, "trash", "def newGame(*_):\n    import threading\n    threading.Event().wait()"
        )
    )
    panel.stepper.load()
    stuck, deadline = panel.background.thread, time.monotonic() + 60
    while "Your functions, step 1" not in panel.status.value and time.monotonic() < deadline:
        time.sleep(0.01)
    assert "Your functions, step 1" in panel.status.value
    assert panel.bar.layout.display is None
    panel.stop()
    assert "Stopped." in panel.status.value
    reference_with(tmp_path, "trash", "def createDeck(*_): return []")
    panel.stepper.load()
    panel.background.wait()
    stuck.join()  # What it found must not replace the later run.
    assert "leaves the rules, in createDeck" in panel.status.value
    assert panel.bar.layout.display == "none"


@pytest.mark.parametrize(
    ("part", "old", "new", "words"),
    [
        ("sudoku", "# END SOLUTION\n\n    def Init", "raise NotImplementedError\n\n    def Init", "raise"),
        ("sudoku", "def __init__", "def _init_", "_init_"),
        ("trash", "def showScores", "def showscores", "showscores"),
        ("trash", "import random\n", "import Random\n", "Random"),
        ("sudoku", "def TotalGrids", "def unused(:\n    pass\n\n\ndef TotalGrids", "syntax"),
    ],
    ids=["raise left below", "_init_", "wrong case", "import Random", "syntax error never reached"],
)
def test_a_slip_comes_first_with_its_line(part, old, new, words, tmp_path):
    source = PARTS[part].reference.read_text(encoding="utf-8")
    assert old in source
    path = saved(tmp_path, part, source.replace(old, new, 1))
    panel = run(part, path)
    with autograder.open_work(part, path) as work:
        mistake = next(note for note in work.notes if note.mistake)
    assert words in mistake.text
    assert f"{mistake.line}" in mistake.text
    assert panel.status.value.startswith(note("wrong", "✗ Fix this first.", mistake.text))
    assert not re.search("dm-right|not yet", panel.status.value, re.IGNORECASE)
    assert "not yet" not in verdicts(panel)


def test_only_a_wrong_step_is_recorded_and_the_next_run_takes_it_away(tmp_path, monkeypatch):
    panel = run("sudoku", reference_with(tmp_path, "sudoku", "Sudoku.VerifySolution = lambda self: 0 > 1"))
    [view] = panel.replay.children
    assert "lambda self: 0 > 1" in str(unpack(view.replay))
    reference_with(tmp_path, "sudoku", "")
    monkeypatch.setattr(Run, "replay", lambda *_: pytest.fail("Correct work was recorded."))
    panel.stepper.load()
    panel.background.wait()
    assert "✓ Your code kept to the rules" in panel.status.value
    assert panel.replay.children == ()
