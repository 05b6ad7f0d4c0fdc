"""Messages between a test and one child. The child is not trusted: it sends values, never verdicts."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, NoReturn

from autograder.sandbox import callbacks
from autograder.sandbox.child.budget import spare_frames
from autograder.sandbox.child.framing import read_message
from autograder.sandbox.child.server import MANY_VALUES
from autograder.sandbox.child.terminal import FLOOD_BYTES
from autograder.sandbox.child.values import TooBig
from autograder.sandbox.console import Console
from autograder.sandbox.handles import Circular, TestWire, check_size
from autograder.sandbox.limits import (
    REASONS,
    Doubt,
    Exited,
    Limits,
    SandboxError,
    Stopped,
    StudentError,
    Unsupported,
    without_addresses,
)
from autograder.sandbox.notices import Notices
from autograder.sandbox.processes import Child
from autograder.sandbox.program import Program, Where
from autograder.sandbox.script import ScriptRun
from autograder.sandbox.steps import Retouch, Steps
from autograder.sandbox.surroundings import Surroundings
from autograder.sandbox.watchdog import Watchdog

# Python's own limit of 1,000 frames lets a function and its spy call each other this often.
_MAX_NESTING = 500
_SIGKILL = 9
# CPU time that the watchdog allows for carrying one value that the test sent.
_SECONDS_PER_VALUE = 3e-6
_MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    ImportError,
)


class Crossing(NamedTuple):
    """What passed between a test and the student's code, by which a plain run of that test is planned."""

    # As in `TestWire.crossed`.
    kinds: frozenset[str] = frozenset()
    # The test got a string or a tuple, whose identity is lost on the way.
    copied: bool = False
    # The grader did on purpose what plain pytest would not.
    departed: bool = False
    shared_chance: bool = False
    # As in `Console`.
    raw: bool = False


class Conversation:
    """What one test and one module say to each other."""

    def __init__(
        self,
        program: Program,
        limits: Limits,
        child: Child,
        wire: TestWire,
        watchdog: Watchdog,
        notices: Notices,
    ) -> None:
        self.program, self.limits, self.wire = program, limits, wire
        self.child, self.watchdog, self._notices = child, watchdog, notices
        self.copier = child.copier
        self.console, self.steps, self.retouch = Console(), Steps(), Retouch()
        self.run: ScriptRun | None = None
        # Why the child has gone, and what fails the test although the child lives.
        self.stopped: BaseException | None = None
        self.failed: BaseException | None = None
        self.doubts: dict[Doubt, None] = {}
        self.seconds_left = limits.cpu_seconds
        # Set while a test runs, whose patches and streams the student's code then shares.
        self.surroundings: Surroundings | None = None
        # If set, it hears of each top-level statement, and says how many CPU seconds that may have.
        self.on_progress: Callable[[Where], float] | None = None
        # An order to load a fresh module, which travels with the first request.
        self.due: tuple[Any, ...] | None = None
        self.last_reply: tuple[list[Any], int] = ([], 0)
        self.answered = False
        self.depth = self._printed = 0
        # How many calls and runs of the program the test has made.
        self.calls = 0
        # The call with which a recording begins, and its `Order`. Then what a child left as it stopped.
        self.to_record: tuple[int, tuple[Any, ...]] | None = None
        self.last_recording: list[object] = []
        self._gave_prompt = False
        # The test drew from a generator that the student's code draws from too.
        self.shared_chance = False

    @property
    def crossing(self) -> Crossing:
        kinds = {*self.wire.crossed, *(["library"] if self.wire.declined else [])}
        copied = any(type(step.result) in (str, tuple, frozenset) for step in self.steps.latest)
        departed = self.wire.withheld or self._gave_prompt
        return Crossing(frozenset(kinds), copied, departed, self.shared_chance, self.console._raw)

    def request(self, kind: str, arguments: Any) -> Any:
        """Have the child do something, in the surroundings that the test has now."""
        shared = None if self.wire.unpacking else self.surroundings
        if shared and (changes := shared.changes()):
            self.shared_chance = shared.shares_chance
            self._converse("adopt", (changes,))
        self.calls += kind in ("call", "script") and not self.depth
        if self.to_record and self.calls >= self.to_record[0]:
            (_, order), self.to_record = self.to_record, None
            self._converse("record", tuple(order))
        if kind == "call" and shared:
            self.child.folder.hand_over()
        try:
            return self._converse(kind, arguments)
        finally:
            if kind == "call" and shared and shared.shares_chance and not self.stopped:
                self.take_chance()

    def take_chance(self) -> None:
        """From now on the test draws from the student's generators, as it would in one process."""
        assert self.surroundings
        try:
            self.surroundings.adopt_chance(self._converse("chance", ()))
        except _MALFORMED as error:
            self._distrust(error)

    def stop(self, error: BaseException) -> NoReturn:
        self.stopped = self.stopped or error
        self.child.end()
        raise error from None

    def _converse(self, kind: str, value: Any) -> Any:
        verdict: BaseException | None = None
        kind, value = self._exchange(kind, value)
        while kind == "call":
            if verdict:  # The student's code swallowed the unwinding, and would go on for ever.
                self.stop(verdict)
            try:
                answer = self._call_back(value)
            except BaseException as error:
                if self.stopped or isinstance(error, KeyboardInterrupt | SandboxError):
                    self.stop(error)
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
            raise self._raised(kind, value)
        return value

    def _exchange(self, kind: str, value: Any) -> tuple[str, Any]:
        if self.stopped:
            raise self.stopped
        shared = self.surroundings
        if shared and shared.patched and not self.wire.unpacking:
            with shared.unpatched():
                kind, pieces, value = self._send_and_read(kind, value)
        else:
            kind, pieces, value = self._send_and_read(kind, value)
        for position, text in enumerate(pieces if shared else ()):
            if text:
                (sys.stderr if position % 2 else sys.stdout).write(text)
        return kind, value

    def _send_and_read(self, kind: str, value: Any) -> tuple[str, list[str], Any]:
        data = self._pack(kind, value)
        try:
            reply = self.child.exchange(data, self._tick, self.wire.child_bytes)
            self.watchdog.answered()
            self.answered = True
            return self._read(reply)
        except BaseException as error:
            self._distrust(error)

    def _pack(self, kind: str, value: Any) -> bytes:
        forgotten = (
            [] if self.depth or kind in ("return", "raise") or self.wire.unpacking else self.wire.tidy()
        )
        try:
            data = self.wire.pack([kind, forgotten, self.due], value)
        except (TooBig, RecursionError):
            self.stop(
                Unsupported("The test passes a value that is too large or too deep. Build it with `inside`.")
            )
        except BaseException as error:  # The two sides no longer agree on what has crossed.
            self.stop(error)
        self.due = None
        if self.wire.test_values > MANY_VALUES:
            self.watchdog.extend(self.wire.test_values * _SECONDS_PER_VALUE)
        return data

    def _distrust(self, error: BaseException) -> NoReturn:
        """Whatever goes wrong with the child's answer ends the child."""
        if isinstance(error, EOFError | OSError):
            self._ended()
        reasons = (((TooBig, MemoryError), "huge"), (Circular, "circular"), (_MALFORMED, "garbled"))
        reason = next((reason for kinds, reason in reasons if isinstance(error, kinds)), "")
        self.stop(Stopped(reason, self.limits) if reason else error)

    def _tick(self) -> None:
        if self.watchdog.tick() and self.copier:
            self.copier.refuse_forks()  # The child reports it, unless a library can do without.

    def _read(self, reply: bytes) -> tuple[str, list[str], Any]:
        message = read_message(reply)
        self.last_reply = message, len(reply)
        kind, printed, more, seconds_left, doubts, *dropped = message[0]
        for text, file in doubts[:10]:
            self.doubts[Doubt(without_addresses(text[:500]), str(file))] = None
        value, changed = self.wire.unpack(message, len(reply))
        if changed or type(value) not in (int, str, bool, type(None)):
            check_size([value, *changed], self.wire.child_values)
        if kind == "stop":
            reason, where, detail, *self.last_recording = value
            detail = detail if detail in self.limits.forbidden else ""
            raise Stopped(
                reason if reason in REASONS else "garbled", self.limits, self.program.place(where), detail
            )
        if not seconds_left >= 0:
            raise ValueError("a malformed header")
        if kind != "call" and seconds_left:
            self.seconds_left = min(self.seconds_left, seconds_left)
        return kind, self._hear([printed, *more], bool(dropped)) if printed or more != [] else [], value

    def _hear(self, pieces: list[str], dropped: bool) -> list[str]:
        """The pieces are from standard output and standard error in turn."""
        self._printed += len("".join(pieces))
        if self._printed > 2 * (self.limits.output_mb * 1e6 + FLOOD_BYTES):
            raise Stopped("output", self.limits)
        pieces = list(map(self.retouch.printed, pieces))
        self.console._write(pieces, dropped)
        self.steps.printed("".join(pieces[::2]))
        return pieces

    def _call_back(self, request: Any) -> tuple[str, Any]:
        if not (action := self._action(request)):
            self.stop(Stopped("garbled", self.limits))
        if self.depth > _MAX_NESTING:
            return "raise", RecursionError("maximum recursion depth exceeded")
        self.depth += 1
        try:
            with spare_frames():
                return "return", action()
        except BaseException as error:
            if self.stopped or not callbacks.is_for_student_code(error):
                raise
            self.doubts |= dict.fromkeys(callbacks.failed_helper(error))
            return "raise", error
        finally:
            self.depth -= 1

    def _action(self, request: Any) -> Callable[[], Any] | None:
        """What student code asks of the test."""
        match request if type(request) is tuple and request and type(request[0]) is str else None:
            case ("input", str(prompt), may_end, where):
                return lambda: self._input(prompt, may_end, where)
            case ("progress", str(module), int(number)) if self.on_progress:
                self.watchdog.allow(seconds := self.on_progress((module, number)))
                return lambda: seconds
            case ("import", starts):
                return self.watchdog.start_import if starts is True else self.watchdog.end_import
            case ("doubts",):  # They came with the message.
                return lambda: None
            case ("notice", *notice):
                return partial(self._notices.hear, self.program, notice)
            case ("stamp", str(path), None | int() as mode, None | (int(), int()) as times):
                return partial(self.child.folder.stamp, path, mode, times and (times[0], times[1]))
            case ("warn", type() as category, str(text)) if issubclass(category, Warning):
                return lambda: self.surroundings and warnings.warn(text, category, stacklevel=1)
            case ("log", str(listener), str(name), int(level), str(text)):
                return lambda: callbacks.log(listener, name, level, text)
            case ("lent", str(caller), str(operation), target, *rest) if self.wire.number_of(target) > 0:
                return partial(self._use_lent, caller[:80], operation, target, rest)
        return None

    def _use_lent(self, caller: str, operation: str, target: Any, arguments: list[Any]) -> Any:
        if not self.wire.may_do(operation, target, *arguments):
            raise AttributeError(f"the test's {type(target).__name__} does not offer that to your code")
        if callbacks.lacks_prompt(target, arguments):
            arguments, self._gave_prompt = [("",), ()], True
        return callbacks.called_from(self.program.main, caller)(operation, target, arguments)

    def _input(self, prompt: str, may_end: object, where: Any) -> str:
        if (answer := self.console._next_answer(prompt)) is not None:
            return answer
        raise EOFError if may_end is True else Stopped("input", self.limits, self.program.place(where))

    def _raised(self, kind: str, value: Any) -> BaseException:
        """The student's exception, for the test to catch."""
        match kind, value:
            case "raise", (error, where) if issubclass(type(error), BaseException):
                place = self.program.place(where)
            case _:
                self.stop(Stopped("garbled", self.limits))
        if not isinstance(error, Exception | SystemExit):
            return Stopped("interrupt", self.limits, place)
        if isinstance(error, SystemExit) and self.wire.mix_in:
            exited = Exited("exit", self.limits, place)
            exited.code = error.code
            return exited
        for name in ("_place_", *["place"] * isinstance(error, StudentError)):
            object.__setattr__(error, name, place)
        return error

    def _ended(self) -> NoReturn:
        status = self.child.end()
        if not self.answered:
            self.stop(SandboxError(f"A sandbox process ended as it started, with status {status}."))
        reason = "ended" if 0 <= status < 256 else "killed" if status == -_SIGKILL else "crash"
        self.stop(Stopped(reason, self.limits))
