"""Telling a child that sleeps from one that is given no turn, on a machine and a clock that are made up."""

import contextlib
from types import SimpleNamespace

import psutil
import pytest

from autograder.sandbox import processes, watchdog
from autograder.sandbox.forks import TICK
from autograder.sandbox.limits import Limits, SandboxError, Stopped


class Machine:
    """It is also the child, as psutil shows it. Each share is of one core."""

    def __init__(self, system, child_share, grader_share, asleep):
        self.now, self.system, self.asleep = 0.0, system, asleep
        self.child_share, self.grader_share = child_share, grader_share

    oneshot = contextlib.nullcontext

    def monotonic(self):
        self.now += TICK / 10
        return self.now

    def cpu_times(self):
        return SimpleNamespace(user=1 + self.now * self.child_share, system=0)

    def memory_info(self):
        return SimpleNamespace(rss=0)

    def status(self):
        asleep = self.system == "linux" and self.asleep(self.now)
        return psutil.STATUS_SLEEPING if asleep else psutil.STATUS_RUNNING


@pytest.fixture
def ending(monkeypatch):
    def watch(system, child_share, grader_share, asleep=lambda now: False):
        machine = Machine(system, child_share, grader_share, asleep)
        monkeypatch.setattr(psutil, "Process", lambda pid: machine)
        monkeypatch.setattr(watchdog, "sys", SimpleNamespace(platform=system))
        monkeypatch.setattr(watchdog, "monotonic", machine.monotonic)
        monkeypatch.setattr(watchdog, "thread_time", lambda: machine.now * grader_share)
        monkeypatch.setattr(watchdog, "_is_wine", lambda: False)
        dog = watchdog.Watchdog()
        dog.watch(1, Limits())
        with pytest.raises((Stopped, SandboxError)) as caught:
            while machine.now < 3600:
                dog.tick()
        return getattr(caught.value, "reason", "fault")

    return watch


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
@pytest.mark.parametrize(("share", "end"), [(0, "fault"), (0.001, "fault"), (0.005, "fault"), (0.02, "cpu")])
def test_a_child_on_a_busy_machine_is_never_blocked(ending, system, share, end):
    assert ending(system, share, share) == end


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
@pytest.mark.parametrize("grader_share", [1, 0.1])
@pytest.mark.parametrize("stirring", [0, 0.001])
def test_a_child_that_sleeps_is_blocked_even_on_a_busy_machine(ending, system, grader_share, stirring):
    assert ending(system, stirring, grader_share, asleep=lambda now: True) == "blocked"


def test_a_starved_child_that_is_seen_asleep_for_a_moment_is_not_blocked(ending):
    assert ending("linux", 0.005, 0.005, asleep=lambda now: now % 20 < 0.2) == "fault"


def test_a_slow_start_is_not_charged_to_the_student(start, monkeypatch):
    monkeypatch.setenv("DECKMARK_SANDBOX", "portable")
    slow = "import time\nwhile time.process_time() < 1: pass\n"
    monkeypatch.setattr(processes, "_BOOT", slow + processes._BOOT)
    monkeypatch.setattr(
        watchdog.Watchdog, "allow", lambda self, _, allow=watchdog.Watchdog.allow: allow(self, 0.1)
    )
    with processes.Sandbox() as sandbox:
        assert start("def one(): return 1", within=sandbox).module.one() == 1
