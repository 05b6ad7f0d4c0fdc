"""Adjusting a library once it is imported, without importing it for code that never wants it."""

import contextlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_adjustments: dict[str, Callable[[Any], object]] = {}


def on_import(name: str, adjust: Callable[[Any], object]) -> None:
    """Call `adjust` with the module of this name: at once if it is loaded, or else as soon as it is."""
    if name in sys.modules:
        adjust(sys.modules[name])
        return
    if not _adjustments:
        sys.meta_path.insert(0, _Finder())
    _adjustments[name] = adjust


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _adjustments else None
        if not (spec and spec.loader):
            return None
        load = spec.loader.exec_module

        def load_and_adjust(module: ModuleType) -> None:
            load(module)
            # A version of the library that lacks the expected attributes is left as it is.
            with contextlib.suppress(AttributeError):
                _adjustments[name](module)

        vars(spec.loader)["exec_module"] = load_and_adjust
        return spec
