"""The first code of a sandbox process: a warm parent that forks children, or one child on its own."""

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from autograder.sandbox.child import environment, scratch
from autograder.sandbox.child.server import Server

# What coursework often imports, so that no child has to.
_COMMON = ("collections", "copy", "dataclasses", "itertools", "math", "string", "typing", "__future__")
FILE_BYTES = 10_000_000
# Only for a child whose grader has gone; an item's own limits come long before.
_ORPHAN_SECONDS = 1800
_MEGABYTE = 1 << 20


def main(settings: dict[str, Any]) -> None:
    for name in (*_COMMON, *settings["preload"]):
        with contextlib.suppress(Exception):  # The child that needs it will say what is wrong.
            importlib.import_module(name)
    if "control" in settings:
        _be_parent(settings)
    else:
        _be_only_child(settings)


def _be_only_child(settings: dict[str, Any]) -> NoReturn:
    reads, writes = os.dup(0), os.dup(1)
    if sys.platform == "win32":
        import msvcrt

        for each in (reads, writes):
            msvcrt.setmode(each, os.O_BINARY)
    gc.freeze()
    _prepare(settings["scratch"], settings["memory_mb"], _data_size())
    Server(reads, writes).serve()


def _be_parent(settings: dict[str, Any]) -> None:
    """Serve one child at a time. When the grader goes, however it goes, so do the child and the folder."""
    from autograder.sandbox.child.confine import Confinement

    control = socket.socket(fileno=settings["control"])
    folder = Path(tempfile.mkdtemp(prefix="deckmark-", dir=settings["temp"])).resolve()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        confinement = Confinement(folder, [Path(each) for each in settings["hidden"]], settings["landlock"])
        control.send(json.dumps([confinement.level, str(folder)]).encode())
        gc.freeze()
        size, parent = _data_size(), os.getpid()
        while True:
            request, channels, _, _ = socket.recv_fds(control, 64, 1)
            if not request:
                return
            if not (child := os.fork()):
                _be_forked_child(control, channels[0], folder, float(request), size, confinement, parent)
            os.close(channels[0])
            status = _watch(control, child)
            scratch.empty(folder)
            control.send(b"%d" % status)
    except ConnectionError:
        pass
    finally:
        scratch.remove(folder)


def _watch(control: socket.socket, child: int) -> int:
    try:
        control.send(b"%d" % child)
        control.recv(64)
    finally:
        os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status


def _be_forked_child(
    control: socket.socket,
    channel: int,
    folder: Path,
    memory_mb: float,
    size: int,
    confinement: Any,
    parent: int,
) -> NoReturn:
    try:
        control.close()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _prepare(str(folder), memory_mb, size)
        confinement.enter(parent)
        Server(channel, channel).serve()
    finally:
        os._exit(1)


def _prepare(folder: str, memory_mb: float, size: int) -> None:
    os.chdir(folder)
    tempfile.tempdir = folder
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.close(nowhere)
    environment.install()
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_DATA: size + int(memory_mb * _MEGABYTE),
        # Wider, since libraries and thread stacks reserve addresses that they never use.
        resource.RLIMIT_AS: size + int((memory_mb + 1024) * _MEGABYTE),
        resource.RLIMIT_FSIZE: FILE_BYTES,
        resource.RLIMIT_CPU: _ORPHAN_SECONDS,
        resource.RLIMIT_NOFILE: 128,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform != "linux":  # macOS does not enforce these two; the test's side watches memory.
        del limits[resource.RLIMIT_DATA], limits[resource.RLIMIT_AS]
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (limit, limit))


def _data_size() -> int:
    """The memory that Python itself has taken, which is not the student's."""
    with contextlib.suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")
    return 64 * _MEGABYTE
