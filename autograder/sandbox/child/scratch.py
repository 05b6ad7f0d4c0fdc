"""Clearing a child's scratch folder, however deep or locked it was left."""

import contextlib
import os
from pathlib import Path


def empty(folder: Path) -> None:
    """Subfolders are lifted to the top before they are emptied, so no path grows long."""
    while entries := list(folder.iterdir()):
        for entry in entries:
            if not _is_folder(entry):
                entry.unlink()
                continue
            entry.chmod(0o700)
            for inner in list(entry.iterdir()):
                if _is_folder(inner):
                    inner.chmod(0o700)
                inner.rename(folder / os.urandom(12).hex())
            entry.rmdir()


def remove(folder: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        folder.chmod(0o700)
        empty(folder)
        folder.rmdir()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
