"""Getting through a class: the next student, groups, confirming in bulk, and folders from elsewhere."""

import shutil
import time
from fractions import Fraction
from pathlib import Path

import pytest

import autograder
from autograder.grading.desk import places
from tests.gradebook.classroom import BAD_DOUBLE, BAD_HALF, POLICY, RIGHT, Classroom
from tests.grading.desk.tabs import COMMENTS, ESSAY, HALF, Tab


def members(tab, item):
    return [
        [each["student"] for each in group["members"]] for group in tab.ask("groups", item=item)["groups"]
    ]


def test_two_markers_are_not_sent_to_the_same_student(tab, other):
    assert (tab.next(), other.next()) == (("ann", ESSAY), ("bo", ESSAY))
    tab.save(1)
    assert tab.next()[0] == "cy"
    tab.save(1)
    assert tab.next()[0] == "di"
    tab.save(1)
    assert (tab.next()[0], tab.said) == ("di", "Nobody else is free: the rest are with Pat.")
    assert tab.show("bo")["others"] == ["Pat"]
    other.save(1)
    other.next()
    assert "ready for `autograder export`" in other.said


def test_a_tab_that_closes_or_falls_silent_frees_its_student(room, tab, other, monkeypatch):
    tab.next()
    tab.ask("here")
    assert other.next()[0] == "ann"
    later = time.time() + places.SECONDS + 1
    monkeypatch.setattr(places.time, "time", lambda: later)
    assert Tab(room.out).next()[0] == "ann"


def test_a_graded_item_goes_down_all_who_have_work_and_no_mark_from_staff(tab):
    tab.mark("cy", item=HALF, stands=True)
    assert [tab.next("everyone")[0] for _ in range(3)] == ["di", "ann", "bo"]


def test_the_view_opens_on_the_items_function_or_answer(tab):
    code, essay = tab.show("bo", HALF), tab.show("ann")
    assert code["files"][0]["own"] == [5, 6] and "Half of four is two." in code["evidence"]
    assert "<em>down</em>" in essay["answer"]


def test_groups_have_the_same_answer_or_the_same_failing_tests(tab):
    assert members(tab, ESSAY) == [["bo", "cy", "di"]]
    [group] = tab.ask("groups", item=HALF)["groups"]
    assert group["title"] == "The same failing tests: Half of four is two"
    assert [(each["student"], each["symptom"]) for each in group["members"]] == [
        ("bo", "got 4"),
        ("di", "got 4"),
        ("cy", "got 5"),
    ]
    example = tab.ask("example", student="cy", item=HALF)["html"]
    assert "half" in example and "double" not in example


def test_a_group_is_marked_together_without_what_changed_and_undone_together(room, tab, other):
    tab.mark("bo", comment="See me.")
    [group] = tab.ask("groups", item=ESSAY)["groups"]
    other.mark("di", 2)
    choice = {"criteria": [tab.state["criteria"][0]["id"]], "comment": "Up or down?"}
    reply = tab.act("markgroup", group["members"], choice=choice)
    assert [(each["student"], each["why"]) for each in reply["left"]] == [("di", "Pat has just marked this.")]
    assert [row[ESSAY] for row in room.table().values()] == ["", "3", "3", "2", ""]
    assert "See me.\nUp or down?" in room.feedback("bo")
    assert tab.undo()["left"] == []
    assert [row[ESSAY] for row in room.table().values()] == ["", "", "", "2", ""]
    assert "See me." in room.feedback("bo") and "Up or down?" not in room.feedback("bo")


def test_bulk_confirmation_settles_only_what_was_shown_as_it_was_shown(tmp_path):
    room = Classroom(tmp_path)
    room.mark_comments()
    room.hand_in(ann=RIGHT, bo=RIGHT)
    room.grade()
    room.propose()
    tab = Tab(room.out)
    shown = tab.ask("provisional")["members"]
    room.hand_in(bo=BAD_HALF, cy=RIGHT)
    room.grade()
    room.propose()
    reply = tab.act("confirm", shown)
    assert ([each["student"] for each in reply["left"]], reply["waiting"]) == (
        ["bo"],
        {COMMENTS: ["bo", "cy"]},
    )
    assert tab.undo()["waiting"] == {COMMENTS: ["ann", "bo", "cy"]}


def test_one_student_across_takes_all_their_items_first(room, tab, other):
    for student in ("ann", "bo"):
        autograder.mark(room.out, student, "double", 6, why="checked")
        room.hand_in(**{student: BAD_DOUBLE})
    room.grade()
    assert [tab.next("across") for _ in range(2)] == [("ann", "sums.double"), ("ann", ESSAY)]
    assert other.next("across") == ("bo", "sums.double")


@pytest.mark.parametrize("release", ["15a77b7", "42cce93"])
def test_a_released_folder_opens_whole_and_takes_more_marks(tmp_path, release):
    room = Classroom(tmp_path)
    shutil.copytree(Path(__file__).parents[2] / "gradebook/released" / release, room.out)
    tab = Tab(room.out)
    tab.ask("open")
    assert room.totals() == {"ann": "5.93", "bo": "4"}
    before = autograder.record_of(room.out, "ann").history
    view = tab.show("ann", HALF)
    assert (tab.state["score"], tab.state["comment"], view["files"][0]["own"]) == (
        "2.33",
        "Use // here.",
        [5, 6],
    )
    assert [line.partition("Why: ")[2] for line in tab.state["history"]] == [
        "second look",
        "one line is right",
    ]
    tab.save(comment="Use // to halve.")
    assert autograder.record_of(room.out, "ann").mark_of(HALF).score == Fraction(7, 3)

    room.mark_comments()
    room.settings(POLICY)
    room.hand_in(ann=BAD_HALF, bo=BAD_DOUBLE)
    room.grade()
    # There is a deadline, and nothing says when Bo handed in.
    waiting = [(row.student, need.kind) for row in autograder.review(room.out) for need in row.needs]
    assert (room.totals(), waiting) == ({"ann": "5.93", "bo": "4"}, [("bo", "late")])
    assert autograder.record_of(room.out, "ann").history[:-1] == before
    assert "Not meant for you." not in room.feedback("bo")


def test_a_copy_without_its_course_is_marked_and_says_why_the_report_is_not(room, tab, graded, monkeypatch):
    manifest = room.out / "gradebook.json"
    manifest.write_text(manifest.read_text().replace(graded.course.as_posix(), "gone"))
    monkeypatch.chdir(room.root)
    tab.mark("bo", 1)
    assert room.totals()["bo"] == "9"
    assert "it needs the course, which is no longer at gone" in tab.ask("report")["error"]
    monkeypatch.chdir(graded.course)
    before = (room.out / "report.html").read_bytes()
    assert "error" not in tab.ask("report") and (room.out / "report.html").read_bytes() != before


def test_a_folder_that_was_copied_in_part_says_so(room, tab):
    (room.out / "results/bo.json").unlink()
    assert "no result for 1 student, such as bo" in tab.ask("open")["warning"]
    shutil.rmtree(room.out / "results")
    assert "holds no results" in tab.ask("open")["error"]
    with pytest.raises(autograder.UserError, match="holds no marks"):
        autograder.desk(room.work)
