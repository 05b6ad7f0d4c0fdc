"""A student's files and cells as exhibits: pieces of their work for a person to look at."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from autograder.files import text_of, tidy
from autograder.intake import names
from autograder.intake.links import linked_files
from autograder.marking.exhibits import MAX_CHARACTERS, decoded, picture_format
from autograder.marking.results import Exhibit
from autograder.source.notebook import Cell, read_notebook

# How Colab keeps a picture that was pasted into a cell.
_EMBEDDED = re.compile(r"data:image/\w{1,10};base64,([A-Za-z0-9+/=]++)")
_COLOUR = re.compile(r"\x1b\[[\d;]*+m")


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
