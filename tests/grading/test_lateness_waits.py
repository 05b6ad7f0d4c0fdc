"""A mark whose lateness is not sure waits, and staff can settle the whole class at once."""

import pytest

from autograder.grading.demo import demo
from autograder.grading.review import confirm, mark, review
from tests.gradebook.classroom import POLICY, RIGHT, Classroom

TIMES = "student,submitted\nann,2031-03-06 09:00\nbob,2031-03-06 09:00\ncy,2031-03-04 09:00\n"
WAITS, FINAL = "provisional", "final"


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path)
    room.settings(POLICY)
    room.hand_in(ann=RIGHT, bob=RIGHT, cy=RIGHT)
    return room


def standing(room):
    return [(row["total"], row["status"]) for row in room.table().values()]


def extend(room, rows, **options):
    room.grade(extensions=room.file("extensions.csv", f"student,days\n{rows}"), **options)
    return standing(room)


def test_work_with_no_time_waits_and_times_that_come_later_beat_a_confirmation(room):
    [warning] = room.grade().warnings
    assert standing(room) == [("10", WAITS)] * 3 and "--all --item late" in warning
    assert (confirm(room.out), confirm(room.out, item="late")) == (0, 3)
    assert (room.grade().warnings, standing(room)) == ((), [("10", FINAL)] * 3)
    mark(room.out, "bob", "late", 1, why="agreed")
    room.grade(times=room.file("times.csv", TIMES))
    assert standing(room) == [("8", FINAL), ("9", FINAL), ("10", FINAL)]


def test_no_time_is_needed_where_lateness_costs_nothing_or_canvas_says_on_time(room):
    room.zip({"ann_11_901_sums.py": RIGHT, "bob_LATE_12_902_sums.py": RIGHT})
    room.grade()
    assert confirm(room.out, item="late") == 0
    assert standing(room) == [("10", FINAL), ("10", WAITS)]
    room.settings("deadline = 2031-03-04T17:00:00\n")
    room.work = room.root / "work"
    room.grade()
    assert review(room.out) == []


def test_a_second_file_of_extensions_takes_nothing_back_unasked(room):
    room.work.joinpath("ann").rename(room.root / "ann")
    extend(room, "ann,3\ncy,1\n", times=room.file("times.csv", TIMES))
    extend(room, "bob,1\n")
    # Her work comes only after both files.
    room.root.joinpath("ann").rename(room.work / "ann")
    room.grade()
    assert standing(room) == [("10", WAITS), ("9", FINAL), ("10", FINAL)]
    assert extend(room, "ann,3\nbob,1\n") == [("10", FINAL), ("9", FINAL), ("10", FINAL)]
    assert extend(room, "ann,1\n") == [("10", WAITS), ("9", WAITS), ("10", FINAL)]
    assert confirm(room.out, item="late") == 2
    room.grade()
    assert standing(room) == [("10", FINAL), ("9", FINAL), ("10", FINAL)]
    assert extend(room, "") == [("8", FINAL), ("8", FINAL), ("10", FINAL)]
    assert extend(room, "ann,1\n") == [("9", FINAL), ("8", FINAL), ("10", FINAL)]


def test_an_extension_that_fits_nobody_holds_those_whom_it_would_help(room):
    times, roster = room.file("times.csv", TIMES), room.file("roster.csv", "id\nann\nbob\ncy\ndi\n")
    assert extend(room, "di,3\nTotal,3\n", times=times, roster=roster)[:3] == [("8", FINAL)] * 2 + [
        ("10", FINAL)
    ]
    assert extend(room, "ann,3\nbbo,3\n")[:3] == [("10", FINAL), ("8", WAITS), ("10", FINAL)]
    assert "bbo" in review(room.out)[0].needs[0].text and "bbo" not in room.feedback("bob")
    assert extend(room, "cy,1\n")[1] == ("8", WAITS), "an unrelated file does not correct the id"
    confirm(room.out, item="late")
    assert standing(room)[1] == ("8", FINAL)
    assert extend(room, "ann,3\nbob,1\n")[:2] == [("10", FINAL), ("9", FINAL)]


@pytest.mark.exhaustive
def test_the_made_up_class_of_a_course_with_a_deadline_is_on_time(room):
    run = demo("sums", room.root / "demo", course=room.course)
    assert not [row for row in run.rows if row.penalty or any(need.kind == "late" for need in row.needs)]
