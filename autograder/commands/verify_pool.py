"""Running an audit's trials on every core, in plain subprocesses for the reasons given in worker.py."""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, TypeVar

from autograder.course.layout import ENGINE, Course
from autograder.errors import UserError
from autograder.marking.audit.bench import Bench
from autograder.sandbox.stops import SandboxError

T = TypeVar("T")
_START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


class Benches:
    """Processes that each keep one part's tests loaded."""

    def __init__(self, course: Course, part: str, jobs: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._course, self._part = course, part
        self._all = [_start() for _ in range(jobs or cores)]
        self._threads = ThreadPoolExecutor(len(self._all))
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        for process in self._all:
            self._idle.put(process)

    def run(self, trials: Sequence[Callable[[Bench], T]]) -> Iterator[T]:
        return self._threads.map(self._ask, trials)

    def close(self) -> None:
        """A busy process is interrupted. An idle one ends when its pipe closes."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._all if self._idle.qsize() < len(self._all) else ():
            process.terminate()
        self._threads.shutdown()
        for process in self._all:
            process.communicate()

    def _ask(self, trial: object) -> Any:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, (self._course, self._part, trial))
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            reply = UserError(
                f"The process that ran the tests of {self._part} ended with code {process.wait()}. "
                "Look for a test that ends or crashes Python."
            )
        finally:
            self._idle.put(process)
        if isinstance(reply, UserError):
            raise reply
        return reply


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, str(ENGINE.parent)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # The order of a set in a test is as it will be in `grade`.
        env=os.environ | {"PYTHONHASHSEED": "0"},
        # Ctrl-C goes to the command alone, which then ends these.
        start_new_session=True,
    )


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt), contextlib.ExitStack() as stack:
        bench = None
        while True:
            course, part, trial = pickle.load(requests)
            try:
                bench = bench or stack.enter_context(contextlib.closing(Bench(course, part)))
                _send(replies, trial(bench))
            except UserError as error:
                _send(replies, error)
            except SandboxError as error:
                _send(replies, UserError(f"The tests of {part} could not be run. {error}"))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
