"""The limits on student code, and the exceptions that a test sees when that code raises or is stopped."""

import re
from dataclasses import dataclass
from typing import Any

from autograder.sandbox.child.wire import MAX_BYTES, MAX_DEPTH, MAX_VALUES


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 2
    memory_mb: float = 256
    output_mb: float = 1
    forbidden: tuple[str, ...] = ()


@dataclass(frozen=True)
class Place:
    """A line of the student's own."""

    file: str = ""
    line: int | None = None
    code: str = ""


# Each follows "It" or "This line".
REASONS = {
    "cpu": "ran out of its {limits.cpu_seconds:g} seconds of computing time: look for a loop that never ends",
    "memory": "used up its {limits.memory_mb:g} MB of memory: look for a list that never stops growing",
    "output": "printed more than {limits.output_mb:g} MB: look for a print in a loop that never ends",
    "input": "asked for input() when no answer was due",
    "exit": "called exit(), which ends the whole program",
    "ended": "ended the whole program without returning",
    "crash": "crashed the Python interpreter",
    "killed": "killed the Python interpreter",
    "blocked": "waited for something that never came",
    "huge": (
        f"produced a value too large to check (over {MAX_VALUES:,} items, "
        f"{MAX_BYTES // 1_000_000} MB or {MAX_DEPTH} levels deep)"
    ),
    "circular": "produced a value that contains itself",
    "garbled": "interfered with the grader's messages",
    "forbidden": "uses {detail}, which earns nothing here",
}


def without_addresses(text: str) -> str:
    """The student's text without addresses, which differ from run to run, and fit to be stored."""
    return re.sub(r" at 0x[0-9A-Fa-f]+", "", text).encode(errors="backslashreplace").decode()


class SandboxError(BaseException):
    """The sandbox itself failed. That is never the student's doing, and no test may catch it."""


class Stopped(BaseException):
    """The student's code was stopped. Like KeyboardInterrupt, it passes through `except Exception`."""

    def __init__(self, reason: str, limits: Limits, place: Place = Place(), detail: str = "") -> None:  # noqa: B008
        self.reason, self.place = reason, place
        self.phrase = REASONS[reason].format(limits=limits, detail=detail)
        super().__init__(f"It {self.phrase}.")


class Exited(Stopped, SystemExit):
    """So that `pytest.raises(SystemExit)` works."""


class StudentError(Exception):
    """Mixed into each exception that student code raises. Every attribute but `place` is the original's."""

    place: Place
    _original: object
    _text: str

    @staticmethod
    def like(base: Any, text: str, args: tuple[Any, ...], place: Place, original: object) -> "StudentError":
        made = type(base.__name__, (StudentError,) if base is Exception else (StudentError, base), {})
        error: StudentError = base.__new__(made)
        error.args, error.place, error._original, error._text = args, place, original, text
        return error

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._original, name)

    def __str__(self) -> str:
        return self._text
