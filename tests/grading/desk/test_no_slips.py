"""Only a marker's own choice moves a mark or makes it final."""

import shutil

import pytest

from autograder import confirm, mark
from autograder.course.layout import load_course
from autograder.gradebook.rewording import note_rubrics
from autograder.grading.folder import MarksFolder
from tests.gradebook.classroom import RIGHT, edit
from tests.grading.desk.tabs import CRITERIA, ESSAY, HALF, Tab


def marks(room):
    return [row[ESSAY] for row in room.table().values()]


def waiting(room):
    return [student for student, row in room.table().items() if f"stale: {ESSAY}" in row["needs"]]


@pytest.fixture
def own_course(room):
    """The room with a course that the test may change."""
    rubric = room.rubric.relative_to(room.course)
    room.course = shutil.copytree(room.course, room.root / "course")
    room.rubric = room.course / rubric
    return room


def test_a_change_that_moves_others_says_how_many_and_waits_for_a_yes(room, tab, other):
    tab.mark("bo", 1)
    tab.mark("cy", 2)
    change = {"student": "cy", "item": ESSAY, "upwards": False}
    question = tab.ask("criteria", **change)["question"]
    assert question["text"] == "This changes 2 marks: from 3 to 5 for 1 student, from 2 to 5 for 1 student."
    # A yes is for the marks that were counted, and not for one that has been given since.
    other.mark("di", 2)
    question = tab.ask("criteria", **change, agreed=question["agreed"])["question"]
    assert (question["answer"], marks(room)) == ("Change 3 marks", ["", "3", "2", "2", ""])
    tab.ask("criteria", **change, agreed=question["agreed"])
    assert marks(room) == ["", "5", "5", "5", ""]


def test_a_change_that_moves_no_other_mark_asks_nothing(tab):
    tab.mark("bo", 1)
    tab.mark("cy", 2)
    for number, change in ((1, {"text": "Mentions rounding"}), (2, {"marks": "1"})):
        assert "error" not in tab.criterion(number, **change) and tab.question is None


def test_a_choice_is_refused_if_the_item_has_since_been_turned_round(room, tab, other):
    tab.show("bo")
    other.agree(student="bo", item=ESSAY, upwards=False)
    assert tab.save(stands=True, upwards=True)["clash"] and marks(room)[1] == ""


def test_marks_that_rested_on_a_removed_criterion_wait_and_say_why(room, tab, other):
    tab.mark("ann", 1, 2)
    tab.mark("bo", 1)
    tab.mark("cy", 2)
    assert [member["student"] for member in holders(tab, 1)] == ["ann", "bo"]
    before = other.show("ann")["state"]
    tab.criterion(1, removed=True)
    assert tab.question["text"].endswith("Each then waits for a person to look at it again.")
    assert waiting(room) == ["ann", "bo"]
    assert "removed the criterion “Says it rounds”, which gave you +3" in room.feedback("ann")
    assert "Says it rounds" in tab.show("ann")["state"]["needs"][0]
    # Pat still has the 5 on the screen, and cannot confirm the 2.
    assert "removed" in other.act("confirm", [before])["left"][0]["why"]
    confirm(room.out, item=ESSAY, students=["ann", "bo"])
    assert (waiting(room), marks(room)[:2]) == ([], ["2", "0"])
    assert "Not met: Says which way" in room.feedback("bo") and "removed" not in room.feedback("bo")


def holders(tab, number):
    [criterion] = [criterion for criterion in tab.state["criteria"] if criterion["number"] == number]
    return tab.ask("holders", item=ESSAY, criterion=criterion["id"])["members"]


def test_only_a_choice_of_mark_makes_a_stale_mark_final(room, tab):
    tab.mark("bo", 1)
    mark(room.out, "di", "essay", 4, comment="Nearly.")
    tab.mark("bo", item="late", mark="1")
    for student in ("bo", "di"):
        room.file(f"work/{student}/essay.md", "Something else.")
    room.grade()

    tab.show("bo")
    tab.comment("Have another look.")
    tab.save(1, lines=[{"file": "essay.md", "line": 0, "code": "else", "text": "What?"}], why="asked")
    assert "<q>else</q>" in room.feedback("bo")
    tab.mark("bo", item="late", why="asked the office")
    [group] = tab.ask("groups", item=ESSAY)["groups"]
    assert tab.act("markgroup", group["members"], choice={"comment": "See me."})["left"] == []
    assert (waiting(room), marks(room)) == (["bo", "di"], ["", "3", "", "4", ""])
    assert "stale: late" in room.table()["bo"]["needs"] and "Nearly.\nSee me." in room.feedback("di")

    tab.mark("bo", 2)
    tab.mark("di", mark="4", comment="Nearly.")
    assert (waiting(room), marks(room)) == ([], ["", "2", "", "4", ""])


def test_a_criterion_is_one_criterion_wherever_it_is_reworded(own_course):
    room = own_course
    tab = Tab(room.out)
    tab.mark("bo", 1)
    tab.mark("cy", 2)
    tab.criterion(1, text="Mentions rounding", marks="2.5")
    edit(room.rubric, "Says it rounds", "States that the result is whole")
    room.grade()
    listed = [(row["number"], row["text"], row["marks"]) for row in tab.show("bo")["state"]["criteria"]]
    assert listed == [(1, "States that the result is whole", "2.5"), (2, "Says which way", "2")]
    assert (marks(room)[1:3], waiting(room)) == (["2.5", "2"], [])
    assert "<td>States that the result is whole" in room.feedback("bo")
    assert "Not met: States" not in room.feedback("bo") and "Not met: States" in room.feedback("cy")

    # Other words for other marks are another criterion, so whoever had the old one waits.
    edit(room.rubric, '"Says which way" = 2', '"Says down" = 1, "Gives an example" = 1')
    room.grade()
    assert (marks(room)[1:3], waiting(room)) == (["2.5", "0"], ["cy"])


@pytest.mark.parametrize(
    ("rubric", "kept"),
    [
        ('"Says which way" = 2, "Says it rounds" = 3', {1: "Says it rounds", 2: "Says which way"}),
        ('"Says it rounds" = 1, "Says which way" = 4', {1: "Says it rounds", 2: "Says which way"}),
        ('"Up or down" = 2, "Whole" = 3', {1: "Whole", 2: "Up or down"}),
        ('"A plot" = 2, "Says the way" = 2, "Added" = 1', {2: "Says the way", 3: "Added", 1: "A plot"}),
    ],
)
def test_each_criterion_of_a_changed_rubric_keeps_its_number(own_course, rubric, kept):
    room = own_course
    tab = Tab(room.out)
    tab.show("bo")
    if "Added" in rubric:
        tab.criterion(text="Added", marks="1")
    change_rubric(room, rubric)
    assert {row["number"]: row["text"] for row in tab.show("bo")["state"]["criteria"]} == kept


def change_rubric(room, criteria):
    """As a regrade would note it, but without grading."""
    book = MarksFolder(room.out)
    earlier = [summary.rubrics for summary in book.summaries()]
    edit(room.rubric, CRITERIA, f"criteria = {{ {criteria} }}\n")
    note_rubrics(book, load_course(room.course).parts("sums"), earlier)


def test_an_answers_code_has_its_own_line_numbers_and_does_not_stand_for_a_missing_report(own_course):
    room = own_course
    edit(room.rubric, '["essay.*"]', '["essay.md", "half"]')
    room.hand_in(fay=RIGHT, gus=RIGHT)
    room.grade()
    tab = Tab(room.out)
    titles = [group["title"] for group in tab.ask("groups", item=ESSAY)["groups"]]
    assert titles == ["The same answer: It rounds.", "Nothing was found for essay.md. The same code"]
    for page in (
        tab.show("fay")["answer"],
        room.feedback("fay"),
        tab.ask("example", student="bo", item=HALF)["html"],
    ):
        assert "<i>6</i>" in page and "<i>1</i>" not in page
