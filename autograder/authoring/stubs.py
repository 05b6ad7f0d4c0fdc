"""`stubs`: writing each stub again from the markers in its solution."""

from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from autograder.authoring.leaks import listed
from autograder.authoring.leaks.markers import markers_left_in
from autograder.authoring.leaks.texts import sections_of
from autograder.course.layout import Course, load_course, load_own_course
from autograder.course.part import Part
from autograder.course.stubs import BACKUP_SUFFIX
from autograder.course.toml import read_table
from autograder.errors import UserError
from autograder.files import holds, in_words, read_text, text_of, write_atomically

# This gives each stub that changed, and where its last version is kept.
Changed = dict[Path, Path | None]


class SomeStubsUnwritten(UserError):
    """Some parts have faults. The stubs of the others were written."""

    def __init__(self, faults: list[str], changed: Changed) -> None:
        super().__init__("\n".join(dict.fromkeys(faults)))
        self.changed = changed


def stubs(name: str | None = None, *, course: Path | str | None = None) -> Changed:
    """Write the stubs of an assignment or part. By default write all that can be, and then raise any fault.

    Give each one that changed, and where its last version is kept, since someone may have worked in it.
    """
    loaded = load_course(course) if name else load_own_course(course)
    if name:
        parts = loaded.parts(name)
        changed = _write_stubs(loaded, parts)
        _require_markers(parts)
        return changed
    changed, parts = {}, []
    faults = [entry.mistake for entry in loaded.faulty_entries]
    for part_name in dict.fromkeys(part for entry in loaded.settings.assignments for part in entry.parts):
        try:
            parts.append(loaded.part(part_name))
            changed |= _write_stubs(loaded, parts[-1:])
        except (UserError, OSError) as error:
            faults.append(f"{part_name}: {in_words(error)}")
    if faults:
        raise SomeStubsUnwritten(faults, changed)
    _require_markers(parts)
    return changed


def _require_markers(parts: list[Part]) -> None:
    """Raise UserError if there is code, and yet nothing from which to make a stub."""
    with_code = [part for part in parts if part.has_code]
    if with_code and not any(part.generated_stubs for part in parts):
        raise UserError(
            f"{with_code[0].reference} has no markers. Put # BEGIN SOLUTION and # END SOLUTION in it."
        )


def _write_stubs(course: Course, parts: list[Part]) -> Changed:
    """Write nothing unless every stub of these parts can be made."""
    for part in parts:
        if part.has_code:
            read_text(part.reference)  # This raises an error if the reference is missing.
    wanted = [
        (part, path, text) for part in parts for path, text in generated_files(part, with_titles=True).items()
    ]
    texts = {path.relative_to(course.root).as_posix(): text for _, path, text in wanted}
    leaks = [
        leak
        for file, text in texts.items()
        for leak in markers_left_in(file, sections_of(file, text.encode()))
    ]
    if leaks:
        raise UserError(f"No stub was written, because a marker was not understood:{listed(leaks)}")
    changed: Changed = {}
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
