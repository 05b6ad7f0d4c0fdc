"""An instructor's week with Trash and a made-up class of 30, by command alone."""

import csv
import shutil
import subprocess
import sys

import pytest

from autograder.course.layout import bundled_root
from autograder.course.stubs import without_markers
from tests.gradebook.classroom import POLICY, Classroom, edit, finish, write

# The reference passes this, but it turns away a correct solution that has a name of its own.
TOO_STRICT = '''from autograder import item


@item("createDeck")
def test_extra(trash):
    """The module is laid out as expected."""
    assert trash.createDeck()
    assert not hasattr(trash, "MY_NOTES")
'''


@pytest.mark.exhaustive
def test_the_week(tmp_path):
    room = Classroom(tmp_path)
    shutil.rmtree(room.course)
    for folder in ("coursework", "solutions", "notebooks"):
        shutil.copytree(bundled_root() / folder, room.course / folder)
    settings = (
        'title = "Made up"\ntimezone = "Europe/London"\n[[assignment]]\nname = "trash"\nparts = ["trash"]\n'
    )
    write(room.course / "coursework/course.toml", settings + POLICY)
    strict = write(room.course / "solutions/trash/hidden/test_extra.py", TOO_STRICT)

    def run(*arguments):
        done = finish(room.start(*arguments))
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    # Students work in the handout, and pack from there.
    run("release", "trash", "--out", "handout")
    handout = tmp_path / "handout"
    [stub] = handout.rglob("trash.py")
    solved = without_markers((room.course / "solutions/trash/trash.py").read_text(encoding="utf-8"))
    packs = []
    for source in (stub.read_text(encoding="utf-8"), solved, solved + "\nMY_NOTES = 'mine'\n"):
        write(stub, source)
        subprocess.run([sys.executable, "-m", "autograder", "pack", "trash"], cwd=handout, check=True)
        packs.append((handout / "trash-handin.zip").read_bytes())
    kinds = {str(101 + n): 0 if n < 20 else 1 if n < 28 else 2 for n in range(30)}
    late = {"121": "_LATE", "122": "_LATE"}
    room.zip(
        {f"made{late.get(id_, '')}_{id_}_9{id_}_trash-handin.zip": packs[kind] for id_, kind in kinds.items()}
    )

    times = "".join(f"{id_},2031-03-0{6 if id_ in late else 4} 09:00\n" for id_ in kinds)
    files = "--times", room.file("times.csv", f"id,submitted\n{times}")
    files += "--extensions", room.file("extensions.csv", "id,days\n122,2\n")
    run("grade", "trash", room.work, "--out", room.out, *files)
    expected = {id_: "100" if kind else "0" for id_, kind in kinds.items()} | {"121": "80"}
    first = room.totals()
    assert {id_ for id_ in kinds if first[id_] != expected[id_]} == {"129", "130"}

    run(
        "mark", room.out, "101", "createDeck", "2.5", "--why", "shown in the lab", "--comment", "A good plan."
    )
    edit(strict, '    assert not hasattr(trash, "MY_NOTES")\n', "")
    printed = run("grade", "trash", room.work, "--out", room.out)
    assert [id_ for id_ in kinds if f"{id_} (made): {first[id_]} ->" in printed] == ["129", "130"]
    expected["101"] = "2.5"
    assert room.totals() == expected and "A good plan." in room.feedback("101")
    assert "Nothing needs a person" in run("review", room.out)

    rows = "".join(f'"Up, Made",{id_},A,\n' for id_ in [*kinds, "999"])
    lms = room.file("canvas.csv", f"Student,ID,Section,Trash (7)\nPoints Possible,,,50\n{rows}")
    assert "999 (Up, Made)" in run("export", room.out, lms, "--out", "upload.csv")
    with (tmp_path / "upload.csv").open(encoding="utf-8", newline="") as file:
        uploaded = {row["ID"]: row["Trash (7)"] for row in csv.DictReader(file) if row["ID"]}
    assert uploaded == {id_: f"{float(total) / 2:g}" for id_, total in expected.items()} | {"999": ""}
