"""A suite that was written for plain pytest: how its tests find their items, and the student's module."""

import os

import pytest

REFERENCE = "TWO = 2\ndef f(n):\n    return 2 * n\ndef g(n):\n    return f(n) + 1\n"
SUITE = """
import unittest
from ex import TWO, f, g

class DoubleTest(unittest.TestCase):
    def test_zero(self): self.assertEqual(f(0), 0)
    def test_one(self): self.assertEqual(f(1), TWO)

@pytest.mark.parametrize("n", [1, 2])
def test_g(n): assert g(n) == 2 * n + 1
"""
ITEMS = {"f": 'tests = ["*::DoubleTest::*"]', "g": 'tests = ["*::test_g"]'}


def scores(result):
    return [item.score for item in result.items]


def test_the_rubric_claims_tests_by_pattern_and_follow_through_works(marker_for):
    result = marker_for(ITEMS, REFERENCE, SUITE)(REFERENCE.replace("2 * n", "3 * n"))
    assert scores(result) == [5, 10]
    [failure] = result.items[0].failures
    assert (failure.call, failure.expected, failure.got) == ("f(1)", "2", "3")


def test_the_only_item_has_every_test(marker_for):
    result = marker_for({"f": ""}, REFERENCE, SUITE)(REFERENCE.replace("+ 1", "+ 2"))
    assert (result.items[0].passed, result.items[0].tests) == (2, 4)


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ({"f": 'tests = ["*::DoubleTest::*"]', "g": ""}, "test_g[1] needs @item"),
        ({"f": 'tests = ["*"]', "g": 'tests = ["*::test_g*"]'}, "both f and g"),
    ],
)
def test_a_test_needs_exactly_one_item(marker_for, items, words):
    result = marker_for(items, REFERENCE, SUITE)(REFERENCE)
    assert result.total is None and words in result.items[0].for_staff[0]


def test_a_name_that_is_missing_costs_only_the_tests_that_use_it(marker_for):
    result = marker_for(ITEMS, REFERENCE, SUITE)("TWO = 2\ndef f(n): return 2 * n")
    assert (scores(result), result.items[1].status, result.items[1].doubts) == ([10, 0], "missing", ())


@pytest.mark.parametrize("imported", ["from ex import f\n", "from ex import *\n", ""])
def test_a_missing_name_is_not_the_exception_that_a_test_waits_for(marker_for, imported):
    inner = "" if imported else "from ex import f"
    tests = f"{imported}def test_f():\n    {inner}\n    with pytest.raises(Exception): f(None)"
    assert marker_for({"f": ""}, REFERENCE, tests)("").total == 0


def test_imported_names_work_inside(marker_for):
    tests = "import ex\nfrom ex import f\ndef test_f(inside): assert inside(lambda: f(2) + ex.g(0))() == 5"
    mark = marker_for({"f": ""}, REFERENCE, tests)
    assert [mark(source).total for source in (REFERENCE, REFERENCE.replace("2 * n", "n"))] == [10, 0]


ON_PATH = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), '..'))\n"


def test_the_reference_on_the_path_does_not_take_the_students_place(marker_for):
    mark = marker_for({"f": ""}, REFERENCE, ON_PATH + "from ex import f\ndef test_f(): assert f(2) == 4")
    assert [mark(source).total for source in (REFERENCE, "def f(n): return 0")] == [10, 0]


@pytest.mark.parametrize(
    ("tests", "words"),
    [
        (
            ON_PATH + "import ex as right\ndef test_f(ex): assert ex.f(2) == right.f(2)",
            "To compare with the reference",
        ),
        (
            "import pathlib, runpy\n"
            "f = runpy.run_path(str(pathlib.Path(__file__).parents[1] / 'ex.py'))['f']\n"
            "def test_f(): assert f(2) == 4",
            "uses the student's module",
        ),
        ("import ex, importlib\ndef test_f(): importlib.reload(ex)", "cannot be imported a second time"),
        ("pytest.importorskip('no_such')\ndef test_f(ex): pass", "skipped as a whole"),
    ],
    ids=["as an oracle", "by its path", "reloaded", "skipped"],
)
def test_a_suite_that_would_not_judge_the_student_is_refused(marker_for, tests, words):
    [item] = marker_for({"f": ""}, REFERENCE, tests)("def f(n): return 0").items
    assert item.status == "fault" and words in item.for_staff[0]


@pytest.mark.parametrize(
    "escape",
    [
        "raise unittest.SkipTest",
        "pytest.skip()",
        "pytest.xfail()",
        "pytest.exit('')",
        "raise unittest.case._ShouldStop",
    ],
)
def test_student_code_cannot_skip_a_test(marker_for, escape):
    tests = SUITE.replace(
        "self.assertEqual(f(1), TWO)", "\n        with self.subTest(): self.assertEqual(f(1), 2)"
    )
    source = (
        f"import pytest, unittest\nTWO = 2\ndef f(n):\n if n: {escape}\n return 0\ndef g(n): return 2 * n + 1"
    )
    result = marker_for(ITEMS, REFERENCE, tests)(source)
    assert (scores(result), result.items[0].doubts) == ([5, 10], ())


def test_a_test_cannot_be_made_to_import_what_student_code_wrote(marker_for, tmp_path):
    tests = """
        import sys
        sys.path.insert(0, ".")
        def test_f(ex):
            assert ex.f(1) == 2
            with pytest.raises(ImportError):
                import planted
    """
    # The plain run may import it, since that is the student's own process.
    planted = f"import os\nif os.getpid() == {os.getpid()}: open({str(tmp_path / 'ran')!r}, 'w')"
    source = f"def f(n):\n open('planted.py', 'w').write({planted!r})\n return 2"
    assert marker_for({"f": ""}, REFERENCE, tests)(source).total == 10
    assert not (tmp_path / "ran").exists()


def test_tests_that_name_student_error_still_get_it(marker_for):
    tests = """
        from autograder import StudentError
        def test_f(ex):
            with pytest.raises(StudentError) as caught:
                ex.f(None)
            assert isinstance(caught.value, TypeError) and caught.value.place.line == 3
    """
    assert marker_for({"f": ""}, REFERENCE, tests)(REFERENCE).total == 10


def test_follow_through_works_with_a_stub_that_has_no_markers(marker_for):
    reference = "class _Sum:\n    total = 0\n" + REFERENCE.replace("2 * n", "_Sum.total + 2 * n")
    mark = marker_for(ITEMS, reference, SUITE, files={"coursework/ex/ex.py": "def f(n): ...\ndef g(n): ..."})
    assert scores(mark(REFERENCE.replace("2 * n", "7"))) == [0, 10]


def test_doctest_is_refused_by_name_and_works_inside(marker_for):
    source = 'def f(x):\n    """\n    >>> f(-2)\n    2\n    """\n    return abs(x)'
    direct = "import doctest, ex\ndef test_it(): assert doctest.testmod(ex).failed == 0"
    assert "Call it with `inside`" in marker_for({"f": ""}, source, direct)(source).items[0].for_staff[0]
    beside = (
        "import doctest\ndef test_it(ex, inside): assert inside(lambda m: doctest.testmod(m).failed)(ex) == 0"
    )
    mark = marker_for({"f": ""}, source, beside)
    assert (mark(source).total, mark(source.replace("abs", "")).total) == (10, 0)
