"""A student's files and cells as exhibits: pieces of their work for a person to look at."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from autograder.files import text_of, tidy
from autograder.intake import names
from autograder.intake.links import linked_files
from autograder.marking.results import Exhibit
from autograder.python.notebook import Cell, read_notebook

# For one item. Every result holds its exhibits, and so does the student's page.
MAX_CHARACTERS = 100_000
MAX_BYTES = 5_000_000
MAX_EXHIBITS = 60

_PICTURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}
# How Colab keeps a picture that was pasted into a cell.
_EMBEDDED = re.compile(r"data:image/\w{1,10};base64,([A-Za-z0-9+/=]++)")
_COLOUR = re.compile(r"\x1b\[[\d;]*+m")


def picture_format(data: bytes) -> str:
    """One of "png", "jpeg" and "gif", whatever the file is called. Empty for anything else."""
    return next((name for signature, name in _PICTURES.items() if data.startswith(signature)), "")


def decoded(content: str) -> bytes:
    """Empty if it is not base64."""
    try:
        return base64.b64decode(content)
    except ValueError:
        return b""


def of_file(path: str, handed_in: Mapping[str, bytes]) -> Iterator[Exhibit]:
    data, suffix = handed_in[path], names.suffix(path)
    if picture_format(data) or names.foreign_kind(path, data):
        found: Iterable[Exhibit] = [_binary(path, data)]
    elif suffix in ("md", "markdown"):
        found = _markdown(path, text_of(data), handed_in)
    elif suffix in ("txt", "csv", "py"):
        found = [Exhibit(kind="code" if suffix == "py" else "text", title=path, content=text_of(data))]
    elif suffix == "ipynb" and (cells := _cells_in(data)):
        found = of_cells(cells, handed_in)
    else:
        found = [_binary(path, data)]
    return (replace(each, file=each.file or path) for each in found)


def of_cells(cells: Iterable[Cell], handed_in: Mapping[str, bytes]) -> Iterator[Exhibit]:
    for cell in cells:
        title = f"Cell {cell.number}" if cell.number else "Cell"
        if cell.kind == "markdown":
            yield from _markdown(title, cell.source, handed_in)
        else:
            yield Exhibit(kind="code" if cell.kind == "code" else "text", title=title, content=cell.source)
        for name, bundle in cell.attachments.items():
            yield from _bundle(f"{title}, attached: {tidy(name)}", bundle)
        for output in cell.outputs:
            yield from _output(f"{title}, saved output (not run again)", output)


def within_limits(exhibits: Iterable[Exhibit]) -> tuple[tuple[Exhibit, ...], tuple[str, ...]]:
    """Those that fit, and a sentence for whatever was cut or left out."""
    kept: list[Exhibit] = []
    remarks: list[str] = []
    characters, size = MAX_CHARACTERS, MAX_BYTES
    for count, each in enumerate(exhibits):
        each = replace(each, title=each.title[:200])
        if count == MAX_EXHIBITS:
            remarks.append(f"The rest is not shown: an answer shows at most {MAX_EXHIBITS} pieces.")
            break
        if each in kept and each.file:  # Such as a picture that is asked for, and that the text names too.
            continue
        if each.kind not in ("image", "file"):
            if len(each.content) > characters:
                limit = f"an answer shows at most {MAX_CHARACTERS:,} characters"
                remarks.append(f"{each.title} is cut short here: {limit}.")
            kept.append(replace(each, content=each.content[:characters]))
            characters -= len(kept[-1].content)
        elif (length := len(decoded(each.content))) <= size:
            kept.append(each)
            size -= length
        else:
            limit = f"an answer shows at most {MAX_BYTES // 1_000_000} MB of pictures and files"
            said = f"This is not shown: {limit}. Open it in the submission."
            kept.append(replace(each, kind="text", content=said))
    return tuple(kept), tuple(remarks)


def _binary(title: str, data: bytes) -> Exhibit:
    content = base64.b64encode(data).decode()
    return Exhibit(kind="image" if picture_format(data) else "file", title=title, content=content)


def _markdown(title: str, text: str, handed_in: Mapping[str, bytes]) -> Iterator[Exhibit]:
    """The text, then each picture or file that it holds or links to. The text itself can load nothing."""
    prose = _EMBEDDED.sub("pasted", text)
    yield Exhibit(kind="markdown", title=title, content=prose)
    for found in _EMBEDDED.finditer(text):
        yield _binary(f"{title}, pasted picture", decoded(found[1]))
    for path in linked_files(prose[:MAX_CHARACTERS], title, handed_in) if handed_in else ():
        yield replace(_binary(path, handed_in[path]), file=path)


def _cells_in(data: bytes) -> list[Cell]:
    try:
        return read_notebook(text_of(data))
    except ValueError:
        return []


def _output(title: str, output: Any) -> Iterator[Exhibit]:
    match output:
        case {"output_type": "stream", "text": text}:
            yield Exhibit(kind="text", title=title, content=_text(text))
        case {"output_type": "error", "ename": name, "evalue": value}:
            yield Exhibit(kind="text", title=title, content=f"{_text(name)}: {_text(value)}")
        case {"data": bundle}:
            yield from _bundle(title, bundle)


def _bundle(title: str, bundle: Any) -> Iterator[Exhibit]:
    """The best of the forms that Jupyter kept of one value. HTML is only ever shown as its source."""
    match bundle:
        case {"image/png": data} | {"image/jpeg": data} | {"image/gif": data}:
            yield _binary(title, decoded(_text(data)))
        case {"image/svg+xml": data}:
            yield _binary(f"{title}.svg", _text(data).encode())
        case {"text/markdown": text} | {"text/latex": text}:
            yield from _markdown(title, _text(text), {})
        case {"text/plain": text} | {"text/html": text}:
            yield Exhibit(kind="text", title=title, content=_text(text))
        case _:
            yield Exhibit(
                kind="text", title=title, content="This cannot be shown. Open the notebook to see it."
            )


def _text(value: Any) -> str:
    """A notebook keeps a text whole or as a list of lines, and a damaged one keeps anything."""
    lines = value if isinstance(value, list) else [value]
    return _COLOUR.sub("", tidy("".join(line for line in lines if isinstance(line, str))))
