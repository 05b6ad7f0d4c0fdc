"""The references as programs at a terminal, and the handouts against their rubrics."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from autograder.course.layout import bundled_root, load_course

COURSE = load_course(bundled_root())
needs_signals = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process"
)
# A test run in the background may have been told to ignore Ctrl-C, and its children would inherit that.
START = (
    "import runpy, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
    "runpy.run_path(sys.argv[1], run_name='__main__')"
)


@contextmanager
def running(name):
    command = [sys.executable, "-c", START, COURSE.part(name).reference]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as program:
        try:
            yield program
        finally:
            program.kill()


def read_until(program, end):
    text = ""
    while not text.endswith(end):
        assert (more := program.stdout.read(1)), text
        text += more
    return text


def last_line(program, typed=""):
    printed, errors = program.communicate(typed, timeout=120)
    assert (program.returncode, errors) == (0, "")
    return printed.splitlines()[-1]


def test_a_match_is_played_to_its_end():
    # Ann and Bob go all in until the first game that is not a tie.
    with running("patjack") as program:
        line = last_line(program, "two\n2\nAnn\nBob\nabc\n15\n" + "100\n" * 200)
    assert re.fullmatch(r"(Ann|Bob) wins the match with \$200!", line)


@pytest.mark.parametrize("typed", ["", "2\nAnn\n", "2\nAnn\nBob\n10\n"])
def test_patjack_ends_cleanly_at_the_end_of_input(typed):
    with running("patjack") as program:
        assert last_line(program, typed) == "Goodbye."


@needs_signals
def test_patjack_ends_cleanly_on_ctrl_c():
    with running("patjack") as program:
        read_until(program, "? ")
        # Python overlooks a signal that comes after the prompt but before it has begun to wait for a line.
        while psutil.Process(program.pid).status() == psutil.STATUS_RUNNING:
            time.sleep(0.01)
        program.send_signal(signal.SIGINT)
        program.wait(timeout=120)
        assert last_line(program) == "Goodbye."


@needs_signals
def test_the_search_shows_progress_and_ends_cleanly_on_ctrl_c():
    with running("sudoku") as program:
        assert re.match(r"[\d,]+ grids tried, \d solved", read_until(program, ")"))
        program.send_signal(signal.SIGINT)
        assert last_line(program) == "Search stopped."


@pytest.mark.parametrize("part", COURSE.parts("games"), ids=lambda part: part.name)
def test_the_handout_agrees_with_the_rubric(part):
    handout = " ".join((part.public / "README.md").read_text(encoding="utf-8").split())
    for behaviour in part.rubric.behaviours.values():
        assert behaviour in handout
    for item in part.items:
        assert f"| `{item.id}` | {item.marks:g} |" in handout
        if item.kind == "tests":
            assert f"Each test may use {item.cpu_seconds:g} seconds" in handout
        elif item.cpu_seconds != 2:
            assert re.search(rf"\b{item.cpu_seconds:g} (seconds )?for `{item.id}`", handout)
