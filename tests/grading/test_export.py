import zipfile

import pytest

from autograder.errors import UserError
from autograder.grading.export import export
from autograder.grading.review import confirm, mark
from tests.gradebook.classroom import BAD_HALF, POLICY, RIGHT, Classroom, edit

CANVAS = "Student,ID,Section,Sums (9)\nPoints Possible,,,20\n"


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def exported(room, text, **options):
    out = room.root / "upload.csv"
    report = export(room.out, room.file("lms.csv", text), out, replace=True, **options)
    return report, out.read_text(encoding="utf-8")


def test_canvas(room):
    room.settings(POLICY)
    room.zip(
        {
            "ashann_11_901_sums.py": RIGHT,
            "baybo_LATE_12_902_sums-1.py": BAD_HALF,
            "coxcy_13_903_sums.py": RIGHT,
            "gonegil_14_904_sums.py": RIGHT,
        }
    )
    room.grade()
    rows = '"Ash, Ann",11,A,{}\n"Bay, Bo",12,A,{}\n"Cox, Cy",13,A,EX\n"Day, Di",15,A,\n'
    done = room.run("export", room.out, room.file("lms.csv", CANVAS + rows.format(3, "")), "--out", "up.csv")
    assert (room.root / "up.csv").read_text(encoding="utf-8") == CANVAS + rows.format(20, "")
    for line in (
        "12 (Bay, Bo): to confirm: late",
        "13 (Cox, Cy): excused",
        "15 (Day, Di)",
        "14 (gonegil)",
        "replaced",
    ):
        assert line in done.stdout
    mark(room.out, "12", "late", 2, why="seen in Canvas")
    assert exported(room, CANVAS + rows.format("", ""))[1] == CANVAS + rows.format(20, 8)


def test_moodle_with_a_group_and_the_feedback_zip(room):
    room.zip(
        {
            "Zoë Ash_7_assignsubmission_file/sums.py": RIGHT,
            "Team Heron_3_assignsubmission_file/sums.py": BAD_HALF,
        }
    )
    room.grade()
    sheet = (
        "Identifier,Full name,Group,Grade,Maximum Grade,Last modified (grade)\n"
        "Participant 4,No Work,,,5.00,-\n"
        "Participant 7,Zoë Ash,,{0},5.00,-\nParticipant 8,Bo Bay,Team Heron,{1},5.00,-\n"
        "Participant 9,Cy Cox,Team Heron,{1},5.00,-\n"
    )
    assert exported(room, sheet.format("", ""), feedback_zip=room.root / "back.zip")[1] == sheet.format(5, 3)
    with zipfile.ZipFile(room.root / "back.zip") as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == {
            "Zoë Ash_7_assignsubmission_file_/feedback.html": room.feedback("7"),
            "Team Heron_3_assignsubmission_file_/feedback.html": room.feedback("3"),
        }


def test_blackboard_with_the_time_from_the_zip(room):
    room.settings(POLICY)
    room.zip({"Sums_aash_attempt_2031-03-04-21-17-45_sums.py": RIGHT})
    room.grade()
    sheet = '"Last Name","Username","Sums [Total Pts: 100 Score] |77"\n"Ash","aash","{}"\n'
    sheet += '"Bay","bbay","Needs Grading"\n'
    report, text = exported(room, sheet.format("Needs Grading"))
    assert (text, report.no_submission) == (sheet.format(90), []) and "not graded" in report.held_back[0][1]


def test_brightspace_by_name_and_namesakes_by_roster(room):
    works = {"51-9 - Ann Ash": RIGHT, "52-9 - Li Wei": RIGHT, "53-9 - Li Wei": BAD_HALF}
    room.zip({f"{who} - Mar 4, 2031 917 AM/sums.py": source for who, source in works.items()})
    room.grade()
    sheet = (
        "OrgDefinedId,Last Name,First Name,Sums Points Grade,End-of-Line Indicator\n"
        "#001,Ash,Ann,{},#\n#002,Li,Wei,{},#\n#003,Li,Wei,{},#\n"
    )
    blank = sheet.format("", "", "")
    report, text = exported(room, blank, out_of=10)
    assert (text, report.not_in_file) == (sheet.format(10, "", ""), ["52 (Li Wei)", "53 (Li Wei)"])
    roster = room.file("roster.csv", "User ID;Org Defined ID\n52;3\n53;2\n")
    assert exported(room, blank, out_of=10, roster=roster)[1] == sheet.format(10, 6, 10)


def test_what_is_not_final_stays_out_until_staff_say_so(room):
    room.mark_comments()
    room.hand_in(ann=RIGHT, bo=BAD_HALF)
    (room.work / "cy").mkdir()
    (room.work / "di").mkdir()
    room.file("work/di/sums.zip", b"PK\x03\x04 cut short")
    edit(
        room.hidden,
        "assert sums.half",
        "sums.half(4) == 4 and __import__('os')._exit(1)\n    assert sums.half",
    )
    room.grade()
    room.propose()
    sheet = CANVAS + "A,ann,,\nB,bo,,\nC,cy,,\nD,di,,\n"
    report, text = exported(room, sheet)
    assert (text, len(report.held_back), report.no_submission) == (sheet, 3, ["cy (C)"])
    report, text = exported(room, sheet, provisional=True)
    assert report.provisional == ["ann (A)", "di (D)"] and "B,bo,,\nC,cy,,\n" in text
    confirm(room.out)
    assert [who for who, _ in exported(room, sheet)[0].held_back] == ["bo (B)", "di (D)"]
    confirm(room.out, ["di"], "files")
    for item in ("double", "half", "comments"):
        mark(room.out, "bo", item, 1, why="read it")
    assert exported(room, sheet)[1].endswith("B,bo,,5\nC,cy,,\nD,di,,1.67\n")


def test_a_pdf_is_a_submission_and_is_listed_as_not_read(room):
    room.file("work/ann/.DS_Store", "litter")
    room.hand_in(bo=RIGHT)
    room.grade()
    assert exported(room, CANVAS + "A,ann,,\n")[0].no_submission == ["ann (A)"]
    room.file("work/ann/sums.pdf", "%PDF-1.7")
    room.file("work/bo/.DS_Store", "litter")
    run = room.grade()
    assert (run.marked, [path for path, _ in run.skipped]) == (1, ["sums.pdf (from ann)"])
    assert exported(room, CANVAS + "A,ann,,\n")[0].held_back == [("ann (A)", "to confirm: files")]
    assert "Skipped\n  .DS_Store" in room.run("review", room.out, "bo").stdout


def test_refusals_overwrite_nothing(room):
    room.hand_in(ann=RIGHT)
    room.grade()
    lms, mine = room.file("lms.csv", CANVAS + "A,ann,,\n"), room.file("mine.csv", "mine")
    new, before = room.root / "new.csv", room.stored()
    for source, out, options, cause in [
        (lms, lms, {"replace": True}, "this export uses"),
        (lms, room.out / "grades.csv", {"replace": True}, "this export uses"),
        (lms, mine, {}, "already exists"),
        (lms, new, {"feedback_zip": room.root / "back.zip"}, "for Moodle"),
        (room.file("other.csv", CANVAS + "Z,zed,,\n"), new, {}, "--roster"),
        (room.root / "nowhere.csv", new, {}, "cannot be read"),
    ]:
        with pytest.raises(UserError, match=cause):
            export(room.out, source, out, **options)
    assert (room.stored(), mine.read_bytes(), new.exists()) == (before, b"mine", False)
    assert lms.read_text(encoding="utf-8") == CANVAS + "A,ann,,\n"


def test_a_canvas_group_and_namesakes_are_named(room):
    room.zip(
        {"teamheron_11_901_sums.py": RIGHT, "leeann_12_902_sums.py": RIGHT, "anon_Qx7_903_sums.py": RIGHT}
    )
    room.grade()
    report, _ = exported(room, CANVAS + 'Bo Ng,11,,\n"Lee, Ann",12,,\nCy Roe,13,,\n')
    assert (report.groups, report.no_submission) == (["11 (Bo Ng): teamheron"], ["13 (Cy Roe)"])
    report, _ = exported(room, CANVAS + "Bo Ng,11,,\nAnn Lee,14,,\n")
    assert report.held_back == [("14 (Ann Lee)", "the work of 12 may be theirs; give --roster")]


def test_a_zero_that_the_student_may_not_have_earned_is_held_back(room):
    room.settings(POLICY)
    room.zip(
        {
            "Lab_ann_attempt_2031-03-04-09-00-00_sums.py": RIGHT,
            "Lab_ann_attempt_2031-03-20-09-00-00_sums.py": RIGHT,
            "Lab_bo_attempt_2031-03-04-09-00-00.txt": f"Name: Bo Ng (bo)\nSubmission Field:\n{RIGHT}",
            "Lab_cy_attempt_2031-03-20-09-00-00_sums.py": RIGHT,
        }
    )
    room.grade()
    report, text = exported(room, "Username,Lab [Total Pts: 10] |7\nann,\nbo,\ncy,\n")
    assert report.held_back == [("ann", "to confirm: late"), ("bo", "to confirm: files")]
    assert text.endswith("ann,\nbo,\ncy,0\n")


def test_work_replaced_from_a_folder_keeps_its_name_and_time(room):
    room.settings(POLICY)
    room.zip({"51-900 - Ann Lee - Mar 4, 2031 917 PM/sums.py": BAD_HALF})
    room.grade()
    room.work = room.root / "mended"
    room.hand_in(**{"51": "import own\n" + RIGHT})
    for name in ("own.py", "draft.py"):
        room.file(f"mended/51/{name}", "x = 1")
    for run in (room.grade(), room.grade()):
        assert [(row.name, row.raw, row.final) for row in run.rows] == [("Ann Lee", 10, 9)]
        assert run.skipped == (("draft.py (from 51)", "the graded work does not use it"),)


def test_canvas_may_take_off_its_own_penalty(room):
    room.settings(POLICY)
    room.zip({f"{who}_90{who[-1]}_sums.py": RIGHT for who in ("ann_LATE_11", "bo_LATE_12", "cy_13")})
    room.grade(times=room.file("times.csv", "id,submitted\n11,2031-03-05 09:00\n13,2031-03-04 09:00\n"))
    sheet = CANVAS + "Ann,11,,{}\nBo,12,,{}\nCy,13,,N/A\n"
    done = room.run("export", room.out, room.file("lms.csv", sheet.format("", "")), "--out", "up.csv")
    assert (room.root / "up.csv").read_text(encoding="utf-8") == sheet.format(18, "")
    assert all(words in done.stdout for words in ("lose marks twice", "--before-penalty", "13 (Cy): N/A"))
    report, text = exported(room, sheet.format("", ""), before_penalty=True)
    assert (text, report.late, report.provisional) == (sheet.format(20, 20), ["11 (Ann)"], [])


def test_a_zero_that_staff_give_to_an_empty_submission_is_exported(room):
    room.mark_comments()
    room.file("work/ann/sums.py", "")
    room.grade()
    confirm(room.out)
    sheet = CANVAS + "A,ann,,"
    assert exported(room, sheet)[0].no_submission == ["ann (A)"]
    mark(room.out, "ann", "half", 0, why="the file is empty")
    assert exported(room, sheet)[1] == f"{sheet}0"
    mark(room.out, "ann", "half", None, why="wrong student")
    assert exported(room, sheet)[1] == sheet


def test_marks_go_only_into_a_column_whose_maximum_is_known(room):
    room.hand_in(ann=BAD_HALF)
    room.grade()
    lost, whole = "Student,ID,Section,Sums (9)\nA,ann,,", CANVAS + "A,ann,,"
    for sheet, out_of, cause in [
        (lost, None, "no maximum.*Points Possible.*--out-of"),
        ("Identifier,Grade\nann,", None, "--out-of"),
        (lost, "0", "such as 20"),
        (lost, "all", "such as 20"),
        (whole, 50, "out of 20, not 50"),
        (whole + "\nB,bo,,complete", None, "shown as words such as 'complete'"),
    ]:
        with pytest.raises(UserError, match=cause):
            exported(room, sheet, out_of=out_of)
    assert not (room.root / "upload.csv").exists()
    assert exported(room, lost, out_of="12,5")[1] == f"{lost}7.5"
    # Canvas writes a Complete/Incomplete column as full marks and zeros, just as it may any other.
    assert exported(room, whole + "\nB,bo,,20.00")[0].may_be_pass_fail
    assert not exported(room, whole + "\nB,bo,,7.00")[0].may_be_pass_fail
