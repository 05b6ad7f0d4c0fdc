"""Limits that are kept from outside the child, for code that its own timer cannot stop."""

import sys
import time
from typing import Any

from autograder.sandbox.limits import Limits, SandboxError, Stopped
from autograder.sandbox.processes import TICK

# Asleep for this long, with no CPU time used, is blocked. A child that only waits its turn on a busy
# machine is runnable, not asleep. Only Linux tells the two apart, so others wait longer.
_BLOCKED_SECONDS = 10 if sys.platform != "linux" else 1.5
# The child's own timer goes first, because it knows the line.
_CPU_SLACK = 0.5
_MEMORY_SLACK_MB = 128
_BUSY_SECONDS = 120


class Watchdog:
    """Time is counted in ticks, so that a laptop's sleep is not held against the student."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self._pid, self._limits = pid, limits
        self._process: Any = None
        self.allow(limits.cpu_seconds)

    def allow(self, cpu_seconds: float) -> None:
        """Start counting afresh."""
        self._allowed = cpu_seconds
        self._first: float | None = None
        self._due, self._last, self._ticks, self._idle = time.monotonic() + TICK, 0.0, 0, 0

    def answered(self) -> None:
        self._idle = 0

    def tick(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + TICK
        self._ticks += 1
        used, megabytes, asleep = self._look()
        self._first = used if self._first is None else self._first
        self._idle = self._idle + 1 if asleep and used == self._last else 0
        self._last = used
        if used - self._first > self._allowed + _CPU_SLACK:
            raise Stopped("cpu", self._limits)
        if megabytes > self._limits.memory_mb + _MEMORY_SLACK_MB:
            raise Stopped("memory", self._limits)
        if self._idle * TICK > _BLOCKED_SECONDS:
            raise Stopped("blocked", self._limits)
        # Waking now and then to look at the clock is waiting too.
        if asleep and self._ticks * TICK > 10 * _BLOCKED_SECONDS + 30 * self._allowed:
            raise Stopped("blocked", self._limits)
        if self._ticks * TICK > _BUSY_SECONDS + 60 * self._allowed:
            raise SandboxError("The machine was too busy to give the student's code its CPU time.")

    def _look(self) -> tuple[float, float, bool]:
        import psutil

        try:
            self._process = self._process or psutil.Process(self._pid)
            with self._process.oneshot():
                times, status = self._process.cpu_times(), self._process.status()
                megabytes = self._process.memory_info().rss / 2**20
        except psutil.Error:  # It has just ended, which the next read will show.
            return self._last, 0, False
        waiting = (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
        return times.user + times.system, megabytes, status in waiting or sys.platform != "linux"
