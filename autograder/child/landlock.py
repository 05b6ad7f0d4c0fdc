"""Which files a child may open, enforced by Linux's Landlock. Whatever is not listed is refused."""

import ctypes
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from autograder.child.system import system_call

_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE, _MAKE_DIR, _MAKE_FILE, _MOVE, _TRUNCATE = 3 << 4, 1 << 7, 1 << 8, 1 << 13, 1 << 14
# Each version of the interface knows this many file rights.
_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}
_SCRATCH = _WRITE_FILE | _READ_FILE | _READ_DIR | _REMOVE | _MAKE_DIR | _MAKE_FILE | _MOVE | _TRUNCATE


def version() -> int:
    try:
        return system_call(_CREATE, 0, 0, 1)
    except OSError:
        return 0


def make_ruleset(readable: list[Path], hidden: list[Path], scratch: Path) -> int:
    known = (1 << _RIGHTS.get(version(), 16)) - 1
    attributes = ctypes.create_string_buffer(struct.pack("Q", known))
    ruleset = system_call(_CREATE, ctypes.addressof(attributes), 8, 0)
    rules = [(scratch, _SCRATCH), (Path(os.devnull), _READ_FILE | _WRITE_FILE | _TRUNCATE)]
    for root in readable:
        for path in _around(root.resolve(), hidden):
            rights = _READ_FILE | _READ_DIR if path.is_dir() else _READ_FILE
            rules.append((path, rights))
    for path, rights in rules:
        try:
            opened = os.open(path, os.O_PATH)
        except OSError:
            continue
        rule = ctypes.create_string_buffer(struct.pack("=Qi", rights & known, opened))
        system_call(_ADD_RULE, ruleset, 1, ctypes.addressof(rule), 0)
        os.close(opened)
    return ruleset


def restrict(ruleset: int) -> None:
    system_call(_RESTRICT, ruleset, 0)


def holds_hidden(folder: Path, hidden: list[Path]) -> bool:
    return any(folder in path.parents for path in hidden)


def _around(path: Path, hidden: list[Path]) -> Iterator[Path]:
    """Yield paths that cover all of `path` except what is hidden.

    Landlock can only allow, so a folder with a secret in it is allowed piece by piece.
    """
    if path in hidden:
        return
    if not (holds_hidden(path, hidden) and path.is_dir()):
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from _around(entry, hidden)
        elif not any(
            entry.resolve().is_relative_to(secret) or entry.resolve() in secret.parents for secret in hidden
        ):
            yield entry
