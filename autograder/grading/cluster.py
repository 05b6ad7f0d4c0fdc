"""`grade --scheduler`: the pool's Dask adapter. Its machines share no disk with this one."""

import logging
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from autograder.course.layout import Course, load_course
from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.grading.fingerprints import course_files, engine_fingerprint
from autograder.grading.pool import J, Pool, R, timeout_for
from autograder.grading.worker import Setup, WorkerDied
from autograder.marking.marker import Marker

_CONNECT_SECONDS = 5
_NO_WORKERS_SECONDS = 60
# A machine drops the course, and its secrets, this long after a run's last submission.
_IDLE_SECONDS = 30
_MOST_AT_ONCE = 256

# A Dask worker keeps each run's pool here, with the timers that close it if `grade` has gone.
_pools: dict[str, Pool] = {}
_timers: dict[str, threading.Timer] = {}
_busy: dict[str, int] = {}
_ended: set[str] = set()
_lock = threading.Lock()


class ClusterPool(Pool):
    """A pool that sends each call to a Dask worker, which keeps a pool of its own."""

    def __init__(self, course: Course, name: str, address: str, size: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UserError("--scheduler needs Dask. Install Deckmark with its `cluster` extra.") from None
        if not address.strip():
            raise UserError("--scheduler is empty. Give the scheduler's address, or leave the option out.")
        self._address = address
        self._run = uuid.uuid4().hex
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UserError(
                f"No Dask scheduler answers at {address} ({error}). "
                "Check the address, or leave out --scheduler."
            ) from None
        # Dask logs a traceback for each failure, which is reported here in a sentence.
        self._levels = {
            log: log.level for log in map(logging.getLogger, ["distributed", "distributed.client"])
        }
        for log in self._levels:
            log.setLevel(logging.CRITICAL)
        setup = partial(_open_marker, course_files(course, name), name)
        seconds = timeout_for(course.parts(name))
        super().__init__(setup, size or min(2 * max(self._slots(), 4), _MOST_AT_ONCE), seconds)
        # The course is sent once. The scheduler sends it again if the machine that holds it dies.
        self._sent = self._client.submit(_keep, setup, seconds, engine_fingerprint(), pure=False)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.run(_finish, self._run, True, on_error="ignore")
            self._client.close()
            for log, level in self._levels.items():
                log.setLevel(level)
            super().close()

    def _slots(self) -> int:
        return sum(self._client.nthreads().values())

    def call(self, function: Callable[[Any, J], R], job: J) -> R:
        from distributed import KilledWorker

        try:
            future = self._client.submit(_call, self._run, self._sent, (function, job), pure=False)
            # Dask's own timeout can end in an error of its making, so it is not used for polling.
            ended = threading.Event()
            last_seen = time.monotonic()
            future.add_done_callback(lambda _: ended.set())
            while not self._closed and time.monotonic() - last_seen < _NO_WORKERS_SECONDS:
                ended.wait(1)
                ended.clear()  # A result that is lost with its machine is pending again.
                if future.done():
                    result: R = future.result(timeout=_NO_WORKERS_SECONDS)
                    return result
                last_seen = time.monotonic() if self._slots() else last_seen
        except KilledWorker:
            raise WorkerDied("Each Dask worker that took this submission died.") from None
        except (UserError, WorkerDied):
            raise
        except (Exception, CancelledError) as error:
            raise UserError(
                f"The cluster at {self._address} failed ({error!r}). Check that it is running and that each "
                "of its machines has Deckmark, then run `grade` again to carry on."
            ) from None
        raise UserError(
            f"The scheduler at {self._address} has no workers. Start some, and run `grade` again."
        )


@contextmanager
def _open_marker(files: dict[str, bytes], name: str) -> Iterator[Marker]:
    with tempfile.TemporaryDirectory(prefix="deckmark-") as root:
        for path, data in files.items():
            write_atomically(Path(root, path), data)
        with Marker(load_course(root), name, replays=True) as marker:
            yield marker


def _keep(*sent: object) -> object:
    return sent


def _call(run: str, sent: tuple[Setup, float, str], request: tuple[Any, Any]) -> Any:
    setup, seconds, engine = sent
    if engine != engine_fingerprint():
        raise UserError("A Dask worker has another version of Deckmark or Python. Install the same on each.")
    with _lock:
        if run in _ended:
            raise UserError("The run was stopped.")
        pool = _pools.setdefault(run, Pool(setup, 1, seconds))
        _busy[run] = _busy.get(run, 0) + 1
        if timer := _timers.pop(run, None):
            timer.cancel()
    try:
        return pool.call(*request)
    finally:
        with _lock:
            _busy[run] -= 1
            if not _busy[run]:
                del _busy[run]
                timer = _timers[run] = threading.Timer(_IDLE_SECONDS, _finish, [run])
                timer.daemon = True
                timer.start()


def _finish(run: str, for_good: bool = False) -> None:
    with _lock:
        if for_good:
            _ended.add(run)
        pool = _pools.pop(run, None)
        if timer := _timers.pop(run, None):
            timer.cancel()
    if pool:
        pool.close()
