"""Telling a student where the notebook on their screen and a fresh run of it disagree.

A kernel remembers cells that have since been changed, deleted or run out of order. The saved file holds what
the student last saw: the outputs of each test cell, and of each `check_question`.
"""

import re
from collections.abc import Iterator, Sequence

from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.marking.results import ItemResult
from autograder.notebook.checks import questions_checked_by
from autograder.notebook.part import NotebookPart
from autograder.source.file import Note
from autograder.source.notebook import Cell
from autograder.words import all_of

_FAILING = ("failed", "missing", "unwritten", "syntax", "signature")
_ONLY_ON_SCREEN = (
    "Your notebook shows {} as passed, but a fresh run of the saved file does not, and that is how it is "
    "marked. The usual cause is hidden state: the kernel remembers a cell that you have since changed or "
    "deleted, or that you ran out of order. Restart the kernel and run all cells, to see what the grader "
    "sees."
)
_ONLY_WHEN_FRESH = (
    "Your notebook shows {} as failed, but a fresh run of the saved file passes, and that is how it is "
    "marked. The cause may be hidden state, which goes when you restart the kernel and run all cells."
)


def hidden_state_notes(part: NotebookPart, work: Work, results: Sequence[ItemResult]) -> list[Note]:
    assert work.main
    items = {item.id: item for item in part.items}
    on_screen, when_fresh = [], []
    for result in results:
        item = items[result.id]
        passed = _last_seen(part, work, item)
        # A test cell passes on the screen even if the answer breaks one of its item's rules.
        if passed and result.status in _FAILING and not (item.forbidden or item.required):
            on_screen.append(item.label)
        elif passed is False and result.status == "passed":
            when_fresh.append(item.label)
    return [
        Note(text=text.format(all_of(questions)), file=work.main.file)
        for text, questions in ((_ONLY_ON_SCREEN, on_screen), (_ONLY_WHEN_FRESH, when_fresh))
        if questions
    ]


def _last_seen(part: NotebookPart, work: Work, item: Item) -> bool | None:
    """Say whether the question passed, or give None if its answer has been run since any test."""
    outline = part.outline(public=True)
    if item.id not in outline.tests:
        return None
    answers = [cell for name in outline.tested_by(item.id) for cell in work.answers.get(name, ())]
    answered_at = max((cell.run_number for cell in answers), default=0)
    test = outline.cells[outline.tests[item.id]]
    # Numbers start again when the kernel does, so they cannot tell whether a test or its check was later.
    for verdicts in (_said_by_checks(item, work.cells), _shown_by_test(test, work.cells)):
        run_number, passed = max(verdicts, default=(0, False))
        if run_number > answered_at:
            return passed
    return None


def _said_by_checks(item: Item, cells: Sequence[Cell]) -> Iterator[tuple[int, bool]]:
    """Give each verdict of `check_question`, after the number of the run that gave it."""
    said = re.compile(rf"^{re.escape(item.label)}: (passed|failed|missing|not written)\.", re.MULTILINE)
    for cell in cells:
        if item.id in questions_checked_by(cell):
            texts = [output.get("text") for output in cell.outputs if isinstance(output, dict)]
            printed = "".join("".join(map(str, text)) for text in texts if isinstance(text, str | list))
            yield from ((cell.run_number, word == "passed") for word in said.findall(printed))


def _shown_by_test(test: Cell, cells: Sequence[Cell]) -> Iterator[tuple[int, bool]]:
    for cell in cells:
        kinds = [output.get("output_type") for output in cell.outputs if isinstance(output, dict)]
        # A last line's value may be the cell's mark, so such a cell says nothing here.
        if cell.source.strip() == test.source.strip() and "execute_result" not in kinds:
            yield cell.run_number, "error" not in kinds
