"""A student's own program, running in a process of its own, with what it prints and what is typed to it.

It runs as it would in the student's terminal, and so not in the sandbox: it may take as long as it likes, and
write its files.
"""

import atexit
import codecs
import contextlib
import os
import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from autograder.course.layout import Course
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.intake.own_folder import own_submission
from autograder.intake.work import find_work
from autograder.marking.programs import widest_limits
from autograder.student.pack import starts_itself

MOST_CHARACTERS = 50_000
_LEAST_MEMORY_MB = 1024
_TICK = 0.1
# After an interrupt, the program has this long to say where it was and to close its files.
_GRACE_SECONDS = 1.0
_LAUNCHER = Path(__file__).with_name("launcher.py")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# A kernel sets these for its own output. The last would send figures to a notebook that the program lacks.
_THE_KERNELS = ("CLICOLOR", "CLICOLOR_FORCE", "FORCE_COLOR", "MPLBACKEND")


@dataclass(frozen=True)
class Launch:
    file: Path
    # This function starts the program, if the file does not do that itself.
    entry: str = ""
    arguments: tuple[str, ...] = ()
    memory_mb: float = _LEAST_MEMORY_MB


def can_run(part: Part) -> bool:
    return part.has_code and not part.is_notebook and part.stub.name != "__init__.py"


def launch_of(course: Course, part: Part, path: str | None, arguments: str) -> Launch:
    """Say how to run the file that `check` would read."""
    submission = own_submission(course, part.name, path)
    main = find_work(submission, part).main
    if not main:
        raise UserError(f"No {part.stub.name} was found. Give the path of your file.")
    file = Path(submission.folder or "", main.file)
    if not (submission.folder and file.suffix.lower() == ".py" and file.is_file()):
        raise UserError(f"{main.file} cannot be run from here. Only a .py file that is not in a zip can.")
    entry = "" if starts_itself(main.code, part.rubric.entry) else part.rubric.entry
    memory_mb = max(_LEAST_MEMORY_MB, 2 * widest_limits(part.with_default_limits()).memory_mb)
    return Launch(file, entry, _words_in(arguments), memory_mb)


def _words_in(arguments: str) -> tuple[str, ...]:
    """Split at spaces that are not in quotes. A backslash is no escape, since Windows paths have them."""
    words = shlex.shlex(arguments, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        return tuple(words)
    except ValueError:
        raise UserError("The arguments have a quotation mark that is not closed.") from None


class RunningProgram:
    """`changed` is called from a thread, at most ten times a second, and once more when it has ended."""

    def __init__(self, launch: Launch, changed: Callable[["RunningProgram"], object]) -> None:
        self.launch = launch
        # This is a sentence on how the program ended, and is empty until then.
        self.ending = ""
        self._changed = changed
        self._printed = ""
        self._is_cut = False
        self._why_stopped = ""
        self._lock = threading.Lock()
        self._typed: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        environment = {name: value for name, value in os.environ.items() if name not in _THE_KERNELS}
        # It stays in the kernel's process group, so that Jupyter ends it along with the kernel.
        self._process = subprocess.Popen(
            [sys.executable, "-BPu", _LAUNCHER, launch.entry, launch.file.name, *launch.arguments],
            cwd=launch.file.parent,
            env=environment | {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        atexit.register(self._kill)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, daemon=True).start()
        self.thread = threading.Thread(target=self._watch, daemon=True)
        self.thread.start()

    @property
    def screen(self) -> str:
        """The end of what it printed and what was typed, as a terminal would show them."""
        text = _TERMINAL_CODE.sub("", self._printed).replace(
            f'File "{self.launch.file.parent}{os.sep}', 'File "'
        )
        shown = "\n".join(map(_overwritten, text.split("\n")))
        return f"[Earlier output is not kept.]\n{shown}" if self._is_cut else shown

    def type(self, line: str) -> None:
        self._show(f"{line}\n")
        self._typed.put(line)

    def end_input(self) -> None:
        self._typed.put(None)

    def stop(self, why: str = "You stopped it.") -> None:
        self._why_stopped = self._why_stopped or why

    def _show(self, text: str) -> None:
        with self._lock:
            printed = self._printed + text
            self._is_cut = self._is_cut or len(printed) > MOST_CHARACTERS
            self._printed = printed[-MOST_CHARACTERS:]

    def _read(self) -> None:
        assert self._process.stdout
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with self._process.stdout as output:
            while data := output.read(2**16):
                self._show(decoder.decode(data))
                # A program that prints without end has to wait, so that the kernel has time for Stop.
                time.sleep(_TICK / 10)

    def _write(self) -> None:
        """Pass on what is typed. That has its own thread, since it blocks if the program does not read."""
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as keyboard:
            for line in iter(self._typed.get, None):
                keyboard.write(f"{line}\n".encode(errors="replace"))

    def _watch(self) -> None:
        shown = None
        while self._process.poll() is None and not self._why_stopped:
            if shown != self._printed:
                shown = self._printed
                self._changed(self)
            time.sleep(_TICK)
            if self._megabytes() > (most := self.launch.memory_mb):
                self.stop(f"It was stopped at {most:,.0f} MB of memory. Does a loop add to a list for ever?")
        if self._why_stopped:
            self._interrupt()
        code = self._process.wait()
        atexit.unregister(self._kill)
        self.end_input()
        # A process that the program left behind could hold the pipe open for ever.
        self._reader.join(2 * _GRACE_SECONDS)
        self.ending = self._why_stopped or _ending(code, printed=bool(self._printed))
        self._changed(self)

    def _family(self) -> list[psutil.Process]:
        """Give the process and those that it started. On Windows, a virtual environment's Python is two."""
        with contextlib.suppress(psutil.Error):
            if self._process.poll() is None:
                process = psutil.Process(self._process.pid)
                return [process, *process.children(recursive=True)]
        return []

    def _megabytes(self) -> float:
        with contextlib.suppress(psutil.Error):
            return max((process.memory_info().rss for process in self._family()), default=0) / 2**20
        return 0

    def _interrupt(self) -> None:
        family = self._family()
        # Windows cannot interrupt one process alone, so there the program ends without naming its line.
        if sys.platform != "win32":
            self._process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
        self._kill(*family)
        # A killed process keeps its files and its memory for a moment, and the next run may need them.
        psutil.wait_procs(family, timeout=2 * _GRACE_SECONDS)

    def _kill(self, *others: psutil.Process) -> None:
        for process in [*self._family(), *others]:
            with contextlib.suppress(psutil.Error):
                process.kill()


def _overwritten(line: str) -> str:
    """Give what is left of a line in which each carriage return goes back to its start."""
    shown = ""
    for piece in line.split("\r"):
        shown = piece + shown[len(piece) :]
    return shown


def _ending(code: int, printed: bool) -> str:
    if code:
        return f"It ended with an error (exit code {code})."
    if printed:
        return "It has finished."
    return "It has finished, and printed nothing. To try a function, call it in a print() at the file's end."
