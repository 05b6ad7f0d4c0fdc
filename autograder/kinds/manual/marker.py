"""Items that a person marks. The grader finds the answer and puts it in front of them, and gives no score."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any

from msgspec.structs import replace

from autograder.course.given import digest
from autograder.course.rubric import Item
from autograder.files import text_of, tidy
from autograder.intake import names
from autograder.intake.links import linked_files
from autograder.intake.names import is_from_pack
from autograder.intake.records import Work
from autograder.marking.exhibits import MAX_CHARACTERS, decoded, picture_format, within_limits
from autograder.marking.results import NOT_FOUND, Exhibit, ItemResult, without_tests
from autograder.marking.seams import Marked, PartMarker
from autograder.source.file import in_cell
from autograder.source.notebook import Cell, read_notebook
from autograder.source.outline import outline, rows_of

# This matches what a stub has in place of an answer, and the output that running such a stub leaves.
_PLACEHOLDER = re.compile(
    r"YOUR ANSWER HERE|(?:# )?YOUR CODE HERE|raise NotImplementedError(?:\(\))?|\ANotImplementedError: \Z"
)

# Colab stores a picture that was pasted into a cell in this form.
_EMBEDDED = re.compile(r"data:image/\w{1,10};base64,([A-Za-z0-9+/=]++)")
_COLOUR = re.compile(r"\x1b\[[\d;]*+m")


class ManualMarker(PartMarker):
    def mark(self, work: Work, items: list[Item]) -> Marked:
        if self.conditions.public:
            work = self._as_packed(work)
        illustrators = self.conditions.illustrators
        drawn = [
            shown for illustrator in illustrators for shown in illustrator.top_level_exhibits(self.part, work)
        ]
        return Marked([self._result(work, item, _figures(work, item, drawn)) for item in items])

    def _as_packed(self, work: Work) -> Work:
        """Leave out the course's files that the student has not changed, such as a form to fill in.

        `pack` does not hand them in, so `check` must not take one for an answer. In the staff's copy of a
        course, a student's files would pass for given.
        """
        if self.part.secret.exists():
            return work
        given = {(names.base(path), checksum) for path, checksum in self.part.given_digests.items()}
        own = {
            path: data
            for path, data in work.handed_in.items()
            if (names.base(path), digest(data)) not in given
        }
        return replace(work, handed_in=own)

    def _is_as_given(self, work: Work, item: Item) -> bool:
        """Say whether the item's cells still hold only their prompts, which may have any wording."""
        cells = work.answers.get(item.id, ())
        given = {cell.source.strip() for cell in self.part.stub_cells if cell.role == "answer"}
        return bool(cells) and not item.answer and all(cell.source.strip() in given for cell in cells)

    def _result(self, work: Work, item: Item, figures: list[Exhibit]) -> ItemResult:
        absent: list[str] = []
        exhibits, cut = within_limits(chain(_answer(work, item, absent), figures))
        answered = not self._is_as_given(work, item) and any(
            _PLACEHOLDER.sub("", exhibit.content).strip() for exhibit in exhibits
        )
        left = {
            found[0] for exhibit in exhibits if answered and (found := _PLACEHOLDER.search(exhibit.content))
        }
        if answered:
            feedback = "A person marks this."
        elif exhibits:
            feedback = "This has not been answered. A person marks it."
        else:
            feedback = "No answer was found. A person marks this."
        guidance = [] if self.conditions.public else self.part.guidance_for(item)
        return replace(
            without_tests(self.part.name, item, "unchecked", feedback, *guidance),
            criteria=item.exact_criteria,
            exhibits=exhibits,
            answered=answered,
            details=(*absent, *(f'It still says "{text}".' for text in sorted(left)), *cut),
        )


def _figures(work: Work, item: Item, drawn: list[tuple[int | None, Exhibit]]) -> list[Exhibit]:
    """Give the figures that the item's own cells drew.

    An item that names no answer is about the whole work, so it gets them all.
    """
    if item.id in work.lines:
        return [figure for line, figure in drawn if line in work.lines[item.id]]
    return [] if item.answer else [figure for _, figure in drawn]


def _answer(work: Work, item: Item, absent: list[str]) -> Iterator[Exhibit]:
    """Yield the answer's exhibits lazily, so that only those that are shown get made.

    `absent` gains a sentence for each place that holds nothing.
    """
    if item.id in work.answers:
        yield from of_cells(work.answers[item.id], work.handed_in)
    elif not item.answer:
        yield from of_cells([cell for cell in work.cells if cell.kind == "markdown"], work.handed_in)
    for entry in item.answer:
        found = chain(_code(work, entry), _files(work, entry))
        if first := next(found, None):
            yield from chain([first], found)
        else:
            absent.append(f"{NOT_FOUND} {entry}.")


def _code(work: Work, entry: str) -> Iterator[Exhibit]:
    """Find a function, class, method or variable, with the comments next to it.

    This works even if the code does not compile.
    """
    module, _, name = entry.partition("(")[0].strip().rpartition(":")
    sources = [work.helpers.get(module)] if module else [work.main, *work.helpers.values()]
    for source in {source.file: source for source in sources if source}.values():
        if rows := rows_of(source.text, outline(source.text), name):
            text = "\n".join(source.text.split("\n")[rows.start : rows.stop])
            _, first_line = in_cell(source.cells, rows.start + 1)
            yield Exhibit(kind="code", title=f"{name} in {source.file}", content=text, first_line=first_line)


def _files(work: Work, pattern: str) -> Iterator[Exhibit]:
    seen = set()
    for path, data in sorted(work.handed_in.items()):
        # An LMS or a browser may have renamed the file to something like "essay (1).pdf".
        renamed = (names.plain(path), names.suffix(path)) == (names.plain(pattern), names.suffix(pattern))
        fits = fnmatchcase(f"/{path.lower()}", f"*/{pattern.lower()}") or (renamed and "/" not in pattern)
        if fits and not is_from_pack(path) and data not in seen:
            seen.add(data)
            yield from of_file(path, work.handed_in)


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
    return (replace(exhibit, file=exhibit.file or path) for exhibit in found)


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
    """Give the text, then each picture or file that it holds or links to.

    The text itself can load nothing.
    """
    prose = _EMBEDDED.sub("pasted", text)
    yield Exhibit(kind="markdown", title=title, content=prose)
    for found in _EMBEDDED.finditer(text):
        yield _binary(f"{title}, pasted picture", decoded(found[1]))
    if handed_in:
        for path in linked_files(prose[:MAX_CHARACTERS], title, handed_in):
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
    """Give the best of the formats in which Jupyter saved one value. HTML is only shown as its source."""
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
    """Give a notebook's text as one string.

    It is stored whole or as a list of lines, but a damaged notebook may hold anything.
    """
    lines = value if isinstance(value, list) else [value]
    return _COLOUR.sub("", tidy("".join(line for line in lines if isinstance(line, str))))
