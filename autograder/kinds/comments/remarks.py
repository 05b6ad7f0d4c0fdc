"""Finding the comments and docstrings in a file, and telling those that say something from the rest."""

import ast
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from autograder.source.file import parse
from autograder.source.lines import TOKEN

_FOR_TOOLS = re.compile(r"\s*(!|-\*-|%%|(noqa|type:|pylint:|pragma:|fmt:|TODO|FIXME)(?!\w))")
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Chinese characters.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,2}")
_LEAST_WORDS = 2
# Two texts that share this much of their words say the same.
_ALIKE = 0.75
_MAX_REMARKS = 1000


@dataclass(frozen=True)
class Remark:
    """A docstring, a comment after code, or comments on lines that follow one another."""

    line: int
    text: str


def remarks_in(text: str) -> list[Remark]:
    found: list[tuple[int, list[str]]] = []
    line, position, continues = 1, 0, 0
    for token in TOKEN.finditer(text):
        if not token.lastgroup:
            continue
        # From the last such token at the earliest, since one line may hold very many.
        since, position = text[position : token.start()], token.start()
        line, before = line + since.count("\n"), since.rpartition("\n")[2].strip()
        if token["comment"] is not None:
            alone = not before
            if not (alone and line == continues):
                found.append((line, []))
            found[-1][1].append(token["comment"].lstrip("#"))
            continues = line + alone
        elif before in ("", *"rRuU"):
            found.append((line, token["long"].split("\n")))
    return [Remark(line, "\n".join(rows)) for line, rows in found[:_MAX_REMARKS]]


class Sifter:
    """Knows what the stub says, and counts what it refuses by reason."""

    def __init__(self, stub: str) -> None:
        rows = [row for remark in remarks_in(stub) for row in remark.text.split("\n")]
        self._given = [words for row in rows if (words := set(_words(row.replace("TODO", ""))))]
        self._rows = {row.strip() for row in rows}
        # Also as one text, in case an editor has wrapped its lines anew.
        self._stub = " ".join(["", *_words(" ".join(rows)), ""])
        self.refused: Counter[str] = Counter()

    def sift(self, remarks: list[Remark]) -> list[Remark]:
        """What is said twice counts once. What is said more often is filler."""
        said: list[tuple[set[str], list[Remark]]] = []
        for remark in remarks:
            rows = [row.strip() for row in remark.text.split("\n") if row.strip()]
            own = [row for row in rows if not self._is_given(row) and not _FOR_TOOLS.match(row)]
            prose = " ".join(row for row in own if not _is_code(row))
            words = _words(prose)
            if not own:
                continue
            if not prose:
                self.refused["commented-out code"] += 1
            elif len(set(words)) < max(_LEAST_WORDS, len(words) ** 0.5):
                self.refused["too few words"] += 1
            elif same := next((each for first, each in said if _alike(set(words), first)), None):
                same.append(remark)
            else:
                said.append((set(words), [Remark(remark.line, prose)]))
        kept = [same[0] for _, same in said if len(same) <= 2]
        self.refused += Counter(repeated=sum(len(same) for _, same in said) - len(kept))
        return kept

    def _is_given(self, row: str) -> bool:
        if row in self._rows:
            return True
        words = _words(row)
        return f" {' '.join(words)} " in self._stub or any(_alike(set(words), each) for each in self._given)


def _words(text: str) -> list[str]:
    """Numbers are left out, so that "step 1" and "step 2" are the same."""
    spaced = _UNSPACED.sub(r" \g<0> ", text[:5000].casefold())
    return "".join(each if unicodedata.category(each)[0] in "LM" else " " for each in spaced).split()


def _alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _ALIKE * len(first | second)


def _balanced(row: str) -> str:
    """With the brackets that the lines before and after it would have supplied."""
    opening: list[str] = []
    closing: list[str] = []
    for each in re.findall(r"[][(){}]", row):
        if each in "([{":
            closing.append(")]}"["([{".index(each)])
        elif closing:
            closing.pop()
        else:
            opening.append("([{"[")]}".index(each)])
    return "".join([*reversed(opening), row, *reversed(closing)])


def _is_code(row: str) -> bool:
    """Whether it reads as a line of Python, and not merely as words that happen to parse."""
    row = re.sub(r"^(>>>|\.\.\.)\s*|^el(?=if\b)", "", row)
    if re.fullmatch(r"(else|try|finally|except\b[\w ,().]*):|pass|break|continue|@[\w.]+(\(.*\))?", row):
        return True
    for attempt in (row, f"{row} pass", _balanced(row)):
        try:
            body = parse(attempt[:500]).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        match body:
            case [ast.AnnAssign(value=None)]:
                return False
            case [ast.Expr()]:
                return bool(re.search(r"\w[(\[]|\w\.\w|[=<>]|^[(\[{\"']|[\]}],?$", row))
        return True
    return False
