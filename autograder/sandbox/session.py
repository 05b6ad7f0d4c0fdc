"""Calls from a test to one child process. The child is not trusted: it sends values, never verdicts."""

import builtins
import contextlib
import json
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from autograder.sandbox.child.server import INPUT, PROGRESS
from autograder.sandbox.child.wire import TooBig
from autograder.sandbox.console import Console
from autograder.sandbox.handles import Circular, Handle, TestWire, check_size, snapshot
from autograder.sandbox.limits import (
    REASONS,
    Exited,
    Limits,
    SandboxError,
    Stopped,
    StudentError,
    without_addresses,
)
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import Program, Where
from autograder.sandbox.shipping import mentioned_names, ship
from autograder.sandbox.watchdog import Watchdog

# A spy that raises one of these has judged the student or is broken. Student code must not get to catch it.
_NOT_FOR_STUDENTS = (AssertionError, NameError, ImportError)
_MAX_NESTING = 40
_SIGKILL = 9
_QUICK_LOAD = 0.1
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    ImportError,
)


@dataclass
class Step:
    """A call, or a look at an attribute or a change to one."""

    kind: str
    target: Any
    # As they are now, and as they were before.
    args: tuple[Any, ...]
    before: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...] = ()
    result: Any = None
    printed: str = ""


class Session:
    def __init__(self, sandbox: Sandbox, program: Program, limits: Limits) -> None:
        self.program = program
        self.module: Any = None
        self.stopped: BaseException | None = None
        # If set, it hears of each top-level statement, and says how many CPU seconds that may have.
        self.on_progress: Callable[[Where], float] | None = None
        self._sandbox, self._child = sandbox, sandbox.spawn(limits.memory_mb)
        self._opened = self._answered = False
        # The child's last message, and its answer to a load if the next would be the same.
        self._message: list[Any] = []
        self._same_again: list[Any] | None = None
        self.renew(limits)
        self._begin()

    def renew(self, limits: Limits, wanted: Iterable[str] = ()) -> None:
        """Start a new budget; the memory limit stays. `wanted` functions come along with each module."""
        self.limits, self._wanted = limits, tuple(wanted)
        self.seconds_left, self._renewed = limits.cpu_seconds, True
        # The names that tests have used on the student's objects.
        self.touched: set[str] = set()
        self._watchdog = Watchdog(self._child.pid, limits)

    @property
    def running(self) -> bool:
        return not self.stopped and self._sandbox.child is self._child

    def _begin(self) -> None:
        self.console = Console()
        self.steps: deque[Step] = deque(maxlen=16)
        self._step: Step | None = None
        self._unlisted: list[Any] = []
        self._depth = self._printed = 0
        # While fixtures undo their patches, nothing that the child does may keep them from finishing.
        self.tidying = False
        self._real_input = builtins.input
        self._due: tuple[Any, ...] | None = None
        self._at_hand: dict[str, Any] = {}
        # A new function each time, by which the wire knows the objects of an earlier module.
        self._wire = TestWire(lambda *request: self.ask(*request), self.program.operators)

    def load(self, seed: int, load_seed: int = 0, seconds: float | None = None) -> Any:
        """A fresh module and console. `seconds` renews the CPU budget, which otherwise runs on."""
        self._begin()
        seconds = seconds or (self.seconds_left if self._renewed else None)
        self.seconds_left = seconds or self.seconds_left
        if self._same_again and not self._renewed:
            # The answer is known, so the order can travel with the test's first request.
            self._due, loaded = (load_seed, seed, seconds), self._wire.unpack(self._same_again)[0]
        else:
            loaded = self._load_now(load_seed, seed, seconds)
        match loaded:
            case (Handle() as module, tuple(events), *functions):
                self.module, self.load_events = module, events
                self._at_hand = dict(zip(self._wanted, functions, strict=False))
            case _:
                self._stop("garbled")
        self.allow(self.seconds_left)
        return module

    def _load_now(self, *order: float | None) -> Any:
        opening = None if self._opened else self.program.packed()
        limits = (self.limits.forbidden, int(self.limits.output_mb * 1e6), self._wanted)
        self._opened, self._renewed = True, False
        self.allow(2 * self.program.load_seconds * max(1, len(self.program.nodes)))
        start = time.monotonic()
        loaded = self._request("load", (*order, opening, limits, bool(self.on_progress)))
        # A slow module needs the watchdog's longer patience each time.
        quick = time.monotonic() - start < _QUICK_LOAD and not self.on_progress
        self._same_again = self._message if quick else None
        return loaded

    def allow(self, cpu_seconds: float) -> None:
        """Have the watchdog count afresh."""
        self._watchdog.allow(cpu_seconds)

    def inside(self, function: Any) -> Any:
        """`function`, running in the child."""
        shipped, constants = ship(function)
        self.touched |= mentioned_names(shipped)
        self._at_hand = {}
        made = self._request("define", (shipped, constants))
        self._unlisted.append(made)
        return made

    def ask(self, kind: str, *arguments: Any) -> Any:
        """Have one of the child's operations done, and note it for feedback."""
        if self.tidying:
            with contextlib.suppress(Stopped, StudentError):
                return None if self.stopped else self._request(kind, arguments)
            return None
        if kind == "getattr" and arguments[0] is self.module and self._at_hand.get(arguments[1]) is not None:
            self.touched.add(arguments[1])
            return self._at_hand[arguments[1]]
        if kind in ("setattr", "delattr"):
            self._at_hand = {}
        if self._depth or kind not in ("call", "getattr", "setattr", "str"):
            return self._request(kind, arguments)
        target, *rest = arguments
        args, keywords = rest if kind == "call" else (tuple(rest), ())
        if kind in ("getattr", "setattr"):
            self.touched.add(args[0])
        if any(target is each for each in self._unlisted):
            self.forget_steps()
            return self._request(kind, arguments)
        step = Step(kind, target, args, snapshot(args), snapshot(keywords))
        self.steps.append(step)
        self._step = step
        step.result = self._request(kind, arguments)
        return step.result

    def forget_steps(self) -> None:
        self.steps.clear()

    def restore(self) -> None:
        self._wire.restore()

    def close(self) -> None:
        self.stopped = self.stopped or RuntimeError("The student's code is no longer running.")
        self._child.end()

    def _request(self, kind: str, value: Any) -> Any:
        verdict: BaseException | None = None
        kind, value = self._exchange(kind, value)
        while kind == "call":
            if verdict:  # The student's code swallowed the unwinding, and would go on for ever.
                self.stopped = verdict
                self._child.end()
                raise verdict
            try:
                answer = self._call_back(value)
            except BaseException as error:
                if self.stopped or isinstance(error, KeyboardInterrupt | SandboxError):
                    self.close()
                    raise
                verdict, answer = error, ("unwind", None)
            try:
                kind, value = self._exchange(*answer)
            except Stopped:
                if verdict:
                    raise verdict from None
                raise
        if verdict:
            raise verdict
        if kind != "return":
            raise self._rebuild(kind, value)
        return value

    def _exchange(self, kind: str, value: Any) -> tuple[str, Any]:
        if self.stopped:
            raise self.stopped
        try:
            data = self._wire.pack([kind, self._wire.tidy(), self._due], value)
            self._due = None
        except BaseException:  # The two sides no longer agree on what has crossed.
            self.close()
            raise
        try:
            reply = self._child.exchange(data, self._watchdog.tick)
            self._watchdog.answered()
            self._answered = True
            kind, value = self._read(reply)
        except (EOFError, OSError):
            self._ended()
        except (TooBig, MemoryError):
            self._stop("huge")
        except Circular:
            self._stop("circular")
        except _MALFORMED:
            self._stop("garbled")
        except BaseException as error:
            self.stopped = error
            self._child.end()
            raise
        return kind, value

    def _read(self, reply: bytes) -> tuple[str, Any]:
        message = self._message = json.loads(reply.decode())
        kind, printed, seconds_left = message[0]
        value, changed = self._wire.unpack(message)
        if changed or isinstance(value, tuple | frozenset | range):
            check_size([value, *changed])
        if kind == "stop":
            reason, where, detail = value
            detail = detail if detail in self.limits.forbidden else ""
            raise Stopped(
                reason if reason in REASONS else "garbled", self.limits, self.program.place(where), detail
            )
        if not (isinstance(printed, str) and seconds_left >= 0):
            raise ValueError("a malformed header")
        if kind != "call":
            self.seconds_left = min(self.seconds_left, max(seconds_left, 0.001))
        if printed:
            self._printed += len(printed)
            if self._printed > self.limits.output_mb * 1e6:
                raise Stopped("output", self.limits)
            self.console._write(printed)
            if self._step and len(self._step.printed) < 10_000:
                self._step.printed += printed
        return kind, value

    def _call_back(self, request: Any) -> tuple[str, Any]:
        match request:
            case (number, (str(prompt), where), ()) if number == INPUT:
                function, args, keywords = self._input, (prompt, where), ()
            case (number, (str(module), int(which)), ()) if number == PROGRESS and self.on_progress:
                self.allow(seconds := self.on_progress((module, which)))
                return "return", seconds
            case (int(number), tuple(args), tuple(keywords)) if 0 <= number < len(self._wire.callbacks):
                function = self._wire.callbacks[number]
            case _:
                self._stop("garbled")
        if self._depth > _MAX_NESTING:
            return "raise", (RecursionError, "maximum recursion depth exceeded")
        self._depth += 1
        try:
            return "return", function(*args, **dict(keywords))
        except StudentError as error:
            return "raise", error._original
        except Exception as error:
            if isinstance(error, _NOT_FOR_STUDENTS) or type(error).__module__ != "builtins" or self.stopped:
                raise
            return "raise", (type(error), str(error))
        finally:
            self._depth -= 1

    def _input(self, prompt: str, where: Any) -> str:
        if builtins.input is not self._real_input:
            self.console.answer_with(builtins.input)
        if (answer := self.console._next_answer(prompt)) is None:
            raise Stopped("input", self.limits, self.program.place(where))
        return answer

    def _rebuild(self, kind: str, value: Any) -> BaseException:
        """The student's exception, as one that the test can catch."""
        match kind, value:
            case "raise", (type() as base, str(text), where, original, tuple(args)) if issubclass(
                base, BaseException
            ):
                place = self.program.place(where)
            case _:
                self._stop("garbled")
        if issubclass(base, SystemExit):
            exited = Exited("exit", self.limits, place)
            exited.code = args[0] if args else None
            return exited
        return StudentError.like(base, without_addresses(text[:500]), args, place, original)

    def _ended(self) -> NoReturn:
        status = self._child.end()
        if not self._answered:
            self.stopped = SandboxError(f"A sandbox process ended as it started, with status {status}.")
            raise self.stopped
        self._stop("ended" if 0 <= status < 256 else "killed" if status == -_SIGKILL else "crash")

    def _stop(self, reason: str) -> NoReturn:
        self.stopped = Stopped(reason, self.limits)
        self._child.end()
        raise self.stopped from None
