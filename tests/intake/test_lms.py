"""Made-up downloads in each LMS's naming."""

from datetime import UTC, datetime

import pytest

from autograder.errors import UserError
from autograder.intake.submissions import open_class


@pytest.fixture(params=["zip", "unzipped", "wrapped", "zip in a folder"])
def download(request, tmp_path, folder, zipped, parts):
    def read(files, layout):
        path = tmp_path / "download.zip"
        if request.param == "unzipped":
            path = folder(files)
        elif request.param == "zip in a folder":
            path = folder({"download.zip": zipped(files)})
        else:
            prefix = "export/" * (request.param == "wrapped")
            path.write_bytes(zipped({prefix + name: content for name, content in files.items()}))
        with open_class(path, parts) as found:
            assert found.layout == layout
            skipped = {path.rpartition("/")[2]: reason for path, reason in found.skipped}
            return {entry.about.student.id: entry.read() for entry in found.entries}, skipped

    return read


def summary(students):
    return {student: (each.student.name, sorted(each.files)) for student, each in students.items()}


def test_canvas(download, zipped):
    files = {
        "leeann_0101_9001_shapes-1.py": "a",
        "leeann_0101_9002_1_2_tools.py": "b",
        "leeann_LATE_102_9003_work.zip": zipped({"shapes.py": "c"}),
        "team_1_103_9004_shapes.py": "d",
        "王芳_late_104_text.html": "<p>",
        "LATE_anon_Qx7Tb_9005_shapes.py": "e",
        "stray.txt": "",
    }
    students, skipped = download(files, "canvas")
    assert summary(students) == {
        "0101": ("leeann", ["1_2_tools.py", "shapes-1.py"]),
        "102": ("leeann", ["work.zip/shapes.py"]),
        "103": ("team_1", ["shapes.py"]),
        "104": ("王芳", []),
        "anon_Qx7Tb": ("", ["shapes.py"]),
    }
    assert [student for student, each in students.items() if each.marked_late] == ["102", "104", "anon_Qx7Tb"]
    assert list(skipped) == ["stray.txt"]


def test_moodle(download):
    files = {
        "Ann Lee_701_assignsubmission_file/src/shapes.py": "a",
        "Ann Lee_702_assignsubmission_file_/shapes.py": "b",
        "Ann Lee_702_assignsubmission_onlinetext_/onlinetext.html": "",
        "Bo Ng_bo_22_703_assignsubmission_file_test_shapes.py": "c",
        "Default group_assignsubmission_file/shapes.py": "d",
    }
    students, skipped = download(files, "moodle")
    assert summary(students) == {
        "701": ("Ann Lee", ["src/shapes.py"]),
        "702": ("Ann Lee", ["Ann Lee_702_assignsubmission_file_/shapes.py"]),
        "703": ("Bo Ng_bo_22", ["test_shapes.py"]),
        "Default group": ("Default group", ["shapes.py"]),
    }
    assert skipped == {}


def test_blackboard(download):
    first, second, third = (f"Lab_2_a_lee_attempt_2031-03-0{day}-21-17-45" for day in (3, 4, 5))
    receipt = "Name: Ann (Annie) Lee (a_lee)\r\nAssignment: Lab_2\r\n\r\nFiles:\r\n"
    files = {
        f"{first}_shapes.py": "old",
        f"{second}_sh3f.py": "new",
        f"{second}_notes.txt": "",
        f"{second}.txt": f"{receipt}\tOriginal filename: shapes.py\r\n\tFilename: {second}_sh3f.py\r\n",
        f"{third}.txt": receipt,
        "Lab_2_00_7_attempt_2031-03-04-09-00-00_shapes.py": "b",
    }
    students, skipped = download(files, "blackboard")
    assert summary(students) == {
        "00_7": ("", ["shapes.py"]),
        "a_lee": ("Ann (Annie) Lee", ["notes.txt", "shapes.py"]),
    }
    ann = students["a_lee"]
    assert (ann.files["shapes.py"], ann.submitted) == (b"new", datetime(2031, 3, 4, 21, 17, 45))
    assert [note.review for note in ann.notes] == [False]
    assert set(skipped) == {f"{first}_shapes.py", f"{second}.txt", f"{third}.txt"}


def test_brightspace(download):
    files = {
        "51-900 - Ann Lee-Ng - Mar 4, 2031 1005 AM/shapes.py": "old",
        "51-900 - Ann Lee-Ng - Mar 4, 2031 111 PM/shapes.py": "new",
        "52-900 - Ng Bo - Dec 14, 2031 1201 AM - shapes - Copy.py": "b",
        "53-900 - Cy Roe - Mar 4, 2031 917 PM - words.py": "c",
        "53-900 - Cy Roe - Mar 5, 2031 917 PM - shapes.py": "d",
        "54-900 - Di Ott - 4 avril 2031 21h17/shapes.py": "e",
        "54-900 - Di Ott - 5 avril 2031 21h17/shapes.py": "f",
        "index.html": "",
    }
    students, skipped = download(files, "brightspace")
    assert {
        student: (each.student.name, each.files, each.submitted) for student, each in students.items()
    } == {
        "51": ("Ann Lee-Ng", {"shapes.py": b"new"}, datetime(2031, 3, 4, 13, 11)),
        "52": ("Ng Bo", {"shapes - Copy.py": b"b"}, datetime(2031, 12, 14, 0, 1)),
        "53": ("Cy Roe", {"shapes.py": b"d"}, datetime(2031, 3, 5, 21, 17)),
        "54": ("Di Ott", {"shapes.py": b"f"}, None),
    }
    doubts = {student: note.text for student, each in students.items() for note in each.notes if note.review}
    assert list(doubts) == ["53", "54"] and "words.py" in doubts["53"]
    assert len(skipped) == 4 and "index.html" in skipped


METADATA = """\
---
submission_1:
  :submitters:
  - :name: Ann Lee
    :sid: 00417
    :email: ann@example.edu
  - :name: Bo Ng
    :sid:
    :email: bo@example.edu
  :created_at: 2031-03-04 13:17:45.120000000 -08:00
...
submission_2:
  :submitters:
  :created_at: 2031-03-04 21:17:45.120000000 Z
submission_3:
  :submitters:
  - :name: Cy Roe
    :sid: '9'
"""


def test_gradescope(download):
    files = {"submission_metadata.yml": METADATA, **{f"submission_{n}/shapes.py": "a" for n in (1, 2, 4)}}
    students, skipped = download(files, "gradescope")
    assert summary(students) == {
        "00417": ("Ann Lee", ["shapes.py"]),
        "9": ("Cy Roe", []),
        "bo@example.edu": ("Bo Ng", ["shapes.py"]),
        "submission_2": ("", ["shapes.py"]),
        "submission_4": ("", ["shapes.py"]),
    }
    ann = students["00417"]
    assert (ann.group, ann.student.aliases) == (("00417", "bo@example.edu"), ("ann@example.edu",))
    assert (
        ann.submitted == students["submission_2"].submitted == datetime(2031, 3, 4, 21, 17, 45, 120000, UTC)
    )
    assert [note.review for note in students["9"].notes] == [True]
    assert list(skipped) == ["submission_metadata.yml"]


def test_gradescope_metadata_that_cannot_be_read_stops_the_run(download):
    with pytest.raises(UserError, match="Export the submissions"):
        download({"submission_metadata.yml": "a: [", "submission_1/shapes.py": ""}, "gradescope")


def test_one_odd_name_does_not_decide_the_layout(download):
    files = {f"s{n}_10{n}_900{n}_shapes.py": "" for n in range(3)}
    students, _ = download({**files, "cy_109_9009_x_1_assignsubmission_file.py": ""}, "canvas")
    assert list(students) == ["100", "101", "102", "109"]


def test_two_names_under_one_id_are_flagged_not_mixed(download):
    files = {"Ann_7_assignsubmission_file/shapes.py": "a", "Team_7_assignsubmission_file/words.py": "b"}
    (only,) = download(files, "moodle")[0].values()
    assert len(only.files) == 1
    assert [(note.review, "different names" in note.text) for note in only.notes] == [(True, True)]


def test_a_later_upload_without_code_does_not_replace_the_work(download):
    files = {
        "51-900 - Ann Lee - Mar 4, 2031 111 PM/shapes.py": "a",
        "51-900 - Ann Lee - Mar 4, 2031 112 PM/read me.txt": "b",
    }
    ann = download(files, "brightspace")[0]["51"]
    assert ann.files == {"shapes.py": b"a"} and ann.notes[0].review


def test_gradescope_work_with_no_submitter_is_flagged(download):
    files = {
        "submission_metadata.yml": METADATA,
        "submission_1/shapes.py": "a",
        "submission_2/shapes.py": "b",
    }
    students, _ = download(files, "gradescope")
    assert students["submission_2"].notes[0].review and not students["00417"].notes


def test_numbers_in_a_canvas_group_or_file_name_are_not_the_id(download):
    files = {
        "leeann_48213_9917402_shapes.py": "a",
        "team_101_48214_9917403_shapes.py": "b",
        "ngbo_48215_9917404_20310304_shapes.py": "c",
    }
    assert list(download(files, "canvas")[0]) == ["48213", "48214", "48215"]


def test_a_gradebook_or_another_assignments_pack_is_no_class(folder, parts):
    root = folder({"marks.csv": "", "a.py": "", "b.py": "", "test-document.html": ""})
    with open_class(root, parts) as found:
        assert found.layout == "single"
    with pytest.raises(UserError, match="is a table"), open_class(root / "marks.csv", parts):
        pass


@pytest.mark.parametrize(
    ("name", "aliases"),
    [
        ("51877-20446 - Ann Lee-Ng- Mar {}, 2031 917 PM - my_lab_2031_a.py", ()),
        ("51877-20446 - A001_Ann Lee-Ng_Mar {}, 2031 917 PM_my_lab_2031_a.py", ("A001",)),
        ("51877-20446 - A001_Ann Lee-Ng_{} March 2031 2117_my_lab_2031_a.py", ("A001",)),
        ("51877-20446 - N0123456 - Ann Lee-Ng- {} March 2031 917 PM - my_lab_2031_a.py", ("N0123456",)),
        ("51877-20446 - Ann Lee-Ng- Mar {}, 2031 9_17 PM/my_lab_2031_a.py", ()),
    ],
)
def test_brightspace_however_the_site_separates_the_fields(download, name, aliases):
    [ann] = download({name.format(3): "old", name.format(4): "new"}, "brightspace")[0].values()
    assert (ann.student.id, ann.student.name, ann.student.aliases) == ("51877", "Ann Lee-Ng", aliases)
    assert (ann.files, ann.submitted) == ({"my_lab_2031_a.py": b"new"}, datetime(2031, 3, 4, 21, 17))
