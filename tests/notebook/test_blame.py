"""Which cell and which value a failed test cell is put down to."""

import ast
from fractions import Fraction

import pytest

from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.marking.remedies import loop
from autograder.marking.remedies.remedy import ForAllowance, Remedy
from tests.examples import held, item_of, scores, solved
from tests.notebook.test_parts import Copy, answer, cell, course_of, graded


def marked(course, change, public=False):
    mine = Copy(solved(course.part("ex"))["ex.ipynb"])
    change(mine)
    with Marker(course, "ex", public=public) as marker:
        return marker.mark(Submission(files=mine.files("ex.ipynb")))


def answering(**sources):
    def change(mine):
        for name, source in sources.items():
            mine[name] = source

    return change


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    return course_of(
        tmp_path_factory.mktemp("sums"),
        cell("data = [1, 2, 3, 4]", "given", locked=True),
        answer("big = [each for each in data if each > 2]", "first"),
        graded("assert big == [3, 4]", "big"),
        answer("total = sum(data) + len(big)", "second"),
        graded("assert total == 12", "total"),
    )


@pytest.mark.parametrize(
    ("change", "big", "said"),
    [
        (answering(first="data = data[2:]\nbig = data"), 4, "changes data on line"),
        (answering(first="big = data[2:]\ndata.pop()"), 4, "changes data on line"),
        (answering(first="data = data[3:]\nbig = data"), 0, "changes data on line"),
        (lambda mine: mine.add("big", "big.clear()"), 4, "changes big on line"),
    ],
)
def test_a_right_answer_that_an_earlier_overwrite_spoils_is_held(sums, change, big, said):
    result = marked(sums, change)
    assert (scores(result), held(result)) == ({"big": big, "total": 0}, ["total"])
    assert said in item_of(result, "total").doubts[0]


def test_an_overwrite_is_seen_past_an_answer_that_is_meant_to_change_the_same_variable(tmp_path):
    course = course_of(
        tmp_path,
        cell("data = [1, 2, 3]", "given", locked=True),
        answer("last = data[-1]", "first"),
        graded("assert last == 3", "last"),
        answer("data.append(4)", "second"),
        graded("assert data[-1] == 4", "longer"),
        answer("total = sum(data)", "third"),
        graded("assert total == 10", "total"),
    )
    result = marked(course, answering(first="data = data[-1:]\nlast = data[0]"))
    assert (scores(result), held(result)) == ({"last": 4, "longer": 4, "total": 0}, ["total"])


@pytest.mark.parametrize(
    "change",
    [
        answering(first="data = data[2:]\nbig = data", second="total = 0"),
        answering(first="data.sort()\nbig = data[2:]", second="total = sum(data)"),
        answering(second="data = [0]\ntotal = sum(data) + len(big)"),
    ],
)
def test_an_answer_that_is_wrong_by_itself_waits_for_nobody(sums, change):
    result = marked(sums, change)
    assert (scores(result), held(result)) == ({"big": 4, "total": 0}, [])


@pytest.mark.parametrize(
    ("test", "source", "expected", "got"),
    [
        ("assert sorted(found) == sizes", "found = [8, 7]", "[1, 2, 3]", "[7, 8]"),
        ("assert sizes == found", "found = [7, 8]", "[1, 2, 3]", "[7, 8]"),
        ("assert 6 == added", "found = [7, 8]", "6", "15"),
        ("assert np.all(np.array(found) == sizes)", "found = [7, 8]", "", "[7, 8]"),
        ("assert np.allclose(found, sizes, atol=0.1)", "found = [1, 2, 4]", "[1, 2, 3]", "[1, 2, 4]"),
        ("assert np.array_equal(found, sizes)", "found = [7, 8]", "[1, 2, 3]", "[7, 8]"),
        ("assert np.all(np.array(found[::-1]) == order)", "found = [1, 2, 4]\norder = [3, 2, 1]", "", ""),
        ("assert np.allclose(sizes, np.array(found))", "found = [1, 2, 4]", "", ""),
    ],
)
def test_the_courses_own_value_is_never_shown_as_the_students(tmp_path, test, source, expected, got):
    course = course_of(
        tmp_path,
        cell("import numpy as np\nsizes = [1, 2, 3]", "given", locked=True),
        answer("found = [1, 2, 3]\norder = [3, 2, 1]"),
        cell("added = sum(found)", "derived", locked=True),
        graded(test),
    )
    [failure] = marked(course, answering(answer=source), public=True).items[0].failures
    assert (failure.expected, failure.got) == (expected, got)


def test_a_value_that_is_given_inside_an_answer_cell_is_the_courses_too(tmp_path):
    solution = "sizes = [1, 2]\n### BEGIN SOLUTION\nfound = [2, 1]\n### END SOLUTION"
    course = course_of(tmp_path, answer(solution), graded("assert sorted(found) == sizes"))
    [failure] = marked(course, answering(answer="sizes = [1, 2]\nfound = [7]")).items[0].failures
    assert (failure.expected, failure.got) == ("[1, 2]", "[7]")


def test_check_does_not_make_a_cell_wait_for_one_that_only_calls_the_same_library(tmp_path):
    course = course_of(
        tmp_path,
        cell("import heapq", "given", locked=True),
        answer("one = [1]", "first"),
        graded("assert one == [1]", "one"),
        answer("two = [2]", "second"),
        graded("assert two == [2]", "two"),
    )
    wrong = answering(first="one = []\nheapq.heappush(one, 0)", second="two = []\nheapq.heappush(two, 0)")
    assert [(item.score, item.uses) for item in marked(course, wrong, public=True).items] == [(0, ())] * 2


def test_a_remedy_that_edits_a_cell_keeps_the_stand_ins_for_other_cells(sums, monkeypatch):
    def use_sum(tree):
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id == "max":
                node.id = "sum"

    class MaxForSum(Remedy):
        def retries(self, marking):
            yield ForAllowance(marking.edited(use_sum), Fraction(1, 2), "it has max for sum")

    remedies = [*loop.remedies_in_order(), MaxForSum()]
    monkeypatch.setattr(loop, "remedies_in_order", lambda: remedies)
    result = marked(sums, answering(first="big = []", second="total = max(data) + len(big)"))
    assert (item_of(result, "big").score, item_of(result, "total").score) == (
        0,
        item_of(result, "total").max / 2,
    )
