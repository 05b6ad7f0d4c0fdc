"""What shows where the questions are in a notebook that a student began under otter.

Its cells have no `grade_id`, and it has no test cells. Each question ends in `grader.check("q1")` or, if a
person marks it, in a comment that is put above the next Markdown.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from autograder.course.settings import as_name
from autograder.source.ipython.kit_calls import only_calls_the_kit
from autograder.source.ipython.otter_calls import questions_checked
from autograder.source.notebook import Cell

_END = "<!-- END QUESTION -->"
_ADDED_TO_PROSE = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->|^_Points:_ [\d.]+$", re.MULTILINE)


def as_written(cell: Cell) -> str:
    """Give the cell's text without what otter adds to a question."""
    return (_ADDED_TO_PROSE.sub("", cell.source) if cell.kind == "markdown" else cell.source).strip()


def within_the_question(cells: Iterable[Cell]) -> list[Cell]:
    """Give those of the cells below an answer that stand above the end of its question."""
    return list(takewhile(lambda cell: not cell.source.lstrip().startswith(_END), cells))


def tests_checked(course: Sequence[Cell], cell: Cell) -> list[int]:
    """Give the places of the test cells that this cell's `grader.check` ran.

    `import` names a question's one test cell after it, and its several "q1-1", "q1-2" and so on.
    """
    questions = questions_checked(cell.source) if cell.kind == "code" else []
    if not (questions and only_calls_the_kit(cell.source)):
        return []
    name = as_name(questions[0])
    tests = {at: model.grade_id for at, model in enumerate(course) if model.role == "test"}
    only = [at for at, test in tests.items() if test == name]
    return only or [at for at, test in tests.items() if re.fullmatch(rf"{re.escape(name)}-\d+", test)]
