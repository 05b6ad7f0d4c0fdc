"""The panel's result outlives its kernel, knows when it is old, and never hands over old work."""

import io
import shutil
import zipfile

import pytest

import autograder
from autograder.course.layout import load_course
from autograder.student.last_result import changed_since, file_times, kept

WRONG = "def count_vowels(word):\n    return 1 / 0\n"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    autograder.new("vowels", course=course)
    handout = autograder.release("vowels", tmp_path_factory.mktemp("handout"), course=course).folder
    return handout, (course / "solutions/vowels/vowels.py").read_text(encoding="utf-8")


@pytest.fixture
def work(released, tmp_path, monkeypatch):
    """Gives the student's file, with a mistake in it, in a handout that is the current folder."""
    monkeypatch.chdir(shutil.copytree(released[0], tmp_path / "vowels"))
    file = tmp_path / "vowels/coursework/vowels/vowels.py"
    file.write_text(WRONG, encoding="utf-8")
    return file


@pytest.fixture
def show():
    """Gives a function that makes a panel and tells it, as a browser does, that it is on the screen."""
    panels = []

    def show():
        panels.append(autograder.check_panel("vowels"))
        panels[-1].receive({"shown": True})
        return panels[-1]

    yield show
    for panel in panels:
        panel.close()


def test_a_result_outlives_its_kernel_and_knows_which_files_have_changed(work, show, tmp_path):
    first = show()
    first.press("check", "").join()
    assert 'data-file="coursework/vowels/vowels.py" data-line="2"' in first.report
    assert first.own_files == [first.files["coursework/vowels/vowels.py"]] == ["coursework/vowels/vowels.py"]
    assert show() is first
    first.close()

    second = show()
    assert (second.report, second.changed) == (first.report, []) and second is not first
    second.close()

    course = load_course(None)
    last = kept(course, "vowels")
    before = file_times(last, course)
    work.with_name("notes.ipynb").write_text("{}", encoding="utf-8")
    assert changed_since(last, course) == []
    work.write_text(WRONG + "# More.\n", encoding="utf-8")
    assert file_times(last, course) != before
    assert show().changed == ["coursework/vowels/vowels.py"]
    work.write_text(WRONG, encoding="utf-8")
    assert changed_since(last, course) == []
    # From now on, this copy is the one that is checked.
    (course.root / "vowels.py").write_text(WRONG + "# More.\n", encoding="utf-8")
    assert "vowels.py" in changed_since(last, course)
    assert kept(load_course(shutil.copytree(course.root, tmp_path / "copy")), "vowels") is None


@pytest.mark.parametrize("text", ["", "[]", '{"root": 1}', '{"root": "", "path": "", "checked": {}}'])
def test_a_damaged_file_is_no_result(work, show, text):
    (work.parents[2] / ".deckmark-last-vowels.json").write_text(text, encoding="utf-8")
    assert show().report == ""


def test_download_gives_the_work_as_it_is_now_with_its_own_verdict(work, show, released):
    panel, sent = show(), []
    panel.send = lambda message, buffers=(): sent.append((message, *buffers))
    panel.press("pack", "").join()
    assert "Still to write" in panel.report and sent == []

    work.write_text(released[1], encoding="utf-8")
    panel.press("download", "").join()
    [(message, data)] = sent
    assert message == {"download": "vowels-handin.zip"}
    assert zipfile.ZipFile(io.BytesIO(data)).read("vowels.py") == work.read_bytes()
    assert '"dk-verdict good">All public tests pass.' in panel.report

    def edit_meanwhile(change):
        if "Testing count_vowels" in change.new:
            work.write_text(WRONG + "# Later.\n", encoding="utf-8")

    work.write_text(WRONG, encoding="utf-8")
    panel.observe(edit_meanwhile, "progress")
    panel.press("download", "").join()
    assert sent[1:] == [({"refused": ["coursework/vowels/vowels.py"]},)]
