"""Noticing that a loop is back in exactly the state that it was in, and so can never end.

Code that runs for long is followed for a few lines now and then, and gets that time back. Whenever there is
any doubt, it simply runs on to its limit.
"""

import builtins
import dis
import inspect
import sys
import traceback
from collections.abc import Callable, Container, Iterable
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NoReturn

from autograder.sandbox.child.budget import every, is_alone, set_timer
from autograder.sandbox.child.state import ATOMS, Names, State, Unknown

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

_TICK_SECONDS = 0.005
# The ticks at which a look begins, and the steps that it may take: lines run and values read.
_LOOKS = {2: 400, 8: 2000, 32: 8000, 128: 20_000, 512: 20_000, 2048: 20_000}
_SECONDS_PER_STEP = 2.5e-6
_MOST_FRAMES = 100
_settrace, _gettrace = sys.settrace, sys.gettrace

Stuck = Callable[[tuple[str, int]], NoReturn]


class LoopWatch:
    """`stuck` gets the loop's file and line."""

    def __init__(self, stuck: Stuck) -> None:
        self._files, self._modules, self._stuck = set[str](), set[str](), stuck
        self._ticks = 0
        self._look: _Look | None = None

    def start(self) -> None:
        """Once in each process."""
        every(_TICK_SECONDS, self._tick)

    def watch(self, files: Iterable[str], modules: Iterable[str]) -> None:
        """The student's."""
        self._files.update(files)
        self._modules.update(modules)

    def count_afresh(self) -> None:
        self._ticks = 0
        if self._look:
            self._look.end()
            self._look = None

    def _tick(self, running: FrameType | None) -> None:
        try:
            # Not while a trace function runs, since Python then copies the variables back.
            in_own_code = running and running.f_code.co_filename in self._files and not _gettrace()
            if self._look and in_own_code:
                self._look.let_go()
                self._look = None
            self._ticks += 1
            if self._ticks in _LOOKS and running:
                self._begin_look(running, _LOOKS[self._ticks])
        except (RecursionError, MemoryError):  # They would be raised in the student's code.
            pass

    def _begin_look(self, running: FrameType, steps: int) -> None:
        stack = (each for each, _ in islice(traceback.walk_stack(running), _MOST_FRAMES))
        frames = [each for each in stack if each.f_code.co_filename in self._files]
        if not frames:
            self._ticks -= 1
        elif not (self._look or _gettrace()) and is_alone() and (left := set_timer(None)):
            if _jumps_to_itself(frames[0].f_code, frames[0].f_lasti):
                self._stuck((frames[0].f_code.co_filename, frames[0].f_lineno))
            set_timer(left + steps * _SECONDS_PER_STEP)
            self._look = _Look(self._files, self._modules, self._stuck, steps)
            self._look.begin(frames)


class _Look:
    def __init__(self, files: Container[str], modules: Container[str], stuck: Stuck, steps: int) -> None:
        self._files, self._stuck, self._steps = files, stuck, steps
        self._names = Names(self._spend)
        self._state = State(self._names, files, modules, self._spend)
        self._over = False
        self._lines: set[tuple[CodeType, int]] = set()
        self._unread: list[tuple[CodeType, int, dict[str, Any]]] = []
        # For each running call: its last instruction and line, and by a loop's first instruction, its states.
        self._last: dict[FrameType, tuple[int, int]] = {}
        self._loops: dict[FrameType, dict[int, set[Any]]] = {}
        self._copies: dict[int, dict[str, Any]] = {}

    def begin(self, frames: list[FrameType]) -> None:
        for frame in frames:
            frame.f_trace = self._follow
        _settrace(self._follow)

    def end(self) -> None:
        self._over = True
        if _gettrace() == self._follow:
            _settrace(None)
        self._last, self._loops = {}, {}

    def let_go(self) -> None:
        """Before Python 3.13, a call keeps the copy of its variables, and so their old values' memory."""
        for copy in self._copies.values():
            copy.clear()

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise Unknown

    def _follow(self, frame: FrameType, event: str, _: Any) -> Any:
        if self._over:
            return None
        try:
            self._spend(1)
            if frame.f_code.co_filename not in self._files:
                return None
            if event == "line":
                self._line(frame)
            elif event == "return":  # Or a `yield`, after which it is for the caller to say what comes next.
                self._last.pop(frame, None)
                self._loops.pop(frame, None)
        except Exception:
            self.end()
        return self._follow

    def _line(self, frame: FrameType) -> None:
        code, at, line = frame.f_code, frame.f_lasti, frame.f_lineno
        before, line_before = self._last.get(frame, (-1, line))
        self._last[frame] = at, line
        if (code, line) not in self._lines:  # States that were taken without its names prove nothing.
            self._lines.add((code, line))
            self._unread.append((code, line, frame.f_globals))
            self._loops.clear()
        if at > before:
            return
        # An outer `for` may have moved on, which no variable need show.
        loops = {start: states for start, states in self._loops.get(frame, {}).items() if start <= at}
        self._loops[frame] = loops
        if _is_while(code, at) and self._repeats(frame, loops.setdefault(at, set())):
            self._stuck((code.co_filename, min(line, line_before)))

    def _repeats(self, frame: FrameType, states: set[Any]) -> bool:
        variables = frame.f_locals
        if type(variables) is dict and _is_a_copy(frame.f_code):
            self._copies[id(variables)] = variables
        self._spend(len(variables))
        # Most loops that end have a counter, which spares them a closer look.
        glance = hash(tuple(each for each in variables.values() if type(each) in ATOMS))
        if glance not in states:
            states.add(glance)
            return False
        while self._unread:
            self._names.add(*self._unread.pop())
        if (state := self._state.of(frame, variables)) in states:
            return is_alone()
        states.add(state)
        return False


def _is_while(code: CodeType, at: int) -> bool:
    """Whether the loop that starts at this instruction has no iterator."""
    instructions = code.co_code
    while instructions[at] == dis.EXTENDED_ARG:
        at += 2
    return dis.opname[instructions[at]] not in ("FOR_ITER", "GET_ANEXT", "SEND")


def _jumps_to_itself(code: CodeType, at: int) -> bool:
    """That is all that Python 3.11 makes of `while True: pass`, and tracing it shows no line."""
    before, _, operation, distance = (b"\0\0" + code.co_code)[at : at + 4]
    return (dis.opname[operation], distance) == ("JUMP_BACKWARD", 1) and before != dis.EXTENDED_ARG


def _is_a_copy(code: CodeType) -> bool:
    """Whether a call's `f_locals` is made on demand, and of no use to the student."""
    return bool(code.co_flags & inspect.CO_OPTIMIZED) and {"locals", "vars", "exec", "eval"}.isdisjoint(
        code.co_names
    )
