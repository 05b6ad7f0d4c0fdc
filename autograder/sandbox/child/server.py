"""The child's main loop: do what the test asks, and send back values."""

import builtins
import json
import os
import sys
import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from autograder.sandbox.child import (
    environment,
    figures,
    file_functions,
    ipython,
    stamps,
    surroundings,
    terminal,
)
from autograder.sandbox.child.budget import (
    add_memory,
    set_timer,
    spare_frames,
    stop_charging_imports,
    when_time_is_up,
)
from autograder.sandbox.child.copies import Copies
from autograder.sandbox.child.framing import frame, read_frame, read_message
from autograder.sandbox.child.guard import Guard
from autograder.sandbox.child.loops import LoopWatch
from autograder.sandbox.child.objects import ChildWire
from autograder.sandbox.child.operations import OPERATIONS
from autograder.sandbox.child.overtime import Overtime
from autograder.sandbox.child.paths import Paths
from autograder.sandbox.child.places import Place, own_frames, raised_at, running_at
from autograder.sandbox.child.recorder import Recorder, kind_of
from autograder.sandbox.child.refusals import Doubts, failed_spies
from autograder.sandbox.child.toplevel import TopLevel, Unwind
from autograder.sandbox.child.values import TooBig
from autograder.sandbox.child.wire import MAX_TEST_BYTES
from autograder.sandbox.child.work import ChildWork

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

# The built-in name, which no source can spell, that an `except` block of the student's calls first.
CAUGHT = "<caught>"
# And the one through which they get anything whose name is forbidden in every library.
WATCHED = "<watched>"
# And the one by which a statement of the kit's runs one of its functions beside the work.
BESIDE = "<beside>"
# Once a test has sent this many values, carrying them is no longer charged to the student.
MANY_VALUES = 10_000
_MAX_WARNINGS = 100

_exit, _read, _write, _to_json = os._exit, os.read, os.write, json.JSONEncoder().encode


class Server:
    def __init__(self, reads: int, writes: int, copies: Copies | None = None) -> None:
        self._reads, self._writes, self._copies = reads, writes, copies
        self._doubts = Doubts(self._from_test, self._report_refusal)
        self._loops = LoopWatch(partial(self._stop, "stuck"))
        reach, discard = partial(self._call_back, "progress"), lambda: self._work.discard_output()
        self._top = TopLevel(self._doubts, reach, discard, self._around_action, self._out_of_memory)
        self._work: ChildWork = ChildWork(
            self._top, lambda: self._stop("output", running_at(self._files)), self._ask
        )
        self._modules, self._files = self._work.modules, self._work.files
        self._wire = ChildWire(self._use_lent, self._modules)
        self._adopted = surroundings.Adopted(partial(self._call_back, "log"))
        self._banned: tuple[str, ...] = ()
        self._talking = self._lost_threads = False
        self._warnings, self._paused = 0, 0.0
        self._recorder: Recorder | None = None
        self._overtime = Overtime(self._files)
        # Held by whoever talks to the test. It is free only while the student's code runs.
        self._turn = threading.RLock()
        # Freed when memory runs out, to leave room to say so.
        self._reserve: bytes | None = bytes(1 << 21)
        self._operations: dict[str, Callable[..., Any]] = {
            **OPERATIONS,
            "load": self._load,
            "load more": self._work.load_more,
            "begin": self._begin,
            "script": self._run_script,
            "copy process": lambda: copies and copies.leave_it_undisturbed(),
            "imported": self._work.imported,
            "adopt": self._adopted.change,
            "watch loops": self._loops.watch,
            "chance": surroundings.chance,
            "record": self._record,
            "recorded": self._recorded,
            "run beside": self._run_beside,
        }
        when_time_is_up(self._out_of_time)
        self._loops.start()
        vars(builtins)[CAUGHT] = self._caught
        vars(builtins)[WATCHED] = partial(environment.watch_any, self._modules, self._forbidden)
        vars(builtins)[BESIDE] = self._run_beside
        vars(builtins)[ipython.START] = ipython.start
        self._doubts.watch_silent_refusals(self._files)
        file_functions.follow(Paths(self._doubts.add_if_room, partial(self._call_back, "notice", "path")))
        stamps.install(partial(self._call_back, "stamp"))
        stop_charging_imports(self._modules, partial(self._call_back, "import"))

    def guard(self, hidden: list[str]) -> None:
        """For a child whose files the kernel does not confine."""
        Guard(hidden, partial(self._call_back, "notice", "hidden")).install()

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
            if kind == "copy process" and self._copies:
                self._become_a_copy(self._copies)

    def _become_a_copy(self, copies: Copies) -> None:
        set_timer(0)
        self._lost_threads = threading.active_count() > 1
        if channel := copies.serve():
            self._reads = self._writes = channel
            self._loops.start()

    def _receive(self) -> tuple[str, Any]:
        data = read_frame(lambda size: _read(self._reads, size), MAX_TEST_BYTES)
        if len(data) > MANY_VALUES and not self._paused:
            self._paused = set_timer(0)
        message = read_message(data)
        kind, forgotten, load_first = message[0]
        if kind in ("load", "load more", "begin") or load_first:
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
            self._out_of_memory(raised_at(error, self._files))
        except BaseException as error:
            self._doubts.note_refusals(error)
            if not isinstance(error, Unwind):  # That is a spy's verdict, and not its failure.
                for doubt in failed_spies(error, self._files):
                    self._doubts.add(*doubt)
            return "raise", (error, raised_at(error, self._files))
        finally:
            if outermost:
                self._turn.acquire()

    def _send(self, kind: str, value: Any) -> None:
        if self._overtime.begun:
            self._end_overtime()
        heard = None if self._top.running else self._work.terminal
        printed, dropped = (heard.take(), heard.dropped) if heard else (("", []), False)
        doubts = [] if self._top.running else self._doubts.take()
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

    def _stop(self, reason: str, where: Place, detail: str = "") -> NoReturn:
        """End at once. Nothing is raised, so no `except` can swallow it."""
        try:
            header, place = ["stop", "", "", 0, self._doubts.take()], ["tuple", *where] if where else None
            self._write(
                _to_json([header, [], [], ["tuple", reason, place, detail, self._recorded()]]).encode()
            )
        finally:
            _exit(1)

    def _record(self, first: int, most: int, wanted: Any, halts: bool) -> None:
        halt = (lambda: self._stop("cpu", running_at(self._files))) if halts else None
        self._recorder = terminal.watcher = Recorder(
            self._files, self._work.drawn, self._from_test, halt, (first, most, wanted)
        )

    def _recorded(self) -> str:
        recorder, self._recorder, terminal.watcher = self._recorder, None, None
        return recorder.finish() if recorder else ""

    def _out_of_time(self) -> None:
        if self._talking:
            set_timer(0.001)
        elif self._files and not (self._overtime.begun or self._top.running):
            self._overtime.begin()
        else:
            self._end_overtime()

    def _end_overtime(self) -> NoReturn:
        if self._overtime.call_ended:
            self._stop("slow", None)
        flooding = self._work.terminal and self._work.terminal.dropped
        self._stop("output" if flooding else "cpu", running_at(self._files))

    def _call_back(self, *request: Any) -> Any:
        with self._turn, spare_frames():
            self._send("call", request)
            kind, value = self._answer_requests()
        if kind == "return":
            return value
        raise Unwind if kind == "unwind" else value

    def _use_lent(self, *request: Any) -> Any:
        """Have something done to one of the test's objects, and say which of the student's functions asks."""
        caller = next((each.f_code.co_name for each in own_frames(self._files)), "")
        return self._call_back("lent", caller, *request)

    def _ask(self, prompt: str, may_end: bool) -> str:
        if not self._top.running:
            return str(self._call_back("input", prompt, may_end, running_at(self._files)))
        if self._top.asked:
            self._stop("input", running_at(self._files))
        self._top.asked = True
        raise Unwind

    def _warned(self, message: Warning | str, category: type[Warning], *place: Any) -> None:
        self._warnings += 1
        if not self._top.running and self._warnings <= _MAX_WARNINGS and category is not ResourceWarning:
            self._call_back("warn", category, str(message))

    def _forbidden(self, name: str) -> None:
        banned = name in (self._top.banned if self._top.running else self._banned)
        if banned and sys._getframe(2).f_code.co_filename in self._files:
            self._stop("forbidden", running_at(self._files), name)

    def _report_refusal(self) -> None:
        """At once, since code that then waits for ever is killed without a last word."""
        if not self._top.running:
            self._call_back("doubts")

    def _caught(self, by_except: bool = True) -> None:
        self._doubts.note_refusals(sys.exception())
        if self._work.run and by_except:
            self._work.run.caught(sys.exception())

    def _from_test(self, error: object) -> bool:
        return self._wire.number_of(error) > 0

    def _out_of_memory(self, where: Place = None) -> NoReturn:
        self._reserve = None
        self._stop("memory", where)

    def _around_action(self, begins: bool) -> None:
        self._loops.count_afresh()
        if self._recorder:
            self._recorder.around_statement(begins)

    def _load(self, seed: int, test: Any, opening: Any = None, trial: bool = False) -> Any:
        """Run the top level for a fresh module, and then `_begin` the `test`, if there is one."""
        self._overtime.allow(0)
        if opening:
            self._open(opening)
        self._adopted.undo()
        loaded = self._work.load(seed, trial)
        return (*loaded, *self._begin(*test)[2:]) if test else loaded

    def _open(self, packed: bytes) -> None:
        for name in self._work.open(packed):
            if not name.startswith("*."):
                environment.watch(name, self._forbidden)
        self._loops.watch(self._files, self._modules)
        warnings.simplefilter("always")  # The test's own filters decide.
        warnings.showwarning = self._warned  # type: ignore[assignment]

    def _begin(self, seed: int, seconds: float, limits: Any) -> Any:
        """Start a test on the module as it stands."""
        work = self._work
        assert work.terminal
        figures.begin_test()
        if limits:
            self._banned, work.room, self._wanted, more_memory = limits
            add_memory(more_memory)
        work.terminal.reconnect(work.room)
        self._warnings = 0
        self._doubts.take()
        if self._lost_threads:
            self._doubts.add("In the sandbox, a thread that top-level code starts does not run during tests.")
        # A notebook's random numbers run on, as in Jupyter.
        if vars(work.module).get("__name__") != "__main__":
            environment.reseed(seed, loading=False)
        self._loops.count_afresh()
        self._overtime.allow(seconds or 0.001)
        return work.module, (), *work.functions(self._wanted)

    def _run_beside(self, module: str, function: str, *arguments: Any) -> Any:
        """A function of the kit's that the warm parent has loaded. It is given the work first."""
        return getattr(sys.modules[module], function)(self._work, *arguments)

    def _run_script(self, module: str, argv: tuple[str, ...], typed: str) -> tuple[Any, ...]:
        """Last comes the student's line that raised, if that ended it."""
        ended, error = self._work.run_script(module, list(argv), typed)
        self._doubts.note_refusals(error)
        return *ended, error and raised_at(error, self._files)
