"""Long work, on a thread of its own: the kernel stays free to hear Stop, and an interrupt cannot break it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import RLock, Thread, current_thread
from time import monotonic

SECONDS_BETWEEN_UPDATES = 0.1


class Dropped(BaseException):
    """Ends work that nobody waits for any more."""


class Background:
    """Runs one panel's work. Only the latest that was started may touch the panel.

    Stop and a new start take effect at once. The old work ends when it next reports.
    """

    def __init__(self, failed: Callable[[BaseException], None]) -> None:
        self.failed = failed
        self.thread: Thread | None = None
        self.lock = RLock()
        self.updated = 0.0

    def start(self, work: Callable[[], None]) -> None:
        with self.lock:
            self.thread, self.updated = Thread(target=self.run, args=(work,), daemon=True), 0.0
            self.thread.start()

    def stop(self) -> bool:
        """Whether there was anything to stop."""
        with self.lock:
            thread, self.thread = self.thread, None
        return thread is not None

    def wait(self) -> None:
        if thread := self.thread:
            thread.join()

    def run(self, work: Callable[[], None]) -> None:
        with suppress(Dropped):
            try:
                work()
            except BaseException as error:  # A thread's traceback would go to a log that nobody reads.
                with self.showing(last=True):
                    self.failed(error)

    @contextmanager
    def showing(self, last: bool = False) -> Iterator[None]:
        """The work changes widgets in this block only. After the `last`, there is nothing to stop."""
        with self.lock:
            if self.thread is not current_thread():
                raise Dropped
            yield
            if last:
                self.thread = None

    def report(self, update: Callable[[], None]) -> None:
        """Shows progress, as often as an eye can follow."""
        with self.showing():
            if monotonic() - self.updated > SECONDS_BETWEEN_UPDATES:
                self.updated = monotonic()
                update()
