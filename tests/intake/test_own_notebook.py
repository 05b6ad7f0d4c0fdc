"""A notebook that a student has made at the top of a handout."""

import json
import shutil

import nbformat
import pytest

from autograder.course.layout import bundled_root, load_course
from autograder.intake.own_folder import own_submission
from autograder.intake.work import find_work
from tests.notebook_courses import answer, course_of, graded, notebook_with

CODE = "def displayCard(c):\n    return f'{c[1]}{c[0]}'\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    for folder in ("coursework", "solutions"):
        shutil.copytree(bundled_root() / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def save(path, source):
    path.write_text(json.dumps(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])))


def work_for(name):
    course = load_course()
    work = find_work(own_submission(course, name), course.part(name))
    return work.main.file, [note.text for note in work.notes]


@pytest.mark.parametrize("name", ["trash.ipynb", "Untitled.ipynb"])
def test_it_is_read_while_the_usual_file_is_untouched(root, name):
    save(root / name, CODE)
    assert work_for("trash") == (name, [f"The code in {name} was used as trash.py."])
    assert work_for("sudoku") == ("coursework/sudoku/sudoku.py", [])


def test_it_does_not_displace_work_in_the_usual_file_but_is_mentioned(root):
    save(root / "trash.ipynb", CODE)
    with (root / "coursework/trash/trash.py").open("a", encoding="utf-8") as file:
        file.write(CODE)
    note = "trash.ipynb has different work in it, and is not read. Keep one copy."
    assert work_for("trash") == ("coursework/trash/trash.py", [note])


def test_one_that_only_tries_things_out_is_passed_over(root):
    save(root / "trash.ipynb", "from trash import *\ndisplayCard((5, 'A'))")
    assert work_for("trash") == ("coursework/trash/trash.py", [])


def test_a_renamed_copy_of_the_courses_notebook_is_read(tmp_path, monkeypatch):
    course = course_of(tmp_path, [answer("a", "n = 5"), graded("n", "assert n == 5")])
    (tmp_path / "my answers.ipynb").write_text(notebook_with(course, a="n = 5"))
    monkeypatch.chdir(tmp_path)
    assert work_for("lab")[0] == "my answers.ipynb"
