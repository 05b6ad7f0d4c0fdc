"""`stubs`: writing each stub again from the markers in its solution."""

from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from autograder.authoring.leaks import listed
from autograder.authoring.leaks.markers import markers_left_in
from autograder.authoring.leaks.texts import sections_of
from autograder.course.layout import load_course
from autograder.course.part import Part
from autograder.course.stubs import BACKUP_SUFFIX
from autograder.course.toml import read_table
from autograder.errors import UserError
from autograder.files import holds, read_text, text_of, write_atomically


def stubs(name: str | None = None, *, course: Path | str | None = None) -> dict[Path, Path | None]:
    """Write the stubs.

    Give each one that changed, and where its last version is kept, since someone may have worked in it.
    """
    loaded = load_course(course)
    parts = loaded.parts(name) if name else [loaded.part(part_name) for part_name in loaded.part_names]
    wanted = [
        (part, path, text) for part in parts for path, text in generated_files(part, with_titles=True).items()
    ]
    if not wanted:
        if not any(part.has_code for part in parts):
            return {}
        read_text(parts[0].reference)  # This raises an error if the reference is missing.
        raise UserError(
            f"{parts[0].reference} has no markers. Put # BEGIN SOLUTION and # END SOLUTION in it."
        )
    texts = {path.relative_to(loaded.root).as_posix(): text for _, path, text in wanted}
    leaks = [
        leak
        for file, text in texts.items()
        for leak in markers_left_in(file, sections_of(file, text.encode()))
    ]
    if leaks:
        raise UserError(f"No stub was written, because a marker was not understood:{listed(leaks)}")
    changed: dict[Path, Path | None] = {}
    for part, path, text in wanted:
        old = path.read_bytes() if path.exists() else None
        if old is None or text_of(old).splitlines() != text.splitlines():
            changed[path] = None if old is None else _keep(old, part.secret / path.relative_to(part.public))
            write_atomically(path, text)
    return changed


def _keep(old: bytes, beside: Path) -> Path:
    """Save the old stub under the first name that holds nothing else, so that no earlier copy is lost."""
    names = (beside.name if number == 1 else f"{beside.name}.{number}" for number in count(1))
    backups = (beside.with_name(name + BACKUP_SUFFIX) for name in names)
    backup = next(path for path in backups if not path.exists() or holds(path, old))
    write_atomically(backup, old)
    return backup


def generated_files(part: Part, with_titles: bool = False) -> dict[Path, str]:
    """Give the text of the stubs and of a notebook's rubric.

    A rubric that is already right is left out, so that it keeps its comments.
    """
    path, table = part.public / "rubric.toml", part.generated_rubric(with_titles)
    if table is None or (path.exists() and read_table(path) == table):
        return part.generated_stubs
    return part.generated_stubs | {path: rubric_text(table)}


def rubric_text(table: dict[str, Any]) -> str:
    head = tomli_w.dumps({key: value for key, value in table.items() if key != "item"})
    # By itself, the library would put short items on one line each, where they are hard to add to.
    items = (tomli_w.dumps({"item": item}).replace("[item]", "[[item]]", 1) for item in table["item"])
    return "\n".join([head, *items])
