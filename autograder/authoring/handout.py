"""Which of a course's files go to students, and in what form."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from autograder.authoring.stubs import rubric_text
from autograder.course import given
from autograder.course.layout import Course
from autograder.course.part import Part
from autograder.course.toml import read_table
from autograder.errors import UserError
from autograder.files import files_under, read_text


class PublicFiles(NamedTuple):
    # Both fields name a file by its path in the course.
    files: dict[str, bytes]
    left_out: tuple[str, ...]


def public_files(course: Course, parts: Sequence[Part]) -> PublicFiles:
    notebooks = course.root / "notebooks"
    paths = [path for part in parts for path in files_under(part.public)]
    if lessons := list(filter(None, map(course.lesson_of, parts))):
        # A folder of the walkthrough that is named after another part belongs to that part's lesson.
        others = set(course.part_names) - {part.name for part in parts}
        shared = files_under(notebooks / "walkthrough")
        paths += lessons + [path for path in shared if path.relative_to(notebooks).parts[1] not in others]
    rubrics = [part.public / "rubric.toml" for part in parts]
    files, left_out = {}, []
    for path in paths:
        inside = path.relative_to(course.root).as_posix()
        if path.resolve() != path:
            raise UserError(
                f"{inside} is a link to {path.resolve()}, which may be secret, so it cannot be released. "
                "Remove it, or put a copy in its place."
            )
        if not (
            given.is_released(path, "")
            or any(path.is_relative_to(part.public) and part.releases(path) for part in parts)
        ):
            left_out.append(inside)
        elif path in rubrics:
            # The rubric is written afresh, since its comments are the staff's notes to each other.
            files[inside] = rubric_text(read_table(path)).encode()
        else:
            files[inside] = _without_outputs(path) if path.suffix == ".ipynb" else path.read_bytes()
    return PublicFiles(files, tuple(left_out))


def _without_outputs(path: Path) -> bytes:
    """Give the notebook without outputs.

    Staff may have run a lesson on the reference, and its outputs would show the answers.
    """
    try:
        notebook = json.loads(read_text(path))
        notebook["metadata"].pop("widgets", None)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is not a readable notebook. Open it in Jupyter and save it again.") from None
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
