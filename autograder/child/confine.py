"""Everything that Linux can take away from a child, prepared once in the warm parent."""

import contextlib
import os
import signal
import socket
import sys
from pathlib import Path

from autograder.child import landlock, seccomp
from autograder.child.system import drop_capabilities, prctl

NOBODY = 65534
# The standard library and common libraries read these system files. None of them is private.
_ALSO_READABLE = """
    /etc/ld.so.cache /dev/urandom /dev/zero /etc/localtime /etc/timezone /usr/share/zoneinfo /etc/os-release
    /usr/lib/locale /usr/share/dict /usr/share/fonts /etc/fonts /etc/ssl/certs /etc/mime.types
    /etc/httpd/mime.types /etc/httpd/conf/mime.types /etc/apache/mime.types /etc/apache2/mime.types
    /usr/local/etc/mime.types /proc/cpuinfo /proc/meminfo
"""


class Confinement:
    def __init__(self, scratch: Path, hidden: list[Path], use_landlock: bool) -> None:
        python = [Path(entry) for entry in sys.path if Path(entry).exists()]
        readable = [*python, *_library_folders(), *map(Path, _ALSO_READABLE.split())]
        self.hidden = hidden = [*hidden, *_installed_courses(readable)]
        self._filter = seccomp.make_filter()
        self._forking_filter = seccomp.make_filter(forks=True) if has_fork_gate() else None
        self._ruleset = None
        if use_landlock and landlock.version():
            self._ruleset = landlock.make_ruleset(readable, hidden, scratch)
            _remember_listings(
                [folder for folder in python if landlock.holds_hidden(folder.resolve(), hidden)]
            )
        needed = python if self._ruleset is None else [*python, scratch.parent]
        self._as_nobody = os.geteuid() == 0 and all(map(_open_to_all, needed)) and _give_to_nobody(scratch)

    @property
    def confines_files(self) -> bool:
        return self._ruleset is not None

    @property
    def confines_processes(self) -> bool:
        return bool(self._filter)

    @property
    def level(self) -> str:
        if self._ruleset is not None and self._filter:
            return "full (files, network and processes confined)"
        if self._ruleset is not None:
            files = "confined"
        elif self._as_nobody:
            files = "as user nobody"
        else:
            files = "not confined"
        return f"limits (files {files}; network and processes {'' if self._filter else 'not '}confined)"

    def enter(self, parent: int, control: socket.socket | None) -> None:
        """Confine this process. If it is to be copied, send the grader its fork gate through `control`."""
        if self._as_nobody:
            os.setgroups([])
            os.setresgid(NOBODY, NOBODY, NOBODY)
            os.setresuid(NOBODY, NOBODY, NOBODY)
        drop_capabilities()
        prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
        prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG, which a change of user would have cleared.
        if os.getppid() != parent:
            raise OSError("the warm parent has gone")
        if self._ruleset is not None:
            landlock.restrict(self._ruleset)
            os.close(self._ruleset)
        gated = control and self._hand_over_gate(control)
        if program := self._forking_filter if gated else self._filter:
            seccomp.apply(program)

    def _hand_over_gate(self, control: socket.socket) -> bool:
        gates = []
        with contextlib.suppress(OSError):  # A container may allow no gate, or hold the only one itself.
            gates = [seccomp.gate_forks()] if self._forking_filter else []
        socket.send_fds(control, [b"gate"], gates)
        for gate in gates:
            os.close(gate)
        return bool(gates)


def _library_folders() -> list[Path]:
    """Find the folders of the shared libraries that Python's extension modules need."""
    maps = Path("/proc/self/maps")
    lines = maps.read_text(errors="replace").splitlines() if maps.exists() else []
    libraries = {Path(line[line.index("/") :]) for line in lines if "/" in line and ".so" in line}
    return sorted({library.parent for library in libraries if library.name.startswith("lib")})


def _installed_courses(folders: list[Path]) -> list[Path]:
    """Find the bundled course of any Deckmark that is installed among Python's files."""
    patterns = ("deckmark_course", "*-packages/deckmark_course", "python*/*-packages/deckmark_course")
    return [found.resolve() for folder in folders for pattern in patterns for found in folder.glob(pattern)]


def _remember_listings(folders: list[Path]) -> None:
    """Have imports use a listing made in advance, since a child may not list a folder that holds a secret."""
    for folder in folders:
        finder = sys.path_importer_cache[str(folder)] = sys.path_hooks[-1](str(folder))
        finder.find_spec("anything")
        finder._fill_cache = lambda: None  # type: ignore[attr-defined]


def _open_to_all(path: Path) -> bool:
    reachable = all(folder.stat().st_mode & 0o001 for folder in path.resolve().parents)
    return reachable and bool(path.stat().st_mode & 0o004)


def _give_to_nobody(scratch: Path) -> bool:
    """Make the user nobody own the folder. Return False in a container that has no user but root."""
    try:
        os.chown(scratch, NOBODY, NOBODY)
    except OSError:
        return False
    return True


def has_fork_gate() -> bool:
    """Say whether this system can ask the grader about each fork.

    That needs the answer "continue", which came with Linux 5.5. It also needs glibc, because other C
    libraries fork by a system call that is never allowed.
    """
    version = tuple(map(int, os.uname().release.replace("-", ".").split(".")[:2]))
    return version >= (5, 5) and _has_glibc()


def _has_glibc() -> bool:
    """Say whether the C library is glibc. musl knows this setting's name too, but has no value for it."""
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").startswith("glibc")
    except (OSError, ValueError):
        return False
