"""Splitting Python into tokens and logical lines. Unlike `tokenize`, it carries on past a syntax error."""

import builtins
import keyword
import re
from dataclasses import dataclass
from itertools import pairwise

from autograder.source.definitions import MAIN_GUARD

# This matches a string on one line. A string that is never closed ends with its line.
SHORT_STRING = r"""  "(?:[^"\\\n]|\\[\s\S])*+"?  |  '(?:[^'\\\n]|\\[\s\S])*+'?  """
# Quotes after a backslash do not open a long string. Otherwise each such quote inside an unclosed string
# would start a search to the end of the file.
TOKEN = re.compile(
    rf"""\#(?P<comment>.*)
      | (?<!\\) (?P<quotes>"{{3}}|'{{3}}) (?P<long>(?:\\[\s\S]|(?!(?P=quotes))[^\\])*+) (?P=quotes)
      | {SHORT_STRING} | \w+ | \S""",
    re.VERBOSE,
)


COMMENT_OR_STRING = re.compile(rf"""(?=[\#'"])(?:{TOKEN.pattern})""", re.VERBOSE)

# These pieces are coarser than tokens: they show only what decides where a logical line ends.
_PIECE = re.compile(
    rf"""(?P<comment>\#.*) | (?P<triple>'{{3}}|"{{3}}) | (?P<string>{SHORT_STRING})
    | (?P<open>[(\[{{]) | (?P<close>[)\]}}]) | (?P<joined>\\\n) | (?P<newline>\n)
    | [^\#'"()\[\]{{}}\\\n]+ | \\.?""",
    re.VERBOSE,
)
_CLOSER = {quotes: re.compile(rf"(?:[^\\]|\\[\s\S])*?{quotes}") for quotes in ('"""', "'''")}
# Invisible characters pasted from a web page count as indentation, so the line stays in its function.
_SPACE = r"(?:[^\S\n]|[\u200b\ufeff\0])"
_INDENT = re.compile(f"{_SPACE}*+")
_DEFINITION = re.compile(rf"^{_SPACE}*+(?:async +)?(?:def|class)\b", re.MULTILINE)
# A stray backslash at the end of a function must not take one of these with it.
_TOP_LEVEL = re.compile(rf"\w++ *+=(?!=)|@\w|from \w++ import|{MAIN_GUARD}")
_HEADER = re.compile(
    r"(?:async\s+)?(?P<def>def\b|(?i:def|de|df|dfe|deff|define|func|function)(?=\s+\w+\s*\())"
    r"|(?P<class>class\b|(?i:class|clas|calss|classs)(?=\s+\w+\s*(?:[(:]|$)))"
)
_NAME = re.compile(r"\s*(\w++)(?![ -]\w+\()")
_WITHOUT_DEF = re.compile(r"(?!None|True|False)([A-Za-z_][A-Za-z_0-9]*+)\s*\([^()]*\)\s*:")
_NOT_A_NAME = {*keyword.kwlist, "match", "case", "elseif", "switch", *dir(builtins)}
_BEFORE_STRING = re.compile(r"\s*+(?:[\w.]++ *+\+?= *+|return ++|[\w.]++\()[rfb]*", re.IGNORECASE)
_END_OF_HEADER = re.compile(r"(?:\)|->.*|class \w+) *:\s*+(?:#.*+\s*+)*+\Z")
_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class LogicalLine:
    """A logical line, which covers the physical lines `start` to `stop` (counted from 0, as a slice)."""

    start: int
    stop: int
    indent: str
    # The code has no comments, and every string in it is emptied.
    code: str
    # The kind is "def" or "class" for a header, even a mistyped one.
    kind: str = ""
    name: str = ""
    after_blank: bool = False

    @property
    def width(self) -> int:
        return len(self.indent.expandtabs(4))

    @property
    def defines(self) -> bool:
        return bool(self.kind) or self.code.startswith("@")


@dataclass(slots=True)
class _PhysicalLine:
    number: int
    indent: str
    pieces: list[str]
    # This gives the position of the innermost bracket that is open at the start of the row.
    bracket: int | None = None
    joined: bool = False


def logical_lines(text: str) -> list[LogicalLine]:
    rows, unclosed = _rows(text + "\n")
    lines: list[LogicalLine] = []
    pieces: list[list[str]] = []
    blank = False
    for row, following in pairwise(rows):
        if lines and (row.joined or (row.bracket is not None and row.bracket not in unclosed)):
            lines[-1].stop = following.number
            pieces[-1] += row.pieces
        elif any(row.pieces):
            lines.append(LogicalLine(row.number, following.number, row.indent, "", after_blank=blank))
            pieces.append(row.pieces)
            blank = False
        else:
            # A comment leaves an empty piece, and does not count as a blank line.
            blank = blank or not row.pieces
    for index, line in enumerate(lines):
        line.code = "".join(pieces[index]).strip()
        _read_header(line, index + 1 < len(lines) and lines[index + 1].width > line.width)
    return lines


def _rows(text: str) -> tuple[list[_PhysicalLine], set[int]]:
    """Give each physical line that starts outside a string, and the brackets that are never closed."""
    rows: list[_PhysicalLine] = []
    brackets: list[int] = []
    unclosed: set[int] = set()
    at, number, kind = 0, 0, "newline"
    while True:
        if kind in ("newline", "joined"):
            # No bracket or backslash can hold a definition, so whatever is open ends here.
            if _DEFINITION.match(text, at):
                unclosed.update(brackets)
                brackets, kind = [], ""
            elif _TOP_LEVEL.match(text, at):
                kind = ""
            start, at = at, _skip_indent(text, at)
            indent = text[start:at].rpartition("\f")[2]
            rows.append(
                _PhysicalLine(number, indent, [], brackets[-1] if brackets else None, kind == "joined")
            )
        if not (token := _PIECE.match(text, at)):
            return rows, unclosed | set(brackets)
        kind, end = token.lastgroup or "", token.end()
        if kind == "triple":
            end = _end_of_string(text, end, token[0])
        elif kind == "open":
            brackets.append(at)
        elif kind == "close":
            del brackets[-1:]
        if kind != "newline":
            rows[-1].pieces.append({"comment": "", "triple": '""', "string": '""'}.get(kind, token[0]))
        at, number = end, number + text.count("\n", at, end)


def _skip_indent(text: str, at: int) -> int:
    return found.end() if (found := _INDENT.match(text, at)) else at


def _end_of_string(text: str, start: int, quotes: str) -> int:
    """Find where a triple-quoted string ends. One that was never closed ends with its line.

    Python would close such a string with the quotes that open the next one. So quotes are taken as opening
    ones if they stand where a string starts, and the quotes after them do not.
    """
    if first := _CLOSER[quotes].match(text, start):
        if "\n" not in first[0] or not _looks_opening(first):
            return first.end()
        second = _CLOSER[quotes].match(text, first.end())
        if not _runs_into_word(first) and (not second or _looks_opening(second)):
            return first.end()
    return text.index("\n", start)


def _runs_into_word(string: re.Match[str]) -> bool:
    word = _WORD.match(string.string, string.end())
    return word is not None and not keyword.iskeyword(word[0])


def _looks_opening(string: re.Match[str]) -> bool:
    """Say whether the quotes that end this text stand where a docstring or a value would start."""
    above, _, before = string[0][:-3].rpartition("\n")
    if _runs_into_word(string) or _BEFORE_STRING.fullmatch(before):
        return True
    headers = _DEFINITION.findall(above)
    under_header = bool(headers) and len(before) > _skip_indent(headers[-1], 0)
    return under_header and not before.strip(" \trR") and bool(_END_OF_HEADER.search(above[-400:]))


def _read_header(line: LogicalLine, has_body: bool) -> None:
    if header := _HEADER.match(line.code):
        line.kind, name = header.lastgroup or "", _NAME.match(line.code, header.end())
        if name and name[1].isidentifier() and not keyword.iskeyword(name[1]) and name[1] != "__debug__":
            line.name = name[1]
    elif has_body and (bare := _WITHOUT_DEF.fullmatch(line.code)) and bare[1].lower() not in _NOT_A_NAME:
        line.kind, line.name = "def", bare[1]
