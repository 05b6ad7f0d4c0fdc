"""The limits on the exhibits of one item, and reading the pictures among them."""

import base64
from collections.abc import Iterable

from msgspec.structs import replace

from autograder.marking.results import Exhibit

# These limits are for one item. Every result holds its exhibits, and so does the student's page.
MAX_CHARACTERS = 100_000
MAX_BYTES = 5_000_000
MAX_EXHIBITS = 60

_PICTURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


def picture_format(data: bytes) -> str:
    """Give "png", "jpeg" or "gif", whatever the file is called, or "" for anything else."""
    return next((name for signature, name in _PICTURES.items() if data.startswith(signature)), "")


def decoded(content: str) -> bytes:
    """Decode base64, or give no bytes if the content is not base64."""
    try:
        return base64.b64decode(content)
    except ValueError:
        return b""


def within_limits(exhibits: Iterable[Exhibit]) -> tuple[tuple[Exhibit, ...], tuple[str, ...]]:
    """Give the exhibits that fit, and a sentence for whatever was cut or left out."""
    kept: list[Exhibit] = []
    remarks: list[str] = []
    characters, size = MAX_CHARACTERS, MAX_BYTES
    for count, exhibit in enumerate(exhibits):
        exhibit = replace(exhibit, title=exhibit.title[:200])
        if count == MAX_EXHIBITS:
            remarks.append(f"The rest is not shown: an answer shows at most {MAX_EXHIBITS} pieces.")
            break
        # A picture may come twice, as when it is asked for and the text names it too.
        if exhibit in kept and exhibit.file:
            continue
        if exhibit.kind not in ("image", "file"):
            if len(exhibit.content) > characters:
                limit = f"an answer shows at most {MAX_CHARACTERS:,} characters"
                remarks.append(f"{exhibit.title} is cut short here: {limit}.")
            kept.append(replace(exhibit, content=exhibit.content[:characters]))
            characters -= len(kept[-1].content)
        elif (length := len(decoded(exhibit.content))) <= size:
            kept.append(exhibit)
            size -= length
        else:
            limit = f"an answer shows at most {MAX_BYTES // 1_000_000} MB of pictures and files"
            said = f"This is not shown: {limit}. Open it in the submission."
            kept.append(replace(exhibit, kind="text", content=said))
    return tuple(kept), tuple(remarks)
