"""A student's program running in a child process, with a fresh module for each test."""

import contextlib
import marshal
from collections.abc import Callable, Iterable
from time import monotonic
from typing import Any

from autograder.sandbox.child.loader import Statement
from autograder.sandbox.child.objects import TEST_FILE
from autograder.sandbox.child.proxies import is_remote, label_of, link
from autograder.sandbox.console import Console
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.handles import TestWire
from autograder.sandbox.limits import FROM_STUDENT_CODE, Limits, Stopped
from autograder.sandbox.processes import Child, Sandbox
from autograder.sandbox.program import Program, Where
from autograder.sandbox.shipping import mentioned_names, ship
from autograder.sandbox.steps import Step
from autograder.sandbox.watchdog import Watchdog

_QUICK_LOAD = 0.1


class Session:
    """The program's top level runs once, and each test gets a fork of that process.

    A program that needs no forks is loaded again in the same process instead, which is several times quicker.
    So is one on a system that allows no forks, unless it may change a library's settings: then each test
    gets a new process. With `mix_in`, the student's exceptions are `StudentError`s, and so not exactly of
    their own class.
    """

    def __init__(self, sandbox: Sandbox, program: Program, limits: Limits, mix_in: bool = True) -> None:
        self.program, self.mix_in = program, mix_in
        self.module: Any = None
        # Not once tests have run beside a thread or an open file of its own. Then what `go_on` has added.
        self._can_go_on = True
        self._unrun: list[Statement] = []
        self._sandbox, self._memory_mb = sandbox, limits.memory_mb
        self._original = sandbox.spawn(limits.memory_mb, copies=program.needs_forks)
        self._original.folder.start_with(program.files, program.temp_files)
        self._watchdog = Watchdog()
        self._opened = self._copying = self._closed = False
        # If set, the top level is recorded by this `Order` when it is next run.
        self.record_load: tuple[Any, ...] | None = None
        # The child's answer to a load, if the next would be the same.
        self._same_again: tuple[list[Any], int] | None = None
        self.limits = limits
        self._begin(self._original, None)
        self.renew(limits)

    def renew(self, limits: Limits, wanted: Iterable[str] = ()) -> None:
        """Start a new budget. `wanted` functions come along with each module."""
        self.limits, self._wanted = limits, tuple(wanted)
        self.talk.seconds_left, self._renewed = limits.cpu_seconds, True
        # The names that tests have used on the student's objects.
        self.touched: set[str] = set()

    @property
    def forks(self) -> bool:
        """Each test has a process of its own, so that not even a crash outlasts it."""
        return bool(self._original.copier)

    @property
    def running(self) -> bool:
        """Whether it can load another module."""
        copier = self._original.copier
        usable = (not copier.closed and self._opened) if copier else not self.talk.stopped
        return usable and not self._closed and self._sandbox.child is self._original

    @property
    def console(self) -> Console:
        return self.talk.console

    def _begin(self, child: Child, operators: frozenset[str] | None) -> None:
        wire = TestWire(self.ask, operators, self.mix_in)
        self.talk = Conversation(
            self.program, self.limits, child, wire, self._watchdog, self._sandbox.notices
        )
        self.talk.copier, self.talk.answered = self._original.copier, self._opened
        self._watchdog.watch(child.pid, self.limits)
        # While fixtures undo their patches, nothing that the child does may keep them from finishing.
        self.tidying = False
        self._at_hand: dict[str, Any] = {}
        self._imported: dict[str, Any] = {}

    def go_on(self, program: Program) -> bool:
        """Take this program instead, if that only means running more of its statements."""
        if not (self.forks and self.running and program.goes_on_from(self.program)):
            return False
        more = program.statements[program.main][len(self.program.statements[program.main]) :]
        if suits := self._can_go_on or not more:
            self._unrun, self.program = self._unrun + more, program
        return suits

    def try_out(self, seed: int, on_progress: Callable[[Where], float]) -> tuple[Any, ...]:
        """Run what has not been run of the top level, and say what happened. See `Conversation`."""
        events, self._opened = self._run_top_level(seed, None, None, on_progress), True
        return events

    def load(
        self,
        seed: int,
        load_seed: int = 0,
        seconds: float | None = None,
        operators: frozenset[str] | None = None,
    ) -> Any:
        """A fresh module and console. `seconds` renews the CPU budget, which otherwise runs on.

        `operators` is as for `TestWire`.
        """
        left = seconds or self.talk.seconds_left
        if copier := self._original.copier:
            if self._unrun or not self._opened:
                self._run_top_level(load_seed, None, None)
            if not self._copying:
                undisturbed = self.talk.request("copy process", ()) is True
                self._can_go_on = self._original.folder.keep() and undisturbed
            self._opened = self._copying = True
            self._begin(copier.copy(), operators)
            self._take(self.talk.request("begin", (seed, left, self._settings())))
        else:
            self._run_top_level(load_seed, (seed, left), operators)
        self._opened, self._renewed, self.talk.seconds_left = True, False, left
        self.allow(left)
        return self.module

    def _run_top_level(
        self,
        seed: int,
        test: tuple[int, float] | None,
        operators: frozenset[str] | None,
        on_progress: Callable[[Where], float] | None = None,
    ) -> tuple[Any, ...]:
        copier, self._copying, was_copying = self._original.copier, False, self._copying
        if copier and was_copying:
            copier.go_on()
        elif self._opened and not copier and self.program.libraries.may_change_settings:
            self._start_again()
        elif not (copier and self._opened):
            self._reset_folder()
        self._begin(self._original, operators)
        talk = self.talk
        if test and self._same_again and not self._renewed:
            # The answer is known, so the order can travel with the test's first request.
            talk.due = seed, (*test, None)
            return self._take(talk.wire.unpack(*self._same_again)[0])
        talk.on_progress, talk.to_record = on_progress, (0, self.record_load) if self.record_load else None
        self.allow(2 * self.program.load_seconds * max(1, len(self.program.nodes)))
        start, trial = monotonic(), bool(on_progress)
        if copier and self._opened:
            self._unrun, loaded = [], talk.request("load more", (marshal.dumps(self._unrun), trial))
        else:
            opening = None if self._opened else self.program.packed(self._settings()[1])
            loaded = talk.request("load", (seed, test and (*test, self._settings()), opening, trial))
        # A slow module needs the watchdog's longer patience each time.
        self._same_again = talk.last_reply if test and monotonic() - start < _QUICK_LOAD else None
        talk.on_progress = None
        return self._take(loaded)

    def _reset_folder(self) -> None:
        try:
            self._original.folder.reset()
        except PermissionError:
            # Windows keeps a file that the student's code has left open. A new child has a new folder.
            self._start_again()

    def _start_again(self) -> None:
        self._original = self._sandbox.spawn(self._memory_mb, copies=self.forks)
        self._original.folder.start_with(self.program.files, self.program.temp_files)
        self._opened, self._same_again = False, None

    def _settings(self) -> tuple[Any, ...]:
        limits = self.limits
        return limits.forbidden, int(limits.output_mb * 1e6), self._wanted, limits.memory_mb - self._memory_mb

    def _take(self, loaded: Any) -> tuple[Any, ...]:
        """Gives what a trial saw."""
        match loaded:
            case (module, tuple(events), *functions) if is_remote(module):
                self.module = module
                self._imported = {
                    name: each
                    for name, each in zip(self._wanted, functions, strict=False)
                    if each is not None
                }
                self._at_hand = dict(self._imported)
            case _:
                self.talk.stop(Stopped("garbled", self.limits))
        return events

    def allow(self, cpu_seconds: float) -> None:
        """Have the watchdog count afresh."""
        self._watchdog.allow(cpu_seconds)

    def fits(self, limits: Limits) -> bool:
        """Only a fork can be given less memory than the child started with."""
        return limits.memory_mb == self._memory_mb or (self.forks and limits.memory_mb < self._memory_mb)

    def inside(self, function: Any) -> Any:
        """`function`, running in the child."""
        shipped, constants = ship(function)
        self.touched |= mentioned_names(shipped)
        self._at_hand = {}
        made = self.talk.request("define", (shipped, constants))
        self.talk.steps.unlisted.append(made)
        return made

    def module_named(self, name: str) -> Any:
        """One of the student's modules, or one that the course gives."""
        return self.module if name == self.program.main else self.talk.request("import", (name,))

    def imported(self, module: str, name: str) -> Any:
        """What `from module import name` gave when the module was new. See `WorkImports`."""
        self.touched.add(name)
        if module != self.program.main:
            return self._imported_from(module, name)
        if name not in self._imported:
            match self.talk.request("imported", (name,)):
                case (value,):
                    self._imported[name] = value
                    if not is_remote(value):
                        self.talk.steps.latest.append(
                            Step("getattr", self.module, (name,), (name,), (), value)
                        )
                case _:
                    self.ask("fail", "missing", name)
        return self._imported[name]

    def _imported_from(self, module: str, name: str) -> Any:
        if (key := f"{module}:{name}") not in self._imported:
            try:
                self._imported[key] = getattr(self.module_named(module), name)
            except AttributeError:
                self.ask("fail", "missing", name)
        return self._imported[key]

    def ask(self, kind: str, *arguments: Any) -> Any:
        """Have one of the child's operations done, and note it for feedback."""
        talk = self.talk
        if kind == "fail":
            talk.failed = talk.failed or Stopped(arguments[0], self.limits, detail=arguments[1])
            raise talk.failed
        if kind in ("getattr", "setattr"):
            self.touched.add(arguments[1])
            if kind == "getattr" and arguments[0] is self.module and arguments[1] in self._at_hand:
                return self._at_hand[arguments[1]]
        if kind in ("setattr", "delattr"):
            self._at_hand = {}
            if self.tidying or talk.stopped:
                with contextlib.suppress(*FROM_STUDENT_CODE):
                    talk.request(kind, arguments)
                return None
        if kind not in ("call", "getattr", "setattr", "str") or talk.depth:
            return talk.request(kind, arguments)
        if step := talk.steps.add(kind, *arguments):
            step.after = talk.calls
        result = talk.retouch.answer(kind, arguments, lambda: talk.request(kind, arguments))
        if step:
            step.result = result
        if kind == "getattr" and is_remote(result) and label_of(result) == TEST_FILE:
            # A spy goes by the name of the student's function that it stands in for.
            owner = "" if arguments[0] is self.module else f"{label_of(arguments[0]).strip('<>')}."
            link(result, talk.wire, owner + arguments[1])
        return result

    def close(self) -> None:
        self._closed = True
        self.talk.stopped = self.talk.stopped or RuntimeError("The student's code is no longer running.")
        self._original.end()
