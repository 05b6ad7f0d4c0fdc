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

# Every course loads this module, and one without notebooks should not wait for the rest of this folder.
if TYPE_CHECKING:
    from autograder.notebook.part import NotebookPart

_FAILING = ("failed", "missing", "unwritten", "syntax", "signature")
_ONLY_ON_SCREEN = (
    "passed in your notebook, but fails in a fresh run of the saved file, which is how it is marked. That is "
    "usually hidden state: the kernel remembers a cell that you have since changed or deleted, or that you "
    "ran out of order."
)
_ONLY_WHEN_FRESH = (
    "failed in your notebook, but passes in a fresh run of the saved file, which is how it is marked. That "
    "is usually hidden state: the kernel holds an old value."
)
_RESTART = "Restart the kernel and run all cells, to see what the grader sees."


class HiddenState(Reviewer):
    def review(self, work: Work, marked: Marked) -> None:
        if not (self.public and self.part.is_notebook and work.main):
            return
        # A test cell passes on the screen even if the answer breaks one of its item's rules.
        with_rules = {item.id for item in self.part.items if item.forbidden or item.required}
        for result in marked.items:
            passed_on_screen = self._last_seen(work, result)
            if passed_on_screen and result.status in _FAILING and result.id not in with_rules:
                text = _ONLY_ON_SCREEN
            elif passed_on_screen is False and result.status == "passed":
                text = _ONLY_WHEN_FRESH
            else:
                continue
            marked.notes.append(Note(text=f"{result.id} {text} {_RESTART}", file=work.main.file))

    def _last_seen(self, work: Work, result: ItemResult) -> bool | None:
        """Say whether the question passed, or give None if its answer has been run since any test."""
        outline = cast("NotebookPart", self.part).outline(public=True)
        if result.id not in outline.tests:
            return None
        answers = [cell for name in outline.tested_by(result.id) for cell in work.answers.get(name, ())]
        answered_at = max((cell.run_number for cell in answers), default=0)
        test = outline.cells[outline.tests[result.id]]
        run_number, passed = max(_verdicts(test, work.cells), default=(0, False))
        return passed if run_number > answered_at else None


def _verdicts(test: Cell, cells: Sequence[Cell]) -> Iterator[tuple[int, bool]]:
    """Give each verdict on the test that the notebook shows, after the number of the run that gave it."""
    said = re.compile(rf"^{re.escape(test.grade_id)}: (passed|failed|missing|not written)\.", re.MULTILINE)
    for cell in cells:
        outputs = [output for output in cell.outputs if isinstance(output, dict)]
        kinds = [output.get("output_type") for output in outputs]
        # A last line's value may be the cell's mark, so such a cell says nothing here.
        if cell.source.strip() == test.source.strip() and "execute_result" not in kinds:
            yield cell.run_number, "error" not in kinds
        if test.grade_id in questions_checked_by(cell):
            texts = [output.get("text") for output in outputs]
            printed = "".join("".join(map(str, text)) for text in texts if isinstance(text, str | list))
            yield from ((cell.run_number, word == "passed") for word in said.findall(printed))
