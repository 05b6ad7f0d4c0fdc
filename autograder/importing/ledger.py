"""What earlier imports wrote, by which a change in the source is told from an edit by staff."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.errors import UserError
from autograder.files import write_atomically

_FILE = ".deckmark-import.json"


class ImportedPart(Struct, kw_only=True):
    name: str
    # This has the fingerprint of each file as it was last imported, by its path in the course.
    files: dict[str, str] = {}


class ImportedAssignment(Struct, kw_only=True):
    # This is the name of the folder that it came from.
    origin: str
    # The parts go by the file names of their notebooks.
    parts: dict[str, ImportedPart] = {}


class Ledger(Struct, kw_only=True):
    format: int = 1
    assignments: dict[str, ImportedAssignment] = {}


def read_ledger(root: Path) -> Ledger:
    path = root / _FILE
    try:
        ledger = msgspec.json.decode(path.read_bytes(), type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except msgspec.MsgspecError:
        raise UserError(f"{path} is damaged. Restore it, or import into a new course.") from None
    if ledger.format != 1:
        raise UserError(f"{path} is from a newer Deckmark. Upgrade this one.")
    return ledger


def save_ledger(root: Path, ledger: Ledger) -> None:
    write_atomically(root / _FILE, msgspec.json.format(msgspec.json.encode(ledger), indent=1) + b"\n")


def fingerprint_of(data: bytes) -> str:
    """Git may change the line ends of a file that nobody has edited."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
