"""A CSV file, however it was saved. Cells can be changed while every other byte stays as it was.

The `csv` module cannot do that: it forgets which cells were quoted, and how each line ended.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import CharsetMatch

from autograder.errors import UserError
from autograder.files import decode, encode_as

MAX_MB = 20
_HEADER_WITHIN = 30
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


@dataclass
class CsvLine:
    number: int
    # The cells are as they stand in the file, with their quotes.
    raw: list[str]
    end: str

    def __getitem__(self, column: int) -> str:
        cell = self.raw[column].strip() if column < len(self.raw) else ""
        if re.fullmatch(f"=?{_QUOTED}", cell):
            cell = cell.removeprefix("=")[1:-1].replace('""', '"')
        # Pasted text brings no-break spaces with it.
        return " ".join(cell.split())

    @property
    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.raw))]


@dataclass
class Table:
    path: Path
    saved: CharsetMatch
    delimiter: str
    lines: list[CsvLine]
    header: list[str]
    # The rows are the lines below the header that are not blank.
    rows: list[CsvLine]

    def columns(self, pattern: str) -> list[int]:
        return matching(self.header, pattern)

    def put(self, row: CsvLine, column: int, text: str) -> None:
        row.raw += [""] * (column + 1 - len(row.raw))
        quoted = row.raw[column].startswith('"') or self.delimiter in text
        row.raw[column] = f'"{text}"' if quoted else text

    def encode(self) -> bytes:
        text = "".join(self.delimiter.join(line.raw) + line.end for line in self.lines)
        return encode_as(self.saved, text)


def matching(header: list[str], pattern: str) -> list[int]:
    """Give the columns whose whole title fits `pattern`, whatever its case and spacing."""
    titles = [" ".join(title.replace("_", " ").split()) for title in header]
    return [column for column, title in enumerate(titles) if re.fullmatch(pattern, title, re.IGNORECASE)]


def read_table(path: Path, is_header: Callable[[list[str]], object], wanted: str) -> Table:
    """`wanted` says what the header should hold, for the error if no line near the top does."""
    text = str(saved := decode(_read(path)))
    found = []
    for delimiter in ",;\t|":
        lines = _split(text, delimiter, _HEADER_WITHIN)
        headers = [(-len(line.raw), at, delimiter) for at, line in enumerate(lines) if is_header(line.cells)]
        found += headers[:1]
    if not found:
        raise UserError(f"{path} has no header line that Deckmark knows. {wanted}")
    _, at, delimiter = min(found, key=lambda candidate: candidate[:2])
    lines = _split(text, delimiter)
    header = lines[at].cells
    rows = [line for line in lines[at + 1 :] if any(line.cells) and line.cells != header]
    for row in rows:
        if any(cell.startswith('"') and cell.count('"') % 2 for cell in row.raw):
            raise UserError(f"{path}, line {row.number}: a quote is never closed. Close or remove it.")
        if any(row.cells[len(header) :]):
            raise UserError(
                f"{path}, line {row.number} has more cells than the header. "
                f"Put quotes round any cell that holds {delimiter!r}."
            )
    return Table(path, saved, delimiter, lines, header, rows)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MB * 2**20 + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Give the path of a CSV file.") from None
    if len(data) > MAX_MB * 2**20:
        raise UserError(
            f"{path} is over the limit of {MAX_MB} MB. Leave out the columns that are not needed."
        )
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or a zip, not text. Save it as CSV.")
    return data


def _split(text: str, delimiter: str, limit: int | None = None) -> list[CsvLine]:
    stop = re.escape(delimiter)
    cell = re.compile(rf"( *{_QUOTED} *|[^{stop}\r\n]*)({stop}|\r*\n|\r|\Z)")
    lines: list[CsvLine] = []
    raw: list[str] = []
    number = 1
    for found in cell.finditer(text):
        raw.append(found[1])
        if found[2] != delimiter:
            lines.append(CsvLine(number, raw, found[2]))
            number += 1 + sum(raw_cell.count("\n") for raw_cell in raw)
            raw = []
            if len(lines) == limit or not found[2]:
                break
    return lines
