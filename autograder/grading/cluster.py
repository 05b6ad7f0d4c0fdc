"""`grade --scheduler`: the same workers, started by Dask on machines that share no disk with this one."""

import logging
import threading
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from autograder.errors import UserError
from autograder.grading.fingerprints import engine_fingerprint
from autograder.grading.pool import LocalPool
from autograder.grading.worker import Died, Job, Setup
from autograder.marking.results import Result

_CONNECT_SECONDS = 5
_NO_WORKERS_SECONDS = 60
# A machine drops the course, and its secrets, this long after a run's last submission.
_IDLE_SECONDS = 30
_MOST_AT_ONCE = 256

# On a Dask worker: each run's pool, and the timers that close it if `grade` has gone.
_pools: dict[str, LocalPool] = {}
_timers: dict[str, threading.Timer] = {}
_busy: dict[str, int] = {}
_ended: set[str] = set()
_lock = threading.Lock()


class ClusterPool:
    def __init__(self, setup: Setup, address: str, size: int | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UserError("--scheduler needs Dask. Install Deckmark with its `cluster` extra.") from None
        if not address.strip():
            raise UserError("--scheduler is empty. Give the scheduler's address, or leave the option out.")
        self._address, self._run, self._closed = address, uuid.uuid4().hex, False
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
        # Sent once, and again by the scheduler if the machine that holds it dies.
        self._setup = self._client.submit(_keep, setup, engine_fingerprint(), pure=False)
        self.size = size or min(2 * max(self._threads(), 4), _MOST_AT_ONCE)

    def start(self) -> None:
        try:
            self._call(None)
        except Died as error:
            raise UserError(f"The cluster cannot load the tests. {error}") from None

    def mark(self, job: Job) -> Result | None:
        return self._call(job)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.run(_finish, self._run, True, on_error="ignore")
            self._client.close()
            for log, level in self._levels.items():
                log.setLevel(level)

    def _threads(self) -> int:
        return sum(self._client.nthreads().values())

    def _call(self, job: Job | None) -> Result | None:
        from distributed import KilledWorker

        try:
            future = self._client.submit(_mark, self._run, self._setup, job, pure=False)
            manned = time.monotonic()
            while not self._closed and time.monotonic() - manned < _NO_WORKERS_SECONDS:
                try:
                    result: Result | None = future.result(timeout=1)
                    return result
                except TimeoutError:
                    manned = time.monotonic() if self._threads() else manned
        except KilledWorker:
            raise Died("Each Dask worker that took this submission died.") from None
        except (UserError, Died):
            raise
        except (Exception, CancelledError) as error:
            raise UserError(
                f"The cluster at {self._address} failed ({error!r}). Check that it is running and that each "
                "of its machines has Deckmark, then run `grade` again to carry on."
            ) from None
        raise UserError(
            f"The scheduler at {self._address} has no workers. Start some, and run `grade` again."
        )


def _keep(setup: Setup, engine: str) -> tuple[Setup, str]:
    return setup, engine


def _mark(run: str, sent: tuple[Setup, str], job: Job | None) -> Result | None:
    setup, engine = sent
    if engine != engine_fingerprint():
        raise UserError("A Dask worker has another version of Deckmark or Python. Install the same on each.")
    with _lock:
        if run in _ended:
            raise UserError("The run was stopped.")
        pool = _pools.setdefault(run, LocalPool(setup, 1))
        _busy[run] = _busy.get(run, 0) + 1
        if timer := _timers.pop(run, None):
            timer.cancel()
    try:
        if job:
            return pool.mark(job)
        pool.start()
        return None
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
