"""A provisional mark for the comments and docstrings that a student added. Staff have the last word."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.marking.results import ItemResult, without_tests
from autograder.marking.seams import Marked, PartMarker
from autograder.marking.untouched import not_begun
from autograder.source.definitions import Function, first_line, functions_in
from autograder.source.file import Source, parse
from autograder.source.imports import imported_modules
from autograder.source.lines import TOKEN
from autograder.source.rescue import rescued_tree
from autograder.source.written import is_idle, is_written

_FOR_TOOLS = re.compile(r"\s*(!|-\*-|%%|(noqa|type:|pylint:|pragma:|fmt:|TODO|FIXME)(?!\w))")
# These scripts are written without spaces: Thai, Lao, Myanmar, Khmer, kana and Chinese characters.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,2}")
_LEAST_WORDS = 2
# Two texts that share this much of their words count as saying the same thing.
_ALIKE = 0.75
_MAX_REMARKS = 1000

# Full marks need a comment in this share of the functions written, and one per this many statements.
_FUNCTION_SHARE = Fraction(3, 5)
_STATEMENTS_PER_COMMENT = 8
# Comments need code to comment on, so full marks need this share of the rubric's functions written.
_WORK_SHARE = Fraction(1, 2)
_MAX_LISTED = 6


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
        # Look back only as far as the previous comment or docstring, since one line may hold very many.
        since, position = text[position : token.start()], token.start()
        line, before = line + since.count("\n"), since.rpartition("\n")[2].strip()
        if token["comment"] is not None:
            alone = not before
            if not (alone and line == continues):
                found.append((line, []))
            found[-1][1].append(token["comment"].lstrip("#"))
            continues = line + 1 if alone else line
        elif before in ("", *"rRuU"):
            found.append((line, token["long"].split("\n")))
    return [Remark(line, "\n".join(rows)) for line, rows in found[:_MAX_REMARKS]]


class Sifter:
    """A filter for remarks. It knows what the stub says, and counts the remarks it refuses by reason."""

    def __init__(self, stub: str) -> None:
        rows = [row for remark in remarks_in(stub) for row in remark.text.split("\n")]
        self._given = [words for row in rows if (words := set(_words(row.replace("TODO", ""))))]
        self._rows = {row.strip() for row in rows}
        # The stub's remarks are also kept as one text, in case an editor has rewrapped their lines.
        self._stub = " ".join(["", *_words(" ".join(rows)), ""])
        self.refused: Counter[str] = Counter()

    def sift(self, remarks: list[Remark]) -> list[Remark]:
        """Give the remarks that count. One that is made twice counts once; one made more often is filler."""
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
            elif same := next((group for first, group in said if _alike(set(words), first)), None):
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
        return f" {' '.join(words)} " in self._stub or any(_alike(set(words), given) for given in self._given)


def _words(text: str) -> list[str]:
    """Split the text into words. Numbers are left out, so that "step 1" and "step 2" are the same."""
    spaced = _UNSPACED.sub(r" \g<0> ", text[:5000].casefold())
    return "".join(char if unicodedata.category(char)[0] in "LM" else " " for char in spaced).split()


def _alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _ALIKE * len(first | second)


def _balanced(row: str) -> str:
    """Add the brackets that the lines before and after this row would have supplied."""
    opening: list[str] = []
    closing: list[str] = []
    for bracket in re.findall(r"[][(){}]", row):
        if bracket in "([{":
            closing.append(")]}"["([{".index(bracket)])
        elif closing:
            closing.pop()
        else:
            opening.append("([{"[")]}".index(bracket)])
    return "".join([*reversed(opening), row, *reversed(closing)])


def _is_code(row: str) -> bool:
    """Say whether the row reads as a line of Python, and not merely as words that happen to parse."""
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


@dataclass(frozen=True)
class _WrittenFunction:
    name: str
    # The range starts just after the previous statement, so that a comment above the function belongs to it.
    lines: range
    statements: int


class CommentsMarker(PartMarker):
    def mark(self, work: Work, items: list[Item]) -> Marked:
        if self.conditions.public:
            return Marked([self._before_hand_in(work, item) for item in items])
        if not work.main:
            return self.missing(work, items, self.part.stub)
        return Marked([mark_comments(self.part, item, _program(work.main, work.helpers)) for item in items])

    def _before_hand_in(self, work: Work, item: Item) -> ItemResult:
        advice = "Say in your own words why your code does what it does."
        if work.main and (
            not item.max or mark_comments(self.part, item, _program(work.main, work.helpers)).score
        ):
            return without_tests(self.part.name, item, "unchecked", f"Marked when you hand in. {advice}")
        return not_begun(self.part, item, f"Your code has too few comments of yours to earn a mark. {advice}")


def mark_comments(part: Part, item: Item, sources: list[Source]) -> ItemResult:
    sifter = Sifter(part.stub_source)
    given = functions_in(rescued_tree(part.stub_source))
    counts: dict[tuple[str, _WrittenFunction], int] = {}
    kept: list[Remark] = []
    for source in sources:
        remarks = sifter.sift(remarks_in(source.text))
        kept += remarks
        for function in _written(source, given):
            counts[source.file, function] = sum(remark.line in function.lines for remark in remarks)
    written = [function for _, function in counts]
    bare = [function.name for (_, function), count in counts.items() if not count]
    statements = sum(function.statements for function in written)
    # Many comments on a line or two of code explain no more than a few.
    useful = sum(min(count, function.statements) for (_, function), count in counts.items())
    wanted_functions = ceil(len(written) * _FUNCTION_SHARE)
    wanted_comments = ceil(statements / _STATEMENTS_PER_COMMENT)
    wanted_work = ceil(len(part.owners) * _WORK_SHARE)
    commented = len(written) - len(bare)
    share = (_ratio(commented, wanted_functions) + _ratio(useful, wanted_comments)) / 2
    share *= _ratio(len(written), max(wanted_work, 1))
    details: list[str] = []
    if written:
        details += [
            f"Functions with a comment or docstring of yours: {commented} of the {len(written)} "
            f"that you wrote ({wanted_functions} wanted).",
            f"Comments in them: {useful}, for {statements} statements ({wanted_comments} wanted).",
        ]
    if len(written) < wanted_work:
        details.append(f"Functions written: {len(written)}. The whole mark needs at least {wanted_work}.")
    if bare and share < 1:
        more = " and more" if len(bare) > _MAX_LISTED else ""
        details.append(f"Without one: {', '.join(bare[:_MAX_LISTED])}{more}.")
    if sifter.refused:
        details.append(f"Not counted: {', '.join(f'{why} ({n})' for why, n in sifter.refused.items())}.")
    text = "This mark is provisional: it only counts your comments. Staff will confirm or change it."
    samples = [f"Line {remark.line}: {remark.text[:200]}" for remark in kept[:: len(kept) // _MAX_LISTED + 1]]
    return replace(
        without_tests(part.name, item, "provisional", text, *samples),
        score=min(item.max, Fraction(floor(item.max * share * 2 + Fraction(1, 2)), 2))
        if share < 1
        else item.max,
        details=tuple(details),
    )


def _program(main: Source, helpers: dict[str, Source]) -> list[Source]:
    """Give the main file and the modules that it imports, without those that only the tests use."""
    sources = {main.file: main}
    imports = {name.rpartition(".")[2] for name in imported_modules(main.text)}
    for name, helper in helpers.items():
        if name.rpartition(".")[2] in imports:
            sources.setdefault(helper.file, helper)
    return list(sources.values())


def _ratio(have: int, wanted: int) -> Fraction:
    return min(Fraction(have, wanted), Fraction(1)) if wanted else Fraction()


def _written(source: Source, given: dict[str, Function]) -> Iterator[_WrittenFunction]:
    """Find the functions that hold the student's own work, even if that work has a syntax error."""
    rows = source.text.split("\n")
    for name, node in functions_in(source.tree).items():
        first = first_line(node)
        while first > 1 and re.match(rf"\s{{0,{node.col_offset}}}#|\s*$", rows[first - 2]):
            first -= 1
        last = node.end_lineno or node.lineno
        while last < len(rows) and re.match(rf"\s{{{node.col_offset + 1}}}|\s*$", rows[last]):
            last += 1
        if name in source.broken:
            code = [row for row in rows[node.lineno : last] if re.match(r"\s*[^#\s]", row)]
            yield _WrittenFunction(name, range(first, last + 1), max(1, len(code) // 2))
        elif is_written(node, given.get(name), values_count=False):
            inner = [child for child in ast.walk(node) if isinstance(child, ast.stmt) and not is_idle(child)]
            yield _WrittenFunction(name, range(first, last + 1), len(inner) - 1)
