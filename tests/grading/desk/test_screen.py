"""What the desk's script does with slips of the hand, slow replies and other markers."""

import pytest

from autograder import record_of
from tests.gradebook.classroom import RIGHT, edit
from tests.grading.desk.tabs import ESSAY, Tab, essay_class

pytestmark = [pytest.mark.exhaustive, pytest.mark.xdist_group("browser")]


def marks(room):
    return [row[ESSAY] for row in room.table().values()]


def latest(room, student):
    return record_of(room.out, student).mark_of(ESSAY).latest


def test_saving_mine_instead_shows_and_keeps_the_other_markers_comments(room, screens, other):
    screen = screens(room.out)
    other.mark("ann", comment="Which way?", lines=[{"file": "sums.py", "line": 6, "text": "Look here."}])
    screen.press("c")
    screen.type("Say more.")
    screen.do("Enter", "1")
    assert "On sums.py, line 6: Look here." in screen.text()
    other.save(2, comment="Which way?\nAnd why?", lines=other.state["lines"])
    screen.choose("Save mine instead")
    assert "And why?" in screen.text() and marks(room)[0] == "2"
    screen.choose("Save mine instead")
    saved = latest(room, "ann")
    assert (saved.mark, saved.comment) == (3, "Which way?\nAnd why?\nSay more.")
    assert [line.text for line in saved.lines] == ["Look here."]


def test_a_comment_that_clashes_leaves_the_other_markers_mark(room, screens, other):
    screen = screens(room.out)
    other.mark("ann", 1)
    screen.press("c")
    screen.type("Say more.")
    screen.do("Enter")
    screen.choose("Save mine instead")
    assert (marks(room)[0], latest(room, "ann").comment) == ("3", "Say more.")


def test_a_save_that_is_overtaken_does_not_vouch_for_what_came_after(room, screens, other):
    screen = screens(room.out)
    screen.press("1")
    screen.serve_one()
    screen.replies.clear()
    other.mark("ann", 1, comment="Which way?")
    screen.press("2")
    screen.pass_time()
    screen.settle()
    assert "Pat has just marked this" in screen.text() and latest(room, "ann").comment == "Which way?"


def test_a_comment_begun_before_the_student_is_drawn_is_text(room, screens):
    screen = screens(room.out)
    screen.press("n", "c")
    screen.type("Write ")
    screen.settle()
    screen.type("2 short proofs")
    assert screen.settle()["student"] == "bo" and not latest(room, "bo")
    screen.do("Enter")
    assert (marks(room)[1], latest(room, "bo").comment) == ("", "Write 2 short proofs")
    screen.do("2")
    assert marks(room)[:2] == ["", "2"]


@pytest.mark.parametrize(
    "keys",
    [["n", "m"], ["n", "a"], ["n", "l"], ["n", "1"], ["l"], ["w"], ["l", "Enter", "Tab"]],
    ids=" ".join,
)
def test_text_with_no_box_to_go_to_never_runs_as_keys(room, screens, keys):
    screen = screens(room.out)
    screen.press(*keys)
    student = screen.settle()["student"]
    screen.type("2 = 1 n 0")
    screen.do("Enter", "1", "Control+z")
    assert (screen.seen["student"], marks(room)) == (student, [""] * 5)
    assert "2 = 1 n 0" in screen.page.get_by_label("Typed with no box open").input_value()
    screen.do("Escape", "1")
    assert latest(room, student).mark == 3


def test_a_sentence_begun_while_the_desk_opens_never_runs_as_keys(room, screens):
    screen = screens(room.out)
    screen.reload()
    screen.type("cIn ")
    screen.settle()
    screen.type("2 words")
    assert screen.settle()["keysOff"] and marks(room) == [""] * 5


def test_those_who_were_unticked_stay_out_of_a_group(room, screens):
    screen = screens(room.out)
    screen.do("g", "1")
    screen.root.get_by_label(f"cy, {ESSAY}").uncheck()
    screen.do("1", "Escape", "Escape", "n")
    screen.reload()
    screen.settle()
    assert screen.choose("The same answer")["ticks"] == {"bo": True, "cy": False, "di": True}
    screen.do("k")
    assert marks(room) == ["", "3", "", "3", ""]

    assert "takes back the 2 marks" in screen.do("Control+z")["question"]
    screen.do("Enter", " ", "k")
    assert marks(room) == ["", "3", "", "3", ""]
    screen.choose("Undo 2 marks")
    assert marks(room) == [""] * 5


def test_a_change_of_criteria_asks_and_so_does_undoing_it(room, screens, other):
    for student in ("bo", "cy"):
        other.mark(student, 2)
    screen = screens(room.out)
    assert (
        "This changes 2 marks: from 2 to 5 for 2 students." in screen.choose("Count down instead")["question"]
    )
    screen.choose("Cancel")
    assert marks(room)[1:3] == ["2", "2"]
    screen.choose("Count down instead")
    screen.choose("Change 2 marks")
    assert marks(room)[1:3] == ["5", "5"]
    assert "from 5 to 2 for 2" in screen.do("Control+z")["question"]
    screen.choose("Change 2 marks")
    assert marks(room)[1:3] == ["2", "2"]

    screen.choose("Who has Says which way")
    assert "+2 Says which way: 2 students" in screen.text()
    assert screen.choose("Open cy")["student"] == "cy"


def test_the_marks_are_not_called_ready_while_any_tab_has_unsaved_work(room, screens):
    one, two = screens(room.out), screens(room.out, "Pat")
    for student in ("ann", "bo", "cy", "di"):
        Tab(room.out).mark(student, 1)
    one.do("n")
    assert "ready for" in one.seen["message"]
    one.press("c")
    assert "this tab has work that is not saved" in one.type("More.")["message"]
    one.pass_time()
    one.settle()
    assert "not saved with Mo" in two.do("n")["message"]


def test_a_student_whom_a_regrade_adds_appears_in_an_open_tab(room, screens):
    screen = screens(room.out)
    room.hand_in(fay=RIGHT)
    room.grade()
    screen.pass_time()
    screen.settle()
    assert screen.go_to("fay")["student"] == "fay"


def test_a_request_that_is_lost_after_a_reload_is_sent_again(room, screens):
    screen = screens(room.out)
    screen.reload()
    screen.requests.clear()
    screen.pass_time()
    assert "Waiting for the kernel" in screen.text()
    assert screen.settle()["student"] == "ann" and "Waiting for the kernel" not in screen.text()


def test_comments_on_a_passage_and_on_a_line_are_placed_as_the_marker_saw_them(tmp_path, screens):
    room = essay_class(tmp_path, work={"ann": (RIGHT, "It rounds.\n\nSo it *is* $2^n$ <b>at</b> worst.")})
    edit(room.rubric, '["essay.*"]', '["essay.*", "half"]')
    room.grade()
    screen = screens(room.out)
    screen.root.locator(".dk-answer em").dblclick()
    screen.click("Comment on this passage")
    screen.type("Is it?")
    screen.do("Enter", "l", "ArrowDown", "Enter")
    screen.type("Why?")
    screen.do("Enter", "l", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    screen.type("Good.")
    screen.do("Enter")
    assert [(line.place, line.code, line.text) for line in latest(room, "ann").lines] == [
        ("essay.md", "is", "Is it?"),
        ("essay.md", "So it is 2^n at worst.", "Why?"),
        ("sums.py, line 6", "    return n // 2", "Good."),
    ]
    assert "<q>So it is 2^n at worst.</q>" in room.feedback("ann")
    assert screen.root.locator(".dk-answer .code i").all_inner_texts() == ["5", "6"]

    room.file("work/ann/essay.md", "Something else.")
    room.grade()
    screen.reload()
    screen.settle()
    assert "This was on essay.md: So it is 2^n at worst." in screen.text()
