"""Coursework that is a notebook in nbgrader's format, marked by its test cells."""

from autograder.features import Feature

FEATURE = Feature(
    extension="autograder.notebook.child.cells:TestCellRunner",
    part="autograder.notebook.part:NotebookPart",
    search="autograder.notebook.finder:search_for_notebook",
    complete_program="autograder.notebook.program:with_visible_tests",
    suite="autograder.notebook.suite:CELLS",
    live_check="autograder.notebook.live.check:check_in_kernel",
    reviewer="autograder.notebook.reviewer:NotebookReviewer",
)
