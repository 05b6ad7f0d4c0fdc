"""report.html and similar.csv, as `grade` and the marking commands leave them."""

import csv
import html
import re
from datetime import UTC, datetime

import pytest

from autograder.grading.folder import MarksFolder
from autograder.grading.review import mark
from tests.benchmarks.made_up import disguised, program
from tests.gradebook.classroom import BAD_HALF, POLICY, RIGHT, Classroom, write


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def page(room):
    return (room.out / "report.html").read_text(encoding="utf-8")


def section(room, heading):
    part = page(room).partition(f">{heading}</h2>")[2].partition("<h2")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def pairs(room):
    with (room.out / "similar.csv").open(encoding="utf-8", newline="") as file:
        return [tuple(row) for row in csv.reader(file)]


def test_a_ring_is_one_group_with_names_and_code_and_the_table_has_its_pairs(room):
    work = RIGHT + program("ring")
    room.hand_in(ann=work, bo=work + "# <b>mine\n", cy=RIGHT, **{"=di": disguised(work, 1)})
    room.grade(roster=room.file("roster.csv", "username,name\nann,Ann Ash\nbo,Bo Bay\ncy,Cy Cox\n"))
    header, *rows = expected = pairs(room)
    assert header == ("first", "second", "part", "similarity")
    assert rows == [(*both, "sums", "1.0") for both in (("'=di", "ann"), ("'=di", "bo"), ("ann", "bo"))]
    text = section(room, "Similar submissions")
    assert "100% of sums, a group of 3: =di , ann Ann Ash and bo Bo Bay" in text
    assert "not proof" in text and "# <b>mine" in text and text.count("def step3(") == 3
    assert "cy Cy Cox" in text.partition("Too short or too usual to judge in sums: 1 of 4")[2]
    assert "Bo Bay" not in room.feedback("ann")

    mark(room.out, "ann", "half", 1, why="a slip")
    MarksFolder(room.out).update_report()
    assert (section(room, "Similar submissions"), pairs(room)) == (text, expected)
    assert "ann Ann Ash 7 7" in section(room, "Everyone")
    (room.out / "similar.csv").unlink()
    room.grade()
    assert pairs(room) == expected

    room.hand_in(ann=RIGHT + program("own"), bo=RIGHT)
    room.grade()
    assert pairs(room) == [header] and "No pair stands out" in page(room)


def test_code_from_the_handout_is_no_evidence(room):
    room.hand_in(ann=RIGHT + program("hint"), bo=RIGHT + program("hint"))
    write(room.course / "coursework/sums/README.md", f"Start from this:\n\n```python\n{program('hint')}```\n")
    room.grade()
    assert not pairs(room)[1:]


def test_a_group_from_the_lms_is_not_paired_with_itself(room):
    people = "".join(f"  - :name: {name}\n    :sid: {name}\n" for name in ("ann", "bo"))
    room.zip(
        {
            "export/submission_metadata.yml": f"submission_1:\n  :submitters:\n{people}",
            "export/submission_1/sums.py": RIGHT + program("team"),
        }
    )
    assert [row.student for row in room.grade().rows] == ["ann", "bo"]
    assert not pairs(room)[1:]


def test_attention_goes_by_final_marks_and_failures_include_unwritten_work(room):
    room.settings(POLICY)
    unwritten = RIGHT.replace("return n // 2", "raise NotImplementedError")
    room.hand_in(ann=unwritten, bo=unwritten, cy=BAD_HALF, di=RIGHT)
    days = {"ann": 4, "bo": 4, "cy": 7, "di": 4}
    times = "".join(f"{student},2031-03-0{day} 09:00\n" for student, day in days.items())
    before = datetime.now(UTC).replace(microsecond=0)
    room.grade(
        roster=room.file("roster.csv", "username\nann\nbo\ncy\ndi\ned\nflo\n"),
        times=room.file("times.csv", "student,submitted\n" + times),
    )
    mark(room.out, "flo", "half", 4, why="shown in the lab")
    MarksFolder(room.out).update_report()
    assert section(room, "Who needs attention") == (
        "Student Why Mark cy Under 40%, after a late penalty of 3. 3 "
        "ed Nothing was handed in. no mark flo Nothing was handed in. 4"
    )
    failures = section(room, "Commonest failures")
    assert failures.startswith("2 students in sums.half: not written 1 student in sums.half: Half of four")
    assert "sums.double 6 / 6 4 of 4" in section(room, "Items")
    made = datetime.fromisoformat(re.search('<time datetime="(.*?)"', page(room))[1])
    assert before <= made <= datetime.now(UTC)
