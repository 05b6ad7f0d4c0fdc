"""Wrapping the functions by which Python and its libraries reach a file, so that `Paths` sees each path."""

import builtins
import contextlib
import functools
import glob
import io
import os
from collections.abc import Callable
from pathlib import PurePath
from types import BuiltinFunctionType
from typing import Any

from autograder.child.on_import import on_import
from autograder.child.paths import Paths, PathUse

# shutil looks in these sets to learn what a function can do.
_ABILITIES = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids)
_paths: Paths | None = None


class _Wrapped:
    """A wrapped file function. Like a built-in function, it does not become a method if a class holds it."""

    def __init__(self, real: Callable[..., Any], use: PathUse | None) -> None:
        """If `use` is None, each call's `mode` argument says how the path is used."""
        functools.update_wrapper(self, real)
        self._real, self._use = real, use

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        if _paths and options.get("dir_fd") is None and not options.get("opener"):
            path = arguments[0] if arguments else options.get("file")
            use = self._use or _use_of(arguments[1] if len(arguments) > 1 else options.get("mode", "r"))
            if meant := _meant(_paths, path, use):
                options.pop("file", None)
                return self._real(meant, *arguments[1:], **options)
        return self._real(*arguments, **options)

    def __repr__(self) -> str:
        return repr(self._real)

    def __reduce__(self) -> str:
        return self._real.__name__


def install() -> None:
    """Wrap the functions. Call this before any library is loaded, since some keep a reference to `open`."""
    builtins.open = io.open = _Wrapped(io.open, None)  # noqa: UP020
    _wrap(os, PathUse.LOOK, "stat", "access")
    _wrap(os, PathUse.READ, "listdir", "scandir", "chdir")
    # Only on Windows do these bypass `os.stat`.
    compiled = [name for name in ("exists", "isfile", "isdir") if _is_compiled(getattr(os.path, name))]
    _wrap(os.path, PathUse.LOOK, *compiled)
    # These open their files in C.
    on_import("sqlite3", lambda sqlite3: _wrap(sqlite3, PathUse.UPDATE, "connect"))
    on_import("cv2", lambda cv2: _wrap(cv2, PathUse.READ, "imread"))
    real_iglob = glob.iglob

    @functools.wraps(real_iglob)
    def iglob(pathname: Any, **options: Any) -> Any:
        if _paths and type(pathname) is str:
            pathname = _paths.pattern_meant(pathname)
        return real_iglob(pathname, **options)

    glob.iglob = iglob


def follow(paths: Paths) -> None:
    """Start showing each path to `paths`. Until then, the wrappers do just what the real functions do."""
    global _paths
    _paths = paths


def _wrap(module: Any, use: PathUse, *names: str) -> None:
    for name in names:
        real = getattr(module, name)
        wrapped = _Wrapped(real, use)
        setattr(module, name, wrapped)
        for functions in _ABILITIES:
            if real in functions:
                functions.add(wrapped)


def _is_compiled(function: object) -> bool:
    return isinstance(function, BuiltinFunctionType)


def _use_of(mode: object) -> PathUse:
    letters = mode if isinstance(mode, str) else ""
    if "w" in letters or "x" in letters:
        return PathUse.REPLACE
    return PathUse.UPDATE if "a" in letters or "+" in letters else PathUse.READ


def _meant(paths: Paths, path: object, use: PathUse) -> str | None:
    # This avoids `isinstance`, which would ask the other process for a proxy's class.
    if issubclass(type(path), str | PurePath):
        with contextlib.suppress(OSError, ValueError):  # The real function will say what is wrong.
            return paths.meant(os.fspath(path), use)  # type: ignore[call-overload]
    return None
