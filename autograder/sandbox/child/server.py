"""The child's main loop: do what the test asks, and send back values."""

import contextlib
import json
import marshal
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterable
from types import FrameType, FunctionType
from typing import Any, NoReturn

from autograder.sandbox.child import environment, import_effects
from autograder.sandbox.child.loader import Loader, Statement
from autograder.sandbox.child.objects import ChildWire
from autograder.sandbox.child.operations import operation
from autograder.sandbox.child.wire import TooBig, frame, read_frame

# Callback numbers that need no introduction.
INPUT, PROGRESS = -1, -2
# A top-level statement that takes more CPU time than this is worth running only once.
_SLOW_SECONDS = 0.05

_exit, _read, _write, _cpu_time = os._exit, os.read, os.write, time.process_time


class _Unwind(BaseException):
    """Takes the student's code back to the test, or to the next top-level statement."""


class Server:
    def __init__(self, reads: int, writes: int) -> None:
        self._reads, self._writes = reads, writes
        self._wire = ChildWire(self._call_back)
        self._terminal: environment.Terminal | None = None
        self._files: set[str] = set()
        self._banned: tuple[str, ...] = ()
        self._talking = self._loading = self._asked = False
        self._events: list[tuple[Any, ...]] | None = None
        # Freed when memory runs out, to leave room to say so.
        self._reserve: bytes | None = bytes(1 << 21)
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGPROF, self._out_of_time)

    def serve(self) -> NoReturn:
        try:
            self._answer_requests()
        finally:
            _exit(1)

    def _answer_requests(self) -> tuple[str, Any]:
        """Until the answer to a callback comes, which is returned."""
        while not (answer := self._answer_request()):
            pass
        return answer

    def _answer_request(self) -> tuple[str, Any] | None:
        message = json.loads(read_frame(lambda size: _read(self._reads, size)).decode())
        kind, forgotten, load_first = message[0]
        if kind == "load" or load_first:
            self._wire = ChildWire(self._call_back)
        if load_first:  # Numbered as they would be in an answer.
            module, _, *functions = self._load(*load_first)
            for each in (module, *filter(None, functions)):
                self._wire.number(each)
        self._wire.forget(forgotten)
        value, _ = self._wire.unpack(message)
        if kind in ("return", "raise", "unwind"):
            return kind, value
        self._send(*self._perform(kind, value))
        return None

    def _perform(self, kind: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
        try:
            return "return", (self._load if kind == "load" else operation(kind))(*arguments)
        except MemoryError as error:
            self._reserve = None
            self._stop("memory", self._raised_at(error))
        except BaseException as error:
            return "raise", (type(error), _text(error), self._raised_at(error), error, error.args)

    def _send(self, kind: str, value: Any) -> None:
        printed = self._terminal.take() if self._terminal and not self._loading else ""
        try:
            data = self._wire.pack([kind, printed, _set_timer(None)], value)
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
            place = ["tuple", *where] if where else None
            self._write(json.dumps([["stop", "", 0], [], [], ["tuple", reason, place, detail]]).encode())
        finally:
            _exit(1)

    def _out_of_time(self, signal_number: int, running: FrameType | None) -> None:
        if self._talking:
            _set_timer(0.001)
        else:
            self._stop("cpu", self._running_at())

    def _call_back(self, number: int, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self._send("call", (number, args, tuple(keywords.items())))
        kind, value = self._answer_requests()
        if kind == "return":
            return value
        raise _Unwind if kind == "unwind" else value[0](*value[1:]) if type(value) is tuple else value

    def _ask(self, prompt: str) -> str:
        if not self._loading:
            return str(self._call_back(INPUT, (prompt, self._running_at()), {}))
        if self._asked:
            self._stop("input", self._running_at())
        self._asked = True
        raise _Unwind

    def _forbidden(self, name: str) -> None:
        if name in self._banned and not self._loading and sys._getframe(2).f_code.co_filename in self._files:
            self._stop("forbidden", self._running_at(), name)

    def _load(
        self,
        load_seed: int,
        seed: int,
        seconds: float | None,
        opening: Any = None,
        limits: Any = None,
        probe: bool = False,
    ) -> Any:
        """A fresh module. Loading has its own time, so the item's timer is paused."""
        left = _set_timer(0)
        if opening:
            names, modules, self._stand_ins, self._load_seconds = marshal.loads(opening)
            self._loader = Loader(names[0], names[1:], modules, self._run_statement)
            self._modules, self._files = set(modules), {file for file, _ in modules.values()}
        if limits:
            self._banned, self._room, self._wanted = limits
            for name in self._banned:
                environment.watch(name, self._forbidden)
        self._events, self._loading = [] if probe else None, True
        _set_timer(self._load_seconds)
        self._loader.unload()
        self._terminal = environment.Terminal(
            self._room, lambda: self._stop("output", self._running_at()), self._ask
        )
        # Top-level code always sees the same chance, so that it does in each test what it did in the probe.
        environment.reseed(load_seed, loading=True)
        module = self._loader.load(self._stand_ins)
        self._loading = False
        self._terminal.reconnect()
        environment.reseed(seed, loading=False)
        _set_timer(seconds or left or 0.001)
        functions = [
            each if type(each) is FunctionType else None for each in map(vars(module).get, self._wanted)
        ]
        return module, tuple(self._events or ()), *functions

    def _run_statement(self, module: str, statement: Statement, names: dict[str, Any]) -> None:
        number, kind, code = statement
        if isinstance(code, bytes):
            import_effects.replay(code, names)
        elif (kind == "def" and self._events is None) or not self._loading or self._terminal is None:
            # Or in a helper module that a function imports: its time and its output are that function's.
            self._attempt(code, names)
        elif self._events is None:
            # Twice the probe's allowance, so that what passed there passes in every test.
            _set_timer(2 * self._load_seconds)
            self._attempt(code, names)
            self._terminal.discard()
        elif any(event := self._probe(module, statement, names, self._terminal)):
            self._events.append((module, number, *event))

    def _probe(
        self, module: str, statement: Statement, names: dict[str, Any], terminal: environment.Terminal
    ) -> tuple[str, str, bool, bytes | None]:
        """What happened and its text, whether the statement can be dropped, and what can replace it."""
        number, kind, code = statement
        seconds = self._call_back(PROGRESS, (module, number), {}) if kind != "def" else 0
        _set_timer(0)
        before = import_effects.Before(self._modules, names) if kind == "action" else None
        _set_timer(seconds or self._load_seconds)
        start = _cpu_time()
        problem = self._attempt(code, names)
        _set_timer(0)
        slow = _cpu_time() - start > _SLOW_SECONDS
        printed = kind != "def" and terminal.discard()
        what, text = problem or ("printed" if printed else "", "")
        idle = bool(what and before and before.unchanged())
        return what, text, idle, before.result() if before and slow and not idle else None

    def _attempt(self, code: Any, names: dict[str, Any]) -> tuple[str, str] | None:
        self._asked = False
        try:
            exec(code, names)
        except MemoryError:
            self._reserve = None
            self._stop("memory", None)
        except (_Unwind, SystemExit) as error:
            return "exit" if isinstance(error, SystemExit) else "input", ""
        except BaseException as error:
            return "raised", f"{type(error).__name__}: {_text(error)}"
        return None

    def _running_at(self) -> tuple[str, int] | None:
        return self._own_line(traceback.walk_stack(sys._getframe()))

    def _raised_at(self, error: BaseException) -> tuple[str, int] | None:
        return self._own_line(reversed([*traceback.walk_tb(error.__traceback__)]))

    def _own_line(self, innermost_first: Iterable[tuple[FrameType, int]]) -> tuple[str, int] | None:
        places = (
            (each.f_code.co_filename, line or each.f_code.co_firstlineno) for each, line in innermost_first
        )
        return next((place for place in places if place[0] in self._files), None)


def _set_timer(seconds: float | None) -> float:
    """The CPU time that was left; None only reads it. Without such a timer, the watchdog does it."""
    if not hasattr(signal, "setitimer"):
        return 1e9
    timer = signal.ITIMER_PROF
    return (signal.getitimer(timer) if seconds is None else signal.setitimer(timer, seconds))[0]


def _text(error: BaseException) -> str:
    with contextlib.suppress(Exception):
        return str.__str__(str(error))[:500]
    return ""
