"""Choosing the student's file for each module that a part asks for, where several could be it."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from autograder.course.part import Part
from autograder.intake import names
from autograder.intake.candidates import Candidate, mentioning
from autograder.source.file import Note
from autograder.source.imports import imported_modules
from autograder.words import some_of

RULE = (
    "a file with work in it, then the right name, then the most functions written, then the nearest the top"
)

Measure = Callable[[Candidate], int]


@lru_cache(maxsize=64)
def as_candidate(source: str) -> Candidate:
    return Candidate("", [source])


class Wanted:
    """One module that a part asks for, and the files that could be it, the best first."""

    def __init__(self, part: Part, module: str, candidates: list[Candidate]) -> None:
        self.part, self.module, self.file = part, module, part.modules[module]
        self._owned, self._stub = part.owned_in(module), as_candidate(part.stub_sources[module])
        named = [candidate for candidate in candidates if self._has_its_name(candidate)]
        others = [
            candidate
            for candidate in candidates
            if candidate not in named and not self._is_something_else(candidate)
        ]
        if self._owned:
            others = self._defining(others)
        elif named:
            others = []
        else:
            others = self._programs(others)
        self.ranked = rank(named + others, self.file, self._fit, self.work)

    def work(self, file: Candidate) -> int:
        if not self._owned:
            return int(file.text.strip() not in ("", self._stub.text.strip()))
        # An item can own a whole class.
        return sum(
            name in self._owned or name.partition(".")[0] in self._owned for name in file.written(self._stub)
        )

    def in_its_place(self, home: str) -> Candidate:
        """Give the stub in place of a missing file, so that the other modules can still be imported."""
        file = Candidate(home + self.file, [self._stub.text])
        if self._owned or names.stem(self.file) != "__init__":
            file.notes = (Note(text=f"There is no {self.file}, so the stub stood in for it.", review=True),)
        return file

    def _fit(self, file: Candidate) -> int:
        """Score the file's path: 2 for the right name, and one more for each folder that matches."""
        wanted, steps = _steps(self.file), _steps(file.path)
        if steps[-1] != wanted[-1]:
            return int(wanted[-1] in steps[-1])
        return 1 + sum(steps[-count:] == wanted[-count:] for count in range(1, len(wanted) + 1))

    def _has_its_name(self, file: Candidate) -> bool:
        is_source = names.suffix(file.path) not in ("txt", "") or ".py" in file.path.lower()
        fits = self._fit(file)
        # Two packages may each have a module of one name, and all have an `__init__`.
        twins = [path for path in self.part.modules.values() if _steps(path)[-1] == _steps(self.file)[-1]]
        alone = len(twins) == 1 and names.stem(self.file) != "__init__"
        return is_source and not file.from_notebook and fits >= (2 if alone else 1 + len(_steps(self.file)))

    def _is_something_else(self, file: Candidate) -> bool:
        siblings = {_steps(path)[-1] for path in self.part.modules.values() if path != self.file}
        return (
            names.is_test_name(file.path, self.part.name)
            or is_for_another_part(file.path, self.part)
            or _steps(file.path)[-1] in siblings - {_steps(self.file)[-1]}
        )

    def _defining(self, files: list[Candidate]) -> list[Candidate]:
        words = {name.partition(".")[0] for name in self._owned}
        return [
            file
            for file in mentioning(files, words)
            if self._owned & file.defined(self._stub) or not file.comparable
        ]

    def _programs(self, files: list[Candidate]) -> list[Candidate]:
        """Give the Python files that are nobody's helper. A whole program has no names to be known by."""
        if self.module != self.part.name or names.stem(self.file) == "__init__":
            return []
        python = [file for file in files if file.from_notebook or ".py" in names.base(file.path).lower()]
        imported = {
            name.rpartition(".")[2].lower() for file in python for name in imported_modules(file.text)
        }
        taken = imported | {names.plain(name) for name in self.part.given_files} - {self.module.lower()}
        free = [file for file in python if names.plain(file.path) not in taken]
        return sorted(free, key=lambda file: -_likeness(file.path, self.module))


def _likeness(path: str, module: str) -> float:
    return SequenceMatcher(None, names.plain(path)[:100], module.lower()).ratio()


def _steps(path: str) -> list[str]:
    return [names.plain(step) for step in path.split("/")]


def rank(files: list[Candidate], expected: str, fit: Measure, work: Measure) -> list[Candidate]:
    """Sort the files by RULE, the best first. The sort is stable, and they come by depth and then by name."""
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
    """Give the notes about the file that was picked."""
    best = ranked[0]
    rivals = [
        file.path
        for file in ranked[1:]
        if (file.text.strip() != best.text.strip() or _prose(file) != _prose(best))
        and file not in helpers
        and not best.path.startswith(f"{file.path}/")  # The notebook that wrote it is no rival.
        and (work(file) or not file.comparable)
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
    if is_named_for(path, part):
        return False
    coursework = part.public.parent
    if names.suffix(path) == "ipynb" and any(
        names.is_called(path, stub.stem)
        for stub in coursework.glob("*/*.ipynb")
        if stub.parent != part.public
    ):
        return True
    name = re.sub(r"^tests?_?|_?tests?$", "", names.plain(path))
    return name != part.name.lower() and name.isidentifier() and name[:100] in _part_names(coursework)


def is_named_for(path: str, part: Part) -> bool:
    """Say whether the file or folder has the part's name, or that of its notebook."""
    return names.is_called(path, part.name) or (part.is_notebook and names.is_called(path, part.stub.stem))


def _part_names(coursework: Path) -> set[str]:
    return {rubric.parent.name.lower() for rubric in coursework.glob("*/rubric.toml")}
