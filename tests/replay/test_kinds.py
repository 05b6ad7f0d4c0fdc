"""Each kind of assignment that `autograder new` makes gets replays, with no word from its author."""

import pytest

from autograder.authoring.new import new
from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from tests.replay.shown import Shown


@pytest.fixture
def shown(tmp_path):
    """The replay of the first example that the hidden tests give, after one edit of the reference."""

    def edited(kind, item, old, wrong):
        new("lab", course=tmp_path, kind=kind)
        course = load_course(tmp_path)
        part = course.part("lab")
        pieces = part.read_solution(part.reference, markers=False)
        files = part.as_handed_in({name: text.replace(old, wrong) for name, text in pieces.items()})
        with Marker(course, "lab", replays=True) as marker:
            return Shown(marker.mark_item(Submission(files=files), "lab", item).failures[0].replay)

    return edited


def test_a_program_jumps_to_the_line_that_it_printed_wrongly(shown):
    found = shown("program", "share", "bill / int", "bill // int")
    assert found.printed == "Bill: 9\nEach pays 4.00\n"
    assert found.steps[found.jump.step].printed == "Each pays 4.00\n"


def test_a_given_class_has_its_objects_drawn_but_its_lines_not_followed(shown):
    found = shown("files", "ticket", "(stops_between(start, end))", "(stops_between(start, end) + 1)")
    assert [(view.file, view.name) for view in found.replay.views] == [
        ("lab.py", "ticket"),
        ("lab.py", "stops_between"),
    ]
    assert found.things[-1][found.steps[-1].value].title == "Ticket"


def test_a_project_is_followed_from_file_to_file(shown):
    found = shown("project", "total_grams", "sum(", "max(")
    assert [view.file for view in found.replay.views] == ["lab.py", "units.py"]


def test_a_notebook_opens_at_the_cell_that_sets_the_variable_and_has_no_test_cell(shown):
    found = shown("notebook", "mean", "/ len(highs)", "/ 2")
    assert found.code(found.replay.opening) == "mean = sum(highs) / 2"
    assert (found.jump.label, found.variables(found.jump.step)["mean"]) == ("where mean is set", "63.0")
    assert {cell for _, _, cell, _ in found.view(0).lines} == {2, 4, 7}  # Tests are 5 and 8.
    assert "assert" not in found.text


@pytest.mark.exhaustive
def test_a_data_frame_is_drawn_as_a_table(shown):
    found = shown("tables", "known", 'dropna(subset="days")', "fillna(0)")
    table = found.things[found.jump.step][found.variables(found.jump.step)["known"]]
    assert found.code(found.jump.step - 1) == "known = loans.fillna(0)"
    assert (table.title, table.labels) == ("DataFrame 5 × 3", ("", "'branch'", "'title'", "'days'"))


@pytest.mark.exhaustive
def test_no_line_is_blamed_for_what_a_librarys_object_answered(shown):
    found = shown("tables", "plot", "set_ylabel", "set_xlabel")
    assert found.steps[-1].value == "<Axes>" and found.jump is None
