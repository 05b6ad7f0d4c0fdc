"""The start notebook, from which a student reaches the task, their file, the lesson and the check."""

import json
from collections.abc import Iterable, Mapping

from autograder.course.layout import Course
from autograder.reports.pages import render

START = "start-here.ipynb"
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def start_notebook(course: Course, names: Iterable[str]) -> bytes:
    """Make the start notebook for these assignments."""
    cells: list[dict[str, object]] = []
    for name in names:
        parts = course.parts(name)
        lessons = [part.name for part in parts if course.lesson_of(part)]
        text = render("start-here.md", name=name, title=course.settings.title, parts=parts, lessons=lessons)
        code = f"from autograder import check_panel\n\ncheck_panel({json.dumps(name)})"
        cells.append({"cell_type": "markdown", "source": text.strip()})
        cells.append({"cell_type": "code", "source": code, "outputs": [], "execution_count": None})
    return (json.dumps(notebook_of(cells), indent=1, ensure_ascii=False) + "\n").encode()


def notebook_of(cells: Iterable[Mapping[str, object]]) -> dict[str, object]:
    cells = [{**cell, "id": f"start-{at}", "metadata": {}} for at, cell in enumerate(cells)]
    return {"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}
