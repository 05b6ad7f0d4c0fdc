"""The public tests of the bundled course accept right work, and lead with the item that holds a fault."""

import pytest

from autograder.course.faults import load_faults
from autograder.course.layout import bundled_root, load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.marking.results import first_to_fix

COURSE = load_course(bundled_root())
# A public test could catch these only by stating a figure or a formula that students must derive.
SECRET = {"counts each solution twice", "gives the wait for all 25"}


def first_item(marker, part, source):
    result = marker.mark(Submission(files={f"{part}.py": source.encode()}))
    assert not [item.id for item in result.items if item.status == "fault"]
    first = first_to_fix(item for item in result.items if item.tests)
    return first and first.id


@pytest.mark.exhaustive
@pytest.mark.parametrize("part", COURSE.part_names)
def test_each_seeded_fault_is_the_first_thing_to_fix(part):
    faults = load_faults(COURSE.part(part))
    with Marker(COURSE, part, public=True) as marker:
        found = [(fault.name, first_item(marker, part, fault.source)) for fault in faults]
    assert found == [(fault.name, None if fault.name in SECRET else fault.item) for fault in faults]


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("part", COURSE.part_names)
def test_every_correct_solution_passes(part, seed):
    with Marker(COURSE, part, public=True, seed=seed) as marker:
        for solution in COURSE.part(part).correct_solutions:
            assert first_item(marker, part, solution.read_text(encoding="utf-8")) is None, solution.name


def test_feedback_on_a_game_of_trash_shows_the_students_call_and_not_the_spies(trash_marker):
    [fault] = [fault for fault in load_faults(COURSE.part("trash")) if fault.name == "loses the discard"]
    [play] = [item for item in trash_marker(fault.source).items if item.id == "play"]
    assert play.failures
    for failure in play.failures:
        assert failure.call.startswith("play(") and "\n" not in failure.call
