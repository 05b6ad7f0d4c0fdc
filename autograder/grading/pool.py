"""Sharing submissions out among workers, so that one that dies costs nobody a mark."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Protocol

from autograder.errors import UserError
from autograder.grading.worker import Died, Job, Setup, Worker
from autograder.marking.results import Result


class Pool(Protocol):
    size: int

    def start(self) -> None:
        """Raise UserError now, before anything is written, if the course cannot be loaded."""

    def mark(self, job: Job) -> Result | None:
        """From any thread. None if the worker has stored the result itself."""

    def close(self) -> None: ...


class LocalPool:
    """Workers start when they are first needed, so a regrade with nothing to do starts none."""

    def __init__(self, setup: Setup, size: int) -> None:
        self.size = size
        self._setup = setup
        self._lock = threading.Lock()
        self._workers: set[Worker] = set()
        self._idle: list[Worker] = []
        self._closed = False

    def start(self) -> None:
        # The others load the course meanwhile.
        self._idle += [self._take() for _ in range(self.size)]
        with ThreadPoolExecutor(self.size) as threads:
            try:
                list(threads.map(self._start, list(self._idle)))
            except BaseException:
                self.close()
                raise

    def mark(self, job: Job) -> Result | None:
        try:
            return self._try(job)
        except Died:
            return self._try(job, fresh=True)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = list(self._workers)
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            worker.close()

    def _start(self, worker: Worker) -> None:
        try:
            worker.start()
        except Died:
            try:
                self._idle.remove(worker)
                self._drop(worker)
                (second := self._take(fresh=True)).start()
                self._idle.append(second)
            except Died as error:
                cause = str(error).strip().split("\n")[-1]
                raise UserError(f"The tests cannot be loaded: {cause} Run `autograder verify`.") from None

    def _try(self, job: Job, fresh: bool = False) -> Result | None:
        worker = self._take(fresh)
        try:
            result = worker.mark(job)
        except BaseException:
            self._drop(worker)
            raise
        self._idle.append(worker)
        return result

    def _take(self, fresh: bool = False) -> Worker:
        with self._lock:
            if self._closed:
                raise UserError("The run was stopped.")
            if self._idle and not fresh:
                return self._idle.pop()
            self._workers.add(worker := Worker(self._setup))
            return worker

    def _drop(self, worker: Worker) -> None:
        worker.close()
        with self._lock:
            self._workers.discard(worker)


def run_all(pool: Pool, jobs: Iterable[Job], work: Callable[[Job], None]) -> None:
    """Call `work` on each job from `pool.size` threads, reading only a few jobs ahead."""
    pending: set[Future[None]] = set()

    def settle(most: int) -> None:
        while len(pending) > most:
            # The timeout lets Ctrl-C through on Windows.
            for future in wait(pending, timeout=0.5, return_when=FIRST_COMPLETED).done:
                pending.remove(future)
                future.result()

    threads = ThreadPoolExecutor(pool.size)
    try:
        for job in jobs:
            pending.add(threads.submit(work, job))
            settle(2 * pool.size)
        settle(0)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
        threads.shutdown()
