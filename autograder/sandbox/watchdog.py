"""Limits that are kept from outside the child, for code that its own timer cannot stop."""

import sys
from functools import cache
from time import monotonic, thread_time
from typing import Any, NamedTuple

from autograder.bridge.constants import IMPORT_MB, IMPORT_SECONDS
from autograder.sandbox.forks import TICK
from autograder.sandbox.limits import Limits, SandboxError, Stopped

# Asleep for this long, with no CPU time used, is blocked. A child that only waits its turn on a busy
# machine is runnable, not asleep.
_BLOCKED_SECONDS = 1.5
# Only Linux tells the two apart. Elsewhere a child is quiet while it uses no more than its own timer might.
_QUIET_SECONDS, _QUIET_CPU = 10, 0.1
# It is then blocked if it stays so while the watchdog, which has no better claim, is given this CPU time.
_RIVAL_CPU = 1
# The child's own timer goes first, because it knows the line.
_CPU_SLACK = 0.5
_MEMORY_SLACK_MB = 128
_BUSY_SECONDS = 120


class _Usage(NamedTuple):
    seconds: float
    resident_mb: float
    data_mb: float
    # None if the system does not say.
    asleep: bool | None


class Watchdog:
    """Time is counted in ticks, so that a laptop's sleep is not held against the student."""

    def __init__(self) -> None:
        self._pid = 0
        self._process: Any = None
        # What is left for importing libraries, what they have taken, and the look before the one in hand.
        self._import_seconds, self._import_mb = float(IMPORT_SECONDS), 0.0
        self._before_import: _Usage | None = None
        # What Python and the course's libraries took before the child was sent any of the student's code.
        self._start_mb: float | None = None

    def watch(self, pid: int, limits: Limits) -> None:
        self._process = self._process if pid == self._pid else None
        self._pid, self._limits, self._before_import = pid, limits, None
        self.allow(limits.cpu_seconds)

    def start_import(self) -> None:
        self._before_import = self._look()

    def end_import(self) -> float:
        """Takes the import off the student's account, and gives the MB that it reserved."""
        now = self._look()
        before, self._before_import = self._before_import or now, None
        spent = min(max(now.seconds - before.seconds, 0), self._import_seconds)
        self._import_seconds -= spent
        self.extend(spent)
        self._import_mb = min(self._import_mb + max(now.resident_mb - before.resident_mb, 0), IMPORT_MB)
        return max(now.data_mb - before.data_mb, 0)

    def extend(self, cpu_seconds: float) -> None:
        self._extra += cpu_seconds

    def allow(self, cpu_seconds: float) -> None:
        """Start counting afresh."""
        self._allowed, self._extra = cpu_seconds, 0.0
        self._first: float | None = None
        self._due, self._last, self._ticks, self._slept = monotonic() + TICK, 0.0, 0, 0
        self.answered()

    def answered(self) -> None:
        # Since the last sign of life: the ticks, the child's CPU time then, and what `_compete` was given.
        self._idle, self._idle_from, self._rival = 0, self._last, 0.0

    def tick(self) -> bool:
        """Raises if a limit is passed. False if it is too soon to look."""
        if self._start_mb is None:
            self._start_mb = self._look().resident_mb
        if monotonic() < self._due:
            return False
        self._due = monotonic() + TICK
        self._ticks += 1
        used, megabytes, _, asleep = self._look()
        importing = self._before_import is not None
        self._first = used if self._first is None else self._first
        self._last = used
        if used - self._first > self._allowed + self._extra + self._import_seconds * importing + _CPU_SLACK:
            raise Stopped("cpu", self._limits)
        libraries_mb = self._start_mb + (IMPORT_MB if importing else self._import_mb)
        if megabytes - libraries_mb > self._limits.memory_mb + _MEMORY_SLACK_MB:
            raise Stopped("memory", self._limits)
        if self._declines_to_run(importing) if asleep is None else self._sleeps_on(asleep, importing):
            raise Stopped("blocked", self._limits)
        if (
            self._ticks * TICK
            > _BUSY_SECONDS + 60 * (self._allowed + self._extra) + IMPORT_SECONDS * importing
        ):
            raise SandboxError("The machine was too busy to give the student's code its CPU time.")
        return True

    def _sleeps_on(self, asleep: bool, importing: bool) -> bool:
        self._idle, self._slept = self._idle + 1, self._slept + asleep
        if not asleep or self._last != self._idle_from:
            self.answered()
        # Waking now and then to look at the clock is waiting too.
        most = 10 * _BLOCKED_SECONDS + 30 * (self._allowed + self._extra) + IMPORT_SECONDS * importing
        return self._idle * TICK > _BLOCKED_SECONDS or self._slept * TICK > most

    def _declines_to_run(self, importing: bool) -> bool:
        """A machine that is too busy to run the child is too busy to run its rival."""
        self._idle += 1
        if abs(self._last - self._idle_from) > _QUIET_CPU:
            self.answered()
        if self._rival >= _RIVAL_CPU:
            return True
        # A virus scanner can hold up a library's files.
        if self._idle * TICK > _QUIET_SECONDS + IMPORT_SECONDS * importing:
            self._rival += _compete()
        return False

    def _look(self) -> _Usage:
        import psutil

        waiting = (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
        try:
            self._process = self._process or psutil.Process(self._pid)
            with self._process.oneshot():
                seconds, memory = _cpu_seconds(self._process), self._process.memory_info()
                asleep = self._process.status() in waiting if sys.platform == "linux" else None
        except psutil.Error:  # It has just ended, which the next read will show.
            return _Usage(self._last, 0, 0, False)
        return _Usage(seconds, memory.rss / 2**20, getattr(memory, "data", 0) / 2**20, asleep)


def _cpu_seconds(process: Any) -> float:
    if sys.platform == "win32" and _is_wine():
        # Asked about another process, Wine gives the asker's own time. It is right about threads.
        return float(sum(each.user_time + each.system_time for each in process.threads()))
    times = process.cpu_times()
    return float(times.user + times.system)


@cache
def _is_wine() -> bool:
    import ctypes

    return hasattr(ctypes.CDLL("ntdll"), "wine_get_version")


def _compete() -> float:
    """Want the CPU for one tick, and say how much of it was given."""
    start, end = thread_time(), monotonic() + TICK
    while monotonic() < end:
        pass
    return thread_time() - start
