"""Making matplotlib work without a screen, and end its figures when Jupyter would."""

import builtins
import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from autograder.bridge.constants import SHOW_FIGURES
from autograder.child.on_import import on_import

# The other backends need a screen, which the student had and the sandbox has not.
_FILE_BACKENDS = ("pdf", "pgf", "ps", "svg")
# Each of these is given the last line of a notebook's cell, just before that cell's figures are closed.
after_cell: list[Callable[[int], None]] = []
# This is true while figures are shown as in a notebook.
_inline = False


def install() -> None:
    """Set up the patches. Call this before matplotlib is imported."""
    vars(builtins)[SHOW_FIGURES] = _show_figures
    on_import("matplotlib.pyplot", _patch_pyplot)


def forget() -> None:
    """Close all figures and leave notebook mode. Call this before the module is loaded anew."""
    global _inline
    _inline = False
    _close_all()


def _show_figures(line: int) -> None:
    global _inline
    _inline = True
    for listener in after_cell:
        listener(line)
    _close_all()


def _close_all() -> None:
    """Close all figures without `pyplot.close`, which a test may have patched."""
    if helpers := sys.modules.get("matplotlib._pylab_helpers"):
        helpers.Gcf.destroy_all()


def _patch_pyplot(module: ModuleType) -> None:
    real_show, real_switch = module.show, module.switch_backend

    @functools.wraps(real_switch)
    def switch_backend(newbackend: Any) -> None:
        real_switch(newbackend if str(newbackend).lower() in _FILE_BACKENDS else "agg")

    @functools.wraps(real_show)
    def show(*args: Any, **keywords: Any) -> None:
        if _inline:
            _close_all()
        else:
            real_show(*args, **keywords)

    vars(module).update(show=show, switch_backend=switch_backend)
