"""Feedback on a module or a program leads to the mistake, and has no hint that does not fit."""

import pytest

from autograder.course.layout import bundled_root, load_course
from autograder.intake.records import Submission
from autograder.marking.feedback import hints
from autograder.marking.marker import Marker
from autograder.reports.terminal import Screen, item_lines
from tests.examples import example

REFERENCE = "def f(n):\n    print('Start')\n    print(f'Drawing {n} from deck')\n    return [n]\n"
TESTS = """
    @item("f")
    def test_f(ex, console):
        assert ex.f(2) == [2]
        assert "from deck" in console.printed
        console.expect_lines("Start", "Drawing 2 from deck", among_others=True)
"""


@pytest.fixture
def mark(marker_for):
    marker = marker_for({"f": 'functions = ["f(n)"]'}, REFERENCE, TESTS, public=True)
    return lambda source: marker(source).items[0]


def test_an_error_in_a_helper_also_gives_the_line_that_led_there(mark):
    helpers = "def inner(n):\n    {}\ndef middle(n):\n    return inner(n)\ndef f(n):\n    return middle(n)\n"
    for body in ("return n[0]", "while True: pass"):
        item = mark(helpers.format(body))
        failure = item.failures[0]
        assert (failure.line, failure.caller.line, failure.caller.function) == (2, 6, "f")
    assert "  Called at ex.py, line 6, in f\n            return middle(n)" in "\n".join(
        item_lines(item, Screen())
    )
    recursive = "def f(n):\n    if n:\n        return f(n - 1)\n    return [1 / n for _ in 'a']\n"
    assert mark(recursive).failures[0].caller is None


def test_a_misspelt_name_gets_a_suggestion_and_no_path(mark):
    assert mark("def f(n):\n    cards = []\n    cards.apend(n)").failures[0].hints == (
        "Did you mean `append`?",
    )
    failure = mark("def f(n):\n    from random import shufle").failures[0]
    assert failure.message == "It raised ImportError: cannot import name 'shufle' from 'random'"
    assert failure.hints == ("Did you mean `shuffle`?",)


def test_a_none_is_put_down_only_to_a_call_that_the_failing_line_uses(mark):
    def hints_for(source):
        return " ".join(mark(source).failures[0].hints)

    elsewhere = "def g(xs):\n    ys = xs.sort()\ndef f(n):\n    ys = None\n    return ys[0]"
    assert hints_for(elsewhere) == ""
    library = "import operator\ndef f(n):\n    m = operator.add(n, 1)\n    return {}.get(n)[m]"
    assert hints_for(library) == ""
    passed_on = "def g(xs):\n    return xs[0]\ndef f(n):\n    ys = [n].sort()\n    return g(ys)"
    assert hints_for(passed_on).startswith("Line 4 gets None: sort")
    assert hints_for("def g(): pass\ndef f(n):\n    return g()[0]").startswith("Line 3 gets None from g")


def test_a_wrong_printed_line_is_picked_out(mark):
    def failure_for(line):
        return mark(f"def f(n):\n    print('Start\\nchat\\n{line}\\nmore')\n    return [n]").failures[0]

    failure = failure_for("Drawing 3 from deck")
    assert (failure.expected, failure.got, failure.hints) == (
        "Drawing 2 from deck",
        "Drawing 3 from deck",
        (),
    )
    failure = failure_for("from Deck")
    assert (failure.expected, failure.got) == ("'from deck'", "'from Deck'")
    chatty = mark(REFERENCE.replace("'Start'", "'Start\\nchat'"))
    assert (chatty.status, chatty.details) == ("passed", ())


@pytest.mark.parametrize(
    ("expected", "got"), [("Total 5", "Total -5"), ("Mean 1.5 of 2", "Mean 1 of 5.2"), ("Total 5", "Total 5")]
)
def test_other_numbers_are_not_called_right(expected, got):
    assert hints.in_lines(expected, got) == ""


def test_an_untouched_program_is_not_written(tmp_path):
    with example(tmp_path, "program") as course:
        stub = course.part.stub_source
        untouched = course.mark({"lab.py": f"# My name\n{stub}"}).items
        assert {(item.status, item.feedback) for item in untouched} == {
            ("unwritten", "The program is not written yet.")
        }
        begun = course.mark({"lab.py": "bill = 4\nprint(bil)\n"}).items[0]
        assert (begun.status, begun.failures[0].hints) == ("failed", ("Did you mean `bill`?",))


def test_a_card_shown_the_wrong_way_round_is_not_said_to_be_printed():
    source = b"def displayCard(c):\n    return f'{c[0]}{c[1]}'\n"
    with Marker(load_course(bundled_root()), "trash", public=True) as marker:
        item = marker.mark_item(Submission(files={"trash.py": source}), "trash", "displayCard")
    failure = item.failures[0]
    assert (failure.expected, failure.got) == ("'A5'", "'5A'")
    assert "print" not in " ".join(failure.hints)
