"""The text that a student could read in a file, and the forms in which two texts are compared."""

import html
import io
import json
import logging
import re
import string
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import nh3

from autograder.files import text_of, tidy

_COMMENT_OR_PROMPT = re.compile(r"#.*|^[ \t]*(?:>>>|\.\.\.) ", re.MULTILINE)
# An export may draw a straight quote as a curly one.
_LAYOUT = str.maketrans("'‘’“”", '"""""', string.whitespace + "\xa0")
_ALL_BUT_WORDS = str.maketrans("", "", string.whitespace + string.punctuation + "\xa0‘’“”–—¶")


class Section(NamedTuple):
    text: str
    is_code: bool = False
    # A place is something like "cell 3". It is empty if the section is the whole file.
    place: str = ""
    # Text is not shown if only the file's source holds it, as with a script in a page.
    is_shown: bool = True


def sections_of(name: str, data: bytes) -> list[Section]:
    match PurePosixPath(name).suffix.lower():
        case ".py":
            return [Section(text_of(data), is_code=True)]
        case ".ipynb":
            return _notebook(json.loads(data))
        case ".html" | ".htm" | ".svg":
            # First comes the page as it is drawn, and then what only its source holds, such as scripts and
            # comments.
            source = text_of(data)
            return [
                Section(html.unescape(nh3.clean(source, tags=set()))),
                Section(source, place="its source", is_shown=False),
            ]
        case ".pdf":
            return [Section(_pdf_text(data))]
    return [Section(text_of(data))]


def as_code(text: str) -> str:
    """Give the text without comments, prompts or spaces, and with one kind of quote."""
    return _COMMENT_OR_PROMPT.sub("", text).translate(_LAYOUT)


def as_prose(text: str) -> str:
    """Give the text's letters and digits, which are what remains of Markdown when it is drawn."""
    return text.translate(_ALL_BUT_WORDS)


def _notebook(notebook: dict[str, Any]) -> list[Section]:
    cells = notebook["cells"]
    sections = [
        Section(tidy("".join(cell.get("source", ""))), cell["cell_type"] == "code", f"cell {number}")
        for number, cell in enumerate(cells, 1)
    ]
    # Other graders keep their tests in the metadata.
    metadata = [notebook["metadata"], *(cell.get("metadata") for cell in cells)]
    return [*sections, Section("\n".join(_strings_in(metadata)), place="its metadata", is_shown=False)]


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for inner in value.values():
            yield from _strings_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings_in(inner)


def _pdf_text(data: bytes) -> str:
    import pypdf

    # pypdf logs each flaw of an ordinary file, which is nothing that the author can act on.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    except Exception:  # pypdf lets any error out of a damaged or locked file, which shows no text.
        return ""
    # This takes ligatures such as "ﬁ" apart.
    return unicodedata.normalize("NFKC", "\n".join(pages))
