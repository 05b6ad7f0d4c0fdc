"""`check_question`: one question's public tests, from inside the student's notebook."""

import sys
from pathlib import Path

from autograder.course.layout import Course, load_course
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.grading.pool import mark_in_worker
from autograder.intake.own_folder import own_submission
from autograder.intake.work import find_work
from autograder.reports.terminal import Screen, question_text
from autograder.source.notebook import Cell


def check_question(question: str, part: str | None = None, *, course: Path | str | None = None) -> None:
    """Print how the saved work does on one item. By default, `part` is the one whose folder this is."""
    loaded = load_course(course)
    chosen = _part_with(question, loaded, part)
    submission = own_submission(loaded, chosen.name)
    result = mark_in_worker(loaded, chosen.name, submission, public=True)
    if not _is_saved(find_work(submission, chosen).cells):
        print("The last cell that you ran is not in the saved file. Save the notebook, then check again.\n")
    print(question_text(result, question, Screen()))


def _part_with(question: str, course: Course, name: str | None) -> Part:
    here = Path.cwd().name
    if name:
        names = [name]
    elif here in course.part_names:
        names = [here]
    else:
        names = list(course.part_names)
    parts = [part for name in names for part in course.parts(name)]
    found = [part for part in parts if any(item.id == question for item in part.items)]
    if len(found) > 1:
        raise UserError(f"Several parts have a question {question}. Name one too, such as {found[0].name!r}.")
    if not found:
        known = ", ".join(item.id for part in parts for item in part.items)
        raise UserError(f"There is no question {question!r}. Choose from: {known}.")
    return found[0]


def _is_saved(cells: tuple[Cell, ...]) -> bool:
    """Say whether the last cell that was run is in the saved file.

    Jupyter tells a kernel nothing of the file, but the kernel knows what it has run.
    """
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    ran = shell.history_manager.input_hist_raw if shell else []
    others = [text.strip() for text in ran if text.strip() and "check_question" not in text]
    return not (cells and others) or others[-1] in {cell.source.strip() for cell in cells}
