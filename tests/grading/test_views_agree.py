"""grades.csv, the feedback and `export` agree after an interruption, and in a folder that is read-only."""

import ctypes
import itertools
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from autograder.grading.export import export
from autograder.grading.review import confirm, mark, record_of, review
from tests.gradebook.classroom import RIGHT, Classroom, finish

CANVAS = "Student,ID,Section,Sums (9)\nPoints Possible,,,10\nAnn,ann,,"


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path)
    room.hand_in(ann=RIGHT)
    room.grade()
    room.file("lms.csv", CANVAS)
    return room


def exported(room):
    export(room.out, room.root / "lms.csv", room.root / "up.csv", replace=True)
    return (room.root / "up.csv").read_text(encoding="utf-8").removeprefix(CANVAS)


def cut_short(monkeypatch, room, writes, value, comment):
    """Run `mark` as if it were killed after so many files: nothing more reaches the disk."""
    done, rename = itertools.count(), Path.replace

    def rename_or_die(source, target):
        if next(done) >= writes:
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", rename_or_die)
        mark(room.out, "ann", "half", value, why="copied", comment=comment)


def test_the_next_command_finishes_a_mark_that_was_cut_short_at_any_point(room, monkeypatch):
    commands = [exported, lambda room: review(room.out), lambda room: confirm(room.out)]
    for turn, (command, writes) in enumerate(itertools.product(commands, range(4))):
        comment, before = f"Remark {turn}.", record_of(room.out, "ann").final
        cut_short(monkeypatch, room, writes, turn % 4, comment)
        command(room)
        due = 6 + turn % 4 if writes else before
        assert (room.totals()["ann"], comment in room.feedback("ann")) == (str(due), writes > 0)
        assert exported(room) == str(due)


def obey_permissions():
    """Root may write anywhere, unless the command is started without CAP_DAC_OVERRIDE."""
    drop_capability, dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="It uses Linux's permissions")
def test_a_read_only_folder_can_be_reviewed_and_exported_but_not_marked(room, monkeypatch):
    def run(*arguments):
        return finish(room.start(*arguments, preexec_fn=obey_permissions))

    cut_short(monkeypatch, room, 1, 3, "")
    before = room.stored()
    for path in (*room.out.rglob("*"), room.out):
        path.chmod(path.stat().st_mode & ~0o222)
    reviewed = run("review", room.out, "ann")
    assert reviewed.returncode == 0 and "ann: 9 / 10" in reviewed.stdout
    assert all(words in reviewed.stderr for words in ("read-only", "grades.csv", "ann.html"))
    assert run("export", room.out, "lms.csv", "--out", "up.csv").returncode == 0
    assert (room.root / "up.csv").read_text(encoding="utf-8") == f"{CANVAS}9"
    refused = run("mark", room.out, "ann", "half", 0, "--why", "copied")
    assert refused.returncode == 2 and "read-only, so nothing was saved" in refused.stderr
    assert room.stored() == before


def test_staff_see_the_line_that_a_note_is_about_as_the_student_does(tmp_path):
    room = Classroom(tmp_path)
    room.hand_in(ann=f"open('Data.TXT')\n{RIGHT}")
    (room.course / "coursework/sums/data.txt").write_text("1")
    room.grade()
    assert "sums.py, line 1: This line" in re.sub(r"<[^>]*>", "", room.feedback("ann"))
    assert "sums.py, line 1: This line" in room.run("review", room.out, "ann").stdout
