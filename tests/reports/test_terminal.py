import re

import pytest

from autograder.gradebook.record import make_record
from autograder.gradebook.run import Move, Run
from autograder.marking.results import Failure, OwnTest
from autograder.reports.checkup import all_pass
from autograder.reports.summary import summary_text
from autograder.reports.terminal import Screen, check_text, pack_text
from autograder.source.file import Note


def run_of(*results, **more):
    rows = tuple(make_record(result).row() for result in results)
    fixed = {"assignment": "shapes", "folder": "out", "layout": "folders", "sandboxes": ("full",)}
    return Run(rows=rows, marked=len(rows), unchanged=0, seconds=1, **fixed, **more)


def test_check_leads_with_the_cause_and_shows_its_example(item, result):
    failure = Failure(
        test="A square.",
        call="side(16)",
        subject="returned",
        expected="(4, 'cm')",
        got="(8, 'cm')",
        file="shapes.py",
        line=7,
        code="    return area / 2",
        hints=("Take a root.",),
    )
    caller = item("area", 0, uses=("side",), tests=2, failures=(Failure(test="The caller's test."),))
    text = check_text(result(caller, item("side", 5, passed=1, tests=2, failures=(failure,))), Screen())
    assert text == (
        "shapes  shapes.py\n"
        "  area    0/2  waiting       fix side first: area uses it\n"
        "  side    1/2  partly right\n"
        "\n"
        "Fix this first: side\n"
        "  About side.\n"
        "\n"
        "  Test      A square.\n"
        "  Call      side(16)\n"
        "  Compared  what it returned\n"
        "  Expected  (4, 'cm')\n"
        "             ^\n"
        "  Got       (8, 'cm')\n"
        "             ^\n"
        "  Where     shapes.py, line 7\n"
        "            return area / 2\n"
        "  Hint      Take a root.\n"
        "\n"
        "Items that pass their public tests: 0 of 2.\n"
        "Sandbox: full"
    )


def test_check_shows_rescues_and_own_tests(item, result):
    own = [
        OwnTest(part="shapes", name=f"test_{n}", description="", passed=n > 6, message="No.")
        for n in range(9)
    ]
    note = Note(text="This line was set aside.", file="shapes.py", line=4)
    text = check_text(result(item(), notes=(note,), own_tests=tuple(own)), Screen())
    for wanted in (
        "shapes.py, line 4: This line was set aside.",
        "2 of 9 pass",
        "test_0",
        "2 more failed tests",
    ):
        assert wanted in text


@pytest.mark.parametrize(("status", "passes"), [("unchecked", True), ("fault", False), ("unwritten", False)])
def test_no_result_is_never_a_pass(item, result, status, passes):
    assert all_pass(result(item(), item("other", None, status))) is passes


@pytest.mark.parametrize(
    ("encoding", "got"), [("utf-8", "'♠2'"), ("cp1252", "'\\u26602'"), ("utf-8", "'数2'")]
)
def test_carets_stay_under_the_difference(item, result, encoding, got):
    letter = "数" if "数" in got else "♠"
    failure = Failure(test="t", expected=f"['{letter}', 1]", got=f"['{letter}', 2]")
    lines = check_text(result(item(score=0, failures=(failure,))), Screen(encoding=encoding)).split("\n")
    index = next(index for index, line in enumerate(lines) if "Got" in line)
    assert got[:-2] in lines[index]
    assert lines[index + 1].index("^") == lines[index].rindex("2") + (letter == "数")


@pytest.mark.parametrize("screen", [Screen(), Screen(colour=True), Screen(encoding="ascii")])
def test_a_students_text_cannot_steer_the_terminal(hostile, screen):
    name = hostile.name
    moved = (Move(student=name, name=name, before=None, after=None),)
    run = run_of(hostile, moved=moved, skipped=((name, name),), absent=(name,), warnings=(name,))
    texts = [
        check_text(hostile, screen),
        summary_text(run, screen),
        pack_text(hostile, name, [name], [], screen),
    ]
    for text in texts:
        plain = re.sub(r"\x1b\[\d\d?m", "", text) if screen.colour else text
        assert plain.replace("\n", "").isprintable()
        assert "\\x1b[2J" in plain and "[bold red]" in plain
        assert text.encode(screen.encoding).decode(screen.encoding) == text


def test_the_summary_leaves_a_grader_fault_out_of_the_figures(item, result):
    results = [result(item(score=4), student="a"), result(item(score=9), student="b")]
    run = run_of(
        *results, result(item(score=None, status="fault"), student="c"), skipped=(("x.rar", "Unreadable."),)
    )
    text = summary_text(run, Screen())
    assert "mean 6.5, median 6.5, lowest 4, highest 9" in text
    assert "Grader fault: c" in text and "x.rar: Unreadable." in text
