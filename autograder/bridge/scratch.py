"""Clearing a child's scratch folder, however deep or locked it was left."""

import contextlib
import os
from pathlib import Path

# `WORK` is the child's current folder, and `TEMP` holds its temporary files.
WORK, TEMP = "work", "temp"
# This keeps the real `urandom`, whose bytes no child can predict.
_urandom = os.urandom


def empty(folder: Path) -> None:
    """Empty the folder. The contents of each subfolder move to the top first, so no path grows long."""
    while entries := list(folder.iterdir()):
        for entry in entries:
            if not _is_folder(entry):
                entry.unlink()
                continue
            entry.chmod(0o700)
            for inner in list(entry.iterdir()):
                if _is_folder(inner):
                    inner.chmod(0o700)
                inner.rename(folder / _urandom(12).hex())
            entry.rmdir()


def remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if not _is_folder(path):
            path.unlink()
            return
        path.chmod(0o700)
        empty(path)
        path.rmdir()


def prepare(folder: Path) -> None:
    """Leave the folder with its two subfolders, both empty, and nothing else."""
    for name in {WORK, TEMP, *os.listdir(folder)}:  # noqa: PTH208
        path = folder / name
        if name in (WORK, TEMP) and _is_folder(path):
            empty(path)
            continue
        remove(path)
        if name in (WORK, TEMP):
            path.mkdir()
            if hasattr(os, "chown"):
                os.chown(path, folder.stat().st_uid, -1)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
