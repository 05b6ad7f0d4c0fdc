"""The checks that `release` adds to a notebook."""

import json

import nbformat
import pytest

import autograder
from tests.examples import write
from tests.notebook_courses import answer, course_of, graded, notebook_with

CELLS = [
    answer("a1", "x = 1"),
    graded("q1", "assert x == 1"),
    answer("a2", "y = 2"),
    graded("q2", "assert y == 2"),
    nbformat.v4.new_code_cell("from autograder import check_question\ncheck_question('q2')"),
]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = tmp_path_factory.mktemp("checks")
    course = course_of(root / "course", CELLS)
    handout = autograder.release("lab", root / "handout", course=course.root).folder
    return course, (handout / "coursework/lab/lab.ipynb").read_text(encoding="utf-8")


def test_each_question_has_one_check_below_its_test(released):
    notebook = nbformat.reads(released[1], 4)
    nbformat.validate(notebook)
    assert [cell.source.split("\n")[-1] for cell in notebook.cells][1:] == [
        "assert x == 1",
        'check_question("q1")',
        "raise NotImplementedError()",
        "assert y == 2",
        "check_question('q2')",
    ]


def test_a_check_is_never_taken_for_an_answer(released, tmp_path):
    course, text = released
    notebook = json.loads(text)
    notebook["cells"][0]["source"] = "x = 1"
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        del cell["id"]
    write(tmp_path, {"class/one/lab.ipynb": json.dumps(notebook)})
    autograder.grade("lab", tmp_path / "class", tmp_path / "marks", course=course.root, jobs=1)
    result = autograder.record_of(tmp_path / "marks", "one").result
    assert [item.status for item in result.items] == ["passed", "unwritten"] and not result.notes


def test_a_misspelt_answer_does_not_blame_the_next_question(tmp_path):
    cells = [answer("a1", "mean = 1"), graded("q1", "assert mean == 1")]
    cells += [answer("a2", "def f():\n    return mean"), graded("q2", "assert f() == 1")]
    course = course_of(tmp_path, cells)
    write(tmp_path, {"own/lab.ipynb": notebook_with(course, a1="maen = 1", a2="def f():\n    return mean")})
    _, second = autograder.check("lab", tmp_path / "own", course=tmp_path).items
    assert second.uses == ("q1",)
    assert second.failures[0].hints == ("Did you mean `mean` where you wrote `maen`?",)
