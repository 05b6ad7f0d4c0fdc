"""What has been read from another grader's files, before any of it is written to the course."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.files import read_text
from autograder.source.notebook import Cell, read_notebook

# This is a notebook as its file has it.
Notebook = dict[str, Any]


@dataclass
class DraftPart:
    """One notebook with graded cells, and its files."""

    source: Path
    reference: Notebook
    # These go to coursework/ and to solutions/, by their paths in the part's folder there.
    public: dict[str, Path] = field(default_factory=dict)
    secret: dict[str, Path] = field(default_factory=dict)


@dataclass
class DraftAssignment:
    """One assignment."""

    name: str
    parts: list[DraftPart] = field(default_factory=list)
    requires: list[str] = field(default_factory=list)
    # Each says what staff must look at, and what they can do.
    decisions: list[str] = field(default_factory=list)


def open_notebook(path: Path) -> tuple[Notebook, list[Cell]]:
    text = read_text(path)
    try:
        cells, notebook = read_notebook(text), json.loads(text)
        metadata = notebook["metadata"]
        language = metadata.get("kernelspec", {}).get("language") or "python"
    except (ValueError, KeyError, AttributeError):
        raise UserError(f"{path} is not a readable notebook. Open it in Jupyter and save it again.") from None
    if notebook["nbformat"] != 4:
        raise UserError(f"{path} is in an old format. Open it in Jupyter and save it again.")
    if not str(language).lower().startswith(("python", "ipython")):
        raise UserError(f"{path} is in {language}. Only notebooks in Python can be marked.")
    return notebook, cells


def notebook_text(notebook: Notebook) -> str:
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
