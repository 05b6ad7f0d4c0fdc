"""Noticing the exceptions that the sandbox or the test may have caused, and not the student."""

import contextlib
import errno
import os
import sys
import threading
import traceback
from collections.abc import Callable, Container, Iterator
from functools import partial
from types import FrameType
from typing import Any

from autograder.bridge.constants import REFUSED
from autograder.bridge.objects import error_text
from autograder.bridge.routines import was_raised_on_purpose
from autograder.child.on_import import on_import
from autograder.child.written_paths import steps_of

_MAX_CHAIN, _MAX_DOUBTS = 10, 5
# These modules list folders for their caller, and silently skip a folder that is refused.
_WALKERS = ("os", "glob", "pathlib")


class Doubts:
    """The doubts that the grader has not heard yet. `from_test` says whether the test made an exception."""

    def __init__(self, from_test: Callable[[object], bool], on_refusal: Callable[[], None]) -> None:
        self._from_test, self._on_refusal = from_test, on_refusal
        self._found: dict[tuple[str, str], None] = {}

    def add(self, text: str, file: str = "") -> None:
        self._found[text, file] = None
        if text.startswith(REFUSED):
            self._on_refusal()

    def add_if_room(self, text: str, file: str = "") -> None:
        """Add a doubt unless there are too many.

        Refusals get extra room, so other doubts cannot crowd them out.
        """
        if len(self._found) < _MAX_DOUBTS * (2 if text.startswith(REFUSED) else 1):
            self.add(text, file)

    def note_refusals(self, error: BaseException | None) -> None:
        # An exception that the test raised, say as a mock's side effect, is not a refusal.
        if self._from_test(error):
            return
        for text, file in _refusals_in(error):
            self.add_if_room(text, file)

    def watch_silent_refusals(self, student_files: Container[str]) -> None:
        """Notice the refusals that reach no `except` block of the student's.

        What a library tries for itself does not count.
        """
        os.system = partial(self._system, os.system)
        os.scandir = partial(self._scandir, os.scandir, student_files)
        suppress, report = contextlib.suppress.__exit__, threading.excepthook

        def suppressing(manager: Any, kind: Any, error: Any, trace: Any) -> bool:
            if error is not None and sys._getframe(1).f_code.co_filename in student_files:
                self.note_refusals(error)
            return suppress(manager, kind, error, trace)

        def ending_a_thread(ending: Any) -> None:
            self.note_refusals(ending.exc_value)
            report(ending)

        def watch_futures(futures: Any) -> None:
            keep = futures.Future.set_exception

            def set_exception(future: Any, exception: BaseException | None) -> None:
                self.note_refusals(exception)
                keep(future, exception)

            futures.Future.set_exception = set_exception

        contextlib.suppress.__exit__ = suppressing  # type: ignore[method-assign]
        threading.excepthook = ending_a_thread
        on_import("concurrent.futures", watch_futures)

    def _system(self, real: Callable[[str], int], command: str) -> int:
        """Run `os.system` and note a failure.

        Unlike other ways to start a process, it raises no exception.
        """
        try:
            status = real(command)
        except PermissionError:  # The guard raises this. The kernel's refusal only gives a status.
            status = 127
        if status:
            self.add(f"{REFUSED} os.system({command!r:.80}), or the command failed.")
        return status

    def _scandir(self, real: Callable[..., Any], student_files: Container[str], path: Any = None) -> Any:
        try:
            return real(path)
        except PermissionError as error:
            caller: FrameType | None = sys._getframe(1)
            while caller and caller.f_globals.get("__name__", "").partition(".")[0] in _WALKERS:
                caller = caller.f_back
            if caller and caller.f_code.co_filename in student_files:
                self.note_refusals(error)
            raise

    def take(self) -> list[tuple[str, str]]:
        found, self._found = list(self._found), {}
        return found


def _refusals_in(error: BaseException | None) -> Iterator[tuple[str, str]]:
    """Yield a sentence for each cause of `error` that may be the sandbox's doing.

    With each comes the name of the file that it is about, if that must be checked, or else "".
    """
    for _ in range(_MAX_CHAIN):
        if error is None:
            return
        kind = type(error)
        if issubclass(kind, ModuleNotFoundError):
            yield f"The module {getattr(error, 'name', '')} was not handed in, and is not installed here.", ""
        elif kind is FileNotFoundError and (steps := steps_of(name := _missing_file(error))):
            yield f"The file {name} was not passed on to the code.", steps[-1]
        elif kind.__name__ == "gaierror" or _is_refusal(error):
            yield f"{REFUSED} something: {kind.__name__}: {error}.", ""
        error = error.__cause__ or error.__context__


def _missing_file(error: BaseException) -> str:
    if isinstance(name := getattr(error, "filename", None), str):
        return name
    # NumPy gives the file's name only in its message.
    message = error_text(error)
    return message.removesuffix(" not found.") if message.endswith(" not found.") else ""


def failed_spies(error: BaseException, student_files: Container[str]) -> Iterator[tuple[str, str]]:
    """Yield a doubt if a function that the test put inside went wrong while student code was calling it."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    theirs = [at for at, frame in enumerate(frames) if frame.f_code.co_filename in student_files]
    spies = (
        [frame for frame in frames[theirs[-1] :] if frame.f_globals.get("__name__") == "test"]
        if theirs
        else []
    )
    # A spy that only passes on a call with the wrong arguments is not at fault.
    passed_on = isinstance(error, TypeError) and " argument" in str(error) and "() " in str(error)
    if spies and not passed_on and not (frames[-1] is spies[-1] and was_raised_on_purpose(error)):
        helper = spies[-1].f_code.co_name
        yield f"The test's helper {helper} raised {type(error).__name__}: {error_text(error)}.", ""


def _is_refusal(error: BaseException) -> bool:
    if type(error) in (PermissionError, OSError):
        return getattr(error, "errno", 0) in (
            errno.EPERM,
            errno.EACCES,
            errno.EFBIG,
            errno.EMFILE,
            errno.EXDEV,
        )
    text = str(error) if type(error).__module__ in ("builtins", "sqlite3", "_tkinter") else ""
    return any(
        sign in text
        for sign in (
            "unable to open database",
            "$DISPLAY",
            "can't start new thread",
            "cannot open shared object",
        )
    )
