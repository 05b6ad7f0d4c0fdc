"""Reading text however it was saved, and writing files and zips so that a crash leaves the old ones whole."""

import io
import os
import stat
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path

from autograder.errors import UserError

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Replace `path` in one step. `durable` also survives a power cut, at the cost of a disk flush."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def zipped(files: Mapping[str, bytes], comment: bytes = b"") -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.create_system = 3  # Unix, or unzip ignores the mode
            entry.external_attr = (stat.S_IFREG | (0o755 if data.startswith(b"#!") else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_zip(path: Path, files: Mapping[str, bytes], command: str, name: str) -> None:
    refuse_to_replace(path, command, name)
    write_atomically(path, zipped(files, f"Deckmark {command} {name}, format 1".encode()))


def refuse_to_replace(path: Path, command: str, name: str) -> None:
    if path.is_symlink() or (path.exists() and not stamp(path).startswith(f"Deckmark {command} {name},")):
        raise UserError(
            f"{path} already exists and was not made by `autograder {command} {name}`. "
            "Move it away, or give another --out."
        )


def stamp(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment.decode(errors="replace")
    except (OSError, zipfile.BadZipFile):
        return ""
