"""Replacing the zip that `pack` made before, without losing what the student has put into it since.

The zip's comment lists a checksum for each file that `pack` wrote. Any other file is the student's addition.
"""

import zipfile
import zlib
from pathlib import Path

from autograder.errors import UserError
from autograder.files import refuse_to_replace, write_atomically, zipped
from autograder.intake import names
from autograder.intake.trees import ZIP_ERRORS
from autograder.words import some_of


def write_pack(path: Path, name: str, packed: dict[str, bytes], added: dict[str, bytes]) -> None:
    """Replace the zip that `pack` made before, without losing what the student has put into it since.

    The zip's comment lists a checksum for each file that `pack` wrote. Any other file is the student's
    addition.
    """
    refuse_to_replace(path, "pack", name)
    checksums = " ".join(_checksum(file, data) for file, data in packed.items())
    write_atomically(path, zipped(packed | added, f"Deckmark pack {name}, format 2\n{checksums}".encode()))


def added_to(path: Path, packed: dict[str, bytes]) -> dict[str, bytes]:
    """Give what the zip at `path` holds that `pack` did not put there, and that `packed` lacks."""
    if not path.is_file():
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            checksums = archive.comment.decode(errors="replace").partition("\n")[2].split()
            held = {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}
    except ZIP_ERRORS:
        raise UserError(f"{path} cannot be read. Move it away, and pack again.") from None
    added = {
        file: data
        for file, data in held.items()
        if _checksum(file, data) not in checksums and not any(map(names.is_litter, file.split("/")))
    }
    # With no checksums, a file that differs cannot be told from the last pack's own version of it.
    changed = [file for file, data in added.items() if packed.get(file, data) != data] if checksums else []
    if changed:
        raise UserError(
            f"You put your own version of {some_of(changed)} into {path}, and packing would replace it. "
            "Copy out what you want to keep, delete the zip, and pack again."
        )
    return {file: data for file, data in added.items() if file not in packed}


def _checksum(file: str, data: bytes) -> str:
    return f"{zlib.crc32(data, zlib.crc32(file.encode())):08x}"
