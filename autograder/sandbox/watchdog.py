"""Limits that are kept from outside the child, for code that its own timer cannot stop."""

import sys
from functools import cache
from time import monotonic, thread_time
from typing import Any, NamedTuple

from autograder.bridge.constants import IMPORT_MB, IMPORT_SECONDS
from autograder.sandbox.forks import TICK
from autograder.sandbox.limits import Limits, SandboxError, Stopped

# A child that sleeps for this long, and uses no CPU time, is blocked. A child that only waits its turn on a
# busy machine is runnable, not asleep.
_BLOCKED_SECONDS = 1.5
# Only Linux tells asleep from runnable. Elsewhere a child counts as quiet while it uses no more CPU time than
# its own timer might.
_QUIET_SECONDS, _QUIET_CPU = 10, 0.1
# A quiet child is blocked if it stays quiet while the watchdog, with no higher priority, gets this CPU time.
_RIVAL_CPU = 1
# This slack lets the child's own timer go off first, because that timer knows the line.
_CPU_SLACK = 0.5
_MEMORY_SLACK_MB = 128
_BUSY_SECONDS = 120


class _Usage(NamedTuple):
    seconds: float
    resident_mb: float
    data_mb: float
    # This is None if the system does not say.
    asleep: bool | None


class Watchdog:
    """A watch on one child. It counts time in ticks, so that a laptop's sleep is not held against anyone."""

    def __init__(self) -> None:
        self._pid = 0
        self._process: Any = None
        # This much time is left for importing libraries.
        self._import_seconds = float(IMPORT_SECONDS)
        # The imports so far have taken this much memory.
        self._import_mb = 0.0
        # While a library is being imported, this is the usage from just before it began.
        self._before_import: _Usage | None = None
        # Python and the course's libraries took this much before the child got any of the student's code.
        self._start_mb: float | None = None

    def watch(self, pid: int, limits: Limits) -> None:
        self._process = self._process if pid == self._pid else None
        self._pid, self._limits, self._before_import = pid, limits, None
        self.allow(limits.cpu_seconds)

    def start_import(self) -> None:
        self._before_import = self._look()

    def end_import(self) -> float:
        """Take the import off the student's account, and give the megabytes that it reserved."""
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
        # These count from the child's last sign of life: the ticks since, the child's CPU time at that
        # moment, and the CPU time that `_compete` has been given since.
        self._idle, self._idle_from, self._rival = 0, self._last, 0.0

    def tick(self) -> bool:
        """Raise if the child has passed a limit. Return False if it is too soon to look again."""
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
        import_seconds = self._import_seconds if importing else 0
        if used - self._first > self._allowed + self._extra + import_seconds + _CPU_SLACK:
            raise Stopped("cpu", self._limits)
        libraries_mb = self._start_mb + (IMPORT_MB if importing else self._import_mb)
        if megabytes - libraries_mb > self._limits.memory_mb + _MEMORY_SLACK_MB:
            raise Stopped("memory", self._limits)
        blocked = self._declines_to_run(importing) if asleep is None else self._sleeps_on(asleep, importing)
        if blocked:
            raise Stopped("blocked", self._limits)
        import_wait = IMPORT_SECONDS if importing else 0
        if self._ticks * TICK > _BUSY_SECONDS + 60 * (self._allowed + self._extra) + import_wait:
            raise SandboxError("The machine was too busy to give the student's code its CPU time.")
        return True

    def _sleeps_on(self, asleep: bool, importing: bool) -> bool:
        self._idle += 1
        if asleep:
            self._slept += 1
        if not asleep or self._last != self._idle_from:
            self.answered()
        # Waking now and then to look at the clock is waiting too.
        import_wait = IMPORT_SECONDS if importing else 0
        most = 10 * _BLOCKED_SECONDS + 30 * (self._allowed + self._extra) + import_wait
        return self._idle * TICK > _BLOCKED_SECONDS or self._slept * TICK > most

    def _declines_to_run(self, importing: bool) -> bool:
        """Say whether the child stays quiet although CPU time is there to be had.

        The watchdog competes for CPU time to find out. A machine that is too busy to run the child is too
        busy to run the watchdog as well.
        """
        self._idle += 1
        if abs(self._last - self._idle_from) > _QUIET_CPU:
            self.answered()
        if self._rival >= _RIVAL_CPU:
            return True
        # A virus scanner can hold up a library's files.
        import_wait = IMPORT_SECONDS if importing else 0
        if self._idle * TICK > _QUIET_SECONDS + import_wait:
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
        except psutil.Error:  # The child has just ended, which the next read will show.
            return _Usage(self._last, 0, 0, False)
        return _Usage(seconds, memory.rss / 2**20, getattr(memory, "data", 0) / 2**20, asleep)


def _cpu_seconds(process: Any) -> float:
    if sys.platform == "win32" and _is_wine():
        # Asked about another process, Wine gives the asker's own time. It is right about threads.
        return float(sum(thread.user_time + thread.system_time for thread in process.threads()))
    times = process.cpu_times()
    return float(times.user + times.system)


@cache
def _is_wine() -> bool:
    import ctypes

    return hasattr(ctypes.CDLL("ntdll"), "wine_get_version")


def _compete() -> float:
    """Keep the CPU busy for one tick, and give the CPU time that this thread got."""
    start, end = thread_time(), monotonic() + TICK
    while monotonic() < end:
        pass
    return thread_time() - start
