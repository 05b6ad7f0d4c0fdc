"""Running an audit's trials on every core."""

import contextlib
import pickle
import queue
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from autograder.authoring.verifier import Verifier
from autograder.course.layout import Course
from autograder.errors import UserError
from autograder.grading import pipes
from autograder.sandbox.limits import SandboxError

T = TypeVar("T")


class Benches:
    """Processes that each keep one part's tests loaded."""

    def __init__(self, course: Course, part: str, jobs: int | None) -> None:
        self._course, self._part = course, part
        self._all = [pipes.start(__name__) for _ in range(jobs or pipes.cores())]
        self._threads = ThreadPoolExecutor(len(self._all))
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        for process in self._all:
            self._idle.put(process)

    def run(self, trials: Sequence[Callable[[Verifier], T]]) -> Iterator[T]:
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
            pipes.send(process.stdin, (self._course, self._part, trial))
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


def serve() -> None:
    requests, replies = pipes.become_worker()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt), contextlib.ExitStack() as stack:
        verifier = None
        while True:
            course, part, trial = pickle.load(requests)
            try:
                verifier = verifier or stack.enter_context(contextlib.closing(Verifier(course, part)))
                pipes.send(replies, trial(verifier))
            except UserError as error:
                pipes.send(replies, error)
            except SandboxError as error:
                pipes.send(replies, UserError(f"The tests of {part} could not be run. {error}"))
