"""The names that code which was written for IPython finds there."""

import builtins
import importlib.util
import os
import sys
from collections.abc import AsyncIterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.sandbox.child.cells import Kernel

# The built-in name, which no source can spell, that such code calls first.
START = "<ipython>"
# Where IPython defines `display` and `clear_output`. With no notebook to draw in, they would print.
_DISPLAY_MODULE = "IPython.core.display_functions"


def start(is_main: bool = False) -> None:
    """A notebook that another one runs shares its kernel."""
    if is_main or not hasattr(builtins, "__notebook__"):
        vars(builtins).update(display=_display, get_ipython=_Shell, __notebook__=_Notebook())
    if module := sys.modules.get(_DISPLAY_MODULE):
        _silenced(module)
    elif not any(isinstance(each, _SilentDisplay) for each in sys.meta_path):
        sys.meta_path.insert(0, _SilentDisplay())


def kernel() -> Kernel:
    notebook: _Notebook = vars(builtins)["__notebook__"]
    return notebook.kernel


def _nothing(*_: Any, **__: Any) -> None:
    pass


class _Display:
    update = display = staticmethod(_nothing)


def _display(*values: Any, display_id: Any = None, **_: Any) -> _Display | None:
    """A notebook draws these beside what is printed, and not in it."""
    for value in values:
        kernel().display(value)
    return _Display() if display_id else None


def _silenced(module: ModuleType) -> ModuleType:
    vars(module)["print"] = _nothing
    return module


class _SilentDisplay:
    """An import hook, since IPython loads too slowly to import for code that may not want it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _DISPLAY_MODULE else None
        if spec:
            vars(spec.loader)["create_module"] = lambda _: _silenced(ModuleType(name))
        return spec


class _Shell:
    """Each call that is left for it could not be translated, and so was noted as left out."""

    run_line_magic = run_cell_magic = run_cell = magic = system = getoutput = staticmethod(_nothing)


class _Notebook:
    """What python/magics.py and python/awaits.py translate into."""

    environ = os.environ

    def __init__(self) -> None:
        self._loop: Any = None
        self.kernel = Kernel()

    def run(self, name: str, names: dict[str, Any], sharing: bool) -> None:
        """Unlike `import *`, `%run` runs the file each time, and also gives its private names."""
        sys.modules.pop(name, None)
        if not (spec := importlib.util.find_spec(name)) or not spec.loader:
            return  # The import that follows says so.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(module).update(_own(names) if sharing else {})
        spec.loader.exec_module(module)
        names.update(_own(vars(module)))

    def write_file(self, name: str, text: str, append: bool) -> None:
        # The `!mkdir` that made its folder was left out.
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        with Path(name).open("a" if append else "w", encoding="utf-8") as file:
            file.write(text)

    def wait(self, once: AsyncIterator[Any]) -> Any:
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(anext(once))


def _own(names: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in names.items() if not name.startswith("__")}
