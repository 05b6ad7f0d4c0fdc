"""The standard streams and `input`, as student code finds them."""

import builtins
import contextlib
import io
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from autograder.bridge.constants import FLOOD_BYTES

# `ask(prompt, may_end)` gives the next answer. It raises EOFError if there is none and `may_end` is set.
Ask = Callable[[str, bool], str]
_real_input = builtins.input
_MOST_ENDS = 3
# Past its limit, output is dropped but for this much at its end.
_LAST_BYTES = 20_000
# If it is set, this `server.Tracer` is told what is printed and typed.
watcher: Any = None


class _Sink(io.BufferedIOBase):
    def __init__(self, descriptor: int, room: int, flood: Callable[[], NoReturn]) -> None:
        self._descriptor, self._flood = descriptor, flood
        self.clear(room)

    def clear(self, room: int) -> None:
        self.data, self.room = bytearray(), room
        # This many bytes of `data` came within the limit.
        self._kept, self.dropped = 0, False
        # These bytes have been written since the last line ended.
        self.open_line = b""

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        if watcher:
            watcher.print(bytes(data))
        self._kept += max(min(self.room, len(data)), 0)
        self.room -= len(data)
        if self.room < -FLOOD_BYTES:
            self._flood()
        self.data += data
        if len(self.data) > self._kept + 2 * _LAST_BYTES:
            self.data[self._kept : -_LAST_BYTES], self.dropped = b"\n", True
        self.open_line = (self.open_line + bytes(data[-1000:])).rpartition(b"\n")[2][-1000:]
        return len(data)

    def close(self) -> None:
        """Stay open, since a student may wrap `sys.stdout.buffer` again and drop the old wrapper."""

    def take(self) -> str:
        text = self.data.decode("utf-8", "replace")
        self.data.clear()
        self._kept = 0
        return text


class _ErrorSink(_Sink):
    """The sink for standard error. It calls `written` before each write, to keep the two streams in order."""

    written: Callable[[], None]

    def write(self, data: Any) -> int:
        self.written()
        return super().write(data)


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
        """Stay open, as `_Sink` does."""


class Terminal:
    """A replacement for the standard streams and `input`, for one test."""

    def __init__(self, room: int, flood: Callable[[], NoReturn], ask: Ask) -> None:
        self._room, self._ask = room, ask
        self._sink, self._errors = _Sink(1, room, flood), _ErrorSink(2, room, flood)
        self._errors.written = self._before_error
        # The pieces alternate: standard output first, then standard error, and so on.
        self._pieces: list[str] = []
        sys.stdout = self._out = text_stream(self._sink)
        sys.stderr = text_stream(self._errors, write_through=True)
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Keyboard(self._read_line)), "utf-8")
        vars(sys).update(__stdout__=sys.stdout, __stderr__=sys.stderr, __stdin__=sys.stdin)
        builtins.input = self._input
        self._ends = 0

    def reconnect(self, room: int) -> None:
        """Start a test. Top-level code may have left the output going somewhere else."""
        if not self._leads_here(self._out):
            self._out = text_stream(self._sink)
        if not self._leads_here(sys.stdout):
            sys.stdout = self._out
        self._room, self._ends = room, 0
        self.discard()

    def _leads_here(self, stream: object) -> bool:
        try:
            return type(stream) is io.TextIOWrapper and stream.buffer is self._sink
        except ValueError:  # Newer versions of Python raise this for a detached stream.
            return False

    @property
    def dropped(self) -> bool:
        return self._sink.dropped or self._errors.dropped

    def take(self) -> list[str]:
        """Give what was written since the last time: to standard output and standard error in turn."""
        self._flush()
        errors, printed = self._errors.take(), self._sink.take()
        pieces, self._pieces = self._pieces, []
        if pieces:
            return [*pieces, errors, printed]
        return [printed] if printed else []

    def discard(self) -> bool:
        """Forget what was written, and say whether any of it was printed."""
        pieces = self.take()
        self._sink.clear(self._room)
        self._errors.clear(self._room)
        return any(pieces[::2])

    def _before_error(self) -> None:
        with contextlib.suppress(ValueError):  # The student may have detached it.
            self._out.flush()
        if not self._pieces:
            self._pieces.append(self._sink.take())
        elif self._sink.data and self._sink.room > 0 < self._errors.room:
            self._pieces += self._errors.take(), self._sink.take()

    def _flush(self) -> None:
        for stream in (self._out, sys.stdout, sys.stderr):
            try:  # noqa: SIM105, since this runs for every message
                stream.flush()
            except Exception:
                pass

    def _input(self, prompt: object = "", /) -> str:
        if not isinstance(getattr(getattr(sys.stdin, "buffer", None), "raw", None), _Keyboard):
            return _real_input(prompt)
        # The line ends as it would when Enter is pressed.
        sys.stdout.write(f"{prompt}\n")
        return self._typed(str(prompt), False)

    def _typed(self, prompt: str, may_end: bool) -> str:
        answer = self._ask(prompt, may_end)
        if watcher:
            watcher.type(answer)
        return answer

    def _read_line(self) -> bytes:
        """Give the next answer, or the end of the file after the last. Code that keeps reading is stopped."""
        self._flush()
        if prompt := self._sink.open_line.decode("utf-8", "replace"):
            self._sink.write(b"\n")
        with contextlib.suppress(EOFError):
            return f"{self._typed(prompt, self._ends < _MOST_ENDS)}\n".encode(errors="replace")
        self._ends += 1
        return b""


def text_stream(sink: Any, write_through: bool = False) -> io.TextIOWrapper:
    return io.TextIOWrapper(sink, "utf-8", "backslashreplace", "\n", write_through=write_through)
