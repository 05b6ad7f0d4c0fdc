"""Items that a person marks. The grader finds the answer and puts it in front of them, and gives no score."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain

from msgspec.structs import replace

from autograder.course.rubric import Item
from autograder.intake import names
from autograder.intake.names import is_from_pack
from autograder.intake.records import Work
from autograder.kinds.manual.exhibits import of_cells, of_file
from autograder.marking.exhibits import within_limits
from autograder.marking.results import NOT_FOUND, Exhibit, ItemResult, without_tests
from autograder.marking.seams import Marked, PartMarker
from autograder.source.file import in_cell
from autograder.source.outline import outline, rows_of

# What a stub has in place of an answer, and what running that leaves.
_PLACEHOLDER = re.compile(
    r"YOUR ANSWER HERE|(?:# )?YOUR CODE HERE|raise NotImplementedError(?:\(\))?|\ANotImplementedError: \Z"
)


class ManualMarker(PartMarker):
    def mark(self, work: Work, items: list[Item]) -> Marked:
        illustrators = self.conditions.illustrators
        drawn = [
            shown for illustrator in illustrators for shown in illustrator.top_level_exhibits(self.part, work)
        ]
        return Marked([self._result(work, item, _figures(work, item, drawn)) for item in items])

    def _result(self, work: Work, item: Item, figures: list[Exhibit]) -> ItemResult:
        absent: list[str] = []
        exhibits, cut = within_limits(chain(_answer(work, item, absent), figures))
        answered = any(_PLACEHOLDER.sub("", exhibit.content).strip() for exhibit in exhibits)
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
    for source in {source.file: source for source in sources if source}.values():
        if rows := rows_of(source.text, outline(source.text), name):
            text = "\n".join(source.text.split("\n")[rows.start : rows.stop])
            _, first_line = in_cell(source.cells, rows.start + 1)
            yield Exhibit(kind="code", title=f"{name} in {source.file}", content=text, first_line=first_line)


def _files(work: Work, pattern: str) -> Iterator[Exhibit]:
    seen = set()
    for path, data in sorted(work.handed_in.items()):
        # An LMS or a browser may have made "essay (1).pdf" of it.
        renamed = (names.plain(path), names.suffix(path)) == (names.plain(pattern), names.suffix(pattern))
        fits = fnmatchcase(f"/{path.lower()}", f"*/{pattern.lower()}") or (renamed and "/" not in pattern)
        if fits and not is_from_pack(path) and data not in seen:
            seen.add(data)
            yield from of_file(path, work.handed_in)
