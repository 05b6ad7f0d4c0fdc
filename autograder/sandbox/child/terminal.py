"""The standard streams and `input`, as student code finds them."""

import builtins
import contextlib
import io
import sys
from collections.abc import Callable
from typing import Any, NoReturn

# `ask(prompt, may_end)` gives the next answer. It raises EOFError if there is none and `may_end` is set.
Ask = Callable[[str, bool], str]
_real_input = builtins.input
_MOST_ENDS = 3


class _Sink(io.BufferedIOBase):
    def __init__(self, room: int, overflow: Callable[[], NoReturn]) -> None:
        self.data, self.room, self._overflow = bytearray(), room, overflow
        # What has been written since the last line ended.
        self.open_line = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.room -= len(data)
        if self.room < 0:
            self._overflow()
        self.data += data
        self.open_line = (self.open_line + bytes(data)).rpartition(b"\n")[2][-1000:]
        return len(data)

    def close(self) -> None:
        """Stays open: a student may wrap `sys.stdout.buffer` again and drop the old wrapper."""

    def take(self) -> str:
        text = self.data.decode("utf-8", "replace")
        self.data.clear()
        return text


class _Keyboard(io.RawIOBase):
    def __init__(self, next_line: Callable[[], bytes]) -> None:
        self._next_line, self._rest = next_line, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        line = self._rest or self._next_line()
        size = min(len(line), len(buffer))
        buffer[:size], self._rest = line[:size], line[size:]
        return size

    def close(self) -> None:
        """Stays open, as `_Sink` does."""


class Terminal:
    """Takes the place of the standard streams and `input` for one test."""

    def __init__(self, room: int, overflow: Callable[[], NoReturn], ask: Ask) -> None:
        self._room, self._ask = room, ask
        self._sink, self._errors = _Sink(room, overflow), _Sink(room, overflow)
        sys.stdout = self._out = _text_stream(self._sink)
        sys.stderr = self._err = _text_stream(self._errors)
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Keyboard(self._read_line)), "utf-8")
        vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr, __stdin__=sys.stdin)
        builtins.input = self._input
        self._ends = 0

    def reconnect(self, room: int) -> None:
        """Start a test. Top-level code may have left the output going somewhere else."""
        if not self._leads_here(self._out):
            self._out = _text_stream(self._sink)
        if not self._leads_here(sys.stdout):
            sys.stdout = self._out
        self._room, self._ends = room, 0
        self.discard()

    def _leads_here(self, stream: object) -> bool:
        try:
            return type(stream) is io.TextIOWrapper and stream.buffer is self._sink
        except ValueError:  # What newer Pythons say of a detached stream.
            return False

    def take(self) -> tuple[str, str]:
        """What was written to standard output and to standard error since the last time."""
        self._flush()
        return self._sink.take(), self._errors.take()

    def discard(self) -> bool:
        """Forget what was written, and say whether any of it was printed."""
        printed = bool(self.take()[0])
        self._sink.room = self._errors.room = self._room
        self._sink.open_line = b""
        return printed

    def _flush(self) -> None:
        for stream in (self._out, self._err, sys.stdout):
            try:  # noqa: SIM105, since this runs for every message
                stream.flush()
            except Exception:
                pass

    def _input(self, prompt: object = "", /) -> str:
        if not isinstance(getattr(getattr(sys.stdin, "buffer", None), "raw", None), _Keyboard):
            return _real_input(prompt)
        # The line ends as it would when Enter is pressed.
        sys.stdout.write(f"{prompt}\n")
        return self._ask(str(prompt), False)

    def _read_line(self) -> bytes:
        """Past the last answer comes the end of the file. Code that will not take that is stopped."""
        self._flush()
        if prompt := self._sink.open_line.decode("utf-8", "replace"):
            self._sink.write(b"\n")
        with contextlib.suppress(EOFError):
            return f"{self._ask(prompt, self._ends < _MOST_ENDS)}\n".encode(errors="replace")
        self._ends += 1
        return b""


def _text_stream(sink: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(sink, encoding="utf-8", errors="backslashreplace", newline="\n")
