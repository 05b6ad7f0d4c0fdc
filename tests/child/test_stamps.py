"""A child sets modes and times inside its scratch folder, and nowhere else."""

import os
import sys

import pytest

from autograder.sandbox.folder import Folder
from autograder.sandbox.processes import LEVELS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux refuses these calls.")
COPIES = """
import shutil
def back_up(folder):
    shutil.copy2(folder / "in/a.txt", folder / "a.bak")
    shutil.copytree(folder / "in", folder / "out")
"""
TESTS = """
import os
@item("back_up")
def test_copies(ex, tmp_path):
    (tmp_path / "in").mkdir(0o700)
    original = tmp_path / "in/a.txt"
    original.write_text("a")
    original.chmod(0o750)
    os.utime(original, ns=(5, 1_234_567_890_123_456_789))
    ex.back_up(tmp_path)
    for copy in (tmp_path / "a.bak", tmp_path / "out/a.txt"):
        assert copy.read_text() == "a"
        assert (copy.stat().st_mode & 0o777, copy.stat().st_mtime_ns) == (0o750, original.stat().st_mtime_ns)
"""


@pytest.mark.parametrize("level", LEVELS)
def test_a_copy_keeps_its_mode_and_time(marker_for, monkeypatch, level):
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    assert marker_for({"back_up": ""}, COPIES, TESTS)(COPIES).total == 10


@pytest.fixture
def folder(tmp_path):
    made = Folder(tmp_path)
    made.work.mkdir()
    made.temp.mkdir()
    return made


@pytest.mark.parametrize("name", ["../outside", "link"])
def test_a_file_outside_is_left_alone(folder, name):
    outside = folder.root / "outside"
    outside.touch()
    (folder.work / "link").symlink_to(outside)
    before = outside.stat()
    assert not folder.stamp(os.fspath(folder.work / name), 0o777, (0, 0))
    assert outside.stat() == before


def test_a_given_file_is_put_back_although_its_time_is_as_before(folder):
    folder.start_with({"data": b"old"}, {})
    data = folder.work / "data"
    before = data.stat()
    data.write_bytes(b"new")
    assert folder.stamp(os.fspath(data), 0o400, (before.st_atime_ns, before.st_mtime_ns))
    folder.reset()
    assert (data.read_bytes(), data.stat().st_mode) == (b"old", before.st_mode)
