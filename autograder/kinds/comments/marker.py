"""A provisional mark for the comments and docstrings that a student added. Staff have the last word."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.kinds.comments.remarks import Remark, Sifter, remarks_in
from autograder.marking.results import ItemResult, without_tests
from autograder.marking.seams import Marked, PartMarker
from autograder.source.definitions import Function, first_line, functions_in
from autograder.source.file import Source
from autograder.source.imports import imported_modules
from autograder.source.rescue import rescued_tree
from autograder.source.written import is_idle, is_written

# Full marks need a comment in this share of the functions written, and one for so many statements.
_FUNCTION_SHARE = Fraction(3, 5)
_STATEMENTS_PER_COMMENT = 8
# A mark for comments needs code to comment on: it is whole from this share of the rubric's functions.
_WORK_SHARE = Fraction(1, 2)
_MAX_LISTED = 6


@dataclass(frozen=True)
class _WrittenFunction:
    name: str
    # From the line after the statement before it, so that a comment above it is its own.
    lines: range
    statements: int


class CommentsMarker(PartMarker):
    def mark(self, work: Work, items: list[Item]) -> Marked:
        if self.conditions.public:
            advice = "Marked when you hand in. Say in your own words why your code does what it does."
            return self.untested(items, "unchecked", advice)
        if not work.main:
            return self.missing(work, items, self.part.stub)
        return Marked([mark_comments(self.part, item, _program(work.main, work.helpers)) for item in items])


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
    details = [
        f"Functions with a comment or docstring of yours: {commented} of the {len(written)} that you wrote "
        f"({wanted_functions} wanted).",
        f"Comments in them: {useful}, for {statements} statements ({wanted_comments} wanted).",
    ] * bool(written)
    if len(written) < wanted_work:
        details.append(f"Functions written: {len(written)}. The whole mark needs at least {wanted_work}.")
    if bare and share < 1:
        details.append(
            f"Without one: {', '.join(bare[:_MAX_LISTED])}{' and more' * (len(bare) > _MAX_LISTED)}."
        )
    if sifter.refused:
        details.append(f"Not counted: {', '.join(f'{why} ({n})' for why, n in sifter.refused.items())}.")
    text = "This mark is provisional: it only counts your comments. Staff will confirm or change it."
    samples = [f"Line {each.line}: {each.text[:200]}" for each in kept[:: len(kept) // _MAX_LISTED + 1]]
    return replace(
        without_tests(part.name, item, "provisional", text, *samples),
        score=min(item.max, Fraction(floor(item.max * share * 2 + Fraction(1, 2)), 2))
        if share < 1
        else item.max,
        details=tuple(details),
    )


def _program(main: Source, helpers: dict[str, Source]) -> list[Source]:
    """The main file and the modules that it imports; not those that only the tests use."""
    sources = {main.file: main}
    imports = {name.rpartition(".")[2] for name in imported_modules(main.text)}
    for name, helper in helpers.items():
        if name.rpartition(".")[2] in imports:
            sources.setdefault(helper.file, helper)
    return list(sources.values())


def _ratio(have: int, wanted: int) -> Fraction:
    return min(Fraction(have, wanted), Fraction(1)) if wanted else Fraction()


def _written(source: Source, given: dict[str, Function]) -> Iterator[_WrittenFunction]:
    """The functions that hold work of the student's, also where it has a syntax error."""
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
            inner = [each for each in ast.walk(node) if isinstance(each, ast.stmt) and not is_idle(each)]
            yield _WrittenFunction(name, range(first, last + 1), len(inner) - 1)
