"""The panels that run the student's own file, through the real sandbox."""

import re
from itertools import chain
from pathlib import Path

import pytest
from walkthrough.my_work import CheckMyWork
from walkthrough.patjack import lesson as patjack
from walkthrough.sudoku import lesson as sudoku
from walkthrough.sudoku.experiment import Experiment
from walkthrough.trash import lesson as trash

from autograder.course.faults import load_faults
from autograder.course.layout import load_course

COURSE = load_course(Path(__file__).parents[2])
LESSONS = {"trash": trash, "sudoku": sudoku, "patjack": patjack}
PARTS = {name: COURSE.part(name) for name in LESSONS}
CORRECT = [(name, path) for name, part in PARTS.items() for path in part.correct_solutions]

# What the stepper never calls.
NOT_STEPPED = {"play", "expected", "main", "interface"}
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
}
# Some faults need a larger table, or other luck, than the first click's.
SIZES = {"trash": {"players": 8, "rounds": 8}, "sudoku": {}, "patjack": {"players": 26}}
FAULTS = [
    (name, fault)
    for name, part in PARTS.items()
    for fault in load_faults(part)
    if fault.item not in NOT_STEPPED and fault.name not in NO_WRONG_STEP
]


@pytest.fixture(autouse=True)
def in_the_notebooks_folder(monkeypatch):
    monkeypatch.chdir(COURSE.root / "notebooks")


def run(part, path=None, seed=1, **size):
    panel = LESSONS[part].run_my_code(path, **size)
    panel.stepper.seed.value = seed  # A new seed starts a run by itself.
    if not panel.status.value:
        panel.stepper.load()
    return panel


def verdicts(panel):
    return {finding.verdict for step in panel.stepper.steps for finding in step.findings}


def saved(folder, part, source):
    path = folder / f"{part}.py"
    path.write_text(source, encoding="utf-8")
    return path


def reference_with(folder, part, ending):
    return saved(folder, part, PARTS[part].reference.read_text(encoding="utf-8") + "\n" + ending)


@pytest.mark.parametrize(("part", "path"), CORRECT, ids=[f"{name}-{path.stem}" for name, path in CORRECT])
def test_a_correct_solution_takes_no_wrong_step(part, path):
    panel = run(part, path)
    assert verdicts(panel) == {"right"}, panel.stepper.step.findings
    assert "✓ Your code kept to the rules" in panel.status.value


@pytest.mark.parametrize(
    ("part", "ending"),
    [
        (
            "trash",
            "_new, _view = newGame, viewGame\n"
            "newGame = lambda *size: _new(*size) | {'mine': ''}\n"
            "viewGame = lambda G, i: _view(G, i) + G['mine']",
        ),
        ("trash", "_turn = playTurn\ndef playTurn(c, T):\n    print('my turn')\n    return _turn(c, T)"),
    ],
    ids=["a key of their own", "an extra printed line"],
)
def test_an_open_choice_is_not_wrong(part, ending, tmp_path):
    assert verdicts(run(part, reference_with(tmp_path, part, ending))) == {"right"}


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
    assert {finding.verdict for finding in before} <= {"right"}
    assert panel.stepper.step is panel.stepper.steps[-1]
    assert "The rules allow" in panel.stepper.screen.value


def test_a_chain_that_stops_early_halts_at_its_second_placement(tmp_path):
    [fault] = [fault for _, fault in FAULTS if fault.name == "places one card only"]
    wrong = run("trash", saved(tmp_path, "trash", fault.source)).stepper.steps
    right = run("trash", PARTS["trash"].reference).stepper.steps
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
    assert panel.stepper.steps[-1].kind == "end"
    assert "Waiting for you to write dealTables, or" in panel.status.value


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("input()", "input()"),
        ("raise SystemExit", "exit()"),
        ("return 1 / 0", "ZeroDivisionError"),
        ("return (", "SyntaxError"),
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
    reference_with(tmp_path, "trash", "")
    panel.stepper.load()
    assert verdicts(panel) == {"right"}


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


def test_a_missing_file_is_named(tmp_path):
    panel, check = run("trash", tmp_path / "nowhere.py"), CheckMyWork("trash", tmp_path / "nowhere.py")
    check.check()
    assert "nowhere.py does not exist" in panel.status.value
    assert "nowhere.py does not exist" in check.report.value


def test_check_my_work_shows_each_rubric_item(tmp_path):
    path = reference_with(tmp_path, "trash", "def showScores(nplayers, S): return '0'")
    panel = CheckMyWork("trash", f'"{path}"')  # As Windows copies a path.
    panel.check()
    lines = dict(
        zip([item.id for item in PARTS["trash"].items], panel.report.value.split("<details")[1:], strict=True)
    )
    assert "✓ passed" in lines["playTurn"]
    assert "✗ failed" in lines["showScores"]
    assert "<span>expected</span><pre>&#x27;1:" in lines["showScores"]


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("def ExpectedTrials(): return 16", "16, is outside the band"),
        ("del ExpectedTrials\nSudoku.ExpectedTrials = lambda self: 16", "16, is outside the band"),
        ("def ExpectedTrials(): raise NotImplementedError", "Once you have written"),
        ("def ExpectedTrials(): pass", "did not return a number"),
        ("def ExpectedTrials(): return float('nan')", "did not return a number"),
    ],
)
def test_the_experiment_is_set_beside_the_students_theory(ending, words, tmp_path):
    experiment = Experiment(reference_with(tmp_path, "sudoku", ending))
    experiment.run(wanted=2, seed=1)
    assert "Found 2 solutions" in experiment.result.value
    assert words in experiment.result.value
    assert "<img" in experiment.result.value


def test_the_first_search_does_not_cast_doubt_on_the_right_answer():
    experiment = Experiment(PARTS["sudoku"].reference)
    experiment.run(experiment.wanted.value, experiment.seed.value)
    assert "is inside the band" in experiment.result.value
