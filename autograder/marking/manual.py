"""Items that a person marks. The grader finds the answer and puts it in front of them, and gives no score."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain

from msgspec.structs import replace

from autograder.course.notebook import grade_id, mark_schemes, role, solved_source
from autograder.course.rubric import Item
from autograder.intake import names
from autograder.intake.records import Work
from autograder.marking.base import Marked, PartMarker
from autograder.marking.exhibits import of_cells, of_file, within_limits
from autograder.marking.figures import drawn_by_top_level
from autograder.marking.results import Exhibit, ItemResult, without_tests
from autograder.python.outline import Block, outline
from autograder.python.source import in_cell

MODEL_ANSWER = "Model answer"
NOT_FOUND = "Nothing was found for"
# What a stub has in place of an answer, and what running that leaves.
_PLACEHOLDER = re.compile(
    r"YOUR ANSWER HERE|(?:# )?YOUR CODE HERE|raise NotImplementedError(?:\(\))?|\ANotImplementedError: \Z"
)


class ManualMarker(PartMarker):
    def mark(self, work: Work, items: list[Item]) -> Marked:
        drawn = drawn_by_top_level(self.part, work, self.conditions)
        return Marked([self._result(work, item, _figures(work, item, drawn)) for item in items])

    def _result(self, work: Work, item: Item, figures: list[Exhibit]) -> ItemResult:
        absent: list[str] = []
        exhibits, cut = within_limits(chain(_answer(work, item, absent), figures))
        answered = any(_PLACEHOLDER.sub("", each.content).strip() for each in exhibits)
        left = {found[0] for each in exhibits if answered and (found := _PLACEHOLDER.search(each.content))}
        if answered:
            feedback = "A person marks this."
        elif exhibits:
            feedback = "This has not been answered. A person marks it."
        else:
            feedback = "No answer was found. A person marks this."
        return replace(
            without_tests(self.part.name, item, "unchecked", feedback, *self._for_staff(item)),
            criteria=item.exact_criteria,
            exhibits=exhibits,
            answered=answered,
            details=(*absent, *(f'It still says "{text}".' for text in sorted(left)), *cut),
        )

    def _for_staff(self, item: Item) -> list[str]:
        """What only the marker sees beside the answer, such as a mark scheme."""
        cells = self.part.reference_cells if self.part.is_notebook and not self.conditions.public else ()
        cell = next((each for each in cells if grade_id(each) == item.id), None)
        if not cell:
            return []
        model = [solved_source(cell)] * (role(cell) == "answer")
        return [
            *(f"Mark scheme:\n{text}" for text in mark_schemes(cell)),
            *(f"{MODEL_ANSWER}:\n{text}" for text in model),
        ]


def _figures(work: Work, item: Item, drawn: list[tuple[int | None, Exhibit]]) -> list[Exhibit]:
    """Those of its own cells. An item that names no answer is about the work as a whole."""
    if item.id in work.lines:
        return [each for line, each in drawn if line in work.lines[item.id]]
    return [] if item.answer else [each for _, each in drawn]


def _answer(work: Work, item: Item, absent: list[str]) -> Iterator[Exhibit]:
    """Made only as far as it is shown. `absent` gains a sentence for each place that holds nothing."""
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
    """A function, class, method or variable with the comments that touch it, even if it does not compile."""
    module, _, name = entry.partition("(")[0].strip().rpartition(":")
    sources = [work.helpers.get(module)] if module else [work.main, *work.helpers.values()]
    for source in {each.file: each for each in sources if each}.values():
        if rows := rows_of(source.text, outline(source.text), name):
            text = "\n".join(source.text.split("\n")[rows.start : rows.stop])
            _, first_line = in_cell(source.cells, rows.start + 1)
            yield Exhibit(kind="code", title=f"{name} in {source.file}", content=text, first_line=first_line)


def rows_of(text: str, blocks: list[Block], name: str) -> range:
    """Where `name` is written, counting from 0. `blocks` is the outline of `text`."""
    assigns = re.compile(rf"{re.escape(name)}\s*+(?::|=(?!=))")
    lines = [
        line
        for block in blocks
        if f"{block.name}.".startswith(f"{name}.")
        or (not block.scope.prefix and assigns.match(block.head.code))
        for line in block.lines
    ]
    if not lines:
        return range(0)
    rows, start, stop = text.split("\n"), lines[0].start, lines[-1].stop
    while start and rows[start - 1].lstrip().startswith("#"):
        start -= 1
    while stop < len(rows) and rows[stop].lstrip().startswith("#"):
        stop += 1
    return range(start, stop)


def _files(work: Work, pattern: str) -> Iterator[Exhibit]:
    seen = set()
    for path, data in sorted(work.handed_in.items()):
        # An LMS or a browser may have made "essay (1).pdf" of it.
        renamed = (names.plain(path), names.suffix(path)) == (names.plain(pattern), names.suffix(pattern))
        fits = fnmatchcase(f"/{path.lower()}", f"*/{pattern.lower()}") or (renamed and "/" not in pattern)
        if fits and not is_from_pack(path) and data not in seen:
            seen.add(data)
            yield from of_file(path, work.handed_in)


def is_from_pack(path: str) -> bool:
    """`pack` makes these anew each time, out of the work itself."""
    return names.base(path) == names.TEST_DOCUMENT or names.suffix(path) == "pyz"
