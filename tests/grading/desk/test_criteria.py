"""Criteria that are added and changed while marking."""

from autograder import confirm, record_of
from autograder.grading.desk.server import DeskFolder
from tests.gradebook.classroom import RIGHT
from tests.grading.desk.tabs import ESSAY, HALF, Tab, essay_class


def marks(room, item=ESSAY):
    return [row[item] for row in room.table().values()]


def test_a_change_reaches_everyone_who_has_it_with_history(room, tab, other):
    tab.mark("ann", 1, 2)
    tab.mark("bo", 1)
    tab.mark("cy", 2)
    tab.mark("di", 1, mark="4")
    other.show("ann")
    assert other.criterion(1, marks="2.5", text="Mentions rounding")["said"] == "That changed 3 marks."
    assert marks(room) == ["4.5", "2.5", "2", "3.5", ""]
    assert [(each.who, each.why) for each in record_of(room.out, "bo").history] == [
        ("Mo", "Says it rounds"),
        ("Pat", "now “Mentions rounding” is +2.5"),
    ]
    assert "Mentions rounding" in room.feedback("bo") and "Says it rounds" not in room.feedback("bo")
    assert "Not met: Mentions rounding (worth 2.5)" in room.feedback("cy")
    assert "by Pat" in other.state["changes"][0]
    # It is no clash for whoever has that student open, and their save can still be undone.
    assert "error" not in tab.save(1, 2)
    assert tab.undo()["left"] == [] and marks(room)[3] == "3.5"


def test_a_criterion_on_a_graded_item_is_its_own_reason_and_stays_in_range(room, tab):
    tab.show("ann", HALF)
    tab.criterion(text="Hard to read", marks="-1")
    tab.save(1)
    tab.mark("bo", 1, item=HALF)
    assert marks(room, HALF)[:2] == ["3", "0"]
    assert "<td>Hard to read</td>" in room.feedback("ann")


def test_a_removed_criterion_is_flagged_cannot_be_applied_and_can_come_back(room, tab, other):
    tab.mark("bo", 1)
    old = tab.state["criteria"][0]
    other.show("cy")
    tab.criterion(1, removed=True)
    assert (marks(room)[1], room.table()["bo"]["needs"]) == ("0", f"stale: {ESSAY}")
    assert [each["number"] for each in tab.state["criteria"]] == [2]
    assert "just been removed" in other.save(1)["error"]
    tab.ask("criteria", student="bo", item=ESSAY, old=old | {"removed": True}, new=old)
    assert (marks(room)[1], room.table()["bo"]["needs"]) == ("3", "")


def test_two_changes_of_one_criterion_clash(tab, other):
    tab.show("bo")
    other.show("bo")
    other.criterion(1, marks="1")
    assert tab.criterion(1, marks="2")["error"] == "Pat has just changed this criterion."
    assert tab.state["criteria"][0]["marks"] == "1"


def test_a_bad_criterion_says_why(tab):
    tab.show("bo")
    assert "not a number" in tab.criterion(text="Vague", marks="lots")["error"]
    assert "at most 5" in tab.criterion(text="Vague", marks="-6")["error"]
    assert "Say what" in tab.criterion(text=" ", marks="-1")["error"]


def test_a_change_that_was_cut_short_is_finished_by_the_next_command(room, tab, monkeypatch):
    tab.mark("bo", 1)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(DeskFolder, "save_history", full)
        request = {"old": tab.state["criteria"][0], "new": tab.state["criteria"][0] | {"marks": "1"}}
        assert "is saved" in tab.ask("criteria", student="bo", item=ESSAY, **request)["warning"]
    assert (marks(room)[1], record_of(room.out, "bo").final) == ("3", 7)
    confirm(room.out)
    assert marks(room)[1] == "1"


def test_marks_outlast_a_lost_file_of_criteria(room, tab):
    tab.mark("bo", 1)
    tab.criterion(1, marks="1")
    (room.out / "criteria.json").unlink()
    assert record_of(room.out, "bo").mark_of(ESSAY).score == 1


def test_without_any_in_the_rubric_they_count_down_and_outlast_a_regrade(tmp_path):
    room = essay_class(tmp_path, criteria="")
    tab = Tab(room.out)
    tab.mark("ann", stands=True)
    tab.criterion(text="Which way?", marks="−2")
    tab.mark("bo", 1)
    tab.mark("bo", item=HALF)
    tab.criterion(text="Right idea", marks="+1")
    tab.mark("di", 1, item=HALF)
    room.hand_in(di=RIGHT)
    room.grade()
    assert marks(room)[:2] == ["5", "3"] and room.table()["bo"]["status"] == "final"
    assert (marks(room, HALF)[3], room.table()["di"]["status"]) == ("1", "provisional")
    assert [need.kind for need in record_of(room.out, "di").needs] == ["stale", "manual"]
