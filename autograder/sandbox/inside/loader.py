"""Making a fresh module from compiled statements, one at a time, so that one bad statement costs no other."""

import gc
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.sandbox.inside.standins import StandIns

# Its line, its kind ("def", "setup", "action" or "call") and its code.
Statement = tuple[int, str, CodeType]
# By module name: the file's name and its statements.
Modules = dict[str, tuple[str, list[Statement]]]
Runner = Callable[[str, Statement, dict[str, Any]], None]

_MAX_STATE = 100_000


class Loader:
    """Also the import hook for the student's helper modules."""

    def __init__(self, main: str, aliases: list[str], modules: Modules, run: Runner) -> None:
        self._main, self._aliases, self._modules, self._run = main, aliases, modules, run
        sys.meta_path.insert(0, self)

    def load(self, stand_ins: Any = None) -> ModuleType:
        for name in self._modules:
            sys.modules.pop(name, None)
        module = sys.modules[self._main] = ModuleType(self._main)
        sys.modules.update(dict.fromkeys(self._aliases, module))
        if not stand_ins:
            self._fill(module, lambda: None)
            return module
        patches = StandIns(module, *stand_ins)
        self._fill(module, patches.install)
        patches.install(last=True)
        return module

    def state(self) -> list[Any] | None:
        """Every object that the student's modules hold, in a fixed order; None if that cannot be told."""
        modules = [vars(sys.modules[name]) for name in self._modules if name in sys.modules]
        found: list[Any] = [*modules]
        seen: set[int] = set()
        for each in found:
            if len(found) > _MAX_STATE or type(each).__name__ in ("bytearray", "array", "ndarray"):
                return None
            if id(each) not in seen:
                seen.add(id(each))
                found += self._held_by(each)
        return found

    def _held_by(self, value: Any) -> Iterable[Any]:
        if isinstance(value, ModuleType | CodeType) or value is vars(sys.modules["builtins"]):
            return ()
        if isinstance(value, type | FunctionType) and value.__module__ not in self._modules:
            return ()
        return (*dict.keys(value), *dict.values(value)) if type(value) is dict else gc.get_referents(value)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        is_package = self._modules[name][0].endswith("__init__.py")
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's own kind of module will do."""

    def exec_module(self, module: ModuleType) -> None:
        self._fill(module, lambda: None)

    def _fill(self, module: ModuleType, after_each: Callable[[], None]) -> None:
        name = module.__name__
        module.__file__, statements = self._modules[name]
        for statement in statements:
            self._run(name, statement, vars(module))
            after_each()
