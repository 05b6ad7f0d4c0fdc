"""`stubs`: writing each stub again from the markers in its solution."""

from pathlib import Path

from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.files import read_text, text_of, write_atomically


def stubs(name: str | None = None, *, course: Path | str | None = None) -> dict[Path, Path | None]:
    """Each stub that changed, and where its last version is kept, since someone may have worked in it."""
    loaded = load_course(course)
    parts = loaded.parts(name) if name else [loaded.part(each) for each in loaded.part_names]
    wanted = [(part, path, text) for part in parts for path, text in part.generated_stubs.items()]
    if not wanted:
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
                changed[path] = kept = part.secret / f"{path.name}.old-stub"
                write_atomically(kept, old)
            write_atomically(path, text)
    return changed
