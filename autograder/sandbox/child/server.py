"""The child's main loop: do what the test asks, and send back values."""

import builtins
import json
import marshal
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FrameType, FunctionType
from typing import Any, NoReturn

from autograder.sandbox.child import environment, figures, ipython, script, surroundings, terminal
from autograder.sandbox.child.budget import (
    add_memory,
    set_timer,
    spare_frames,
    stop_charging_imports,
    when_time_is_up,
)
from autograder.sandbox.child.loader import Loader, Statement
from autograder.sandbox.child.objects import ChildWire, error_text
from autograder.sandbox.child.operations import OPERATIONS
from autograder.sandbox.child.recorder import Recorder, kind_of
from autograder.sandbox.child.refusals import failed_spies, refusals_in
from autograder.sandbox.child.terminal import Terminal
from autograder.sandbox.child.values import TooBig
from autograder.sandbox.child.wire import MAX_TEST_BYTES, frame, read_frame, read_message

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# The built-in name, which no source can spell, that an `except` block of the student's calls first.
CAUGHT = "<caught>"
# And the one through which they get anything whose name is forbidden in every library.
WATCHED = "<watched>"
# Once a test has sent this many values, carrying them is no longer charged to the student.
MANY_VALUES = 10_000
_MAX_WARNINGS, _MAX_DOUBTS = 100, 5
# When time is up, the call in hand gets this long to show that it would have ended.
_OVERTIME_SHARE, _MOST_OVERTIME = 1 / 20, 0.2

_exit, _read, _write, _to_json = os._exit, os.read, os.write, json.JSONEncoder().encode


class _Unwind(BaseException):
    """Takes the student's code back to the test, or to the next top-level statement."""


class Server:
    """`copy`, if given, forks whenever the grader asks, and returns in each copy with its channel."""

    def __init__(self, reads: int, writes: int, copy: Callable[[], int] | None = None) -> None:
        self._reads, self._writes, self._copy = reads, writes, copy
        self._modules: set[str] = set()
        self._files: set[str] = set()
        # The modules whose objects a replay opens: the student's, and those that the course gives.
        self._own = {"__main__"}
        self._wire = ChildWire(self._use_lent, self._modules)
        self._terminal: Terminal | None = None
        self._adopted = surroundings.Adopted(partial(self._call_back, "log"))
        self._banned: tuple[str, ...] = ()
        self._talking = self._loading = self._asked = self._lost_threads = False
        self._events: list[tuple[Any, ...]] | None = None
        self._doubts: dict[tuple[str, str], None] = {}
        self._warnings, self._paused, self._room = 0, 0.0, 0
        self._module: Any = None
        self._recorder: Recorder | None = None
        # How long overtime lasts, and once it has begun, the student's outermost call at that moment.
        self._overtime = 0.0
        self._late_call: list[FrameType] | None = None
        # The module's names as they were when it was new.
        self._namespace: dict[str, Any] = {}
        # Held by whoever talks to the test. It is free only while the student's code runs.
        self._turn = threading.RLock()
        # Freed when memory runs out, to leave room to say so.
        self._reserve: bytes | None = bytes(1 << 21)
        self._operations: dict[str, Callable[..., Any]] = {
            **OPERATIONS,
            "load": self._load,
            "begin": self._begin,
            "script": self._run_script,
            "copy process": lambda: None,
            "imported": lambda name: (self._namespace[name],) if name in self._namespace else (),
            "adopt": self._adopted.change,
            "chance": surroundings.chance,
            "record": self._record,
            "recorded": self._recorded,
        }
        when_time_is_up(self._out_of_time)
        vars(builtins)[CAUGHT] = lambda: self._note_refusals(sys.exception())
        vars(builtins)[WATCHED] = partial(environment.watch_any, self._modules, self._forbidden)
        vars(builtins)[ipython.START] = ipython.start
        os.system = partial(self._system, os.system)
        stop_charging_imports(self._modules, partial(self._call_back, "import"))

    def serve(self) -> NoReturn:
        try:
            with self._turn:
                self._answer_requests(outermost=True)
        finally:
            _exit(1)

    def _answer_requests(self, outermost: bool = False) -> tuple[str, Any]:
        """Until the answer to a callback comes, which is returned."""
        while True:
            kind, value = self._receive()
            if kind in ("return", "raise", "unwind"):
                return kind, value
            self._send(*self._perform(kind, value, outermost))
            del value
            if kind == "copy process" and self._copy:
                set_timer(0)
                self._lost_threads = threading.active_count() > 1
                self._reads = self._writes = self._copy()

    def _receive(self) -> tuple[str, Any]:
        data = read_frame(lambda size: _read(self._reads, size), MAX_TEST_BYTES)
        if len(data) > MANY_VALUES and not self._paused:
            self._paused = set_timer(0)
        message = read_message(data)
        kind, forgotten, load_first = message[0]
        if kind in ("load", "begin") or load_first:
            self._wire = ChildWire(self._use_lent, self._modules)
        if load_first:  # Numbered as it would be in an answer.
            self._paused = 0
            self._wire.skip(self._load(*load_first))
        self._wire.forget(forgotten)
        value, _ = self._wire.unpack(message, len(data))
        if self._paused:
            set_timer(self._paused)
            self._paused = 0
        return kind, value

    def _perform(self, kind: str, arguments: tuple[Any, ...], outermost: bool) -> tuple[str, Any]:
        if outermost:
            self._turn.release()
        try:
            if self._recorder and outermost and (followed := kind_of(kind, arguments)):
                with self._recorder.request(followed):
                    return "return", self._operations[kind](*arguments)
            return "return", self._operations[kind](*arguments)
        except MemoryError as error:
            self._reserve = None
            self._stop("memory", self._raised_at(error))
        except BaseException as error:
            self._note_refusals(error)
            if not isinstance(error, _Unwind):  # That is a spy's verdict, and not its failure.
                self._doubts |= dict.fromkeys(failed_spies(error, self._files))
            return "raise", (error, self._raised_at(error))
        finally:
            if outermost:
                self._turn.acquire()

    def _send(self, kind: str, value: Any) -> None:
        if self._late_call is not None:
            self._end_overtime()
        printed = self._terminal.take() if self._terminal and not self._loading else ("", [])
        dropped = bool(self._terminal and self._terminal.dropped and not self._loading)
        doubts = [] if self._loading else self._take_doubts()
        left = set_timer(None)
        if self._wire.test_values > MANY_VALUES:
            self._paused = set_timer(0)
        try:
            data = self._wire.pack([kind, *printed, left, doubts, *[True] * dropped], value)
        except (TooBig, MemoryError, RecursionError):
            self._reserve = None
            self._stop("huge", None)
        self._write(data)

    def _write(self, data: bytes) -> None:
        self._talking = True
        view = memoryview(frame(data))
        while view:
            view = view[_write(self._writes, view) :]
        self._talking = False

    def _stop(self, reason: str, where: tuple[str, int] | None, detail: str = "") -> NoReturn:
        """End at once. Nothing is raised, so no `except` can swallow it."""
        try:
            header, place = ["stop", "", "", 0, self._take_doubts()], ["tuple", *where] if where else None
            self._write(
                _to_json([header, [], [], ["tuple", reason, place, detail, self._recorded()]]).encode()
            )
        finally:
            _exit(1)

    def _record(self, first: int, most: int, wanted: Any, halts: bool) -> None:
        halt = (lambda: self._stop("cpu", self._running_at())) if halts else None
        self._recorder = terminal.watcher = Recorder(
            self._files, self._own, lambda error: self._wire.number_of(error) > 0, halt, (first, most, wanted)
        )

    def _recorded(self) -> str:
        recorder, self._recorder, terminal.watcher = self._recorder, None, None
        return recorder.finish() if recorder else ""

    def _out_of_time(self) -> None:
        if self._talking:
            set_timer(0.001)
        elif self._late_call is None and self._files and not self._loading:
            self._late_call = [*self._own_frames()][-1:]
            set_timer(self._overtime)
        else:
            self._end_overtime()

    def _end_overtime(self) -> NoReturn:
        if self._late_call is not None and not set(self._late_call) & set(self._own_frames()):
            self._stop("slow", None)
        self._stop("output" if self._terminal and self._terminal.dropped else "cpu", self._running_at())

    def _own_frames(self) -> Iterator[FrameType]:
        """The innermost first."""
        frames = (each for each, _ in traceback.walk_stack(sys._getframe()))
        return (each for each in frames if each.f_code.co_filename in self._files)

    def _call_back(self, *request: Any) -> Any:
        with self._turn, spare_frames():
            self._send("call", request)
            kind, value = self._answer_requests()
        if kind == "return":
            return value
        raise _Unwind if kind == "unwind" else value

    def _use_lent(self, *request: Any) -> Any:
        """Have something done to one of the test's objects, and say which of the student's functions asks."""
        caller = next((each.f_code.co_name for each in self._own_frames()), "")
        return self._call_back("lent", caller, *request)

    def _ask(self, prompt: str, may_end: bool) -> str:
        if not self._loading:
            return str(self._call_back("input", prompt, may_end, self._running_at()))
        if self._asked:
            self._stop("input", self._running_at())
        self._asked = True
        raise _Unwind

    def _warned(self, message: Warning | str, category: type[Warning], *place: Any) -> None:
        self._warnings += 1
        if not self._loading and self._warnings <= _MAX_WARNINGS and category is not ResourceWarning:
            self._call_back("warn", category, str(message))

    def _system(self, real: Callable[[str], int], command: str) -> int:
        """Unlike the other ways to start a process, it raises nothing when that is refused."""
        if status := real(command):
            self._doubts[f"The sandbox may have refused os.system({command!r:.80}).", ""] = None
        return status

    def _forbidden(self, name: str) -> None:
        if name in self._banned and not self._loading and sys._getframe(2).f_code.co_filename in self._files:
            self._stop("forbidden", self._running_at(), name)

    def _note_refusals(self, error: BaseException | None) -> None:
        # What the test raised, as a mock's side effect, is no refusal.
        if len(self._doubts) < _MAX_DOUBTS and self._wire.number_of(error) <= 0:
            self._doubts |= dict.fromkeys(refusals_in(error))

    def _take_doubts(self) -> list[tuple[str, str]]:
        doubts, self._doubts = list(self._doubts), {}
        return doubts

    def _load(
        self,
        load_seed: int,
        seed: int,
        seconds: float,
        limits: Any = None,
        opening: Any = None,
        probe: bool = False,
    ) -> Any:
        """Run the top level for a fresh module. That has its own time, which the item does not pay for."""
        if opening:
            self._open(*marshal.loads(opening))
        self._events, self._loading, self._late_call = [] if probe else None, True, None
        set_timer(2 * self._load_seconds)
        self._adopted.undo()
        self._module, self._namespace = None, {}
        self._loader.unload()
        figures.forget()
        os.chdir(self._folder)
        self._room = limits[1] if limits else self._room
        self._terminal = Terminal(self._room, lambda: self._stop("output", self._running_at()), self._ask)
        # Top-level code always sees the same chance, so that it does in each test what it did in the trial.
        environment.reseed(load_seed, loading=True)
        self._module = self._loader.load(self._further)
        self._namespace, self._loading = dict(vars(self._module)), False
        return self._begin(seed, seconds, limits)

    def _open(self, names: list[str], modules: Any, seconds: float, watched: list[str], *more: Any) -> None:
        """See `Program.packed`."""
        self._patches, self._further, self._given, self._script = more
        self._load_seconds, self._folder = seconds, os.getcwd()  # noqa: PTH109
        self._loader = Loader(names[0], names[1:], modules, self._run_statement, self._given)
        self._loader.patch(*self._patches)
        self._modules.update(modules, names)
        self._files.update(file for file, _ in modules.values())
        self._own.update(self._loader.names)
        sys.argv = [f"{names[0]}.py"]
        warnings.simplefilter("always")  # The test's own filters decide.
        warnings.showwarning = self._warned  # type: ignore[assignment]
        for name in watched:
            if not name.startswith("*."):
                environment.watch(name, self._forbidden)

    def _begin(self, seed: int, seconds: float, limits: Any) -> Any:
        """Start a test on the module as it stands."""
        assert self._terminal
        figures.begin_test()
        if limits:
            self._banned, self._room, self._wanted, more_memory = limits
            add_memory(more_memory)
        self._terminal.reconnect(self._room)
        self._doubts, self._warnings, events, self._events = {}, 0, self._events, None
        if self._lost_threads:
            self._doubts[
                "In the sandbox, a thread that top-level code starts does not run during tests.", ""
            ] = None
        environment.reseed(seed, loading=False)
        self._overtime, self._late_call = min(seconds * _OVERTIME_SHARE + 0.001, _MOST_OVERTIME), None
        set_timer(seconds or 0.001)
        functions = [
            each if type(each) is FunctionType else None for each in map(self._namespace.get, self._wanted)
        ]
        return self._module, tuple(events or ()), *functions

    def _run_script(self, module: str, argv: tuple[str, ...], typed: str) -> tuple[Any, ...]:
        """What `Run.start` gives, then the student's line that raised, if that ended it."""
        modules, texts = self._script
        loader = Loader(
            module, [], modules, lambda _, statement, names: exec(statement[2], names), self._given
        )
        loader.patch(*self._patches)
        run = script.Run(texts, self._room, lambda: self._stop("output", self._running_at()))
        ended = run.start(loader, module, list(argv), typed)
        self._note_refusals(run.error)
        return *ended, run.error and self._raised_at(run.error)

    def _run_statement(self, module: str, statement: Statement, names: dict[str, Any]) -> None:
        number, kind, *_ = statement
        if (kind != "action" and self._events is None) or not self._loading or self._terminal is None:
            # Or in a helper module that a function imports: its time and its output are that function's.
            self._attempt(statement, names)
        elif self._events is None:
            # Twice the trial's allowance, so that what passed there passes in every test.
            set_timer(2 * self._load_seconds)
            self._attempt(statement, names)
            self._terminal.discard()
            set_timer(2 * self._load_seconds)
        else:
            set_timer(self._call_back("progress", module, number) if kind != "def" else self._load_seconds)
            problem = self._attempt(statement, names)
            printed = kind != "def" and self._terminal.discard()
            if problem or printed or self._doubts:
                what, text = problem or ("printed" if printed else "", "")
                self._events.append((module, number, what, text, tuple(self._take_doubts())))

    def _attempt(self, statement: Statement, names: dict[str, Any]) -> tuple[str, str] | None:
        """What went wrong with the statement as it was written. Then its fallback has been run."""
        problem = None
        for code in statement[2:]:
            self._asked = False
            try:
                exec(code, names)
                break
            except MemoryError:
                self._reserve = None
                self._stop("memory", None)
            except (_Unwind, SystemExit) as error:
                problem = problem or ("exit" if isinstance(error, SystemExit) else "input", "")
            except BaseException as error:
                self._note_refusals(error)
                problem = problem or ("raised", f"{type(error).__name__}: {error_text(error)}")
        return problem

    def _running_at(self) -> tuple[str, int] | None:
        return self._own_line(traceback.walk_stack(sys._getframe()))

    def _raised_at(self, error: BaseException) -> tuple[str, int] | None:
        return self._own_line(reversed([*traceback.walk_tb(error.__traceback__)]))

    def _own_line(self, innermost_first: Iterable[tuple[FrameType, int]]) -> tuple[str, int] | None:
        places = (
            (each.f_code.co_filename, line or each.f_code.co_firstlineno) for each, line in innermost_first
        )
        return next((place for place in places if place[0] in self._files), None)
