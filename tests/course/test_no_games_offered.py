"""Someone who has a course of their own is never offered the bundled one, or given it in its place."""

import shutil

import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import app
from autograder.course.layout import bundled_root, load_course
from autograder.errors import UserError

GAMES = ("trash", "sudoku", "patjack", "games", "bundled")
BY_NAME = {
    "check": lambda: autograder.check("rivers"),
    "pack": lambda: autograder.pack("rivers"),
    "check_panel": lambda: autograder.check_panel("rivers"),
    "check_question": lambda: autograder.check_question("mean", "rivers"),
    "grade": lambda: autograder.grade("rivers", "class", "marks"),
    "release": lambda: autograder.release("rivers", "out"),
}
WITHOUT_A_NAME = {
    "verify": autograder.verify,
    "stubs": autograder.stubs,
    "lab": autograder.lab,
    # A bundled part has a question of this name.
    "a question alone": lambda: autograder.check_question(load_course().part("trash").items[0].id),
}


@pytest.fixture(autouse=True)
def no_jupyter(monkeypatch):
    monkeypatch.setattr("autograder.student.lab.open_lab", lambda *_: None)


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    top = tmp_path_factory.mktemp("own")
    autograder.new("weather", course=top / "course", kind="notebook")
    return autograder.release("weather", top / "handout", course=top / "course").folder


def refusal(command, folder):
    with pytest.raises(UserError) as raised:
        command()
    said = str(raised.value).replace(str(folder), "HERE")
    assert [game for game in GAMES if game in said] == []
    return said


@pytest.mark.parametrize("command", BY_NAME)
def test_a_wrong_name_in_a_handout_gets_the_handouts_names(handout, monkeypatch, command):
    monkeypatch.chdir(handout / "coursework/weather")
    assert refusal(BY_NAME[command], handout).endswith("Choose from: weather.")


@pytest.mark.parametrize("command", BY_NAME | WITHOUT_A_NAME)
def test_outside_any_course_the_course_is_what_is_missing(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    said = refusal((BY_NAME | WITHOUT_A_NAME)[command], tmp_path.resolve())
    assert said.startswith("No course ")
    assert "course.toml in HERE" in said


@pytest.mark.parametrize("command", [BY_NAME["check"], autograder.demo, lambda: autograder.check("trash")])
def test_a_handout_that_has_lost_its_settings_says_so(handout, tmp_path, monkeypatch, command):
    copy = shutil.copytree(handout, tmp_path / "copy")
    (copy / "coursework/course.toml").unlink()
    monkeypatch.chdir(copy / "coursework/weather")
    assert "course.toml is missing" in refusal(command, tmp_path.resolve())


def test_a_bundled_assignment_can_still_be_named_outside_any_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert autograder.check_panel("trash").course.root == bundled_root()


@pytest.mark.parametrize("command", app.commands)
def test_no_help_offers_the_games(command):
    shown = CliRunner().invoke(app, [command, "--help"]).output
    assert "Usage" in shown
    assert [game for game in GAMES if game in shown] == []


def test_demo_names_a_missing_reference_to_staff(tmp_path):
    autograder.new("weather", course=tmp_path)
    (tmp_path / "solutions/weather/weather.py").unlink()
    with pytest.raises(UserError, match="weather.py is missing"):
        autograder.demo(course=tmp_path, out=tmp_path / "out")
