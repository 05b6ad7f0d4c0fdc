"""What one save does: whose mark it is, clashes, reasons, and taking it back."""

import pytest

from autograder import mark, record_of
from autograder.grading.desk.server import DeskFolder
from tests.gradebook.classroom import BAD_DOUBLE
from tests.grading.desk.tabs import ESSAY, HALF, seen


def history(room, student):
    return [(each.who, each.mark) for each in record_of(room.out, student).history]


def test_each_tab_saves_on_its_own_student_under_its_own_name(room, tab, other):
    tab.show("ann")
    other.show("bo")
    tab.save(1, 2, comment="Well put.")
    other.save(1)
    assert (history(room, "ann"), history(room, "bo")) == ([("Mo", 5)], [("Pat", 3)])
    assert [room.totals()[each] for each in ("ann", "bo")] == ["15", "9"]
    assert "Well put." in room.feedback("ann") and "Well put." not in room.feedback("bo")


def test_a_clash_is_shown_and_overwrites_nothing(room, tab, other):
    tab.show("bo")
    other.mark("bo", 1, comment="Which way?")
    reply = tab.save(2)
    assert (reply["error"], reply["clash"]) == ("Pat has just marked this.", True)
    assert (reply["state"]["comment"], history(room, "bo")) == ("Which way?", [("Pat", 3)])
    tab.save(2)
    assert history(room, "bo") == [("Pat", 3), ("Mo", 2)]


def test_a_mark_on_another_item_is_no_clash(room, tab):
    tab.show("bo")
    mark(room.out, "bo", "half", 1, why="one line is right")
    assert "error" not in tab.save(1)


def test_work_that_came_in_since_it_was_shown_is_not_marked_unseen(room, tab):
    tab.show("bo")
    room.file("work/bo/essay.md", "Something else.")
    room.hand_in(bo=BAD_DOUBLE)
    room.grade()
    reply = tab.save(1)
    assert "graded again" in reply["error"] and "Something else." in reply["answer"]
    assert history(room, "bo") == []


def test_a_request_that_comes_twice_saves_once(room, tab):
    request = {"action": "one", "seen": seen(tab.show("bo")["state"]), "choice": {"stands": True}}
    assert ["error" in tab.ask("save", **request) for _ in range(2)] == [False, False]
    assert history(room, "bo") == [("Mo", 0)]


@pytest.mark.parametrize(
    ("choice", "error"),
    [
        ({"mark": "6"}, "from 0 to 5"),
        ({"mark": "-1"}, "from 0 to 5"),
        ({"mark": "nan"}, "from 0 to 5"),
        ({"mark": "4"}, "would not see why"),
        ({"mark": "4", "why": "Only staff read this."}, "would not see why"),
        ({"comment": "x" * 20_001}, "20,000 characters"),
        ({"lines": [{"file": "sums.py", "line": 99, "text": "Here."}]}, "no line 99"),
    ],
)
def test_what_cannot_be_saved_says_why(room, tab, choice, error):
    assert error in tab.mark("bo", **choice)["error"]
    assert history(room, "bo") == []


def test_a_mark_needs_a_marker(room, tab):
    tab.sender["who"] = " "
    assert "who is marking" in tab.mark("bo", 1)["error"]


def test_a_lowered_mark_keeps_its_reason(room, tab):
    assert "would not see why" in tab.mark("ann", item=HALF, mark="2,5")["error"]
    tab.save(mark="2,5", comment="It fails on odd numbers.")
    assert "would not see why" in tab.save(comment="")["error"]
    assert room.table()["ann"][HALF] == "2.5" and "It fails on odd numbers." in room.feedback("ann")


def test_a_comment_on_a_line_reaches_the_student_as_text_and_gives_no_mark(room, tab):
    tab.mark("bo", item=HALF, lines=[{"file": "sums.py", "line": 6, "text": "Halve <b>n</b>."}])
    page, record = room.feedback("bo"), record_of(room.out, "bo")
    assert all(text in page for text in ("sums.py, line 6", "<code>return n</code>", "Halve &lt;b&gt;n"))
    assert (record.final, record.mark_of(HALF).override) == (6, None)
    mark(room.out, "bo", "half", 1, why="agreed in the lab")
    assert "Halve &lt;b&gt;n" in room.feedback("bo")


def test_undo_goes_back_one_save_at_a_time(room, tab):
    tab.mark("bo", 1, comment="First.")
    first = tab.last
    tab.save(1, 2, comment="Second.")
    tab.undo()
    tab.undo()
    assert room.table()["bo"][ESSAY] == "3" and "First." in room.feedback("bo")
    tab.ask("undo", **first)
    assert (room.table()["bo"]["needs"], len(history(room, "bo"))) == (f"manual: {ESSAY}", 4)
    assert "First." not in room.feedback("bo")


def test_undo_leaves_a_later_markers_work(room, tab, other):
    tab.mark("bo", 1)
    other.mark("bo", 2)
    assert [each["why"] for each in tab.undo()["left"]] == ["Pat has marked this since."]
    assert room.table()["bo"][ESSAY] == "2"


def test_days_late_are_set_and_undone(room, tab):
    tab.mark("ann", item="late", mark="2")
    assert room.table()["ann"]["days_late"] == "2"
    tab.undo()
    assert room.table()["ann"]["days_late"] == "0"


def test_a_student_who_handed_in_nothing_can_be_marked(room, tab, other):
    assert ["ed", "ed, nothing handed in"] in tab.ask("open")["students"]
    other.show("ed", HALF)
    tab.mark("ed", 1, comment="Explained in the lab.")
    assert "error" not in other.save(mark="4")
    assert (room.totals()["ed"], room.table()["ed"]["status"]) == ("7", "final")
    tab.undo()
    other.undo()
    assert (room.totals()["ed"], room.table()["ed"]["status"]) == ("", "no submission")


def test_a_comment_alone_reaches_a_student_who_handed_in_nothing(room, tab):
    tab.show("ed")
    assert "error" not in tab.comment("Come and see me.")
    assert "Come and see me." in room.feedback("ed") and room.totals()["ed"] == ""


def test_a_save_is_told_from_a_table_that_a_spreadsheet_holds(room, tab, monkeypatch):
    def held(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(DeskFolder, "write_table", held)
    assert "That is saved, but grades.csv" in tab.mark("bo", 1)["warning"]
    monkeypatch.setattr(DeskFolder, "save_history", held)
    assert "Permission denied" in tab.save(2)["error"]
    assert history(room, "bo") == [("Mo", 3)]


def test_review_shows_the_comments_that_stand_and_the_history_tells_them_apart(room, tab):
    tab.mark("bo", 1)
    tab.save(1, comment="Which way?")
    tab.save(1, comment="Up or down?", lines=[{"file": "sums.py", "line": 5, "text": "Look here."}])
    marks, history = room.run("review", room.out, "bo").stdout.split("History\n")
    on_line = 'Comment on sums.py, line 5: "Look here."'
    assert f'      Comment: "Up or down?"\n      {on_line}\n' in marks and "Which way?" not in marks
    first, second, third = history.strip().splitlines()
    assert "Comment" not in first and 'Comment: "Which way?"' in second and on_line in third
