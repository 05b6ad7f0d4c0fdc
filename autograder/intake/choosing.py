"""Choosing among several files that could be the one that a part asks for."""

import re
from collections.abc import Callable
from pathlib import Path

from autograder.course.part import Part
from autograder.intake import names
from autograder.intake.candidates import Candidate
from autograder.source.file import Note
from autograder.words import some_of

RULE = (
    "a file with work in it, then the right name, then the most functions written, then the nearest the top"
)

Measure = Callable[[Candidate], int]


def rank(files: list[Candidate], expected: str, fit: Measure, work: Measure) -> list[Candidate]:
    """Best first, by RULE. The sort is stable, and candidates come by depth and then by name."""
    if len(files) < 2:
        return files

    def merit(file: Candidate) -> tuple[int, ...]:
        count = work(file)
        loose = ".zip/" not in file.path.lower() and not file.from_notebook
        return bool(count), fit(file), loose, count, names.base(file.path) == names.base(expected)

    return sorted(files, key=merit, reverse=True)


def choice_notes(
    ranked: list[Candidate], expected: str, work: Measure, helpers: list[Candidate]
) -> list[Note]:
    """What there is to say about the file that was picked."""
    best = ranked[0]
    rivals = [
        each.path
        for each in ranked[1:]
        if (each.text.strip() != best.text.strip() or _prose(each) != _prose(best))
        and each not in helpers
        and not best.path.startswith(f"{each.path}/")  # The notebook that wrote it.
        and (work(each) or not each.comparable)
    ]
    if rivals:
        text = (
            f"{best.path} was used as {expected}, but it could also be {some_of(rivals)}. The rule: {RULE}."
        )
        return [Note(text=text, file=best.path, review=True)]
    if best.from_notebook and not expected.endswith(".ipynb"):
        text = f"The code in {best.path} was used as {expected}."
    elif names.base(best.path) != names.base(expected):
        text = f"{best.path} was used as {expected}."
    else:
        return []
    return [Note(text=text, file=best.path)]


def _prose(file: Candidate) -> list[str]:
    return [cell.source for cell in file.notebook if cell.kind != "code" and cell.nbgrader.get("solution")]


def is_for_another_part(path: str, part: Part) -> bool:
    name = re.sub(r"^tests?_?|_?tests?$", "", names.plain(path))
    return name != part.name.lower() and name.isidentifier() and name[:100] in _part_names(part.public.parent)


def _part_names(coursework: Path) -> set[str]:
    return {rubric.parent.name.lower() for rubric in coursework.glob("*/rubric.toml")}
