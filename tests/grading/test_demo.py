import json
import shutil

import pytest

from autograder.authoring.new import new
from autograder.course.layout import bundled_root
from autograder.errors import UserError
from autograder.grading.demo import demo


@pytest.mark.exhaustive
def test_the_demo_shows_a_spread_and_can_be_run_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = demo()
    folder = tmp_path / "demo-results" / "trash"
    finals = {row.final for row in first.rows}
    assert {0, 100} <= finals and len(finals) >= 8 and None not in finals
    results = [json.loads(file.read_bytes()) for file in folder.glob("results/*.json")]
    assert {"syntax", "unwritten", "missing", "partial"} <= {
        item["status"] for each in results for item in each["items"]
    }
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert "student-04</a> and" in report and all(
        f"feedback/{row.student}.html" in report for row in first.rows
    )
    second = demo()
    assert (second.marked, second.rows) == (0, first.rows)


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "essay.txt").touch()
    with pytest.raises(UserError, match="not a demo"):
        demo(out=tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["essay.txt"]


def test_without_solutions_the_demo_says_why(tmp_path):
    shutil.copytree(bundled_root() / "coursework", tmp_path / "coursework")
    with pytest.raises(UserError, match="needs the course's solutions"):
        demo(out=tmp_path / "out", course=tmp_path)


def test_two_students_hand_in_a_written_answer_made_from_the_model(tmp_path):
    new("growth", course=tmp_path, kind="essay")
    (tmp_path / "solutions/growth/report.md").write_text("It is linear.\nHere is why.\n", encoding="utf-8")
    demo(out=tmp_path / "out", course=tmp_path)
    reports = {file.parent.name: file.read_bytes() for file in tmp_path.glob("out/*/*/report.md")}
    assert reports == {"student-01": b"It is linear.\nHere is why.\n", "student-02": b"It is linear."}
