"""Running the student's file as a program, as `python file.py` would in a process of its own."""

import atexit
import builtins
import contextlib
import gc
import io
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NoReturn

from autograder.bridge.messages import ScriptEnd
from autograder.child import terminal
from autograder.child.ipython import remember_source
from autograder.child.loader import Loader
from autograder.child.terminal import text_stream

_real_input = builtins.input
_NO_LINE, _MOST_ENDS = "EOF when reading a line", 1000


class _StillAsking(BaseException):
    """The program keeps asking for input after its end.

    Each `except` block of the student's re-raises this.
    """


class _Output(io.BufferedIOBase):
    def __init__(self, descriptor: int, show: Callable[[bytes], None]) -> None:
        self._descriptor, self._show, self.data = descriptor, show, bytearray()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        self._show(data)
        self.data += data
        return len(data)

    def close(self) -> None:
        """Stay open, since a program may wrap `sys.stdout.buffer` again and drop the old wrapper."""


class _EchoedInput(io.TextIOWrapper):
    """Standard input that shows what is typed as it is read, as a terminal does."""

    echo: Callable[[bytes], None]

    def read(self, size: int | None = -1, /) -> str:
        return self._shown(super().read(size))

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        self._shown(line if line.endswith("\n") or not line else f"{line}\n")
        return line

    def _shown(self, text: str) -> str:
        self.echo(text.encode(errors="replace"))
        return text


class ScriptProcess:
    """One run of the student's file as a program.

    `texts` are the student's files, for a traceback to quote. `flood` ends a run that prints too much.
    """

    def __init__(self, texts: dict[str, str], room: int, flood: Callable[[], NoReturn]) -> None:
        self._texts, self._room, self._flood = texts, room, flood
        self._screen = bytearray()
        self._outputs = _Output(1, self._show), _Output(2, self._show)
        self._written = self._outputs[0].data, self._outputs[1].data, self._screen
        self.error: BaseException | None = None
        # Each entry is an end of input that the program caught, with how much it had written by then.
        self._ends: list[tuple[EOFError, list[int]]] = []

    def start(self, loader: Loader, module: str, argv: list[str], typed: str) -> ScriptEnd:
        with self._streams(typed.encode()), _own_process(loader, argv) as at_exit:
            code = self._ended(lambda: _as_main(loader, module))
            for thread in threading.enumerate():
                if thread is not threading.current_thread() and not thread.daemon:
                    thread.join()
            for function in reversed(at_exit):
                self._ended(function)
            _flush_files()
        out, errors, screen = (
            data.decode("utf-8", "replace").replace("\r\n", "\n").replace("\r", "\n")
            for data in self._written
        )
        return ScriptEnd(out, errors, code, screen)

    def caught(self, error: BaseException | None) -> None:
        """Note that the program caught the end of its input, and stop it once that has happened too often.

        A test may stop typing halfway, and a loop that asks again after any exception is correct at a
        terminal.
        """
        if type(error) is EOFError and error.args == (_NO_LINE,):
            self._ends.append((error, [len(data) for data in self._written]))
        if len(self._ends) > _MOST_ENDS:
            raise _StillAsking

    def _as_if_uncaught(self) -> EOFError:
        (error, lengths), self._ends = self._ends[0], []
        for data, length in zip(self._written, lengths, strict=True):
            del data[length:]
        error.args = (f"{_NO_LINE}, and the program went on asking",)
        return error

    def _ended(self, action: Callable[[], Any]) -> int:
        try:
            action()
        except MemoryError:
            raise
        except SystemExit as leaving:
            if leaving.code is None or isinstance(leaving.code, int):
                return (leaving.code or 0) & 0xFF
            self._outputs[1].write(f"{leaving.code}\n".encode(errors="backslashreplace"))
            return 1
        except BaseException as error:
            self.error = self._as_if_uncaught() if type(error) is _StillAsking and self._ends else error
            self._outputs[1].write(self._traceback(self.error).encode(errors="backslashreplace"))
            return 1
        return 0

    def _traceback(self, error: BaseException) -> str:
        """Format a traceback that shows only the student's own lines."""
        for file, text in self._texts.items():
            remember_source(file, text)
        told: traceback.TracebackException | None = traceback.TracebackException.from_exception(error)
        whole = told
        while told:
            told.stack[:] = [frame for frame in told.stack if frame.filename in self._texts]
            told = told.__cause__ or told.__context__
        return "".join(whole.format()) if whole else ""

    def _show(self, data: bytes) -> None:
        self._room -= len(data)
        if self._room < 0:
            self._flood()
        self._echo(data)

    def _echo(self, data: bytes) -> None:
        self._screen += data
        if terminal.watcher:
            terminal.watcher.print(bytes(data))

    @contextlib.contextmanager
    def _streams(self, typed: bytes) -> Iterator[None]:
        """Replace the standard streams for one run.

        Real files lie behind the three descriptors, for a program that uses `open(0)` or `os.write`.
        """
        names = [name for stream in ("stdin", "stdout", "stderr") for name in (stream, f"__{stream}__")]
        before = {name: getattr(sys, name) for name in names}
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]
            files[0].write(typed)
            files[0].seek(0)
            for descriptor, file in enumerate(files):
                stack.callback(os.close, old := os.dup(descriptor))
                stack.callback(os.dup2, old, descriptor)
                os.dup2(file.fileno(), descriptor)
            stdin = _EchoedInput(open(0, "rb", closefd=False), "utf-8")  # noqa: SIM115
            stdin.echo = self._echo
            texts = [text_stream(output, write_through=True) for output in self._outputs]
            vars(sys).update(
                zip(names, [stream for stream in (stdin, *texts) for _ in range(2)], strict=True)
            )
            stack.callback(vars(sys).update, before)
            yield
            for file, output in zip(files[1:], self._outputs, strict=True):
                file.seek(0)
                output.write(file.read())


def _as_main(loader: Loader, module: str) -> None:
    if package := module.rpartition(".")[0]:
        __import__(package)
    sys.modules["__main__"] = ModuleType("__main__")
    loader.fill(sys.modules["__main__"], module)


@contextlib.contextmanager
def _own_process(loader: Loader, argv: list[str]) -> Iterator[list[Callable[[], Any]]]:
    """Imitate a new process: the run finds no student module loaded, and leaves behind only its files."""
    at_exit: list[Callable[[], Any]] = []

    def register(function: Any, /, *args: Any, **keywords: Any) -> Any:
        at_exit.append(lambda: function(*args, **keywords))
        return function

    loaded = {name: sys.modules[name] for name in (*loader.names, "__main__") if name in sys.modules}
    before = builtins.input, sys.argv, atexit.register, os._exit
    folder, variables, depth = os.getcwd(), dict(os.environ), sys.getrecursionlimit()  # noqa: PTH109
    loader.unload()
    builtins.input, sys.argv, atexit.register, os._exit = _real_input, argv, register, sys.exit  # type: ignore[assignment]
    try:
        yield at_exit
    finally:
        builtins.input, sys.argv, atexit.register, os._exit = before
        loader.unload()
        sys.meta_path.remove(loader)
        sys.modules.update(loaded)
        sys.setrecursionlimit(depth)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)


def _flush_files() -> None:
    """Flush every open file, as Python does at exit for a program that never closes what it writes."""
    for value in gc.get_objects():
        if issubclass(type(value), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
            with contextlib.suppress(Exception):
                value.flush()
