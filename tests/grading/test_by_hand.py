"""Items that a person marks, and bonus items, from `grade` to `export`."""

import shutil
from pathlib import Path

import pytest

from autograder.errors import UserError
from autograder.grading.export import export
from autograder.grading.review import confirm, mark, record_of, review
from tests.gradebook.classroom import BAD_DOUBLE, BAD_HALF, POLICY, RIGHT, RUBRIC, Classroom, write

ESSAY = (
    '[[item]]\nid = "essay"\nmarks = 5\nkind = "manual"\nanswer = ["essay.md"]\ncriteria = { Clear = 5 }\n'
)


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path)
    write(room.rubric, RUBRIC.replace("total = 10", "total = 15") + ESSAY)
    return room


def exported(room, out_of, **options):
    rows = f"Student,ID,Section,Sums (7)\nPoints Possible,,,{out_of}\nAnn,ann,A,\n"
    done = export(room.out, room.file("lms.csv", rows), room.root / "up.csv", replace=True, **options)
    return done, (room.root / "up.csv").read_text(encoding="utf-8").strip().rpartition(",")[2]


def test_only_a_person_gives_the_score(room):
    room.hand_in(ann=RIGHT)
    room.file("work/ann/essay.md", "Halving *rounds* down.")
    assert room.grade().skipped == ()
    assert confirm(room.out) == 0
    with pytest.raises(UserError, match="Give it one"):
        confirm(room.out, item="essay")
    row = room.table()["ann"]
    assert (row["sums.essay"], row["status"], row["needs"]) == ("", "provisional", "manual: sums.essay")
    assert room.result("ann")["items"][2]["score"] is None
    done, cell = exported(room, 15, provisional=True)
    assert (done.held_back[0][1], cell) == ("no mark yet for sums.essay", "")
    shown = room.run("review", room.out, "ann").stdout
    assert "Up to 5: Clear" in shown and "| Halving *rounds* down." in shown

    assert mark(room.out, "ann", "essay", 4, comment="Good.").final == 14
    assert all(text in room.feedback("ann") for text in ("<em>rounds</em>", "Up to 5: Clear", "Good."))
    assert exported(room, 30)[1] == "28"
    with pytest.raises(UserError, match="Say why"):
        mark(room.out, "ann", "essay", 5)
    assert mark(room.out, "ann", "essay", None, why="a slip").needs[0].kind == "manual"


def test_a_mark_goes_stale_when_the_essay_comes_or_changes_but_not_for_what_pack_adds(room):
    room.hand_in(ann=RIGHT)
    room.file("work/ann/test-document.html", "One.")
    room.grade()
    assert "No answer was found" in review(room.out)[0].needs[0].text
    mark(room.out, "ann", "essay", 0)
    room.file("work/ann/test-document.html", "Two.")
    assert room.grade().marked == 0 and review(room.out) == []
    for text in ("Here it is.", "Here is a better one."):
        room.file("work/ann/essay.md", text)
        assert room.grade().marked == 1 and text in room.feedback("ann")
        assert [need.kind for need in record_of(room.out, "ann").needs] == ["stale"]
        assert confirm(room.out) == 0 and confirm(room.out, "ann", "essay") == 1


def test_an_override_from_before_data_counted_does_not_go_stale(tmp_path):
    room = Classroom(tmp_path)
    shutil.copytree(Path(__file__).parents[1] / "gradebook/format1", room.out)
    room.settings(POLICY)
    room.hand_in(**{"001": RIGHT, "002": BAD_HALF, "003": BAD_DOUBLE})
    room.file("work/002/table.csv", "1,2")
    room.grade()
    assert room.totals()["002"] == "8.5" and review(room.out) == []


def test_a_confirmed_mark_is_looked_at_again_when_its_item_goes_to_a_person(room):
    room.mark_comments()
    room.hand_in(ann=RIGHT)
    room.grade()
    room.propose()
    assert confirm(room.out) == 1
    write(
        room.rubric, room.rubric.read_text(encoding="utf-8").replace('kind = "comments"', 'kind = "manual"')
    )
    room.grade()
    assert [need.kind for need in record_of(room.out, "ann").needs] == ["stale"]


def test_bonus_marks_are_scaled_with_the_rest(room):
    write(room.rubric, RUBRIC.replace("total = 10", "total = 6") + "bonus = true\n")
    room.hand_in(ann=RIGHT)
    room.grade()
    done, cell = exported(room, 60)
    assert (cell, len(done.above)) == ("100", 1)


def test_an_assignment_out_of_nothing_needs_a_column_out_of_nothing(room):
    write(room.rubric, RUBRIC.replace("= 10", "= 0").replace("= 6", "= 0") + "bonus = true\n")
    room.hand_in(ann=BAD_DOUBLE)
    room.grade()
    assert [each["status"] for each in room.result("ann")["items"]] == ["failed", "passed"]
    assert exported(room, 0)[1] == "4"
    with pytest.raises(UserError, match="Give it 0 points"):
        exported(room, 10)


def test_a_part_can_be_marked_wholly_by_hand(room):
    write(room.rubric, 'title = "Essay"\ntotal = 5\n' + ESSAY)
    room.hidden.unlink()
    write(room.reference, "")
    (room.course / "coursework/sums/sums.py").unlink()
    room.file("work/ann/essay.md", "No code at all.")
    room.grade()
    assert "No code at all." in room.feedback("ann")
    assert mark(room.out, "ann", "essay", 5).final == 5
