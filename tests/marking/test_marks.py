"""How tests become marks, and what happens when the tests themselves are at fault."""

import math
import random
from fractions import Fraction
from textwrap import dedent

import msgspec
import pytest

from autograder.marking.results import show_mark

ECHO = "def f(x):\n    return x\n"
ONE_TEST = '@item("f")\ndef test_f(ex):\n    assert ex.f(1) == 1\n'


def test_marks_are_split_by_aspect_then_weight_then_case(marker_for):
    mark = marker_for(
        {"f": "aspects = { logic = 3, printing = 1 }"},
        ECHO,
        """
        @item("f", weight=2)
        @pytest.mark.parametrize("x", [1, 2, 3])
        def test_small(ex, x): assert ex.f(x) == x
        @item("f")
        def test_large(ex): assert ex.f(99) == 99
        @item("f")
        @pytest.mark.skip
        def test_later(ex): assert ex.f(0) == 1
        @item("f", aspect="printing")
        def test_text(ex): assert ex.f("a") == "a"
        """,
    )
    assert mark(ECHO).total == 10
    assert mark("def f(x): return 0 if x == 'a' else x").total == Fraction(15, 2)
    assert mark("def f(x): return 0 if x == 2 else x").total == 10 - Fraction(15, 2) * Fraction(2, 9)


@pytest.mark.parametrize(
    ("mark", "shown"), [("100", "100"), ("0", "0"), ("1/8", "0.13"), ("20/3", "6.67"), ("27/2", "13.5")]
)
def test_marks_are_rounded_once_with_halves_up(mark, shown):
    assert show_mark(Fraction(mark)) == shown


@pytest.mark.parametrize(
    ("source", "score", "status", "words"),
    [
        ("x = 1", 0, "missing", "f is missing"),
        ("def F(x): return x", 0, "missing", "f is spelt F on line 1. With that put right, all"),
        ("def f(x, y): return x", 0, "signature", "f takes (x, y), but the handout says (x)"),
        ("def f(y): return y", 10, "passed", "f takes (y), but the handout says (x). That cost nothing"),
        ("def f(x): raise NotImplementedError", 0, "unwritten", "not written yet"),
        ("def f(x):\n    'Doc.'\n    pass", 0, "unwritten", "not written yet"),
        ("def f(x): return 0\ndef f(x): return x", 10, "passed", "All tests pass"),
        ("f = lambda x: x", 10, "passed", "All tests pass"),
        ("Alias = list[\ndef f(x: Alias) -> Other: return x", 10, "passed", "All tests pass"),
    ],
)
def test_departures_from_the_contract_are_named(marker_for, source, score, status, words):
    [item] = marker_for({"f": 'functions = ["f(x)"]'}, ECHO, ONE_TEST)(source).items
    assert (item.score, item.status) == (score, status)
    assert words in " ".join([item.feedback, *item.details])


@pytest.mark.parametrize(
    ("source", "score"),
    [
        ("import random\ndef f(x): random.shuffle([]); return x", 0),
        ("from random import shuffle as s\ndef f(x): s([]); return x", 0),
        (
            "import random\ndef f(x):\n try: random.Random().shuffle([])\n except: pass\n return x",
            0,
        ),
        ("def shuffle(x): return x\ndef f(x): return shuffle(x)", 10),
        ("import random\nrandom.shuffle([])\ndef other(): random.shuffle([])\ndef f(x): return x", 10),
    ],
)
def test_a_forbidden_function_earns_nothing_but_only_when_the_item_uses_it(marker_for, source, score):
    assert marker_for({"f": 'forbidden = ["random.shuffle"]'}, ECHO, ONE_TEST)(source).total == score


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ('@item("f")\ndef test_f(ex): assert ex.f(1) == 2', "fails on the reference"),
        ('@item("f")\ndef test_f(ex): assert ex.f(1) == undefined', "NameError"),
        ('@item("f")\ndef test_f(ex, no_such_fixture): assert ex.f(1)', "fails on the reference"),
        ('@item("f")\ndef test_f(ex):\n    if ex.f(1) != 1: oops', "NameError"),
        ('@item("f")\ndef test_f(ex) assert', "SyntaxError"),
        ("import no_such_library", "no_such_library"),
        ('@item("g")\ndef test_f(ex): assert ex.f(1)', "needs @item"),
        ("", "has no tests"),
        ('@item("f")\ndef test_f(ex): pytest.skip()', "skipped"),
    ],
)
def test_a_broken_test_is_a_fault_for_staff_and_not_a_zero(marker_for, tests, cause):
    result = marker_for({"f": ""}, ECHO, tests)("def f(x): return 5")
    [item] = result.items
    assert (item.status, item.score, result.total) == ("fault", None, None)
    assert cause in " ".join(item.for_staff)
    assert "test_" not in item.feedback


def test_a_value_that_trips_a_sound_test_is_the_students_mistake(marker_for):
    mark = marker_for({"f": ""}, ECHO, '@item("f")\ndef test_f(ex): assert len(ex.f([1])) == 1')
    [item] = mark("def f(x): print(x)").items
    assert (item.status, item.score, item.failures[0].got) == ("failed", 0, "None")


@pytest.mark.parametrize("victim", ["getpid", "getppid"])
def test_a_process_killed_from_outside_costs_nothing(marker_for, tmp_path, victim):
    (flag := tmp_path / "kill once").touch()
    tests = f"""
        import os, signal
        @item("f")
        def test_f(ex, inside):
            if ex.f(0) == "student" and os.path.exists({str(flag)!r}):
                os.remove({str(flag)!r})
                os.kill(inside(lambda: os.{victim}())(), signal.SIGKILL)
            assert ex.f(1) == 1
    """
    assert marker_for({"f": ""}, ECHO, tests)("def f(x): return x or 'student'").total == 10
    assert not flag.exists()


def test_one_student_leaves_nothing_behind_for_the_next(marker_for):
    tests = """
        TABLE = [[1], [2]]
        @item("f")
        @pytest.mark.parametrize("pile", [[1, 2]])
        def test_f(ex, pile):
            assert pile.pop() == 2
            assert ex.f(TABLE) == [[1], [2]]
    """
    mark = marker_for({"f": ""}, ECHO, tests)
    assert mark("import math\ndef f(T): math.pi = 3; T.pop().append(7)").total == 0
    assert mark("import math\ndef f(T): return math.pi > 3 and T").total == 10


def test_chance_repeats_on_both_sides_and_the_callers_is_left_alone(marker_for):
    tests = """
        import random
        @item("f")
        @pytest.mark.parametrize("n", range(30))
        def test_f(ex, n):
            x = random.random()
            assert ex.f(x) == x
    """
    mark, state = marker_for({"f": ""}, ECHO, tests), random.getstate()
    first, second = (mark("import random\ndef f(x): return max(x, random.random())") for _ in range(2))
    assert 0 < first.total < 10
    assert first == second
    assert random.getstate() == state


def test_pytests_own_ways_work(marker_for):
    tests = """
        from helper import NAME
        class TestF:
            @item("f")
            def test_f(self, ex, monkeypatch, capsys, greeting):
                monkeypatch.setattr("builtins.input", lambda prompt: NAME)
                monkeypatch.setattr(ex, "word", lambda: greeting)
                assert ex.f() == pytest.approx(0.3)
                assert capsys.readouterr().out.endswith("Hi Ann\\n")
    """
    source = "def word(): return '?'\ndef f():\n    print(word(), input())\n    return 0.1 + 0.2"
    files = {
        "solutions/ex/hidden/helper.py": "NAME = 'Ann'",
        "solutions/ex/hidden/conftest.py": "import pytest\n@pytest.fixture\ndef greeting(): return 'Hi'",
    }
    mark, real = marker_for({"f": ""}, source, tests, files=files), input
    assert mark(source).total == 10
    assert mark(source.replace("return 0.1", "__import__('os')._exit(0)#")).total == 0
    assert input is real


def test_the_markers_pytest_settings_do_not_choose_the_tests(marker_for, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing")
    assert marker_for({"f": ""}, ECHO, ONE_TEST)(ECHO).total == 10


@pytest.mark.parametrize(
    "source",
    [
        "class C:\n    def __repr__(self): return 1\ndef f(x): return C()",
        "class C:\n    def __repr__(self): exit()\ndef f(x): return C()",
        "from fractions import Fraction\ndef f(x): return Fraction(10**5000, 3)",
        "def f(x): raise ValueError('\\ud800')",
        "def f(x, y=object()): return str(object())",
        "def f(x): raise ValueError(" + "+".join("0" * 1500) + ")",
        "raise ValueError(object())",
    ],
    ids=[
        "bad repr",
        "repr exits",
        "huge fraction",
        "surrogate",
        "address",
        "long raise",
        "address in a note",
    ],
)
def test_an_odd_value_gets_a_mark_and_feedback_that_repeats_and_can_be_stored(marker_for, source):
    tests = ONE_TEST + '@item("f")\ndef test_key(ex): assert {1: True}[ex.f(1)]'
    result = marker_for({"f": 'functions = ["f(x)"]'}, ECHO, tests)(source)
    assert result.total == 0
    assert b" at 0x" not in msgspec.json.encode([result.items, result.notes], enc_hook=str)


def test_an_expected_failure_is_left_out_like_a_skipped_test(marker_for):
    tests = """
        @item("f")
        @pytest.mark.xfail
        def test_marked(ex): assert ex.f(1) == 2
        @item("f")
        def test_called(ex): pytest.xfail()
    """
    [item] = marker_for({"f": ""}, ECHO, ONE_TEST + dedent(tests))(ECHO).items
    assert (item.score, item.tests) == (10, 1)


@pytest.mark.parametrize("accident", ["__import__('os')._exit(0)", "1 / 0"])
def test_a_patch_that_cannot_be_undone_leaves_no_other_in_the_grader(marker_for, accident):
    tests = """
        import math
        @item("f")
        def test_f(ex, monkeypatch):
            monkeypatch.setattr(math, "tau", 0)
            monkeypatch.setattr(ex.Box(), "x", 1)
            assert ex.f(1) == 1
    """
    source = ECHO + "class Box:\n    x = 0\n"
    mark = marker_for({"f": ""}, source, tests)
    assert mark(source + f"    def __setattr__(self, name, x): x or {accident}").total == 10
    assert math.tau > 6


def test_a_forgotten_breakpoint_costs_nothing(marker_for):
    assert marker_for({"f": ""}, ECHO, ONE_TEST)("def f(x):\n    breakpoint()\n    return x").total == 10


def test_a_loop_that_keeps_calling_a_spy_is_the_students_and_not_the_tests(marker_for, monkeypatch):
    monkeypatch.setattr("autograder.marking.pytest_adapter.protocol._TEST_SECONDS", 0.01)
    tests = '@item("f")\ndef test_f(ex): assert ex.f(lambda: 1) == 1'
    mark = marker_for({"f": "cpu_seconds = 0.1"}, "def f(spy): return spy()", tests)
    assert mark("def f(spy):\n    while True: spy()").total == 0
