"""A worker process: one Marker for its whole life, and both ends of the pipe to it."""

import _thread
import contextlib
import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.gradebook.stored import Context, Fingerprints
from autograder.grading import pipes
from autograder.grading.folder import open_book
from autograder.intake.records import Submission
from autograder.marking.results import Result

_TIDY_SECONDS = 10


class Setup(Struct, frozen=True, kw_only=True):
    name: str
    # Its folder, or for a worker on another machine its files.
    course: Path | dict[str, bytes]
    hide: tuple[Path, ...] = ()
    # Where the worker stores results. Without it, they are sent back.
    out: Path | None = None
    # For one submission. Only a hidden test that never ends should come near it.
    seconds: float


class Job(Struct, frozen=True, kw_only=True):
    submission: Submission
    stem: str
    fingerprints: Fingerprints
    context: Context


class Died(Exception):
    """A submission has no result, through no fault of the student's."""


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._ready = False
        self._process = pipes.start(__name__)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def start(self) -> None:
        """Wait until it has loaded the course."""
        if not self._ready:
            self._ask(self._setup)
            self._ready = True

    def mark(self, job: Job) -> Result | None:
        self.start()
        result: Result | None = self._ask(job)
        return result

    def dismiss(self) -> None:
        """Closing the pipe is the one way to end it, so it ends the same way if this process is killed."""
        with contextlib.suppress(OSError):
            self._requests.close()

    def close(self) -> None:
        self.dismiss()
        try:
            self._process.wait(_TIDY_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._replies.close()

    def _ask(self, request: Setup | Job) -> Any:
        watchdog = threading.Timer(self._setup.seconds, self.close)
        watchdog.daemon = True
        watchdog.start()
        try:
            pipes.send(self._requests, request)
            reply = pickle.load(self._replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            slow = self._requests.closed
            self.close()
            raise Died(
                f"The worker had not finished after {self._setup.seconds:.0f} s. Does a hidden test loop?"
                if slow
                else f"The worker process ended with code {self._process.returncode}."
            ) from None
        finally:
            watchdog.cancel()
        if isinstance(reply, Exception):
            raise reply
        return reply


def serve() -> None:
    requests, replies = pipes.become_worker()
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    dismissed = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: _interrupt(dismissed))
    signal.signal(signal.SIGTERM, lambda *_: _interrupt(dismissed))
    try:
        threading.Thread(target=_listen, args=(requests, inbox, dismissed), daemon=True).start()
        _work(inbox, replies, dismissed)
    except BaseException as error:
        if not dismissed.is_set():
            with contextlib.suppress(OSError):
                pipes.send(replies, error if isinstance(error, UserError) else Died(traceback.format_exc()))
    finally:
        # There is nothing left to tidy, and being dismissed just now must not print a traceback.
        os._exit(0)


def _work(inbox: queue.SimpleQueue[Any], replies: IO[bytes], dismissed: threading.Event) -> None:
    from autograder.marking.marker import Marker

    with contextlib.ExitStack() as stack:
        setup: Setup = inbox.get()
        root = setup.course
        if isinstance(root, dict):
            root = _unpack(root, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deckmark-"))))
        marker = stack.enter_context(Marker(load_course(root), setup.name, hide=setup.hide))
        # Once tidying has begun, nothing may interrupt it.
        stack.callback(signal.signal, signal.SIGINT, signal.SIG_IGN)
        gc.freeze()  # pytest's many objects are here for good, so no collection need look at them.
        pipes.send(replies, None)
        while job := inbox.get():
            result = marker.mark(job.submission)
            if dismissed.is_set():
                # A test may have swallowed the interrupt, and failed because of it.
                break
            pipes.send(replies, _store(setup.out, job, result) if setup.out else result)


def _store(out: Path, job: Job, result: Result) -> OSError | UserError | None:
    """A full disk stops the run; it is not this student's grader fault."""
    try:
        open_book(out).publish(job.stem, result, job.fingerprints, job.context)
    except (OSError, UserError) as error:
        return error
    return None


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Any], dismissed: threading.Event) -> None:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    inbox.put(None)
    threading.Event().wait(_TIDY_SECONDS)
    os._exit(1)


def _interrupt(dismissed: threading.Event) -> None:
    if not dismissed.is_set():
        dismissed.set()
        raise KeyboardInterrupt


def _unpack(files: dict[str, bytes], root: Path) -> Path:
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root
