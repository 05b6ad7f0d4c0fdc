"""What differs on macOS, Windows and musl, simulated here."""

import contextlib
import errno
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest

from autograder.grading.worker import Worker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The others are simulated on Linux.")


@pytest.mark.parametrize("level", ["full", "portable"])
def test_tmp_path_works_where_the_temporary_folder_is_a_link(marker_for, monkeypatch, tmp_path, level):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "link"))
    monkeypatch.setenv("DECKMARK_SANDBOX", level)
    source = "def f(path): return path.resolve()"
    tests = "@item('f')\ndef test_f(ex, tmp_path): assert ex.f(tmp_path) == tmp_path"
    assert marker_for({"f": ""}, source, tests)(source).total == 10


def test_tests_write_utf8_as_students_code_reads_it_whatever_the_locale(monkeypatch, tmp_path):
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    note = tmp_path / "note.txt"
    with contextlib.closing(Worker(partial(contextlib.nullcontext, note), 60, print)) as worker:
        worker.call(Path.write_text, "café")
    assert note.read_bytes() == "café".encode()


def test_musl_is_not_taken_for_glibc(monkeypatch):
    from autograder.child import confine

    def as_on_musl(name):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "confstr", as_on_musl)
    assert not confine.has_fork_gate()
