"""Following the student's own lines as they run, for a replay.

Every line is counted, but a sketch of the variables is kept only for some: the start of each call, each line
the first time that it runs, and whichever steps the grader asks for by number.
"""

import builtins
import contextlib
import dis
import inspect
import json
import math
import sys
from collections import deque
from collections.abc import Callable, Container, Iterator
from contextlib import AbstractContextManager
from functools import partial
from types import CodeType, FrameType
from typing import Any

from autograder.child.places import running_at
from autograder.child.server import Extension, Server
from autograder.child.work import ChildWork
from autograder.replay.child.frames import TOP_LEVEL, Frames, in_words, title_of
from autograder.replay.child.rounds import Rounds
from autograder.replay.child.sketch import Sketcher, Thing
from autograder.replay.messages import MAX_CALLS, MAX_KEPT, Order

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

_MAX_PRINTED, _MAX_VALUES = 1000, 100_000
_MOST_UNFOLLOWED = 100_000
# The first call at each depth is kept, down to this one.
_DEEPEST_KEPT = 20
_UNFOLLOWED = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_settrace, _to_json = sys.settrace, json.JSONEncoder(ensure_ascii=False).encode


class RecordOnRequest(Extension):
    """It adds the operations "record", which takes an `Order`, and "recorded", which gives the recording."""

    def attach(self, server: Server) -> None:
        server.operations |= {"record": partial(self._record, server), "recorded": server.end_trace}

    def _record(self, server: Server, *fields: Any) -> None:
        order, files = Order(*fields), server.work.files
        halt = (lambda: server.stop("cpu", running_at(files))) if order.halts else None
        server.begin_trace(Recorder(files, _OwnModules(server.work), server.is_from_test, halt, order))


class _OwnModules:
    """A replay opens the objects of the student's modules, and of those that the course gives."""

    def __init__(self, work: ChildWork) -> None:
        self._work = work

    def __contains__(self, module: object) -> bool:
        # A recording of the top level begins before the child has the program, so it must be asked each time.
        return module == "__main__" or module in self._work.loader.names


class _OpenCall:
    """One call, from when the test enters the student's code until it is back.

    `kind` is as in `Recorder.request`.
    """

    def __init__(self, request: int, kind: str, start: int) -> None:
        self.request, self.kind, self.start, self.end = request, kind, start, start
        self.ending, self.seen = "open", set[tuple[int, int, str]]()
        self.steps: list[tuple[list[Any], dict[int, Thing]]] = []
        self.rounds: Rounds | None = None
        self.deepest = 0


class Recorder:
    """`files` and `modules` are the student's. `from_test` says whether the test made an exception.

    After `most` steps, `halt` ends the process. With no `halt`, only the end of the call is still noticed.
    """

    def __init__(
        self,
        files: Container[str],
        modules: Container[str],
        from_test: Callable[[BaseException], bool],
        halt: Callable[[], Any] | None,
        order: Order,
    ) -> None:
        self._files, self._from_test, self._halt = files, from_test, halt
        self._first, self._most = order.first, order.most
        self._wanted = {number for start, end in order.wanted for number in range(start, end)}
        self._earliest = min(self._wanted, default=0)
        self._sketcher = Sketcher(modules)
        self._calls: deque[_OpenCall] = deque(maxlen=MAX_CALLS)
        # By a code object's address, this gives its place in the list of functions, or None if it is not
        # followed. The code object is held too.
        self._codes: dict[int, tuple[int | None, CodeType]] = {}
        self._functions: list[tuple[str, int, str, int]] = []
        self._frames = Frames(self._sketcher)
        self._stack = self._frames.stack
        self._last: dict[int, Thing] = {}
        self._printed = bytearray()
        self._count = self._kept = self._values = self._request = self._limit = 0
        # This counts calls of libraries and generator expressions, but only in a top-level statement.
        self._unfollowed = -math.inf
        self._kind, self._after_new, self._coasting, self._raising = "", False, False, False

    def following(self, operation: str, arguments: tuple[Any, ...]) -> AbstractContextManager[None]:
        kind = _kind_of(operation, arguments)
        return self.request(kind) if kind else contextlib.nullcontext()

    @contextlib.contextmanager
    def request(self, kind: str) -> Iterator[None]:
        """Trace what the test asks for: a "call", a "program", a "question" with an argument, or a "look"."""
        self._request, self._kind, self._coasting = self._request + 1, kind, False
        self._limit = self._count + self._most
        _settrace(self._enter)
        is_stopped = False
        try:
            yield
        except MemoryError:
            is_stopped = True
            raise
        finally:
            lost = sys.gettrace() is None  # Python drops the trace function at the recursion limit.
            _settrace(None)
            if self._calls and is_stopped:
                self._calls[-1].ending = "open"
            elif self._calls and (call := self._calls[-1]).ending == "open":
                call.ending = "lost" if lost else "done"
            self._stack.clear()

    def around_statement(self, begins: bool) -> None:
        """Note that a top-level statement begins or ends.

        Tracing slows every call, so a line that makes very many calls finishes untraced.
        """
        if not begins and self._unfollowed >= _MOST_UNFOLLOWED and self._stack and not sys.gettrace():
            self._step(self._stack[0].frame, "end", None)
            self._stack.clear()
            _settrace(self._enter)
        self._unfollowed = 0 if begins else -math.inf

    def _in_a_statement_of_one_line(self) -> bool:
        lines = {line for running in self._stack for *_, line in running.frame.f_code.co_lines() if line}
        return len(self._stack) == len(lines) == 1

    def print(self, data: bytes) -> None:
        if self._stack:
            self._printed += data[-2 * _MAX_PRINTED :]
            if len(self._printed) > 2 * _MAX_PRINTED:
                self._printed[:-_MAX_PRINTED] = "…".encode()

    def type(self, answer: str) -> None:
        """Show a typed answer after the prompt, as a terminal does."""
        _flush()
        self._printed[:] = self._printed.removesuffix(b"\n")
        self.print(f"{answer}\n".encode(errors="replace"))

    def finish(self) -> str:
        """Stop, and give the recording as JSON, which `replay.recording` describes."""
        _settrace(None)
        calls, before = [], dict[int, Thing]()
        for call in self._calls:
            steps = []
            for step, things in call.steps:
                changes = {
                    number: thing for number, thing in things.items() if before.get(number) is not thing
                }
                steps.append([*step, changes | dict.fromkeys(before.keys() - things.keys())])
                before = things
            given_up = call.rounds.began if call.rounds else call.start
            calls.append([call.request, call.kind, call.start, call.end, call.ending, given_up, steps])
        # The grader would not accept half of a surrogate pair as JSON.
        return _to_json([self._functions, calls]).encode(errors="replace").decode()

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if code.co_filename not in self._files or self._function(code) is None:
            self._unfollowed += 1
            if self._unfollowed == _MOST_UNFOLLOWED and self._in_a_statement_of_one_line():
                _settrace(None)
            return None
        if self._coasting:
            if not self._stack and self._kind != "program":
                self._calls.clear()  # The test's last call will not be among them.
            return None
        if code.co_name == TOP_LEVEL and (self._stack or self._kind != "program"):
            return None  # It is being imported.
        if not self._stack and not (self._calls and self._calls[-1].ending == "open"):
            self._begin_call()
        self._frames.push(frame)
        self._raising = False
        return self._follow

    def _begin_call(self) -> None:
        if self._calls and self._calls[-1].kind == "question":
            self._calls.pop()  # Feedback does not list these, so only the last may be shown.
        self._calls.append(_OpenCall(self._request, self._kind, self._count))
        self._printed.clear()
        self._frames.mentioned.clear()
        if self._halt:
            self._limit = self._count + self._most

    def _function(self, code: CodeType) -> int | None:
        if id(code) not in self._codes:
            runs = code.co_name == TOP_LEVEL or code.co_flags & inspect.CO_OPTIMIZED
            # Code that the grader put into the student's file has no columns.
            is_theirs = any(end for *_, end in code.co_positions())
            followed = runs and is_theirs and code.co_name not in _UNFOLLOWED
            self._codes[id(code)] = len(self._functions) if followed else None, code
            if followed:
                stars = bin(code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).count("1")
                parameters = code.co_argcount + code.co_kwonlyargcount + stars
                self._functions.append((code.co_filename, code.co_firstlineno, title_of(code), parameters))
        return self._codes[id(code)][0]

    def _follow(self, frame: FrameType, event: str, value: Any) -> Any:
        if event == "line":
            self._raising = False
            self._step(frame, event, None)
        elif event == "exception":
            self._raising = True
            if not _ends_a_loop(frame, value[1]):
                self._step(frame, "raise", value[1])
        else:
            self._leave(frame, value)
        return self._follow

    def _leave(self, frame: FrameType, value: Any) -> None:
        doing = dis.opname[frame.f_code.co_code[frame.f_lasti]]
        if frame.f_code.co_name == TOP_LEVEL:
            # Its statements are run one by one, and any of them may be the last.
            if doing.startswith("RETURN"):
                self._step(frame, "end", None)
        elif doing.startswith("RETURN"):
            self._step(frame, "return", value)
        elif doing in ("YIELD_VALUE", "RESUME") and not self._raising:
            self._step(frame, "yield", value)
        self._stack.pop()
        self._raising = False
        if not self._stack and self._kind != "program" and self._calls:
            self._calls[-1].ending = "done"

    def _step(self, frame: FrameType, event: str, value: Any) -> None:
        number, call, line = self._count, self._calls[-1], frame.f_lineno
        self._count = call.end = number + 1
        place = id(frame.f_code), line, event
        is_new, wanted = place not in call.seen, number in self._wanted
        if is_new or self._after_new or number - call.start < self._first:
            call.seen.add(place)
            self._after_new = is_new  # The next step shows what that line did.
            wanted |= self._kept < MAX_KEPT and self._values < _MAX_VALUES and number >= self._earliest
        if call.deepest < len(self._stack) <= _DEEPEST_KEPT:  # A recursion may begin late in a call.
            call.deepest, wanted = len(self._stack), True
        if self._halt:
            wanted |= self._is_in_last_rounds(call, number, line if event == "line" else 0)
        elif number >= self._limit and not self._coasting:
            self._coasting = True
            for running in self._stack:
                running.frame.f_trace_lines = False
        if wanted or (event != "line" and self._is_ending(number)):
            self._keep(call, number, frame, event, value)
        if call.rounds and call.rounds.over and self._halt:
            call.ending = "endless"
            self._halt()

    def _is_in_last_rounds(self, call: _OpenCall, number: int, line: int) -> bool:
        _, running, repeats = self._stack[-1]
        if line:
            repeats[line] = number if line in repeats else -1
        if number < self._limit:
            return False
        call.rounds = call.rounds or Rounds([entry[1:] for entry in self._stack], number, self._most // 2)
        return call.rounds.wants((running, line), number)

    def _is_ending(self, number: int) -> bool:
        """Say whether this may be the outermost call's end, which is kept even if nothing else fits."""
        return len(self._stack) == 1 and self._kept < 2 * MAX_KEPT and number >= self._earliest

    def _keep(self, call: _OpenCall, number: int, frame: FrameType, event: str, value: Any) -> None:
        try:
            _flush()
            stack = list(things := self._frames.sketch())
            raised = in_words(value, self._sketcher, self._from_test(value)) if event == "raise" else None
            shown = self._sketcher.value(value) if raised is None else raised
            things |= self._sketcher.things()
        except Exception:  # An exception here, such as a RecursionError, must not reach the student's code.
            return
        for key, thing in things.items():
            if self._last.get(key) == thing:
                things[key] = self._last[key]
            else:
                self._values += len(thing[3]) + 1
        self._last, self._kept = things, self._kept + 1
        printed, self._printed = self._printed.decode(errors="replace"), bytearray()
        function, depth = self._function(frame.f_code), len(self._stack)
        step = [number, event, function, frame.f_lineno or 0, depth, stack, shown, printed]
        call.steps.append((step, things))


def _kind_of(operation: str, arguments: tuple[Any, ...]) -> str:
    """Give the operation's kind for `Recorder.request`, or "" if it is the grader's own business."""
    if operation in ("script", "load"):
        return "program"
    if operation in ("getitem", "setattr") or (operation == "special" and len(arguments) > 2):
        return "question"
    if operation in ("getattr", "str", "special", "await"):
        return "look"
    return "call" if operation == "call" else ""


def _ends_a_loop(frame: FrameType, error: BaseException) -> bool:
    """Say whether this is only Python's way of ending a `for`, an `await` or a generator."""
    doing = dis.opname[frame.f_code.co_code[frame.f_lasti]]
    ending = type(error) is StopIteration or type(error) is StopAsyncIteration
    return type(error) is GeneratorExit or (ending and doing in ("FOR_ITER", "SEND", "END_SEND", "END_FOR"))


def _flush() -> None:
    """Flush the kit's own stream, and never one that the student put in its place."""
    with contextlib.suppress(Exception):
        if type(sys.stdout).__name__ == "TextIOWrapper":
            sys.stdout.flush()
