"""An item whose public tests check only its form is not called passed."""

import zipfile

import pytest

import autograder
from autograder.course.layout import load_course
from autograder.course.stubs import without_markers
from autograder.files import read_text
from autograder.reports.checkup import all_pass
from autograder.reports.terminal import Screen, check_text, pack_text, question_text

RIGHT = "def f(): return 288"
TESTS = '@item("f")\ndef test_f(ex):\n    """A number."""\n    assert isinstance(ex.f(), int)\n'


def test_a_wrong_figure_of_the_right_form_is_marked_later(tmp_path):
    source = without_markers(read_text(load_course().part("sudoku").reference))
    (tmp_path / "sudoku.py").write_text(f"{source}\ndef CountSolutions():\n    return 7\n", encoding="utf-8")
    (tmp_path / "test_sudoku.py").write_text("def test_nothing_yet(): pass", encoding="utf-8")
    packed = autograder.pack("sudoku", tmp_path, out=tmp_path / "handin.zip")
    result, screen = packed.result, Screen(width=200)
    assert all_pass(result)
    [row] = [line for line in check_text(result, screen).split("\n") if line.startswith("  expected")]
    assert "3/3  marked later  its form is right" in row
    assert "only the form of your answer to expected" in " ".join(
        pack_text(result, "", [], [], screen).split()
    )
    assert question_text(result, "expected", screen).startswith(
        "expected: marked later.\n  Its form is right."
    )
    with zipfile.ZipFile(packed.path) as handin:
        assert "Its form is right." in handin.read("test-document.html").decode()


@pytest.mark.parametrize(
    ("public", "source", "status", "score"),
    [(True, "def f(): return 'x'", "failed", 0), (False, RIGHT, "passed", 10)],
)
def test_a_wrong_form_and_real_marks_are_as_ever(marker_for, public, source, status, score):
    [item] = marker_for({"f": "form_only = true"}, RIGHT, TESTS, public=public)(source).items
    assert (item.status, item.score) == (status, score)


def test_only_an_item_with_tests_can_have_it(marker_for):
    with pytest.raises(autograder.UserError, match="`form_only` is about tests"):
        marker_for({"f": 'form_only = true\nkind = "manual"'}, RIGHT, TESTS)
