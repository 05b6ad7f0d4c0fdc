"""Noticing the exceptions that the sandbox or the test may have caused, and not the student."""

import errno
import opcode
import os
import traceback
from collections.abc import Callable, Container, Iterator
from types import TracebackType

from autograder.sandbox.child.objects import error_text

_MAX_CHAIN, _MAX_DOUBTS = 10, 5


class Doubts:
    """Those that the grader has not heard yet. `from_test` says whether the test made an exception."""

    def __init__(self, from_test: Callable[[object], bool]) -> None:
        self._from_test = from_test
        self._found: dict[tuple[str, str], None] = {}

    def add(self, text: str, file: str = "") -> None:
        self._found[text, file] = None

    def note_refusals(self, error: BaseException | None) -> None:
        # What the test raised, as a mock's side effect, is no refusal.
        if len(self._found) < _MAX_DOUBTS and not self._from_test(error):
            self._found |= dict.fromkeys(_refusals_in(error))

    def system(self, real: Callable[[str], int], command: str) -> int:
        """Unlike the other ways to start a process, `os.system` raises nothing when that is refused."""
        if status := real(command):
            self.add(f"The sandbox may have refused os.system({command!r:.80}).")
        return status

    def take(self) -> list[tuple[str, str]]:
        found, self._found = list(self._found), {}
        return found


def _refusals_in(error: BaseException | None) -> Iterator[tuple[str, str]]:
    """A sentence for each such cause of `error`, with the file that it is about if that must be checked."""
    for _ in range(_MAX_CHAIN):
        if error is None:
            return
        kind = type(error)
        if issubclass(kind, ModuleNotFoundError):
            yield f"The module {getattr(error, 'name', '')} was not handed in, and is not installed here.", ""
        elif kind is FileNotFoundError and isinstance(name := getattr(error, "filename", None), str):
            yield f"The file {name} was not passed on to the code.", os.path.basename(name)  # noqa: PTH119
        elif kind.__name__ == "gaierror" or _is_refusal(error):
            yield f"The sandbox refused something: {kind.__name__}: {error}.", ""
        error = error.__cause__ or error.__context__


def failed_spies(error: BaseException, student_files: Container[str]) -> Iterator[tuple[str, str]]:
    """The same, if a function that the test put inside went wrong while student code was calling it."""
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


def was_raised_on_purpose(error: BaseException) -> bool:
    """By a `raise` or `assert` statement, as opposed to an operation that went wrong."""
    last: TracebackType | None = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return bool(last and opcode.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS")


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
