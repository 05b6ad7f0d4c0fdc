"""Noticing that a loop is back in exactly the state that it was in, and so can never end.

Code that runs for long is traced for a few lines now and then, which is called a look. The code gets that
time back. Whenever there is any doubt, it simply runs on to its limit.
"""

import builtins
import ctypes
import inspect
import sys
import traceback
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NoReturn

from autograder.child.budget import every, is_alone, set_timer
from autograder.child.state import ATOMS, MAY_JUMP_BACK, Names, State, Unknown, bytecode_of

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

# Each Python reports jumps in its own way, so a newer one gets no look until the tests have passed on it.
_NEWEST_PYTHON = (3, 15)
_TICK_SECONDS = 0.005
# A look begins at each of these ticks, and may take this many steps: lines run and values read.
_LOOKS = {2: 400, 8: 2000, 32: 8000, 128: 20_000, 512: 20_000, 2048: 20_000}
_SECONDS_PER_STEP = 2.5e-6
_MOST_FRAMES = 100
_SHARING_LOCALS = {"locals", "vars", "exec", "eval", "f_locals"}
_settrace, _gettrace = sys.settrace, sys.gettrace
_copy_back: Any = getattr(ctypes.pythonapi, "PyFrame_LocalsToFast", None)

Stuck = Callable[[tuple[str, int]], NoReturn]


class LoopWatch:
    """A watch for endless loops. It calls `stuck` with the file and line of one that it finds."""

    def __init__(self, stuck: Stuck) -> None:
        self._files, self._modules, self._stuck = set[str](), set[str](), stuck
        self._ticks = 0
        self._look: _Look | None = None

    def start(self) -> None:
        """Start the ticks. Call this once in each process."""
        if sys.version_info[:2] <= _NEWEST_PYTHON:
            every(_TICK_SECONDS, self._tick)

    def watch(self, files: Iterable[str], modules: Iterable[str]) -> None:
        """Add these to the files and modules that count as the student's."""
        self._files.update(files)
        self._modules.update(modules)

    def count_afresh(self) -> None:
        self._ticks = 0
        if self._look:
            self._look.end()
            self._look = None

    def _tick(self, running: FrameType | None) -> None:
        try:
            self._ticks += 1
            if self._ticks in _LOOKS and running:
                self._begin_look(running, _LOOKS[self._ticks])
        except (RecursionError, MemoryError):  # These would otherwise be raised in the student's code.
            pass

    def _begin_look(self, running: FrameType, steps: int) -> None:
        stack = (frame for frame, _ in islice(traceback.walk_stack(running), _MOST_FRAMES))
        frames = [frame for frame in stack if frame.f_code.co_filename in self._files]
        if not frames:
            self._ticks -= 1
        elif not _gettrace() and is_alone() and (left := set_timer(None)):
            set_timer(left + steps * _SECONDS_PER_STEP)
            code, at = frames[0].f_code, frames[0].f_lasti
            # Python 3.11 compiles `while True: pass` to one jump to itself, and tracing that shows no line.
            if code.co_code[at] in MAY_JUMP_BACK and bytecode_of(code).jumps.get(at) == at:
                self._stuck((code.co_filename, frames[0].f_lineno))
            self._look = _Look(self._files, self._modules, self._stuck, steps)
            self._look.begin(frames)


class _Look:
    def __init__(self, files: Container[str], modules: Container[str], stuck: Stuck, steps: int) -> None:
        self._files, self._stuck, self._steps = files, stuck, steps
        self._names = Names(self._spend)
        self._state = State(self._names, files, modules, self._spend)
        self._over = False
        self._lines: set[tuple[int, int, int]] = set()
        self._unread: list[tuple[CodeType, int, dict[str, Any]]] = []
        # Each running call was last at this instruction and line.
        self._last: dict[FrameType, tuple[int, int]] = {}
        # For each running call and the start of each of its loops, the rounds began in these states.
        self._loops: dict[FrameType, dict[int, list[Any]]] = {}

    def begin(self, frames: list[FrameType]) -> None:
        for frame in frames:
            frame.f_trace = self._follow
        _settrace(self._follow)

    def end(self) -> None:
        self._over = True
        if _gettrace() == self._follow:
            _settrace(None)
        self._last, self._loops = {}, {}

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise Unknown

    def _follow(self, frame: FrameType, event: str, _: Any) -> Any:
        if self._over:
            self.end()  # doctest puts back whatever trace function it found.
            return None
        try:
            self._spend(1)
            if frame.f_code.co_filename not in self._files:
                return None
            if event == "line":
                self._line(frame)
            elif event == "return":  # A `yield` counts too, since the caller decides what comes next.
                self._last.pop(frame, None)
                self._loops.pop(frame, None)
        except Exception:
            self.end()
        return self._follow

    def _line(self, frame: FrameType) -> None:
        code, at, line = frame.f_code, frame.f_lasti, frame.f_lineno
        before, line_before = self._last.get(frame, (-1, line))
        self._last[frame] = at, line
        if (place := (id(code), id(frame.f_globals), line)) not in self._lines:
            self._lines.add(place)
            self._unread.append((code, line, frame.f_globals))
            self._loops.clear()  # States that were taken without this line's names prove nothing.
        if at > before and code.co_code[at] not in MAY_JUMP_BACK:
            return
        # Some versions of Python report a jump before it is made, and others after.
        bytecode = self._names.read(code)
        start = bytecode.jumps.get(at, at)
        # An outer `for` may have moved on, which no variable need show.
        loops = {inner: states for inner, states in self._loops.get(frame, {}).items() if inner <= start}
        self._loops[frame] = loops
        if (
            at <= before
            and start in bytecode.whiles
            and self._repeats(frame, at, loops.setdefault(start, []))
        ):
            self._stuck((code.co_filename, min(line, line_before)))

    def _repeats(self, frame: FrameType, at: int, states: list[Any]) -> bool:
        variables = _variables(frame)
        self._spend(len(variables) + len(states) // 50)
        # Most loops that end have a counter, which spares them a closer look.
        glance = hash(tuple(value for value in variables.values() if type(value) in ATOMS))
        if glance not in states:
            states.append(glance)
            return False
        while self._unread:
            self._names.add(*self._unread.pop())
        states.append(state := (at, self._state.of(frame, variables)))
        # Python may report one jump twice.
        return states.count(state) > 2 and is_alone()


def _variables(frame: FrameType) -> Mapping[str, Any]:
    if not frame.f_code.co_flags & inspect.CO_OPTIMIZED or sys.version_info >= (3, 13):
        return frame.f_locals
    # The frame keeps this dictionary, which would hold old values alive, such as a file that is yet to be
    # flushed. So it is emptied, but only after Python has copied it back into the frame and will not do so
    # again.
    if not _SHARING_LOCALS.isdisjoint(frame.f_code.co_names):
        raise Unknown
    variables = dict(kept := frame.f_locals)
    _copy_back(ctypes.py_object(frame), 0)
    kept.clear()
    return variables
