"""Running a folder of tests with pytest itself, on the student's module. The worker imports none of this."""

import sys
import tempfile
import warnings
from pathlib import Path
from subprocess import CompletedProcess
from time import process_time
from typing import Any, Literal

from autograder.bridge.routines import command_line, random_state, seed_global_generators, set_random_state
from autograder.child import environment
from autograder.child.budget import set_timer
from autograder.child.ipython import remember_source
from autograder.child.terminal import Terminal
from autograder.child.work import ChildWork
from autograder.marking.plain.child import endings
from autograder.marking.plain.messages import TestEnding
from autograder.marking.pytest_adapter.collect import Collected, Key, modules_in
from autograder.marking.pytest_adapter.fixtures import Fixtures, make_plugin
from autograder.marking.pytest_adapter.protocol import TestProtocol, adapt_hypothesis
from autograder.sandbox.console import Console

# Until the tests have been imported, they get this for a name that the student has not defined.
_MISSING = object()


class _NoAnswer(BaseException):
    """No typed answer was due. This exception passes through the student's `except Exception`."""


class _TerminalConsole(Console):
    """A console that reads the child's own terminal."""

    def __init__(self, terminal: Terminal, raw: bool) -> None:
        super().__init__()
        self._terminal, self._raw = terminal, raw
        self.unanswered: BaseException | None = None
        terminal._ask = self._ask

    def read(self) -> str:
        self._catch_up()
        return super().read()

    def _since(self, start: int) -> str:
        self._catch_up()
        return super()._since(start)

    def _catch_up(self) -> None:
        self._write(self._terminal.take(), self._terminal.dropped)

    def _ask(self, prompt: str, may_end: bool) -> str:
        if (answer := self._next_answer(prompt)) is not None:
            return answer
        if may_end:
            raise EOFError
        self.unanswered = AssertionError("It asked for input() when no answer was due.")
        raise _NoAnswer


class _TestsInChild:
    def __init__(self, work: ChildWork) -> None:
        assert work.terminal
        # The server must not take what is printed, as it does with each message.
        self._work, self._terminal = work, work.terminal
        work.terminal = None
        self._console = _TerminalConsole(self._terminal, raw=False)
        self._temp = Path(tempfile.gettempdir())
        fixtures: Fixtures = {
            "console": lambda: self._console,
            "inside": lambda: lambda function: function,
            "script": lambda: self._script,
            work.module.__name__: lambda: work.module,
        }
        self._protocol = TestProtocol(fixtures)
        self._plugins = [make_plugin(fixtures), self._protocol]

    def collect(self, folder: Path, names: list[str], imported: list[tuple[str, str]], only: str) -> None:
        """Collect the tests. A name in `imported` that the student lacks costs only the tests that use it."""
        for name in modules_in(folder) - {self._work.module.__name__, *sys.stdlib_module_names}:
            self._work.loader.give_up(name)
        modules = {module: sys.modules[module] for module, _ in imported if module in sys.modules}
        lacking = [
            (modules[at], name) for at, name in imported if at in modules and not hasattr(modules[at], name)
        ]
        for module, name in lacking:
            setattr(module, name, _MISSING)
        states = random_state()
        seed_global_generators(0)
        self.collected = Collected(folder, names, self._plugins, only)
        set_random_state(*states)
        if lacking:
            for module in list(sys.modules.values()):
                missing = [
                    name for name, value in getattr(module, "__dict__", {}).items() if value is _MISSING
                ]
                for name in missing:
                    delattr(module, name)
        for test in self.collected.tests.values():
            adapt_hypothesis(test, lambda: None)

    def run(self, key: Key, raw: bool) -> tuple[Literal["passed", "failed", "skipped"], BaseException | None]:
        heard: list[tuple[str, BaseException | None]] = []
        self._terminal.reconnect(self._work.room)
        self._console = _TerminalConsole(self._terminal, raw)
        endings.begin_test()
        with warnings.catch_warnings(action="ignore"):
            test = self.collected.tests[key]
            self._protocol.run_by_pytest(test, self._temp, lambda *ended: heard.append(ended), lambda: None)
        errors = [error for state, error in heard if state == "failed"]
        if error := endings.failure_of(self._work, self._console.unanswered or next(iter(errors), None)):
            return "failed", error
        return "passed" if ("passed", None) in heard else "skipped", None

    def _script(self, *arguments: object, input: str = "", module: str = "") -> "CompletedProcess[str]":
        name, argv = command_line(self._work.program.script, module or self._work.module.__name__, arguments)
        ended, error = self._work.run_script(name, list(argv), input)
        self._work.top.doubts.note_refusals(error)
        return CompletedProcess(argv, ended.exit_code, ended.stdout, ended.stderr)


_tests: _TestsInChild


def collect(
    work: ChildWork, folder: str, sources: dict[str, str], seconds: float, *arguments: Any
) -> list[tuple[Any, ...]] | None:
    """Give each test as `Listed` has it, or None if the import fails. See `_TestsInChild.collect`."""
    global _tests
    set_timer(seconds)
    sys.dont_write_bytecode = True
    for file, text in sources.items():
        remember_source(file, text)
    _tests = _TestsInChild(work)
    _tests.collect(Path(tempfile.gettempdir(), folder), *arguments)
    return None if _tests.collected.problems else [tuple(test) for test in _tests.collected.listed()]


def run(
    work: ChildWork, key: Key, seed: int, seconds: float, shares_randomness: bool, raw: bool, explains: bool
) -> tuple[Any, ...]:
    """Give a `TestEnding`, which has an account of a failure only if the run `explains`."""
    # The same random numbers are drawn as in the run apart, as far as one process allows.
    environment.reseed(seed + 1, loading=False)
    if shares_randomness:
        seed_global_generators(seed)
    start = process_time()
    set_timer(seconds)
    state, error = _tests.run(key, raw)
    seconds = process_time() - start
    return tuple(TestEnding(state, seconds, endings.account(work, error) if error and explains else None))


endings.install()
