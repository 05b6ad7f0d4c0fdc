"""The names that a test cell sees: its own, and behind them those of the student's notebook."""

import builtins
import importlib
from collections.abc import Collection, Iterator, MutableMapping
from types import SimpleNamespace
from typing import Any

from autograder.bridge.constants import HISTORY
from autograder.bridge.proxies import is_remote
from autograder.marking.pytest_adapter import asserts
from autograder.notebook.outline import Outline
from autograder.sandbox.session import Session
from autograder.sandbox.shipping import ASSERT
from autograder.source.state import PLOTTERS


class Namespace(MutableMapping[str, Any]):
    """The locals of a test cell's top level. `own` holds its globals.

    What the cell assigns to a `shared` name, the student's functions see too. Those functions may change a
    `volatile` name. The names that answers set are the student's even if Python has a built-in of that name.
    """

    def __init__(
        self,
        session: Session,
        shared: set[str],
        volatile: set[str],
        outline: Outline,
        modules: Collection[str],
    ) -> None:
        """`modules` are those that the student wrote."""
        self._modules = modules
        self._session, self._shared, self._volatile, self._outline = session, set(shared), volatile, outline
        self.own: dict[str, Any] = {
            "__name__": "notebook_tests",
            "__builtins__": _Builtins(self),
            ASSERT: asserts.check,
        }

    def __getitem__(self, name: str) -> Any:
        if name == "__name__":
            return "__main__"
        if name in self.own:
            return self.own[name]
        if (name in vars(builtins) or name in _Builtins.REPLACED) and name not in self._outline.answered:
            raise KeyError(name)
        try:
            value = getattr(self._session.module, name)
        except AttributeError:
            if name not in HISTORY:
                raise KeyError(name) from None
            value = getattr(self._session.module_named("builtins"), name)
        steps = self._session.conversation.steps
        if name in self._outline.provided and steps.latest and steps.latest[-1].result is value:
            steps.latest.pop()  # Feedback would take it for the student's result.
            steps.variables.pop(name, None)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._shared:
            setattr(self._session.module, name, value)
        if name not in self._volatile:
            self.own[name] = value

    def __delitem__(self, name: str) -> None:
        if name not in self.own or name in self._shared:
            self._shared.add(name)  # The test will put it back.
            delattr(self._session.module, name)
        self.own.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._session.ask("names", self._session.module), *self.own]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def import_module(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        is_students = name in self._modules
        # The figures are in the student's process, so a test gets the plotting library that is there.
        if not is_students and name.partition(".")[0] not in PLOTTERS:
            module = builtins.__import__(name, globals, locals, fromlist, level)
            if module is importlib and self._modules:
                return SimpleNamespace(**vars(importlib) | {"reload": self._reload})
            return module
        module = self._session.module_named(name)
        for member in fromlist or ():
            is_module = f"{name}.{member}" in self._modules if is_students else member != "*"
            if is_module and not hasattr(module, member):
                self._session.module_named(f"{name}.{member}")
        return module if fromlist else self._session.module_named(name.partition(".")[0])

    def _reload(self, module: Any) -> Any:
        """Reload a module. A student's module is reloaded in the student's process."""
        reloader = self._session.module_named("importlib") if is_remote(module) else importlib
        return reloader.reload(module)


class _Builtins(dict[str, Any]):
    """A function in a test cell looks here for what its globals lack."""

    REPLACED = ("globals", "display")

    def __init__(self, names: Namespace) -> None:
        super().__init__(__import__=names.import_module, globals=lambda: names, display=lambda *_, **__: None)
        self._names = names

    def __missing__(self, name: str) -> Any:
        try:
            return self._names[name]
        except KeyError:
            return vars(builtins)[name]
