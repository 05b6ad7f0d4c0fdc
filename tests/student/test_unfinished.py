"""`check` and `pack` name each item that is not begun, though no public test can fail it."""

import shutil
from pathlib import Path

import nbformat
import pytest

import autograder
from autograder.course.layout import load_course
from autograder.intake.own_folder import own_submission
from autograder.intake.work import find_work
from autograder.kinds.own_tests.source import has_own_code
from autograder.marking.untouched import docstrings_to_write
from autograder.reports.checkup import Checkup, all_pass
from autograder.reports.terminal import Screen, check_text, pack_text
from autograder.source.rescue import read_python

ROOT = Path(__file__).parents[2]
WIDE = Screen(width=1000)
STUB = '"""Tests."""\nimport shapes\n\ndef test_example():\n    """A square."""\n    assert shapes.area(1)\n'


def said_by_pack(name, course, out):
    packed = autograder.pack(name, course, course=course, out=out)
    return packed.result, pack_text(packed.result, "it.zip", packed.files, packed.missing, WIDE)


def not_begun(result):
    return [item.id for item in result.items if item.answered is False]


@pytest.mark.parametrize(
    ("text", "is_own"),
    [
        (STUB, False),
        ("", False),
        (STUB.replace("A square.", "Mine.").replace("test_example", "test_area") + "# To do.\n", False),
        (STUB + "import pytest\n\ndef test_later():\n    pass\n", False),
        (STUB.replace("area(1)", "area(2) == 4"), True),
        (STUB + "def test_more():\n    assert shapes.area(0) == 0\n", True),
        (STUB + "def test_more()\n    assert shapes.area(0) == 0\n", True),
        (STUB + "from more_tests import *\n", True),
    ],
)
def test_a_test_file_is_untouched_until_it_has_code_of_the_students(text, is_own):
    assert has_own_code(read_python("test_shapes.py", text)[0], STUB, ["more_tests"]) is is_own


@pytest.mark.exhaustive
def test_right_code_with_untouched_test_files_is_not_finished(tmp_path):
    handout = autograder.release("games", tmp_path).folder
    for part in ("sudoku", "patjack"):
        shutil.copy(ROOT / f"solutions/{part}/{part}.py", handout / "coursework" / part)
    result, packed = said_by_pack("games", handout, tmp_path)
    assert all_pass(result) and not Checkup(result).is_clean
    for text in (packed, check_text(result, WIDE)):
        assert "You have not finished: 2 items still to write, for 15 marks." in text
        assert "for 5 marks: testing in sudoku. There is no test of your own in test_sudoku.py" in text
        assert "for 10 marks: testing in patjack." in text

    for part in ("sudoku", "patjack"):
        shutil.copy(ROOT / f"solutions/{part}/test_{part}.py", handout / "coursework" / part)
    result, packed = said_by_pack("games", handout, tmp_path)
    assert Checkup(result).is_clean and "to write" not in packed


def test_pack_names_every_item_of_an_untouched_handout(tmp_path):
    result, packed = said_by_pack("sudoku", ROOT, tmp_path)
    assert "Still to write, for 27 marks: Initialize, VerifySolution, expected and main." in packed
    assert "Still to write, for 5 marks: testing." in packed
    assert "Still to write, for 3 marks: comments." in packed
    checked = check_text(result, WIDE)
    assert checked.count("not written\n") == 6 and "Your own tests" not in checked


@pytest.mark.parametrize(("old", "new", "notes"), [("", "", 1), ("TODO: explain here", "This is", 0)])
def test_a_docstring_that_staff_read_is_named_while_it_is_the_stubs(tmp_path, old, new, notes):
    course = load_course(ROOT)
    [part] = course.parts("sudoku")
    written = part.stub_source.replace("raise NotImplementedError", "print(solutions)").replace(old, new)
    (tmp_path / "sudoku.py").write_text(written, encoding="utf-8")
    work = find_work(own_submission(course, "sudoku", tmp_path), part)
    said = [note.text for item in part.items for note in docstrings_to_write(part, item, work)]
    assert (
        said == ["The docstring of Main still has its TODO. Staff read it when they mark expected."] * notes
    )


@pytest.mark.exhaustive
def test_a_form_that_is_not_filled_in_is_no_answer(tmp_path):
    course = tmp_path / "course"
    autograder.new("ex", course=course, kind="essay")
    public = course / "coursework/ex"
    (public / "report.md").write_text("# How fast does it grow?\n", encoding="utf-8")
    rubric = (public / "rubric.toml").read_text(encoding="utf-8")
    (public / "rubric.toml").write_text(rubric.replace('"report.md", "fib"', '"report.md"'), encoding="utf-8")
    handout = autograder.release("ex", tmp_path / "out", course=course).folder
    assert not_begun(autograder.check("ex", handout, course=handout)) == ["report"]

    for file in ("ex.py", "report.md"):
        shutil.copy(course / "solutions/ex" / file, handout / "coursework/ex")
    assert not_begun(autograder.check("ex", handout, course=handout)) == []


def test_a_notebooks_untouched_question_with_only_hidden_tests_is_not_written(tmp_path):
    autograder.new("lab", course=tmp_path, kind="notebook")
    master = nbformat.read(tmp_path / "solutions/lab/lab.ipynb", 4)
    [test] = [cell for cell in master.cells if cell.metadata.get("nbgrader", {}).get("grade_id") == "mean"]
    test.source = "### BEGIN HIDDEN TESTS\nassert mean([1, 3]) == 2\n### END HIDDEN TESTS"
    nbformat.write(master, tmp_path / "solutions/lab/lab.ipynb")
    autograder.stubs("lab", course=tmp_path)
    blank, solved = (tmp_path / folder / "lab/lab.ipynb" for folder in ("coursework", "solutions"))
    assert not_begun(autograder.check("lab", blank, course=tmp_path)) == ["mean", "misprint"]
    assert not_begun(autograder.check("lab", solved, course=tmp_path)) == []


def test_an_answer_with_a_missing_piece_is_in_the_verdict(tmp_path):
    autograder.new("ex", course=tmp_path / "course", kind="essay")
    work = shutil.copy(tmp_path / "course/solutions/ex/ex.py", tmp_path)
    checkup = Checkup(autograder.check("ex", work, course=tmp_path / "course"))
    assert checkup.verdict.startswith("You may not have finished: read the warning about report.")
    assert checkup.warnings == ["report: Nothing was found for report.md."]


def test_one_part_never_passes_for_the_whole_hand_in(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "coursework", tmp_path / "coursework")
    monkeypatch.chdir(tmp_path)
    assert "This zip lacks sudoku." in said_by_pack("patjack", tmp_path, tmp_path)[1]
    panel = autograder.check_panel("patjack")
    panel.press("pack", "").join()
    assert "Download games-handin.zip" in panel.report and "lacks" not in panel.report
