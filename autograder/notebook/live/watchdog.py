"""Stopping code in the student's own kernel when it runs for too long or grows too large."""

import builtins
import contextlib
import io
import linecache
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NoReturn

import psutil

from autograder.bridge.objects import is_library
from autograder.sandbox.limits import Limits, Stopped

_TICK_SECONDS = 0.05
# The sandbox does not charge for the libraries that code imports. Here they cannot be told apart.
_IMPORT_SLACK_MB = 256
_MOST_PRINTED = 1_000_000
_CATCHES_ALL = re.compile(r"\s*except\s*(?::|.*\bBaseException\b)")


class Printed(io.StringIO):
    """The start of what was printed. A loop that prints must not fill the memory or the notebook."""

    def write(self, text: str) -> int:
        super().write(text[: max(_MOST_PRINTED - self.tell(), 0)])
        return len(text)


class LiveWatchdog:
    """A thread watches the limits, and interrupts the main thread as the kernel's own Stop button does."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._over = threading.Event()
        # This names the limit that was passed, as a key of `sandbox.limits.REASONS`.
        self._reason = ""
        # This is the first stop. It counts even if the student's code catches it.
        self.stopped: Stopped | None = None

    def run(self, action: Callable[[], Any]) -> Any:
        """Call `action`, and give its result. Raise `Stopped` if it passes a limit or asks for input."""
        with self._watching():
            return self._watched(action)

    def _watched(self, action: Callable[[], Any]) -> Any:
        """A stop is raised only below this frame, so it cannot break into the clearing up."""
        return action()

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        watcher = threading.Thread(target=self._watch, daemon=True)
        ask, trace = builtins.input, sys.gettrace()
        on_interrupt = signal.signal(signal.SIGINT, self._on_signal)
        builtins.input = self._refuse_input
        watcher.start()
        try:
            yield
        finally:
            self._over.set()
            watcher.join()
            sys.settrace(trace)
            builtins.input = ask
            signal.signal(signal.SIGINT, on_interrupt)

    def _watch(self) -> None:
        process, limits = psutil.Process(), self._limits
        most_bytes = process.memory_info().rss + (limits.memory_mb + _IMPORT_SLACK_MB) * 2**20
        start = before = time.process_time()
        idle_seconds = 0.0
        while not self._over.wait(_TICK_SECONDS):
            now = time.process_time()
            if now - before < _TICK_SECONDS / 20:
                idle_seconds += _TICK_SECONDS
            before = now
            if now - start > limits.cpu_seconds:
                self._reason = self._reason or "cpu"
            elif process.memory_info().rss > most_bytes:
                self._reason = self._reason or "memory"
            elif idle_seconds > limits.cpu_seconds:
                self._reason = self._reason or "blocked"
            if self._reason:
                _interrupt_main_thread()

    def _refuse_input(self, prompt: object = "") -> NoReturn:
        self._reason = self._reason or "input"
        self._stop(self._watched_frames(sys._getframe(1)))

    def _on_signal(self, _: int, running: FrameType | None) -> None:
        if not self._reason:
            raise KeyboardInterrupt
        if frames := self._watched_frames(running):
            self._stop(frames)

    def _watched_frames(self, frame: FrameType | None) -> list[FrameType]:
        """Give the frames of the watched action, or none if it has ended."""
        frames = []
        while frame and frame.f_code is not LiveWatchdog._watched.__code__:
            frames.append(frame)
            frame = frame.f_back
        return frames if frame else []

    def _stop(self, frames: list[FrameType]) -> NoReturn:
        if not self.stopped:
            self.stopped = Stopped(self._reason, self._limits)
            raise self.stopped
        # A bare `except` has caught the first stop. So its own first line is made to raise this one again.
        stopped = self.stopped

        def raise_again(frame: FrameType, event: str, _: Any) -> Any:
            if event == "line":
                raise stopped
            return raise_again

        for frame in frames:
            if _has_a_bare_except(frame):
                frame.f_trace = raise_again
        sys.settrace(lambda *_: None)
        raise stopped


def _has_a_bare_except(frame: FrameType) -> bool:
    """Say whether it may have. Other frames are left alone, so that `with` and `finally` still clear up."""
    lines = linecache.getlines(frame.f_code.co_filename)
    return not is_library(str(frame.f_globals.get("__name__"))) and any(map(_CATCHES_ALL.match, lines))


def _interrupt_main_thread() -> None:
    """Send a real signal, since only that also wakes code that sleeps."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
