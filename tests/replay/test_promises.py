"""A replay holds nothing secret, changes no mark, and is not believed until it has been checked."""

import json

import msgspec
import pytest
from msgspec.structs import replace

from autograder.gradebook.record import make_record
from autograder.replay import illustrator as replayer
from autograder.replay import recording
from autograder.reports.feedback import feedback_page
from tests.replay.shown import Shown

ALL_WRONG = """
def total(numbers):
    return numbers[0]

def mean(numbers):
    return total(numbers) // len(numbers) + 1

def ask(source):
    read = source.read
    return read()

class Stack:
    def __init__(self):
        self.size = 1

    def push(self, value):
        self.size += 1
"""


def replays(result):
    return {item.id: each.replay for item in result.items for each in item.failures if each.replay}


@pytest.fixture(scope="module")
def result(mark):
    return mark(ALL_WRONG)


def test_no_replay_holds_a_line_or_value_of_a_test_or_the_reference(result):
    found = {id: Shown(packed) for id, packed in replays(result).items()}
    assert set(found) == {"total", "mean", "ask", "inside", "Stack"}
    for shown in found.values():
        assert not any(word in shown.text.lower() for word in ("secret", "777000", "reference", "assert"))
    for id in ("ask", "inside"):
        assert found[id].calls == ["ask"]
        assert found[id].variables(-1) == {"source": "<from the test>", "read": "<from the test>"}


def test_a_mark_that_was_earned_with_stand_ins_has_no_replay(marker_for):
    tests = """
    @item("one")
    def test_one(ex):
        assert ex.one() == 1

    @item("twice")
    @pytest.mark.parametrize("n", [1, 2])
    def test_twice(ex, n):
        assert ex.twice(n) == 2 * n
    """
    source = "def one():\n    return {}\n\ndef twice(n):\n    return one() * {}\n"
    items = {"one": 'functions = ["one()"]', "twice": 'functions = ["twice(n)"]'}
    result = marker_for(items, source.format(1, "2 * n"), tests, replays=True)(source.format(0, "2"))
    assert result.items[1].given == ("one",) and result.items[1].failures
    assert set(replays(result)) == {"one"}


def test_the_result_is_otherwise_the_same_without_replays(result, marker_with):
    with marker_with() as mark:
        plain = mark(ALL_WRONG)
    bare = [
        replace(item, failures=tuple(replace(each, replay="") for each in item.failures))
        for item in result.items
    ]
    assert bare == list(plain.items) and not replays(plain)
    assert "<script" not in feedback_page(make_record(plain))


def test_correct_work_is_never_run_again(mark, monkeypatch):
    tried = []
    monkeypatch.setattr(
        replayer._ReplayMaker, "_replay", lambda _, failed, shown: tried.append(failed.attempt.item.id) or ""
    )
    result = mark("")
    assert result.total == result.max and tried == []
    mark("def count_to(n):\n    return 0")
    assert tried == ["count_to"]


@pytest.mark.parametrize("public", [True, False])
def test_a_near_miss_shows_no_call_so_only_a_public_test_is_replayed(marker_for, public):
    tests = '@item("Box")\ndef test_box(ex):\n    assert ex.Box(7).Size == 7\n'
    source = "class Box:\n    def __init__(self, n):\n        self.Size = n\n"
    items = {"Box": 'functions = ["Box.__init__(n)"]'}
    mark = marker_for(items, source, tests, public=public, near_miss=0.75, replays=True)
    [failure] = mark(source.replace("Size", "size")).items[0].failures
    assert (failure.line, failure.call, bool(failure.replay)) == (3, "", public)


def test_a_course_that_shows_no_examples_shows_no_replays(marker_with):
    with marker_with("description", replays=True) as mark:
        item = mark(ALL_WRONG, "total")
    assert item.failures and not item.failures[0].replay


def test_code_that_could_read_the_tests_gets_no_replay(mark):
    assert not replays(mark(ALL_WRONG + "\nlook = total.__globals__"))


def test_the_same_work_gets_the_same_replay(mark):
    source = """
    class Point:
        def __init__(self, x):
            self.x = x

    def total(numbers):
        points = {Point(n) for n in range(20)}
        names = str(Point(1)), object(), open(__file__ + ".txt", "w").name
    """
    first, second = (mark("\n" + source + "    # again\n" * n, "total").failures[0].replay for n in (0, 1))
    assert first == second
    assert [each["x"] for each in Shown(first).value(-1, "points")] == list(map(str, range(20)))
    assert "0x" not in Shown(first).text


def test_drawing_a_value_runs_none_of_the_students_code(mark):
    source = """
    RUN = []

    def spy(self, *args):
        RUN.append(1)
        return 1 / 0

    NAMES = "__repr__ __str__ __len__ __iter__ __eq__ __bool__ __getattribute__ items".split()
    SPIES = dict.fromkeys(NAMES, spy) | {"area": property(spy)}
    Meta = type("Meta", (type,), {"__eq__": spy, "__hash__": spy, "__name__": property(spy)})
    KINDS = [Meta("Odd", (base,), SPIES) for base in (object, list, dict, set, int, str)]
    Slotted = type("Slotted", (), {"__slots__": ("a", "b"), "__dict__": property(spy), "__getattr__": spy})

    def total(numbers):
        odd = [kind() for kind in KINDS]
        slotted = Slotted()
        slotted.a = 1
        return len(RUN)
    """
    found = Shown(mark(source, "total").failures[0].replay)
    assert found.value(-1, "odd") == [{}, [], {}, [], "0", "''"] and found.value(-1, "slotted") == {"a": "1"}
    assert found.steps[-1].value == "0"


def test_a_call_that_goes_otherwise_the_second_time_has_no_replay(mark):
    item = mark("import time\ndef total(numbers):\n    return time.perf_counter_ns()", "total")
    assert item.status == "failed" and not item.failures[0].replay


def test_trouble_in_recording_costs_only_the_replay(mark, result, monkeypatch):
    monkeypatch.setattr(replayer, "pack", lambda *_: 1 / 0)
    troubled = mark(ALL_WRONG)
    assert troubled.total == result.total and not replays(troubled)


def test_a_result_has_a_limited_number_and_size(mark, result, monkeypatch):
    monkeypatch.setattr(replayer, "MOST_REPLAYS", 2)
    assert len(replays(mark(ALL_WRONG))) == 2
    monkeypatch.setattr(replayer, "MOST_LETTERS", len(replays(result)["total"]))
    assert list(replays(mark(ALL_WRONG))) == ["total"]


def sent(**changes):
    frame = ["frame", "f", ["x"], ["1"], 1]
    step = {
        "number": 0,
        "event": "line",
        "function": 0,
        "line": 2,
        "depth": 1,
        "stack": [1],
        "value": "",
        "printed": "",
    }
    step = step | {"things": {1: frame}} | changes
    return json.dumps([[["ex.py", 1, "f", 1]], [[1, "call", 0, 1, "done", 0, [list(step.values())]]]])


@pytest.mark.parametrize(
    "changes",
    [
        {"event": "<b>"},
        {"function": 1},
        {"line": -1},
        {"stack": [2]},
        {"stack": []},
        {"value": ["x"]},
        {"printed": "x" * 6000},
        {"things": dict.fromkeys(range(1, 500), ["list", "list", [], [], 0])},
        {"things": {1: ["frame", "f", ["x"], ["1" * 2000], 1]}},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_malformed_recording_is_refused(changes):
    assert recording.read(sent())
    with pytest.raises((ValueError, msgspec.DecodeError)):
        recording.read(sent(**changes))
