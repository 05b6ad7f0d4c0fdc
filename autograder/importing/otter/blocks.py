"""The structure of a master: its raw cells that begin and end each question and its blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from msgspec.structs import replace

from autograder.source.notebook import Cell

_EDGE = re.compile(r"#+ *(BEGIN|END) +(QUESTION|PROMPT|SOLUTION|TESTS)\s*(?:\n|$)", re.IGNORECASE)
_CONFIG = re.compile(r"#+ *ASSIGNMENT +CONFIG\b", re.IGNORECASE)
# With two hashes and more words, it is a heading such as "## Ignore the outliers".
_IGNORED = re.compile(r"# *IGNORE\b|## *IGNORE *(?:##|\n|$)", re.IGNORECASE)
_FENCED = re.compile(r"^ *```otter *\n(.*?)\n *``` *$", re.MULTILINE | re.DOTALL)
_LOOKS_LIKE_AN_EDGE = re.compile(r"[^\w\\]*(BEGIN|END)\b", re.IGNORECASE)
NAMES_TEST_CONFIG = re.compile(r"(BEGIN|END) *TEST *CONF", re.IGNORECASE)
OLD_FORMAT = re.compile(r"```\w*\s+BEGIN (QUESTION|ASSIGNMENT)\b")


class NotUnderstood(Exception):
    """The message names what is wrong with this cell of the master, and the fix."""

    def __init__(self, cell: Cell, message: str) -> None:
        super().__init__(f"cell {cell.number}: {message}")


@dataclass
class QuestionBlock:
    # The cell that begins it holds its settings.
    opening: Cell
    # Each cell comes with its block: "PROMPT", "SOLUTION", "TESTS", or "" for the question's own text.
    cells: list[tuple[str, Cell]] = field(default_factory=list)

    def cells_in(self, block: str) -> list[Cell]:
        return [cell for holder, cell in self.cells if holder == block]


@dataclass
class Structure:
    configs: list[Cell] = field(default_factory=list)
    body: list[Cell | QuestionBlock] = field(default_factory=list)


def has_questions(cells: Sequence[Cell]) -> bool:
    """Say whether the notebook was written for otter, even with a mistake in it."""
    if any(cell.is_item for cell in cells):
        return False
    first_words = re.compile(r"\s*#+ *(BEGIN +QUESTION|ASSIGNMENT +CONFIG)", re.IGNORECASE)
    return any(first_words.match(cell.source) or OLD_FORMAT.search(cell.source) for cell in _unfenced(cells))


def structure_of(cells: Sequence[Cell]) -> Structure:
    found = Structure()
    question, block = None, ""
    for cell in _unfenced(cells):
        text = cell.source.lstrip()
        _refuse_false_edge(cell)
        if _IGNORED.match(text):
            continue
        _refuse_stray_test(cell, block)
        if cell.kind == "raw" and _CONFIG.match(text):
            found.configs.append(cell)
        elif cell.kind == "raw" and (edge := _EDGE.match(text)):
            marker = f"{edge[1]} {edge[2]}".upper()
            if marker not in (allowed := _allowed_next(question, block)):
                raise NotUnderstood(cell, f"# {marker} stands where # {allowed[-1]} should. Add that cell.")
            if marker == "BEGIN QUESTION":
                question = QuestionBlock(cell)
                found.body.append(question)
            elif marker == "END QUESTION":
                question = None
            else:
                block = "" if block else edge[2].upper()
        elif question:
            question.cells.append((block, cell))
        else:
            found.body.append(cell)
    if question:
        raise NotUnderstood(question.opening, f"this question has no # END {block or 'QUESTION'}. Add it.")
    return found


def _allowed_next(question: QuestionBlock | None, block: str) -> list[str]:
    if not question:
        return ["BEGIN QUESTION"]
    return [f"END {block}"] if block else ["BEGIN PROMPT", "BEGIN SOLUTION", "BEGIN TESTS", "END QUESTION"]


def is_nearly(line: str, words: str) -> bool:
    """Say whether the line holds just these capital words, allowing for a typo."""
    return bool(get_close_matches(line.strip("# ").upper(), [words], cutoff=0.85))


def _refuse_false_edge(cell: Cell) -> None:
    """Refuse what was meant to open a block and does not, since the block would then be handed out."""
    text = cell.source.strip()
    first_line = text.partition("\n")[0]
    if OLD_FORMAT.search(text):
        raise NotUnderstood(
            cell, "this is otter's old format, with ```BEGIN QUESTION. Rewrite it in raw cells."
        )
    if cell.kind == "raw" and _LOOKS_LIKE_AN_EDGE.match(text) and not _EDGE.match(text):
        raise NotUnderstood(cell, f"`{first_line}` is not one of otter's blocks. Correct it.")
    if cell.kind == "raw" and is_nearly(first_line, "ASSIGNMENT CONFIG") and not _CONFIG.match(text):
        raise NotUnderstood(cell, f"`{first_line}` is not one of otter's blocks. Write # ASSIGNMENT CONFIG.")
    edge = _EDGE.match(text)
    # In code, BEGIN SOLUTION also opens a region inside the cell.
    opens_a_region = cell.kind == "code" and edge and edge[2].upper() == "SOLUTION" and text != first_line
    if cell.kind != "raw" and (edge or _CONFIG.match(text)) and not opens_a_region:
        raise NotUnderstood(cell, f"`{first_line}` is in a {cell.kind} cell. Make that a raw cell.")


def _refuse_stray_test(cell: Cell, block: str) -> None:
    if block != "TESTS" and cell.kind == "code" and NAMES_TEST_CONFIG.search(cell.source):
        raise NotUnderstood(cell, "it has a TEST CONFIG, but is no test. Move it below # BEGIN TESTS.")


def _unfenced(cells: Sequence[Cell]) -> Iterator[Cell]:
    """Give the cells, with each block that is fenced in Markdown as the raw cell that it stands for."""
    for cell in cells:
        pieces = _FENCED.split(cell.source) if cell.kind == "markdown" else [cell.source]
        if len(pieces) == 1:
            yield cell
            continue
        for at, piece in enumerate(pieces):
            if piece.strip():
                kind = "raw" if at % 2 else "markdown"
                yield replace(cell, kind=kind, source=piece.strip("\n"), id="")
