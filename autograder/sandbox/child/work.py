"""The student's program inside the child: its module, made afresh on request, and its terminal."""

import builtins
import marshal
import os
import sys
from collections.abc import Callable, Container
from types import FunctionType
from typing import Any, NoReturn

from autograder.sandbox.child import environment, figures, script
from autograder.sandbox.child.loader import Loader
from autograder.sandbox.child.terminal import Ask, Terminal
from autograder.sandbox.child.toplevel import TopLevel

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.


class ChildWork:
    """It is empty until `open`, and stays so in a child that runs a student's own tests."""

    def __init__(self, top: TopLevel, flooded: Callable[[], NoReturn], ask: Ask) -> None:
        self.top, self._flooded, self._ask = top, flooded, ask
        self.modules: set[str] = set()
        self.files: set[str] = set()
        # The modules whose objects a replay opens: the student's, and those that the course gives.
        self.drawn = {"__main__"}
        self.terminal: Terminal | None = None
        self.module: Any = None
        # The module's names as they were when it was new.
        self.namespace: dict[str, Any] = {}
        # For output, in bytes.
        self.room = 0
        self.run: script.Run | None = None

    def open(self, packed: bytes) -> list[str]:
        """See `Program.packed`. Gives the names that must be watched."""
        names, modules, self.top.seconds, watched, *more = marshal.loads(packed)
        self._patches, self._further, self._given, self._script, self.room = more
        self._folder = os.getcwd()  # noqa: PTH109
        self.loader = Loader(names[0], names[1:], modules, self.top.run, self._given)
        self.loader.patch(*self._patches)
        self.modules.update(modules, names)
        self.files.update(file for file, _ in modules.values())
        self.drawn.update(self.loader.names)
        sys.argv = [f"{names[0]}.py"]
        return list(watched)

    def load(self, seed: int, trial: bool) -> tuple[Any, ...]:
        """The module, and what a trial saw."""
        self.top.begin(trial)
        self.module, self.namespace = None, {}
        self.loader.unload()
        figures.forget()
        os.chdir(self._folder)
        self.terminal = Terminal(self.room, self._flooded, self._ask)
        # Top-level code always sees the same chance, so that it does in each test what it did in the trial.
        environment.reseed(seed, loading=True)
        self.module = self.loader.load(self._further)
        return self._loaded()

    def load_more(self, statements: bytes, trial: bool) -> tuple[Any, ...]:
        self.top.begin(trial)
        self.namespace = {}  # It would keep what the next statements let go of.
        self.loader.go_on(self.module, marshal.loads(statements))
        return self._loaded()

    def _loaded(self) -> tuple[Any, ...]:
        self.namespace = dict(vars(self.module))
        self.discard_output()
        environment.find_generators()
        return self.module, self.top.end()

    def discard_output(self) -> bool:
        return bool(self.terminal and self.terminal.discard())

    def imported(self, name: str) -> tuple[Any, ...]:
        return (self.namespace[name],) if name in self.namespace else ()

    def functions(self, names: tuple[str, ...]) -> list[FunctionType | None]:
        return [each if type(each) is FunctionType else None for each in map(self.namespace.get, names)]

    @property
    def scripts(self) -> Container[str]:
        """The modules that can be run as programs."""
        modules: Container[str] = self._script[0]
        return modules

    def run_script(
        self, module: str, argv: list[str], typed: str
    ) -> tuple[tuple[Any, ...], BaseException | None]:
        """What `Run.start` gives, and the exception that ended it."""
        modules, texts = self._script
        loader = Loader(
            module, [], modules, lambda _, statement, names: exec(statement[2], names), self._given
        )
        loader.patch(*self._patches)
        self.run = run = script.Run(texts, self.room, self._flooded)
        try:
            return run.start(loader, module, argv, typed), run.error
        finally:
            self.run = None
