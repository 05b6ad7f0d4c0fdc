"""Reading an nbgrader assignment. Its cells are already ours, so little has to change."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from autograder.errors import UserError
from autograder.files import read_text
from autograder.importing.drafts import DraftAssignment, DraftPart, Notebook, open_notebook
from autograder.importing.given import files_in, files_named_by, give
from autograder.importing.nbgrader_config import NbgraderConfig
from autograder.importing.safety import refuse_if_unsafe
from autograder.source.notebook import Cell

_HIDES_SOMETHING = ("BEGIN SOLUTION", "BEGIN HIDDEN", "BEGIN MARK SCHEME")


def read_assignment(folder: Path, notebooks: Sequence[Path], config: NbgraderConfig) -> DraftAssignment:
    """Read a folder. Each of its `notebooks` with a graded cell is a part, and gets all the other files."""
    draft = DraftAssignment(folder.name)
    files = []
    for file in files_in(folder, config.ignored):
        if not any(fnmatch(file.name, pattern) for pattern in config.included):
            continue
        cells = open_notebook(file)[1] if file.suffix == ".ipynb" else []
        if file in notebooks and any(cell.is_item for cell in cells):
            draft.parts.append(_part(file, config))
        elif any(_has_a_secret(cell, config) for cell in cells):
            why = "has no graded cell" if file.parent == folder else "is in a subfolder"
            draft.decisions.append(
                f"{file.relative_to(folder)} is left out, since it holds answers but {why}. If students need "
                "it, give them a copy without the answers."
            )
        else:
            files.append(file)
    if not draft.parts:
        raise UserError(f"No notebook in {folder} has a graded cell.")
    _give_to_each_part(draft, files, config)
    return draft


def has_graded_cells(path: Path) -> bool:
    with suppress(UserError):
        return any(cell.is_item for cell in open_notebook(path)[1])
    return False


def read_lone_notebook(path: Path, config: NbgraderConfig) -> DraftAssignment:
    cells = open_notebook(path)[1]
    if not any(cell.is_item for cell in cells):
        raise UserError(f"{path} has neither nbgrader's graded cells nor otter's questions.")
    draft = DraftAssignment(path.stem, [_part(path, config)])
    text = "\n".join(cell.source for cell in cells)
    _give_to_each_part(draft, files_named_by(text, path.parent, config.ignored), config)
    return draft


def _give_to_each_part(draft: DraftAssignment, files: list[Path], config: NbgraderConfig) -> None:
    modules = [file for file in files if file.suffix == ".py" and file.is_file()]
    marked = [file for file in modules if any(word in read_text(file) for word in config.markers)]
    draft.decisions += [
        f"{file.name} is left out, since the course's own delimiters hide nothing in a module. "
        "If students need it, write # BEGIN SOLUTION and # END SOLUTION there."
        for file in marked
    ]
    for part in draft.parts:
        give(part, (file for file in files if file not in marked))


def _has_a_secret(cell: Cell, config: NbgraderConfig) -> bool:
    return cell.role == "answer" or any(word in cell.source for word in (*_HIDES_SOMETHING, *config.markers))


def _part(path: Path, config: NbgraderConfig) -> DraftPart:
    notebook = _with_our_markers(path, config)
    # This comes before the header is added, so that a message numbers the cells as their author does.
    refuse_if_unsafe(path, notebook)
    header, footer = (_cells_to_add(key, notebook, config) for key in ("header", "footer"))
    return DraftPart(path, notebook | {"cells": [*header, *notebook["cells"], *footer]})


def _with_our_markers(path: Path, config: NbgraderConfig) -> Notebook:
    notebook, cells = open_notebook(path)
    # The longest come first, since one may begin with another.
    delimiters = "|".join(map(re.escape, sorted(config.markers, key=len, reverse=True)))
    for cell, saved in zip(cells, notebook["cells"], strict=True):
        if delimiters and re.search(delimiters, cell.source):
            source = re.sub(
                rf"(?m)^([ \t]*).*?({delimiters}).*",
                lambda found: f"{found[1]}### {config.markers[found[2]]}",
                cell.source,
            )
            saved["source"] = source.splitlines(keepends=True)
    return notebook


def _cells_to_add(key: str, notebook: Notebook, config: NbgraderConfig) -> list[dict[str, object]]:
    if not (path := config.notebook_for(key)):
        return []
    cells: list[dict[str, object]] = _with_our_markers(path, config)["cells"]
    for number, cell in enumerate(cells, 1):
        # Cells have had ids since format 4.5, and must not have them in an older one.
        cell.pop("id", None)
        if notebook.get("nbformat_minor", 0) >= 5:
            cell["id"] = f"{key}-{number}"
    return cells
