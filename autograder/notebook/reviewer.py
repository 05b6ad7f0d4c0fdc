"""What is added to a notebook's results once every item has its mark."""

from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from autograder.intake.records import Work
from autograder.marking.seams import Marked, Reviewer
from autograder.notebook.remarks import on_passing

# Every course loads this module, and one without notebooks should not wait for the rest of this folder.
if TYPE_CHECKING:
    from autograder.notebook.part import NotebookPart


class NotebookReviewer(Reviewer):
    def review(self, work: Work, marked: Marked) -> None:
        if not (self.part.is_notebook and work.main):
            return
        part = cast("NotebookPart", self.part)
        outline = part.outline(self.public)
        for at, result in enumerate(marked.items):
            has_passed = result.status == "passed" and result.id in outline.tests
            if has_passed and (remark := on_passing(outline.cells[outline.tests[result.id]].source)):
                marked.items[at] = replace(result, details=(*result.details, remark))
        if self.public:
            from autograder.notebook.hidden_state import hidden_state_notes

            marked.notes += hidden_state_notes(part, work, marked.items)
