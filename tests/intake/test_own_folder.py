import shutil

import pytest

from autograder.course.layout import bundled_root, load_course
from autograder.errors import UserError
from autograder.files import write_zip
from autograder.intake.own_folder import own_submission

CODE = "def createDeck(ncards=13, suits='AB'):\n    return []\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    for folder in ("coursework", "solutions"):
        shutil.copytree(bundled_root() / folder, tmp_path / "course" / folder)
    monkeypatch.chdir(tmp_path / "course")
    return tmp_path / "course"


def found(name, path=None):
    return sorted(own_submission(load_course(), name, path).files)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("path", [None, ".", "coursework", "coursework/trash"])
def test_in_a_course_only_the_parts_folder_is_read(root, path):
    assert found("trash", path) == ["coursework/trash/trash.py"]


def test_a_lesson_is_not_taken_for_the_work(root, monkeypatch):
    write(root, {"notebooks/trash.ipynb": "{}"})
    monkeypatch.chdir(root / "notebooks")
    assert found("trash") == ["coursework/trash/trash.py"]


def test_the_current_folder_wins_and_brings_only_what_it_imports(root):
    imports = "import solutions, cards\nfrom lib.deep import x\n"
    write(root, {"Trash (1).PY": imports, "cards.py": "", "lib/deep.py": "", "other/trash.py": CODE})
    assert found("trash") == ["Trash (1).PY", "cards.py", "lib/deep.py"]


def test_each_part_is_found_by_itself(root, monkeypatch):
    monkeypatch.chdir(root / "coursework" / "sudoku")
    parts = ("patjack", "sudoku")
    assert found("games") == [
        f"coursework/{part}/{kind}{part}.py" for part in parts for kind in ("", "test_")
    ]


def test_a_named_file_brings_its_helpers_but_not_a_rival(tmp_path):
    files = {
        "draft.py": "import rows",
        "rows.py": "",
        "sudoku.py": "",
        "test_sudoku.py": "import sudoku",
        "x.py": "",
    }
    write(tmp_path, files)
    assert found("sudoku", tmp_path / "draft.py") == ["draft.py", "rows.py", "test_sudoku.py"]


def test_a_named_notebook_brings_what_it_runs_and_imports(tmp_path, notebook):
    files = {"draft.ipynb": notebook("%run setup.ipynb\nimport rows"), "setup.ipynb": notebook("x = 1")}
    write(tmp_path, files | {"rows.py": "", "other.py": ""})
    assert found("sudoku", tmp_path / "draft.ipynb") == ["draft.ipynb", "rows.py", "setup.ipynb"]


def test_an_earlier_pack_is_read_only_when_there_is_nothing_else(tmp_path):
    write_zip(tmp_path / "old.zip", {"trash.py": CODE.encode()}, "pack", "trash")
    assert found("trash", tmp_path) == ["old.zip/trash.py"]
    write(tmp_path, {"trash.py": CODE})
    assert found("trash", tmp_path) == ["trash.py"]


def test_outside_a_course_the_bundled_stub_is_never_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="no trash.py in this folder"):
        found("trash")
    write(tmp_path, {"hw1.py": CODE})
    assert found("trash") == ["hw1.py"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="absent.py does not exist"):
        found("trash", tmp_path / "absent.py")


def notes(name, path=None):
    return [note.text for note in own_submission(load_course(), name, path).notes]


@pytest.mark.parametrize("folder", [".", "notebooks"])
def test_a_lesson_and_a_command_read_the_same_file(root, monkeypatch, folder):
    write(root, {"notebooks/trash.py": CODE})
    monkeypatch.chdir(root / folder)
    assert (found("trash"), notes("trash")) == (["notebooks/trash.py"], [])
    write(root, {"coursework/trash/trash.py": f"{CODE}# Later work\n"})
    assert found("trash") == ["coursework/trash/trash.py"]
    assert notes("trash") == ["notebooks/trash.py has different work in it, and is not read. Keep one copy."]


def test_a_path_starts_from_the_root_and_else_from_the_lessons(root, monkeypatch):
    write(root, {"draft.py": CODE, "notebooks/draft.py": CODE})
    monkeypatch.chdir(root / "notebooks")
    assert found("trash", "draft.py") == ["draft.py"]
    assert found("trash", "../coursework/trash/trash.py") == ["coursework/trash/trash.py"]


def test_a_student_who_names_another_file_is_told_which_is_packed(root):
    write(root, {"draft.py": CODE})
    assert notes("trash", "draft.py") == []
    shutil.rmtree(root / "solutions")
    assert "check and pack read coursework/trash/trash.py" in notes("trash", "draft.py")[0]
    assert notes("trash", "coursework/trash/trash.py") == []
