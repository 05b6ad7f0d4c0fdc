"""Stopping a live check on Windows, which has its own way to interrupt the main thread."""

import shutil
from pathlib import Path

import pytest

from tests.windows.conftest import PYTHON

pytestmark = pytest.mark.windows
SCRIPT = """
import time
from autograder.notebook.live.watchdog import LiveWatchdog
from autograder.sandbox.limits import Limits, Stopped

def spin():
    end = time.monotonic() + 60
    while time.monotonic() < end:
        pass

for action in (spin, lambda: time.sleep(60)):
    try:
        LiveWatchdog(Limits(cpu_seconds=0.3)).run(action)
    except Stopped as stopped:
        print(stopped.reason)
"""


def test_a_loop_and_a_sleep_are_both_stopped(wine):
    shutil.copytree(Path(__file__).parents[2] / "autograder", wine.drive / "live/autograder")
    script = wine.drive / "live/stop.py"
    script.write_text(SCRIPT, encoding="utf-8")
    said = wine.run(PYTHON, script, cwd=wine.drive)
    assert said.split() == ["cpu", "blocked"]
