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
from typing import IO, TYPE_CHECKING, Any, TypeVar

from autograder.course.layout import ENGINE, Course
from autograder.errors import UserError
from autograder.sandbox.stops import SandboxError

if TYPE_CHECKING:
    from autograder.marking.audit.bench import Bench

T = TypeVar("T")
_START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


class Benches:
    """Processes that each keep the tests of one part loaded."""

    def __init__(self, course: Course, size: int | None) -> None:
        size = size or (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        )
        self._course, self._threads = course, ThreadPoolExecutor(size)
        command = [sys.executable, "-P", "-c", _START, str(ENGINE.parent)]
        # The order of a set in a test is as it will be in `grade`.
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        self._all = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
            for _ in range(size)
        ]
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        for process in self._all:
            self._idle.put(process)

    def run(self, part: str, trials: Sequence[Callable[["Bench"], T]]) -> Iterator[T]:
        return self._threads.map(lambda trial: self._ask((self._course, part, trial)), trials)

    def close(self) -> None:
        """An idle process ends when its pipe closes."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._all if self._idle.qsize() < len(self._all) else ():
            process.terminate()
        self._threads.shutdown()
        for process in self._all:
            with contextlib.suppress(OSError), process:
                pass

    def _ask(self, request: object) -> Any:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, request)
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ChildProcessError(
                f"A process that ran the tests ended with code {process.wait()}."
            ) from None
        finally:
            self._idle.put(process)
        if isinstance(reply, UserError):
            raise reply
        return reply


def serve() -> None:
    from autograder.marking.audit.bench import Bench

    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    signal.signal(signal.SIGTERM, _stop)
    signal.signal(signal.SIGINT, _stop)
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt), contextlib.ExitStack() as stack:
        bench = None
        while True:
            course, part, trial = pickle.load(requests)
            try:
                if bench is None or bench.part.name != part:
                    stack.close()
                    bench = None
                    bench = stack.enter_context(contextlib.closing(Bench(course, part)))
                _send(replies, trial(bench))
            except UserError as error:
                _send(replies, error)
            except SandboxError as error:
                _send(replies, UserError(f"The tests of {part} could not be run. {error}"))


def _stop(*_: object) -> None:
    """Once only, so that nothing interrupts the tidying."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
