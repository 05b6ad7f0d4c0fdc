"""The zips that commands make. Each is stamped, so that a command replaces only its own earlier output."""

import io
import stat
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path

from autograder.errors import UserError
from autograder.files import write_atomically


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
