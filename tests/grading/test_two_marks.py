"""Where the two runs disagree, staff see both marks and take either."""

import json
import shlex
from fractions import Fraction

import pytest
from msgspec.structs import replace

from autograder import export, mark, record_of, review
from autograder.errors import UserError
from autograder.gradebook.stored import encode
from autograder.marking.results import with_doubts
from autograder.reports.feedback import feedback_page
from autograder.reports.gradescope import gradescope_results, staff_text
from autograder.reports.wording import NEEDS
from tests.gradebook.classroom import BAD_HALF, RIGHT, Classroom
from tests.grading.desk.tabs import HALF, Tab

THIRDS = Fraction(4, 3)


@pytest.fixture
def room(tmp_path):
    """Ann has full marks from the grader, and the other three have none for `half`."""
    room = Classroom(tmp_path)
    room.hand_in(ann=RIGHT, bo=BAD_HALF, cy=BAD_HALF, di=BAD_HALF)
    room.grade()
    room.disagree("half", ann=THIRDS, bo=4, cy=4, di=2)
    return room


def test_full_marks_are_held_back_like_any_others_and_no_loss_is_spoken_of(room):
    assert room.table()["ann"]["status"] == "provisional"
    assert [row.student for row in review(room.out)] == ["ann", "bo", "cy", "di"]
    lms = room.file("lms.csv", "Student,ID,Section,Sums (9)\nPoints Possible,,,10\nAnn,ann,A,\n")
    done = export(room.out, lms, room.root / "upload.csv")
    assert (done.filled, len(done.held_back)) == (0, 1)
    page = room.feedback("ann")
    assert "Staff will look at this mark" in page
    assert "loss" not in (page + NEEDS["doubt"] + done.held_back[0][1]).lower()


def test_full_marks_are_not_held_for_any_other_doubt(room):
    double = record_of(room.out, "ann").result.items[0]
    assert with_doubts(double, ["A file was refused."], public=False) == double


def test_nothing_for_a_student_depends_on_the_plain_runs_mark(room):
    def shown(record):
        public = replace(record.result, items=())
        gradescope = gradescope_results(record, record.final, public, "visible")
        return feedback_page(record), json.dumps(gradescope), staff_text(record)

    before = record_of(room.out, "ann")
    room.disagree("half", ann=3)
    after = record_of(room.out, "ann")
    assert encode(before.result) != encode(after.result)
    assert shown(before) == shown(after)


def test_review_gives_a_command_for_each_mark_and_they_are_exact(room):
    for arguments in ([], ["ann"]):
        lines = room.run("review", room.out, *arguments).stdout.splitlines()
        offered = dict(line.strip().split(": autograder ") for line in lines if f" ann {HALF} " in line)
        assert list(offered) == ["The grader gives 4", "The plain run gives 1.33"]
    done = room.run(*shlex.split(offered["The plain run gives 1.33"], posix=False))
    assert "sees no reason" not in done.stdout
    record = record_of(room.out, "ann")
    assert (record.final, record.needs) == (6 + THIRDS, ())
    assert "in plain Python" in room.feedback("ann")
    assert mark(room.out, "ann", "half", "grader").final == 10
    assert "in plain Python" not in room.feedback("ann")
    with pytest.raises(UserError, match="has no plain mark"):
        mark(room.out, "ann", "double", "plain")


def test_the_desk_takes_either_mark_and_takes_it_back(room):
    tab = Tab(room.out)
    state = tab.show("ann", HALF)["state"]
    assert (state["score"], state["plainScore"], state["confirmable"]) == ("4", "1.33", True)
    state = tab.save(mark="plain")["state"]
    assert (state["isPlain"], state["waits"]) == (True, False)
    assert "took the plain run's mark" in state["history"][0]
    assert record_of(room.out, "ann").final == 6 + THIRDS
    tab.undo()
    assert tab.show("ann", HALF)["state"]["waits"]
    tab.act("confirm", [tab.state])
    assert (room.table()["ann"]["total"], room.table()["ann"]["status"]) == ("10", "final")


def test_a_plain_mark_that_changed_since_it_was_shown_is_not_taken(room):
    tab = Tab(room.out)
    tab.show("bo", HALF)
    room.disagree("half", bo=1)
    assert tab.save(mark="plain")["clash"]


def test_a_group_has_the_same_mark_from_both_runs(room):
    tab = Tab(room.out)
    (group,) = tab.ask("groups", item=HALF)["groups"]
    tab.act("markgroup", group["members"], choice={"mark": "plain"})
    assert room.totals() == {"ann": "10", "bo": "10", "cy": "10", "di": "6"}
    assert [row.student for row in review(room.out)] == ["ann", "di"]
