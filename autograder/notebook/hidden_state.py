"""Telling a student where the notebook on their screen and a fresh run of it disagree.

A kernel remembers cells that have since been changed, deleted or run out of order. The saved file holds what
the student last saw: the outputs of each test cell, and of each `check_question`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from autograder.intake.records import Work
from autograder.marking.results import ItemResult
from autograder.marking.seams import Marked, Reviewer
from autograder.notebook.checks import questions_checked_by
from autograder.source.file import Note
from autograder.source.notebook import Cell
from autograder.words import all_of

# Every course loads this module, and one without notebooks should not wait for the rest of this folder.
if TYPE_CHECKING:
    from autograder.notebook.part import NotebookPart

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


class HiddenState(Reviewer):
    def review(self, work: Work, marked: Marked) -> None:
        if not (self.public and self.part.is_notebook and work.main):
            return
        # A test cell passes on the screen even if the answer breaks one of its item's rules.
        with_rules = {item.id for item in self.part.items if item.forbidden or item.required}
        seen = [(result, self._last_seen(work, result)) for result in marked.items]
        on_screen = [
            result.id
            for result, passed in seen
            if passed and result.status in _FAILING and result.id not in with_rules
        ]
        when_fresh = [result.id for result, passed in seen if passed is False and result.status == "passed"]
        for text, questions in ((_ONLY_ON_SCREEN, on_screen), (_ONLY_WHEN_FRESH, when_fresh)):
            if questions:
                marked.notes.append(Note(text=text.format(all_of(questions)), file=work.main.file))

    def _last_seen(self, work: Work, result: ItemResult) -> bool | None:
        """Say whether the question passed, or give None if its answer has been run since any test."""
        outline = cast("NotebookPart", self.part).outline(public=True)
        if result.id not in outline.tests:
            return None
        answers = [cell for name in outline.tested_by(result.id) for cell in work.answers.get(name, ())]
        answered_at = max((cell.run_number for cell in answers), default=0)
        test = outline.cells[outline.tests[result.id]]
        # Numbers start again when the kernel does, so they cannot tell whether a test or its check was later.
        for verdicts in (_said_by_checks(test, work.cells), _shown_by_test(test, work.cells)):
            run_number, passed = max(verdicts, default=(0, False))
            if run_number > answered_at:
                return passed
        return None


def _said_by_checks(test: Cell, cells: Sequence[Cell]) -> Iterator[tuple[int, bool]]:
    """Give each verdict of `check_question`, after the number of the run that gave it."""
    said = re.compile(rf"^{re.escape(test.grade_id)}: (passed|failed|missing|not written)\.", re.MULTILINE)
    for cell in cells:
        if test.grade_id in questions_checked_by(cell):
            texts = [output.get("text") for output in cell.outputs if isinstance(output, dict)]
            printed = "".join("".join(map(str, text)) for text in texts if isinstance(text, str | list))
            yield from ((cell.run_number, word == "passed") for word in said.findall(printed))


def _shown_by_test(test: Cell, cells: Sequence[Cell]) -> Iterator[tuple[int, bool]]:
    for cell in cells:
        kinds = [output.get("output_type") for output in cell.outputs if isinstance(output, dict)]
        # A last line's value may be the cell's mark, so such a cell says nothing here.
        if cell.source.strip() == test.source.strip() and "execute_result" not in kinds:
            yield cell.run_number, "error" not in kinds
