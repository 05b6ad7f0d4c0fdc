"""Keeping student code out of the hidden folders, and from changing anything outside its scratch folder.

The guard is for systems whose kernel does not do this, such as macOS and Windows. Python tells an audit hook
of each file that it is about to use and each process that it is about to start, and a hook cannot be removed.
Compiled code that opens a file by itself goes unseen.
"""

import errno
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn

from autograder.words import folded

# The flags say whether the event changes the files that its first and second arguments name.
_FILE_EVENTS: dict[str, tuple[bool, ...]] = {
    **dict.fromkeys(("open", "os.listdir", "os.scandir", "os.chdir", "_winapi.CreateFile"), (False,)),
    **dict.fromkeys(("os.mkdir", "os.rmdir", "os.remove", "os.truncate", "shutil.rmtree"), (True,)),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "sqlite3.connect"), (True,)),
    **dict.fromkeys(("os.link", "os.symlink", "os.rename", "_winapi.CreateJunction"), (True, True)),
    "_winapi.CopyFile2": (False, True),
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_STREAMS = (os.devnull, "/dev/stdout", "/dev/stderr")
_PROCESSES = {
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty"),
    *("os.startfile", "_winapi.CreateProcess"),
}
# These are saved at import, since a test may patch them.
_getcwd, _realpath = os.getcwd, os.path.realpath


class Guard:
    """An audit hook for files. Make it while the work folder is the current folder.

    It calls `tried` when the code reaches for one of the `hidden` paths.
    """

    def __init__(self, hidden: Iterable[str], tried: Callable[[], None]) -> None:
        self._tried, self._told = tried, False
        self._hidden = [_comparable(path) for path in hidden]
        # The submissions may be in a folder, such as the user's home, that has these inside it too.
        scratch, engine = str(Path.cwd().parent), str(Path(__file__).parents[1])
        self._scratch = _comparable(scratch)
        self._needed = list(map(_comparable, [scratch, engine, sys.prefix, sys.base_prefix, *sys.path]))

    def install(self) -> None:
        check = self._check

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _FILE_EVENTS:
                check(event, arguments)

        sys.addaudithook(hook)
        if os.open in os.supports_dir_fd:
            _keep_below_open_folders()

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        for path, changes in zip(arguments, _FILE_EVENTS[event], strict=False):
            if not isinstance(path, str | bytes | os.PathLike):
                continue  # The file is open already.
            name = os.fsdecode(path)
            if event == "sqlite3.connect" and name.startswith("file:"):
                name = name.removeprefix("file:").partition("?")[0]
            is_opening = event == "open"
            if not self._allows(name, bool(arguments[2] & _WRITING) if is_opening else changes, is_opening):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)

    def _allows(self, name: str, changes: bool, is_opening: bool) -> bool:
        try:
            path = _comparable(name)
        except (OSError, ValueError):  # The name is not a valid path, and Python will say so.
            return True
        if self._is_hidden(path):
            if not self._told:
                self._told = True
                self._tried()
            return False
        if changes:
            # Without its cache of compiled code, a library would be compiled again in every child.
            is_cache = f"{os.sep}__pycache__{os.sep}" in path
            return path.startswith(self._scratch) or name in _STREAMS or is_cache
        # An open folder would lead, through `dir_fd`, to a hidden one inside it.
        return not (is_opening and any(hidden.startswith(path) for hidden in self._hidden))

    def _is_hidden(self, path: str) -> bool:
        """Say whether the path is hidden.

        Where hidden and needed folders are nested, the innermost decides.
        """
        hidden = max((len(folder) for folder in self._hidden if path.startswith(folder)), default=0)
        return bool(hidden) and all(
            len(folder) <= hidden for folder in self._needed if path.startswith(folder)
        )


def _comparable(path: str) -> str:
    """Resolve the path's links, end it with a separator, and ignore capitals as macOS and Windows do."""
    real = _realpath(os.path.join(_getcwd(), path)).removeprefix("\\\\?\\")  # noqa: PTH118
    return folded(real).rstrip(os.sep) + os.sep


def refuse_processes() -> None:
    """Refuse to start processes. Another program would have no hook, and could read anything."""

    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PROCESSES:
            refuse()

    sys.addaudithook(hook)
    if sys.platform != "win32":
        import _posixsubprocess

        # multiprocessing calls this directly, and no hook is told.
        _posixsubprocess.fork_exec = refuse


def _keep_below_open_folders() -> None:
    """Refuse a path that climbs out of a `dir_fd` folder, since the hook is not told which folder that is."""
    real_open = os.open

    def open_below(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        if dir_fd is not None and ".." in os.fsdecode(path).split("/"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        return real_open(path, flags, mode, dir_fd=dir_fd)

    os.open = open_below
    os.supports_dir_fd.add(open_below)
