"""Timers of CPU time for Windows, which has none: a thread reads the clock and interrupts the main one."""

import _thread
import builtins
import signal
from collections.abc import Callable
from math import inf
from queue import Empty, SimpleQueue
from time import process_time
from types import FrameType

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

# Unlike SIGINT, this signal does nothing at all if the student's code takes the handler away.
_SIGNAL = getattr(signal, "SIGBREAK", None) or signal.SIGPROF
# Windows charges CPU time in steps of this size, so a moment's work can seem to take a whole one.
_CLOCK_STEP = 1 / 64
_SHORTEST_WAIT, _LONGEST_WAIT = 0.004, 0.1
# A timer that is about to go off has this much left. Zero would say that none is set.
_INSTANT = 1e-6
_interrupt = _thread.interrupt_main


class ThreadTimer:
    """A timer whose thread only sends a signal.

    The main thread then reads the clock again, so a signal that comes late stops nothing.
    """

    def __init__(self) -> None:
        self.threads = 0
        self._deadline = self._next_round = self._period = inf
        self._at_deadline: Callable[[], None] = lambda: None
        self._each_round: Callable[[FrameType | None], None] = lambda running: None
        self._changes: SimpleQueue[None] = SimpleQueue()

    def set(self, seconds: float | None) -> float:
        now = process_time()
        left = 0 if self._deadline == inf else max(self._deadline - now, _INSTANT)
        if seconds is not None:
            self._deadline = now + (seconds or inf)
        if seconds and self.threads:
            self._changes.put(None)
        return left

    def when_time_is_up(self, handler: Callable[[], None]) -> None:
        self._at_deadline = handler
        self._start()

    def every(self, seconds: float, handler: Callable[[FrameType | None], None]) -> None:
        self._each_round, self._period = handler, seconds or inf
        self._next_round = process_time() + self._period
        self._start()

    def _start(self) -> None:
        signal.signal(_SIGNAL, self._answer)
        if not self.threads:
            # This avoids `threading`, which would list the thread among the student's own.
            running: SimpleQueue[None] = SimpleQueue()
            _thread.start_new_thread(self._watch, (running,))
            running.get()
            self.threads = 1
        self._changes.put(None)

    def _answer(self, _: int, running: FrameType | None) -> None:
        now = process_time()
        if now >= self._deadline + _CLOCK_STEP:
            self._deadline = inf
            self._at_deadline()
        elif now >= self._next_round:
            self._next_round = now + self._period
            self._each_round(running)

    def _watch(self, running: SimpleQueue[None]) -> None:
        running.put(None)
        before, pause = 0.0, _SHORTEST_WAIT
        while True:
            now = process_time()
            if (left := min(self._deadline + _CLOCK_STEP, self._next_round) - now) <= 0:
                _interrupt(_SIGNAL)
            # While the code sleeps, this thread wakes less and less often, or the child would not seem
            # asleep.
            pause = _SHORTEST_WAIT if now - before > pause / 2 else min(1.5 * pause, _LONGEST_WAIT)
            before = now
            try:
                self._changes.get(timeout=min(max(left, pause), _LONGEST_WAIT))
            except Empty:
                continue
            pause = _SHORTEST_WAIT
