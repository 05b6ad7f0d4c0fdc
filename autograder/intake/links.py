"""The pictures and other files that a student's Markdown links to."""

import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote

from autograder.files import text_of
from autograder.intake import names
from autograder.source.notebook import read_notebook
from autograder.words import folded

# This matches an address such as "https://...", "mailto:..." or "attachment:a.png". A single letter before
# the colon is a Windows drive.
_NOT_A_FILE = re.compile(r"(?!file:)[a-z][a-z\d+.-]+:|//|www\.|#|$", re.IGNORECASE)
_FIGURE_SUFFIXES = {"png", "jpg", "jpeg", "gif", "svg", "webp", "bmp", "tif", "tiff", "heic", "pdf"}


def markdown_in(path: str, data: bytes) -> str:
    """Give all of a Markdown file, or a notebook's Markdown cells, or "" for any other file."""
    if names.suffix(path) in ("md", "markdown"):
        return text_of(data)
    if names.suffix(path) == "ipynb":
        with suppress(ValueError):
            return "\n\n".join(
                cell.source for cell in read_notebook(text_of(data)) if cell.kind == "markdown"
            )
    return ""


def links_in(markdown: str) -> list[str]:
    """Give the path in each link and picture, without its escapes. Web addresses are left out."""
    if not markdown:
        return []
    import mistune  # Few courses need it.

    finder = _LinkFinder()
    # Text that is too deeply nested, or has broken HTML, still gives the pictures that it mentions.
    with suppress(RecursionError, AssertionError):
        # As HTML, a link is the same whether it was written in Markdown or as a tag.
        renderer = mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True)
        finder.feed(str(mistune.create_markdown(renderer=renderer, plugins=["table", "math"])(markdown)))
    addresses = [address for address in finder.addresses if not _NOT_A_FILE.match(address)]
    paths = [unquote(re.split("[#?]", address)[0]).replace("\\", "/") for address in addresses]
    return list(dict.fromkeys(filter(None, paths)))


def targets_of(link: str, document: str, paths: Collection[str]) -> list[str]:
    """Give the `paths` that a link in the file `document` may mean, in whatever capitals.

    If none is at that place, any of that name may be meant, since an LMS flattens folders and numbers files.
    """
    place = posixpath.normpath(posixpath.join(posixpath.dirname(document), link))
    if place in paths:
        return [place]
    name = folded(names.base(place))
    return (
        [path for path in paths if folded(path) == folded(place)]
        or [path for path in paths if folded(names.base(path)) == name]
        or [path for path in paths if _is_numbered_copy(folded(names.base(path)), name)]
    )


def linked_files(markdown: str, document: str, paths: Collection[str]) -> list[str]:
    """Give the `paths` that the text links to, and then the pictures that it only mentions by name.

    A mention counts because some editors show what Markdown does not allow, such as `![](my plot.png)`.
    """
    links = links_in(markdown)
    linked = [path for link in links for path in targets_of(link, document, paths)]
    settled = {folded(names.base(link)) for link in links}
    text = folded(unquote(unescape(markdown)))
    mentioned = [
        path
        for path in paths
        if names.suffix(path) in _FIGURE_SUFFIXES
        and (name := folded(names.base(path))) not in settled
        and name in text
        and re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", text)
    ]
    return [path for path in dict.fromkeys([*linked, *mentioned]) if path != document]


def _is_numbered_copy(name: str, original: str) -> bool:
    """Say whether `name` is a numbered copy, as "plot-1.png" is of "plot.png" but not of "plot-2.png"."""
    if not name.startswith(names.stem(original)) or names.suffix(name) != names.suffix(original):
        return False
    added = names.stem(name).removeprefix(names.stem(original))
    return names.plain(name) == names.plain(original) and not added[:1].isalnum()


class _LinkFinder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.addresses: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.addresses += [value.strip() for name, value in attrs if name in ("src", "href") and value]
