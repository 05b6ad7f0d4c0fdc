"""What code that was written for IPython finds there: its history, `display`, and what magics become."""

import builtins
import contextlib
import importlib.util
import io
import linecache
import os
import sys
from collections.abc import AsyncIterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.bridge.constants import NEXT_CELL

# IPython defines `display` and `clear_output` here. With no notebook to draw in, they would print.
_DISPLAY_MODULE = "IPython.core.display_functions"


class Kernel:
    """What one run of a notebook remembers from cell to cell."""

    def __init__(self) -> None:
        self._inputs: list[str] = [""]
        self._values: dict[int, Any] = {}
        self._redirects = contextlib.ExitStack()
        self._captured: Any = None
        vars(builtins)[NEXT_CELL] = self._next_cell

    @property
    def last_value(self) -> Any:
        """The value that the last line of the current cell has shown."""
        return self._values.get(len(self._inputs) - 1)

    def capture(self) -> Any:
        """Capture the output of the rest of the cell, as `%%capture` does."""
        from IPython.utils.capture import CapturedIO

        output = self._redirects.enter_context(contextlib.redirect_stdout(io.StringIO()))
        errors = self._redirects.enter_context(contextlib.redirect_stderr(io.StringIO()))
        self._captured = CapturedIO(output, errors)
        return self._captured

    def display(self, value: Any) -> None:
        if self._captured:
            self._captured._outputs.append({"data": {"text/plain": repr(value)}, "metadata": {}})

    def _next_cell(self, text: str | None) -> None:
        """End a cell, and begin the one with this text, if there is one."""
        self._redirects.close()
        self._captured = None
        sys.displayhook = self._show
        if text is not None:
            self._inputs.append(text)
            self._publish()

    def _show(self, value: Any) -> None:
        if value is None:
            return
        if self._captured:
            self.display(value)
        else:
            self._values[len(self._inputs) - 1] = value
            self._publish()

    def _publish(self) -> None:
        names = vars(builtins)
        names.update(In=self._inputs, _ih=self._inputs, Out=self._values, _oh=self._values)
        names.update(zip(("___", "__", "_"), ["", "", "", *self._values.values()][-3:], strict=True))
        names.update(zip(("_iii", "_ii", "_i"), ["", "", "", *self._inputs][-4:-1], strict=True))


def remember_source(file: str, text: str) -> None:
    """Cache a file's text, so that `inspect.getsource` and tracebacks find it."""
    linecache.cache[file] = len(text), None, [f"{line}\n" for line in text.split("\n")], file


def start(is_main: bool = False) -> None:
    """Provide IPython's built-in names. A notebook that another one runs shares that one's kernel."""
    if is_main or not hasattr(builtins, "__notebook__"):
        vars(builtins).update(display=_display, get_ipython=_Shell, __notebook__=_Notebook())
    if module := sys.modules.get(_DISPLAY_MODULE):
        _silenced(module)
    elif not any(isinstance(finder, _SilentDisplay) for finder in sys.meta_path):
        sys.meta_path.insert(0, _SilentDisplay())


def kernel() -> Kernel:
    notebook: _Notebook = vars(builtins)["__notebook__"]
    return notebook.kernel


def _nothing(*_: Any, **__: Any) -> None:
    pass


class _Display:
    update = display = staticmethod(_nothing)


def _display(*values: Any, display_id: Any = None, **_: Any) -> _Display | None:
    """Stand in for `display`. A notebook draws these values beside the printed text, so none is printed."""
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
    """What `get_ipython()` gives. Its methods do nothing.

    Any call that reaches them could not be translated, and so has been noted as left out.
    """

    run_line_magic = run_cell_magic = run_cell = magic = system = getoutput = staticmethod(_nothing)


class _Notebook:
    """The helpers that code calls once source/ipython/magics.py and awaits.py have translated it."""

    environ = os.environ

    def __init__(self) -> None:
        self._loop: Any = None
        self.kernel = Kernel()

    def run(self, name: str, names: dict[str, Any], sharing: bool) -> None:
        """Do `%run`. Unlike `import *`, it runs the file each time, and also gives its private names."""
        sys.modules.pop(name, None)
        if not (spec := importlib.util.find_spec(name)) or not spec.loader:
            return  # The import that follows reports the missing module.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(module).update(_own(names) if sharing else {})
        spec.loader.exec_module(module)
        names.update(_own(vars(module)))

    def write_file(self, name: str, text: str, append: bool) -> None:
        # The `!mkdir` that would have made the file's folder was left out.
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        with Path(name).open("a" if append else "w", encoding="utf-8") as file:
            file.write(text)

    def wait(self, once: AsyncIterator[Any]) -> Any:
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(anext(once))


def _own(names: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in names.items() if not name.startswith("__")}
