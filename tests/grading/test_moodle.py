"""What a Moodle worksheet says of a student reaches their mark, or a person."""

import zipfile

import pytest

from autograder.grading.export import export
from autograder.grading.review import confirm, mark, review
from tests.gradebook.classroom import POLICY, RIGHT, Classroom

HEADER = "Identifier,Full name,Status,Group,Due date,Grade,Maximum Grade,Last modified (submission)\n"
SUBMITTED = "Submitted for grading"
EXTENDED = "Extension granted until: Friday, 14 March 2031, 5:00 PM"


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path)
    room.settings(POLICY)
    return room


def row(number, status=SUBMITTED, day=3, due=4, group=""):
    due = f"{due} March 2031, 5:00 PM" if isinstance(due, int) else due
    return f'Participant {number},,"{status}",{group},"{due}",,10.00,"{day} March 2031, 9:00 AM"\n'


def worksheet(room, *rows):
    return room.file("sheet.csv", HEADER + "".join(rows))


def hand_in(room, *folders):
    room.zip({f"{folder}_assignsubmission_file/sums.py": RIGHT for folder in folders})


def exported(room, sheet, **options):
    done = export(room.out, sheet, room.root / "up.csv", replace=True, **options)
    return done, dict(done.held_back)


def standing(run):
    return [(each.final, *(need.target for need in each.needs)) for each in run.rows]


CASES = [
    (f"{SUBMITTED} – {EXTENDED}", 12, 4, (10,)),
    (f"{SUBMITTED} - 16 hours late - Not marked -  - {EXTENDED}", 15, 8, (9,)),
    (SUBMITTED, 7, "Saturday, 8 March 2031, 5:00 PM", (10,)),
    (f"{SUBMITTED} - 1 day 16 hours late - Graded - follow up submission received", 6, 4, (8,)),
    (f"{SUBMITTED} - Submission changes not allowed - Released -  - ", 3, "", (10,)),
    ("Draft (not submitted)", 3, 4, (10, "files")),
    ("Reopened - Graded", 3, 4, (10, "files")),
    (f"{SUBMITTED} - Special consideration", 3, 4, (10, "files")),
    (f"{SUBMITTED} - Extension granted until: Friday", 3, 4, (10, "files")),
    (SUBMITTED, 3, "next week", (10, "files")),
    # Moodle calls others late and not this one, so it knows of a deadline that the file leaves out.
    (SUBMITTED, 6, "", (10, "late")),
]


def test_extensions_and_due_dates_apply_and_anything_else_waits(room):
    hand_in(room, *(f"Participant_{10 + at}" for at in range(len(CASES))))
    sheet = worksheet(room, *(row(10 + at, *case[:3]) for at, case in enumerate(CASES)))
    run = room.grade(times=sheet)
    assert standing(run) == [case[3] for case in CASES]
    assert run.warnings == ("The file of times gives a later deadline, which is used, for 10, 11, 12.",)
    assert "'Draft (not submitted)'" in run.rows[5].needs[0].text and "Draft" not in room.feedback("15")
    assert exported(room, sheet)[0].filled == 5
    assert (confirm(room.out), confirm(room.out, item="files")) == (0, 5)
    assert exported(room, sheet)[0].filled == 10

    # To have seen one remark is not to have seen the next.
    worksheet(room, *(row(10 + at, "Reopened") for at in range(len(CASES))))
    assert [each.student for each in room.grade(times=sheet).rows if not each.needs] == ["16"]


def test_the_later_deadline_counts_and_a_disagreement_is_told(room):
    hand_in(room, "Participant_1", "Participant_2", "Participant_3")
    sheet = worksheet(
        room, row(1, f"{SUBMITTED} - 1 day late", 3, 2), row(2, day=7, due=8), row(3, day=9, due=6)
    )
    run = room.grade(times=sheet, extensions=room.file("more.csv", "id,days\n2,1\n3,6\n"))
    assert standing(run) == [(10,), (10,), (10,)]
    assert "who was late: 1." in run.warnings[0]


@pytest.mark.exhaustive
def test_a_group_whose_members_have_different_deadlines_waits(room):
    hand_in(room, "Heron_1", "Owl_2")
    extended = f"{SUBMITTED} - {EXTENDED}"
    members = [
        (11, extended, "Heron"),
        (12, SUBMITTED, "Heron"),
        (13, extended, "Owl"),
        (14, extended, "Owl"),
    ]
    sheet = worksheet(room, *(row(number, status, 6, group=group) for number, status, group in members))
    assert standing(room.grade(times=sheet)) == [(10, "late"), (10,)]


def test_export_heeds_a_worksheet_that_grade_never_saw(room):
    hand_in(room, *(f"Participant_{number}" for number in range(1, 6)))
    room.grade()
    # The worksheet still shows that one of them was late after all.
    confirm(room.out, item="late")
    late = row(2, f"{SUBMITTED} - 1 day late", 6)
    done, held = exported(room, worksheet(room, row(1, "Draft (not submitted)"), late, row(3), row(9)))
    assert (done.filled, list(held)) == (1, ["1", "2", "9"])

    room.grade(times=worksheet(room, row(1), late, row(3), row(4), row(5)))
    newer = worksheet(room, row(1), row(2, f"{SUBMITTED} - {EXTENDED}", 6), row(3, day=4))
    done, held = exported(room, newer)
    assert done.filled == 1 and "another late penalty" in held["2"] and "changed in Moodle" in held["3"]
    mark(room.out, "3", "late", 0, why="only pressed Submit again")
    assert list(exported(room, newer)[1]) == ["2"]


def test_a_zero_for_no_work_waits_while_there_is_an_extension(room):
    hand_in(room, "Participant_1")
    sheet = worksheet(room, row(1), row(2, f"No submission - {EXTENDED}"), row(3, "No submission"))
    room.grade(roster=sheet)
    confirm(room.out, item="late")
    for student in "23":
        mark(room.out, student, "half", 0, why="no work")
    assert list(exported(room, sheet)[1]) == ["2"]
    assert standing(room.grade(times=sheet)) == [(10,), (0, "files"), (0,)]
    assert confirm(room.out, item="files") == 1 and exported(room, sheet)[0].filled == 3
    assert standing(room.grade(extensions=room.file("more.csv", "id,days\n3,2\n")))[1:] == [
        (0,),
        (0, "files"),
    ]
    assert mark(room.out, "3", "half", None, why="too soon").needs == ()


@pytest.mark.exhaustive
def test_a_course_with_no_deadline_can_learn_of_drafts(room):
    room.settings("")
    hand_in(room, "Participant_1", "Participant_2")
    room.grade(times=worksheet(room, row(1, "Draft (not submitted)", due=""), row(2, due="")))
    assert [each.student for each in review(room.out)] == ["1"]


def test_a_groups_page_is_never_filed_under_a_number_that_could_be_anothers(room):
    def pages(sheet):
        done, _ = exported(room, sheet, feedback_zip=room.root / "back.zip")
        with zipfile.ZipFile(room.root / "back.zip") as archive:
            return [name.partition("_assign")[0] for name in archive.namelist()], done.no_feedback

    room.settings("")
    hand_in(room, "Heron_13", "Owl_7", "Default group")
    room.grade()
    groups = {11: "Heron", 12: "Heron", 13: "Owl", 14: "Default group"}
    sheet = worksheet(room, *(row(number, group=group) for number, group in groups.items()))
    assert pages(sheet) == (["Owl_7"], ["11", "12", "14"])

    # Newer releases would read this participant's number as a group's.
    room.out, room.work = room.root / "other", room.root / "folders"
    room.hand_in(**{"13": RIGHT})
    room.grade()
    assert pages(worksheet(room, row(13, group="Owl"))) == ([], ["13"])
    assert pages(worksheet(room, row(13))) == (["Participant_13"], [])
