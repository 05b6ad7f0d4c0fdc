"""Reading an otter master as an assignment of one notebook."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement

from autograder.course.libraries import installed_as
from autograder.errors import UserError
from autograder.files import read_text
from autograder.importing.drafts import DraftAssignment, DraftPart, Notebook, open_notebook
from autograder.importing.given import files_in, give
from autograder.importing.otter.blocks import NotUnderstood, Structure, has_questions, structure_of
from autograder.importing.otter.prompts import has_seed_line
from autograder.importing.otter.questions import TranslatedQuestion, outside_a_solution
from autograder.importing.otter.settings import AssignmentConfig, assignment_config
from autograder.importing.safety import refuse_if_unsafe
from autograder.source.ipython.kit_calls import without_kit
from autograder.source.ipython.otter_calls import otter_names
from autograder.source.notebook import Cell, read_notebook
from autograder.words import all_of, some_of

# These are for running otter itself.
_OTTERS_OWN = {"otter-grader", "okpy", "gradescope-utils"}


def is_master(path: Path) -> bool:
    with suppress(ValueError, UserError):
        return has_questions(read_notebook(read_text(path)))
    return False


def read_master(path: Path) -> DraftAssignment:
    master, cells = open_notebook(path)
    try:
        structure = structure_of(list(_without_otter(cells)))
        config = assignment_config(structure.configs, path.parent)
        seeding = _seeding(config, structure)
        translated, questions = _translated(structure, config, master)
    except NotUnderstood as mistake:
        raise UserError(f"{path}, {mistake}") from None
    if not any(cell.is_item for cell in translated):
        raise UserError(f"{path} has no question with tests, and none with `manual: true`.")
    metadata = {key: value for key, value in master["metadata"].items() if key != "otter"}
    reference = master | {"metadata": metadata | seeding, "cells": list(_saved(translated, master, config))}
    refuse_if_unsafe(path, reference, numbers=[cell.number for cell in translated])
    part = DraftPart(path, reference)
    _add_files(part, config)
    draft = DraftAssignment(config.name or path.stem, [part], decisions=list(_decisions(questions)))
    _add_libraries(draft, config, path.parent)
    return draft


def _without_otter(cells: list[Cell]) -> Iterator[Cell]:
    """Take out any calls of otter that the author wrote, since students have no otter."""
    names = otter_names("\n".join(cell.source for cell in cells if cell.kind == "code"))
    for cell in cells:
        source = without_kit(cell.source, names) if names and cell.kind == "code" else cell.source
        if source == cell.source:
            yield cell
        elif source.strip():
            yield replace(cell, source=source.strip("\n"))


def _translated(
    structure: Structure, config: AssignmentConfig, master: Notebook
) -> tuple[list[Cell], list[TranslatedQuestion]]:
    tags = [cell.get("metadata", {}).get("tags", ()) for cell in master["cells"]]
    included = {number for number, own in enumerate(tags, 1) if "otter_include" in own}
    cells: list[Cell] = []
    at_the_end: list[Cell] = []
    questions: dict[str, TranslatedQuestion] = {}
    for entry in structure.body:
        if isinstance(entry, Cell):
            cells.append(outside_a_solution(entry))
            continue
        question = TranslatedQuestion(entry, config, included)
        if not question.name or questions.setdefault(question.name, question) is not question:
            raise NotUnderstood(
                entry.opening, "its `name` is empty, or an earlier question has it. Rename it."
            )
        cells += question.cells
        (at_the_end if question.is_run_last else cells).extend(question.test_cells)
    return list(_with_answer_ids([*cells, *at_the_end])), list(questions.values())


def _with_answer_ids(cells: list[Cell]) -> Iterator[Cell]:
    """Name each answer after the item that follows it, so that a new question renames no other's answer."""
    for at, cell in enumerate(cells):
        if cell.role == "answer" and not cell.grade_id:
            item = next((other for other in cells[at:] if other.is_item), None)
            question = cell.nbgrader.get("part_of") or (item.grade_id.removesuffix("-1") if item else "last")
            taken = {other.grade_id for other in cells}
            names = (f"{question}-answer-{number}" for number in range(1, len(cells) + 1))
            name = next(name for name in names if name not in taken)
            cells[at] = replace(cell, nbgrader=cell.nbgrader | {"grade_id": name})
        yield cells[at]


def _saved(cells: list[Cell], master: Notebook, config: AssignmentConfig) -> Iterator[dict[str, Any]]:
    """Give the cells as a file has them. Each keeps its id, by which a copy from otter is known."""
    for place, cell in enumerate(cells, 1):
        original = master["cells"][cell.number - 1] if cell.number else {}
        metadata = {key: value for key, value in original.get("metadata", {}).items() if key != "nbgrader"}
        if cell.nbgrader:
            metadata["nbgrader"] = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
            metadata["nbgrader"] |= cell.nbgrader
        source = cell.source
        if config.seed and cell.kind == "code" and cell.role != "test":
            # The seed for marking is set before each cell, and must not be handed out.
            assignment = rf"(?m)^([ \t]*(?:### STUDENTS GET: *)?{config.seed.variable}) *(?::.*?)?=(?!=).*"
            source = re.sub(assignment, rf"\1 = {config.seed.student_value}", source)
        saved: dict[str, Any] = {
            "cell_type": cell.kind,
            "metadata": metadata,
            "source": source.splitlines(keepends=True),
        }
        if cell.kind == "code":
            saved |= {"execution_count": None, "outputs": []}
        elif cell.attachments:
            saved["attachments"] = cell.attachments
        # Cells have had ids since format 4.5, and must not have them in an older one.
        if master.get("nbformat_minor", 0) >= 5:
            saved["id"] = cell.id or re.sub(r"[^\w-]", "", cell.grade_id, flags=re.ASCII)[:50] + f"-{place}"
        yield saved


def _seeding(config: AssignmentConfig, structure: Structure) -> dict[str, Any]:
    """Give the metadata that has a seed set before each cell when work is marked."""
    if config.seed:
        return {"deckmark": {"seed": config.seed.autograder_value, "seed_variable": config.seed.variable}}
    if config.generate.seed is not None:
        return {"deckmark": {"seed": config.generate.seed, "seed_variable": config.generate.seed_variable}}
    questions = [entry for entry in structure.body if not isinstance(entry, Cell)]
    cells = (cell for question in questions for block, cell in question.cells if block)
    if seeded := next(filter(has_seed_line, cells), None):
        raise NotUnderstood(seeded, "it has a # SEED line, but no seed is set. Add `generate: {seed: 42}`.")
    return {}


def _add_files(part: DraftPart, config: AssignmentConfig) -> None:
    secret: dict[str, Path] = {}
    for folder, names in (("hidden/", config.autograder_files), ("", config.student_files)):
        listed = DraftPart(part.source, part.reference)
        give(listed, _listed(names, part.source))
        secret |= {folder + name: file for name, file in (listed.public | listed.secret).items()}
    # A folder that students get may hold a secret file, which goes out only if it is listed by name too.
    kept_back = set(secret.values()) - {part.source.parent / name for name in config.files}
    give(part, (file for file in _listed(config.files, part.source) if file not in kept_back))
    part.secret |= secret


def _listed(names: Iterable[str], master: Path) -> Iterator[Path]:
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{master} lists {name}, which is outside its folder. Put a copy in that folder.")
        yield from (file for file in files_in(master.parent / name) if file != master)


def _add_libraries(draft: DraftAssignment, config: AssignmentConfig, folder: Path) -> None:
    """List the master's libraries by name alone, since students get the versions that staff have."""
    lines = config.requirements
    if isinstance(lines, str):
        lines = tuple(read_text(folder / lines).split("\n"))
    lacking: list[str] = []
    for line in filter(None, (line.partition("#")[0].strip() for line in lines)):
        try:
            name = Requirement(line).name
        except InvalidRequirement:
            name = line
        if name not in _OTTERS_OWN:
            (draft.requires if re.fullmatch(r"[\w.-]+", name) and installed_as(name) else lacking).append(
                name
            )
    if lacking:
        draft.decisions.append(
            f"The master requires what is not installed here: {all_of(lacking)}. If students need that, "
            "install it and import again."
        )


def _decisions(questions: list[TranslatedQuestion]) -> Iterator[str]:
    if unpaid := [question.name for question in questions if question.manual_points == 0]:
        yield (
            f"A person marks {some_of(unpaid)}, for 0 marks. To change that, give each its `points` in the "
            "master, in a question without tests, and import again."
        )
    if unmarked := [question.name for question in questions if question.is_unmarked]:
        yield f"Nothing marks {some_of(unmarked)}, so those points are left out. Add tests or `manual: true`."
