"""The files that a course hands out beside a part's stubs, which are there wherever its code runs."""

import hashlib
import re
from pathlib import Path

import msgspec

from autograder.errors import UserError

# In a handout, the course's files lie among the student's, and this list tells them apart.
LIST = Path("public", "given.json")
MAX_FILES, MAX_BYTES = 500, 50_000_000
# Archives, compiled code and editors' backups are left out, because a secret could hide in them.
_KINDS = {".py", ".ipynb", ".md", ".toml", ".txt", ".csv", ".json", ".css", ".js", ".html"}
_KINDS |= {".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf"}
_THE_KITS = re.compile(r"README\.md|rubric\.toml|ruff\.toml|public/(?:.*\.py|given\.json)")


class GivenList(msgspec.Struct, frozen=True):
    format: int = 1
    # This holds the fingerprint of each given file, by its path in the part's folder.
    files: dict[str, str] = {}
    # This names the file of each module that students fill in.
    modules: dict[str, str] = {}
    # This holds each of those files as it was released, before the student wrote in it.
    stubs: dict[str, str] = {}


def read_list(public: Path) -> GivenList:
    try:
        found = msgspec.json.decode((public / LIST).read_bytes(), type=GivenList)
    except FileNotFoundError:
        return GivenList()
    except (OSError, msgspec.MsgspecError):
        raise UserError(f"{public / LIST} is damaged. Copy it from the handout's zip again.") from None
    if found.format != 1:
        raise UserError(f"{public / LIST} is from a newer Deckmark. Install the handout's own.")
    return found


def is_released(path: Path, code: str) -> bool:
    """Say whether the file is of a usual kind, or of one that the part's `code` names, as in "rain.tsv"."""
    named = [path.suffix or path.name]
    # `shelve.open("films.db")` reads films.db.dat and films.db.dir. A backup has its original beside it.
    if "." in path.stem and not path.with_suffix("").exists():
        named.append(path.stem)
    return path.suffix.lower() in _KINDS or any(
        re.search(rf"{re.escape(name)}\\?['\"]", code) for name in named
    )


def is_the_kits(name: str) -> bool:
    return bool(_THE_KITS.fullmatch(name))


def refuse_over_the_limit(folder: Path, sizes: dict[str, int]) -> None:
    """`sizes` has the size of each file that is given in `folder`."""
    if len(sizes) > MAX_FILES:
        raise UserError(
            f"{folder} gives {len(sizes):,} files, which is over the limit of {MAX_FILES} for one part. "
            "Join some of them, or move them out of that folder."
        )
    if (total := sum(sizes.values())) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise UserError(
            f"{folder} gives {total:,} bytes, which is over the limit of {MAX_BYTES // 1_000_000} MB for one "
            f"part. The largest file is {largest}. Give less data, or move files out of that folder."
        )


def digest(data: bytes) -> str:
    """Give a fingerprint that is the same however an editor or Git has ended the lines."""
    # A spreadsheet on a Mac may end each line with a carriage return alone.
    line_end = b"\r\n" if b"\n" in data else b"\r"
    lines = data.removeprefix(b"\xef\xbb\xbf").replace(line_end, b"\n").rstrip()
    return hashlib.sha256(lines).hexdigest()


def module_name(path: str) -> str:
    """Give "shop.cart" for "shop/cart.py", or "" if the file cannot be imported."""
    steps = path.removesuffix(".py").removesuffix("/__init__").split("/")
    return ".".join(steps) if path.endswith(".py") and all(map(str.isidentifier, steps)) else ""
