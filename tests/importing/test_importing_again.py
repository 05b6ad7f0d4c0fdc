"""Importing into a course that exists, and again after the source or the course has changed."""

import pytest

from autograder import UserError, import_course
from autograder.course.layout import load_course
from autograder.importing import command
from autograder.importing.trial import TrialFindings
from tests.examples import write
from tests.importing.builders import (
    case,
    code,
    edit,
    exercise,
    files_in,
    notebook,
    prose,
    question,
    sources_in,
)

REFERENCE, SETTINGS = "solutions/ps1/a.ipynb", "coursework/course.toml"


@pytest.fixture(autouse=True)
def no_trial(monkeypatch):
    # These tests are about what is written, and trying each reference would take most of their time.
    monkeypatch.setattr(command, "try_part", lambda course, name: TrialFindings([], []))


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "source/ps1", {"a.ipynb": exercise(), "data.csv": "first"})


@pytest.fixture
def course(tmp_path, source):
    import_course(source, course=tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture
def again(source, course):
    """Imports the source again, and gives what staff must decide."""
    return lambda: import_course(source, course=course)[0].decisions


def test_with_nothing_changed_nothing_is_written(course, again):
    before = files_in(course)
    assert (again(), files_in(course)) == ([], before)


def test_the_sources_changes_come_in_and_what_staff_added_stays(source, course, again):
    edit(course / "coursework/ps1/rubric.toml", 'title = "Write double"', 'title = "Twice"\ncpu_seconds = 3')
    write(course, {"coursework/ps1/notes.md": "Ours"})
    write(source, {"a.ipynb": exercise(prose("Good luck."), points=5), "data.csv": "second"})
    assert again() == []
    [item] = load_course(course).part("ps1").items
    assert (item.max, item.title, item.cpu_seconds) == (5, "Twice", 3)
    assert sources_in(course / "coursework/ps1/a.ipynb")[-1] == "Good luck."
    files = files_in(course / "coursework/ps1")
    assert (files["data.csv"], files["notes.md"]) == (b"second", b"Ours")


def test_a_title_that_staff_left_alone_follows_its_heading(source, course, again):
    edit(source / "a.ipynb", "Write double", "Doubling")
    again()
    assert [item.title for item in load_course(course).part("ps1").items] == ["Doubling"]


def test_an_edit_or_a_deletion_by_staff_stays(course, again):
    edit(course / REFERENCE, "n + n", "2 * n")
    (course / "coursework/ps1/data.csv").unlink()
    before = files_in(course)
    assert (again(), files_in(course)) == ([], before)


def test_a_file_changed_on_both_sides_is_kept_and_named_until_staff_choose(source, course, again):
    edit(course / REFERENCE, "n + n", "2 * n")
    edit(source / "a.ipynb", "n + n", "n << 1")
    for _ in range(2):
        [decision] = again()
        assert decision.startswith(f"{REFERENCE} has changed both here and in the source")
        assert b"2 * n" in files_in(course)[REFERENCE]
    (course / REFERENCE).unlink()
    assert again() == [] and b"n << 1" in files_in(course)[REFERENCE]


def test_line_ends_that_git_changed_are_no_edit(source, course, again):
    write(course, {REFERENCE: files_in(course)[REFERENCE].replace(b"\n", b"\r\n")})
    edit(source / "a.ipynb", "n + n", "n << 1")
    assert again() == [] and b"n << 1" in files_in(course)[REFERENCE]


def test_a_file_that_has_left_the_source_goes_unless_staff_edited_it(source, course, again):
    write(source, {"ours.csv": "first"})
    again()
    write(course, {"coursework/ps1/ours.csv": "edited"})
    for name in ("data.csv", "ours.csv"):
        (source / name).unlink()
    [decision] = again()
    assert "ours.csv is no longer in the source" in decision
    assert list(files_in(course / "coursework/ps1")) == ["a.ipynb", "ours.csv", "rubric.toml"]


def test_a_module_that_no_longer_hides_a_solution_is_given_as_it_is(source, course, again):
    module = "def one():\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION\n"
    write(source, {"a.ipynb": exercise(code("import tools")), "tools.py": module})
    again()
    assert b"return 1" not in files_in(course)["coursework/ps1/tools.py"]
    write(source, {"tools.py": "ONE = 1\n"})
    assert (again(), files_in(course).get("coursework/ps1/tools.py")) == ([], b"ONE = 1\n")


def test_a_renamed_notebook_is_the_same_part_and_its_old_stub_goes(source, course, again):
    (source / "a.ipynb").rename(source / "Problem 1.ipynb")
    assert again() == []
    assert list(files_in(course / "coursework")) == [
        "course.toml",
        *(f"ps1/{name}" for name in ("Problem 1.ipynb", "data.csv", "rubric.toml")),
    ]


def test_a_new_notebook_is_added_and_one_that_has_gone_is_left_to_staff(source, course, again):
    write(source, {"b.ipynb": exercise(name="twice")})
    assert again() == []
    (source / "a.ipynb").unlink()
    [decision] = again()
    assert decision.startswith("ps1 is no longer in the source")
    assert load_course(course).assignment("ps1").parts == ("ps1", "ps1_b")


def test_a_part_that_staff_took_out_stays_out(source, course, again):
    write(source, {"b.ipynb": exercise(name="twice")})
    again()
    edit(course / SETTINGS, ', "ps1_b"', "")
    again()
    assert load_course(course).assignment("ps1").parts == ("ps1",)


def test_an_assignment_that_staff_renamed_is_not_listed_a_second_time(course, again):
    edit(course / SETTINGS, 'name = "ps1"', 'name = "week1"')
    again()
    assert [assignment.name for assignment in load_course(course).settings.assignments] == ["week1"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_settings_keep_their_comments_and_line_ends(source, course, line_end):
    edit(
        course / SETTINGS, 'name = "ps1"', '# Ask Ann.\nname = "ps1"\ndeadline = 2031-03-03T17:00:00Z  # Mon'
    )
    before = (course / SETTINGS).read_text(encoding="utf-8").replace("\n", line_end).encode()
    write(course, {SETTINGS: before})
    write(source.parent, {"ps2/a.ipynb": exercise()})
    import_course(source.parent, course=course)
    assert files_in(course)[SETTINGS].startswith(before)
    assert load_course(course).part_names == ["ps1", "ps2"]


def test_a_source_that_has_become_faulty_leaves_the_course_as_it_was(source, course, again):
    before = files_in(course)
    edit(source / "a.ipynb", "### END SOLUTION", "")
    with pytest.raises(UserError, match="never closed"):
        again()
    assert files_in(course) == before


@pytest.mark.parametrize(
    ("ledger", "message"),
    [(None, "has a ps1 already, which was not imported"), ("{", "is damaged"), ('{"format": 2}', "newer")],
)
def test_without_its_record_an_import_overwrites_nothing(source, course, again, ledger, message):
    (course / ".deckmark-import.json").unlink()
    write(course, {".deckmark-import.json": ledger} if ledger else {})
    write(source, {"data.csv": "second"})
    before = files_in(course)
    with pytest.raises(UserError, match=message):
        again()
    assert files_in(course) == before


def test_another_weeks_master_of_the_same_name_is_refused_but_a_moved_one_is_not(tmp_path):
    first = notebook(question(case("x", shows="7")))
    second = notebook(question(case("y", shows="8"), solution="y = 8 # SOLUTION"))
    write(tmp_path, {"week1/hw.ipynb": first, "moved/hw.ipynb": first, "week2/hw.ipynb": second})
    for folder in ("week1", "moved"):
        import_course(tmp_path / folder, course=tmp_path / "course")
    with pytest.raises(UserError, match="has another hw already, from the folder moved"):
        import_course(tmp_path / "week2", course=tmp_path / "course")


def test_two_assignments_that_would_share_a_name_are_not_merged(tmp_path):
    write(tmp_path, {"source/ps 1/a.ipynb": exercise(), "source/ps_1/b.ipynb": exercise()})
    first, second = import_course(tmp_path / "source", course=tmp_path / "course")
    assert not first.refused and "is called ps_1 too" in second.refused


def test_a_master_that_yaml_cannot_read_stops_no_other_assignment(source, course):
    write(source.parent, {"hw/hw.ipynb": notebook(question(case("x", shows="7"), name="2031-02-30"))})
    master, other = import_course(source.parent, course=course)
    assert "cell 1" in master.refused and not other.refused


def test_the_source_and_the_course_may_not_lie_in_each_other(source, course):
    with pytest.raises(UserError, match="is inside the source"):
        import_course(source, course=source / "course")
    with pytest.raises(UserError, match="is among the course's own files"):
        import_course(course / REFERENCE, course=course)
