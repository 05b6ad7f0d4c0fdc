import contextlib
import datetime
import io
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ex
import pytest


def test_tmp_path(tmp_path):
    (tmp_path / "in.txt").write_text("ab")
    ex.shout_file(tmp_path / "in.txt", str(tmp_path / "out.txt"))
    assert (tmp_path / "out.txt").read_text() == "AB"


def test_tmpdir(tmpdir):
    tmpdir.join("in.txt").write("ab")
    ex.shout_file(tmpdir.join("in.txt"), tmpdir.join("out.txt"))
    assert tmpdir.join("out.txt").read() == "AB"


def test_tempfile():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text("c")
        ex.shout_file(f"{folder}/in", f"{folder}/out")
        assert Path(folder, "out").read_text() == "C"


def test_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").write_text("d")
    ex.shout_file("in", "out")
    assert (tmp_path / "out").read_text() == "D"


def test_a_file_beside_it():
    Path("here.txt").write_text("e")
    ex.shout_file("here.txt", "there.txt")
    assert Path("there.txt").read_text() == "E"


def test_capsys(capsys):
    ex.greet("Ann")
    assert tuple(capsys.readouterr()) == ("Hello Ann\n", "greeted\n")


def test_capfd(capfd):
    ex.greet("Ann")
    assert capfd.readouterr().out == "Hello Ann\n"


def test_redirect_stdout():
    with contextlib.redirect_stdout(io.StringIO()) as out:
        ex.greet("Bo")
    assert out.getvalue() == "Hello Bo\n"


def test_caplog(caplog):
    with caplog.at_level("DEBUG"):
        ex.greet("Cy")
    assert caplog.messages == ["Cy came"]


def test_subtests(subtests):
    for n in range(3):
        with subtests.test(n=n):
            assert ex.double(n) == 2 * n


@pytest.fixture
def checked_afterwards():
    results = []
    yield results
    assert results == [4]


def test_teardown(checked_afterwards):
    checked_afterwards.append(ex.double(2))


def test_warns():
    with pytest.warns(ex.Careful, match="negative"):
        ex.double(-1)


def test_a_seed():
    random.seed(5)
    expected = [random.randint(1, 6) for _ in range(8)]
    random.seed(5)
    assert [*ex.rolls(4), random.randint(1, 6), *ex.rolls(3)] == expected


def test_a_numpy_seed():
    import numpy

    numpy.random.seed(3)
    expected = numpy.random.rand()
    numpy.random.seed(3)
    assert ex.noise() == expected


def test_patched_chance(monkeypatch):
    monkeypatch.setattr(random, "randint", lambda low, high: high)
    assert ex.rolls(2) == [6, 6]


def test_stdin(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("3\n4\n5\n"))
    assert (ex.total(), capsys.readouterr().out) == (12, "First: ")


def test_input_by_assignment():
    import builtins

    builtins.input = lambda prompt: "8"
    sys.stdin = io.StringIO()
    assert ex.total() == 8


def test_argv(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["ex.py", "7"])
    with pytest.raises(SystemExit) as caught:
        ex.main()
    assert (caught.type, caught.value.code) == (SystemExit, 14)


def test_the_clock(monkeypatch):
    monkeypatch.setattr(time, "time", iter([100.0, 103.5]).__next__)
    assert ex.stopwatch() == 3.5


def test_today(monkeypatch):
    class Fixed(datetime.date):
        @classmethod
        def today(cls):
            return cls(2031, 3, 4)

    monkeypatch.setattr(datetime, "date", Fixed)
    assert ex.year() == 2031


def test_the_environment(monkeypatch):
    monkeypatch.setenv("COLOUR", "red")
    assert ex.colour() == "red"
    del os.environ["COLOUR"]
    assert ex.colour() == "none"


def test_a_process_that_is_never_started(monkeypatch):
    monkeypatch.setattr(subprocess, "check_output", lambda command: b" v2 ")
    assert ex.version() == "v2"


def test_the_standard_library_works(tmp_path):
    assert ex.libraries(tmp_path / "a.db") == (3, "text/html", True)
