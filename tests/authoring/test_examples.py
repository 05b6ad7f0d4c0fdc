"""Each example of `autograder new` goes through the whole kit."""

import json
import shutil
from pathlib import Path

import pytest

import autograder
from autograder.authoring import new
from autograder.course.layout import load_course
from autograder.grading import gradescope_run
from autograder.reports.checkup import all_pass
from tests.examples import solved, write

KINDS = sorted(each.name for each in Path(new.__file__).with_name("template").iterdir() if each.is_dir())


def automatic(part):
    return sum(item.max for item in part.items if item.kind != "manual")


@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", KINDS)
def test_it_is_verified_released_checked_packed_and_graded(kind, tmp_path, monkeypatch):
    course, handout = tmp_path / "course", tmp_path / "handout"
    autograder.new("lab", course=course, kind=kind)
    part = load_course(course).part("lab")
    assert autograder.verify(course=course, jobs=1)[0].findings == []

    monkeypatch.chdir(autograder.release("lab", handout, course=course).folder)
    for student in ("blank", "right"):
        (tmp_path / "class" / student).mkdir(parents=True)
    assert not all_pass(autograder.pack("lab", out=tmp_path / "class/blank").result)
    write(handout / "coursework/lab", solved(part))
    assert all_pass(autograder.check("lab"))
    packed = autograder.pack("lab", out=tmp_path / "class/right")

    run = autograder.grade("lab", tmp_path / "class", tmp_path / "marks", course=course, jobs=1)
    assert {row.student: row.final for row in run.rows} == {"blank": 0, "right": automatic(part)}
    assert [row.provisional for row in run.rows] == [bool(part.items_of("manual"))] * 2

    root = tmp_path / "gradescope"
    shutil.unpack_archive(autograder.gradescope("lab", tmp_path / "a.zip", course=course), root / "source")
    shutil.unpack_archive(packed.path, root / "submission")
    write(root, {"submission_metadata.json": '{"created_at": "2031-03-04T16:00:00Z"}'})
    assert gradescope_run.run(root, "lab", "visible") == 0
    assert json.loads((root / "results/results.json").read_bytes())["score"] == automatic(part)


@pytest.mark.exhaustive
def test_a_cluster_marks_every_kind(tmp_path):
    distributed = pytest.importorskip("distributed")
    course, parts = tmp_path / "course", [f"my_{kind}" for kind in KINDS]
    for name, kind in zip(parts, KINDS, strict=True):
        settings = autograder.new(name, course=course, kind=kind)[0]
        write(tmp_path / "class/ann", solved(load_course(course).part(name)))
    settings.write_text(f'title = "All"\n[[assignment]]\nname = "all"\nparts = {parts}\n')
    with distributed.LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        address = cluster.scheduler_address
        run = autograder.grade(
            "all", tmp_path / "class", tmp_path / "marks", course=course, scheduler=address
        )
    assert [row.final for row in run.rows] == [sum(map(automatic, load_course(course).parts("all")))]


def test_a_question_is_checked_from_the_notebooks_folder(tmp_path, monkeypatch, capsys):
    autograder.new("lab", course=tmp_path / "course", kind="notebook")
    handout = autograder.release("lab", tmp_path / "handout", course=tmp_path / "course").folder
    monkeypatch.chdir(handout / "coursework/lab")
    right = solved(load_course(tmp_path / "course").part("lab"))["lab.ipynb"]
    write(Path.cwd(), {"lab.ipynb": right.replace(b"each > mean", b"each < mean")})
    autograder.check_question("warm_days")
    said = capsys.readouterr().out
    assert said.startswith("Question 2: failed.") and "warm_days([40, 0, 35])" in said
    with pytest.raises(autograder.UserError, match="Choose from: mean, warm_days, misprint"):
        autograder.check_question("q9")
