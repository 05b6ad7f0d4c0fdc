"""Making a fresh module from compiled statements, one at a time, so that one bad statement costs no other."""

import builtins
import gc
import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from autograder.sandbox.child.mends import Mend, apply_mend
from autograder.sandbox.child.standins import StandIns

# The number by which it is reported, its kind, its code, and perhaps a fallback for when that raises. The
# kinds are "def", which runs nothing, "setup", which calls nothing, and "action".
Statement = tuple[int, str, *tuple[CodeType, ...]]
# By module name: the file's name and its statements.
Modules = dict[str, tuple[str, list[Statement]]]
RunStatement = Callable[[str, Statement, dict[str, Any]], None]

# In less CPU time than this, earlier modules cannot have taken much memory.
_COLLECT_SECONDS = 0.01
_cpu_time = time.process_time


class Loader:
    """Also the import hook for the student's helper modules."""

    def __init__(self, main: str, aliases: list[str], modules: Modules, run: RunStatement) -> None:
        self._main, self._aliases, self._modules, self._run = main, aliases, modules, run
        self._collected = _cpu_time()
        sys.meta_path.insert(0, self)

    def unload(self) -> None:
        """Free the last module, whose memory would count against the next."""
        for name in (*self._modules, *self._aliases):
            sys.modules.pop(name, None)
        if logging := sys.modules.get("logging"):  # Its handlers write to the last test's streams.
            for logger in (logging.root, *logging.root.manager.loggerDict.values()):
                vars(logger).update(handlers=[], level=logging.WARNING if logger is logging.root else 0)
            logging.disable(logging.NOTSET)
        if _cpu_time() - self._collected > _COLLECT_SECONDS:
            gc.collect()
            self._collected = _cpu_time()

    def load(self, stand_ins: Any = None, mends: Sequence[Mend] = ()) -> ModuleType:
        for name in self._modules:
            sys.modules.pop(name, None)
        module = sys.modules[self._main] = ModuleType(self._main)
        sys.modules.update(dict.fromkeys(self._aliases, module))
        patches = StandIns(module, self._modules, *stand_ins) if stand_ins else None

        def after_each() -> None:
            for mend in mends:
                apply_mend(module, *mend)
            if patches:
                patches.install()

        self._fill(module, after_each)
        if patches:
            patches.install(last=True)
        return module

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
        vars(module)["__builtins__"] = vars(builtins)
        module.__file__, statements = self._modules[name]
        for statement in statements:
            self._run(name, statement, vars(module))
            after_each()
