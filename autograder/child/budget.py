"""The child's own timer and memory limit, and keeping libraries and threads' stacks outside them."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Container
from types import FrameType, SimpleNamespace
from typing import Any

from autograder.bridge.constants import IMPORT_MB
from autograder.child.loader import Loader
from autograder.child.thread_timer import ThreadTimer

MEGABYTE = 1 << 20
# The C library gives a thread a stack of this size where stacks have no limit.
_UNLIMITED_STACK_BYTES = 2 * MEGABYTE
# The functions are copied at import, since a test may patch `signal`.
_signal = SimpleNamespace(**vars(signal))
_by_thread = None if hasattr(signal, "setitimer") else ThreadTimer()


def set_timer(seconds: float | None) -> float:
    """Set the timer, and give the CPU time that was left on it. With None, only read it."""
    if _by_thread:
        return _by_thread.set(seconds)
    timer = _signal.ITIMER_PROF
    left: float = (_signal.getitimer(timer) if seconds is None else _signal.setitimer(timer, seconds))[0]
    return left


def when_time_is_up(handler: Callable[[], None]) -> None:
    """Set the timer's handler. It is called in the main thread, between two steps of whatever runs there."""
    if _by_thread:
        _by_thread.when_time_is_up(handler)
    else:
        signal.signal(signal.SIGPROF, lambda *_: handler())


def every(cpu_seconds: float, handler: Callable[[FrameType | None], None]) -> None:
    """Call `handler` in the main thread at this interval, with the running frame. A fork must ask again."""
    if _by_thread:
        _by_thread.every(cpu_seconds, handler)
    else:
        signal.signal(signal.SIGVTALRM, lambda _, running: handler(running))
        signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds, cpu_seconds)


def is_alone() -> bool:
    """Say whether the running code is safe from interruption by a thread or an alarm of the student's."""
    if _by_thread:
        return _thread._count() == _by_thread.threads
    return not _thread._count() and not signal.getitimer(signal.ITIMER_REAL)[0]


def is_memory_refused() -> bool:
    """Say whether the system keeps the memory limit. Otherwise the grader does, by killing the child."""
    return sys.platform == "linux"


def add_memory(megabytes: float) -> None:
    if sys.platform == "linux" and megabytes:
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (min(soft + int(megabytes * MEGABYTE), hard), hard))


def stop_charging_stacks() -> None:
    """Raise the memory limit by a stack's size for each thread that starts.

    Linux counts all of a thread's stack as memory, though little is used. The watchdog still sees the part
    that is used.
    """
    if sys.platform != "linux":
        return
    import resource

    usual = resource.getrlimit(resource.RLIMIT_STACK)[0]
    default = _UNLIMITED_STACK_BYTES if usual == resource.RLIM_INFINITY else usual
    real, granted_mb = threading.Thread.start, 0.0

    def start(thread: threading.Thread) -> None:
        nonlocal granted_mb
        chosen = _thread.stack_size()
        _thread.stack_size(chosen)  # Asking for the size has reset it.
        needed_mb = min(threading.active_count() * (chosen or default) / MEGABYTE, IMPORT_MB / 2)
        if needed_mb > granted_mb:
            more_mb, granted_mb = needed_mb - granted_mb, needed_mb
            add_memory(more_mb)
        real(thread)

    threading.Thread.start = start  # type: ignore[method-assign,assignment]


def stop_charging_imports(own: Container[str], tell: Callable[[bool], float]) -> None:
    """Keep the time and memory that imports of libraries take outside the student's limits.

    `tell(True)` is called when a large library starts loading. `tell(False)` is called when it stops, and
    returns the megabytes that it took.
    """
    # Unlike `__import__`, this also sees `from scipy import stats`, and what a library loads on first use.
    machinery: Any = sys.modules["_frozen_importlib"]
    real, importing = machinery._find_and_load, False
    # Libraries try again and again to import optional dependencies that are missing.
    missing: set[str] = set()

    def uncharged(name: str, *how: Any) -> Any:
        nonlocal importing
        package = name.partition(".")[0]
        if importing or name in sys.modules or name in missing or package in own or _is_students(name):
            return real(name, *how)
        # The standard library fits in the watchdog's slack.
        large = package not in sys.stdlib_module_names
        left = set_timer(0)
        importing = True
        try:
            if large:
                tell(True)
                add_memory(IMPORT_MB / 2)
            return real(name, *how)
        except ModuleNotFoundError:
            missing.add(name)
            raise
        finally:
            if large:
                add_memory(tell(False) - IMPORT_MB / 2)
            importing = False
            set_timer(left)

    machinery._find_and_load = uncharged


def _is_students(name: str) -> bool:
    """Say whether the module is the student's.

    Their own test file counts, though it is not in the program.
    """
    return any(type(finder) is Loader and finder.find_spec(name) for finder in sys.meta_path)
