"""`stubs`: writing each stub again from the markers in its solution."""

from pathlib import Path

import tomli_w

from autograder.course.layout import Part, load_course, notebook_rubric
from autograder.course.toml import read_table
from autograder.errors import UserError
from autograder.files import read_text, text_of, write_atomically


def stubs(name: str | None = None, *, course: Path | str | None = None) -> dict[Path, Path | None]:
    """Each stub that changed, and where its last version is kept, since someone may have worked in it."""
    loaded = load_course(course)
    parts = loaded.parts(name) if name else [loaded.part(each) for each in loaded.part_names]
    wanted = [(part, path, text) for part in parts for path, text in generated_files(part).items()]
    if not wanted:
        if not any(part.has_code for part in parts):
            return {}
        read_text(parts[0].reference)  # Says so if it is missing.
        raise UserError(
            f"{parts[0].reference} has no markers. Put # BEGIN SOLUTION and # END SOLUTION in it."
        )
    changed: dict[Path, Path | None] = {}
    for part, path, text in wanted:
        old = path.read_bytes() if path.exists() else None
        if old is None or text_of(old).splitlines() != text.splitlines():
            changed[path] = None
            if old is not None:
                changed[path] = kept = part.secret / f"{path.relative_to(part.public)}.old-stub"
                write_atomically(kept, old)
            write_atomically(path, text)
    return changed


def generated_files(part: Part) -> dict[Path, str]:
    """The stubs. A notebook's rubric too, unless it is right as it stands, with whatever comments it has."""
    if not (part.is_notebook and part.reference.is_file()):
        return part.generated_stubs
    path, table = part.public / "rubric.toml", notebook_rubric(part.public, part.reference)
    if path.exists() and read_table(path) == table:
        return part.generated_stubs
    head = tomli_w.dumps({key: value for key, value in table.items() if key != "item"})
    # By itself, the library would put short items on one line each, where they are hard to add to.
    items = (tomli_w.dumps({"item": each}).replace("[item]", "[[item]]", 1) for each in table["item"])
    return part.generated_stubs | {path: "\n".join([head, *items])}
