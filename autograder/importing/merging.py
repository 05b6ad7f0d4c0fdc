"""Writing an assignment to the course. What staff have added or edited since an earlier import stays."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from autograder.course.layout import SETTINGS, load_course
from autograder.course.settings import as_name
from autograder.course.stubs import BACKUP_SUFFIX
from autograder.errors import UserError
from autograder.files import read_text, write_atomically
from autograder.importing.course_file import entry_of
from autograder.importing.drafts import DraftAssignment, DraftPart, notebook_text
from autograder.importing.ledger import (
    ImportedAssignment,
    ImportedPart,
    fingerprint_of,
    read_ledger,
    save_ledger,
)
from autograder.source.notebook import read_notebook
from autograder.words import folded

_SIDES = ("coursework", "solutions")


def merge(draft: DraftAssignment, root: Path) -> tuple[str, list[str]]:
    """Write the assignment's files and list it in course.toml. Give its name there, and what to decide."""
    name, ledger = as_name(draft.name), read_ledger(root)
    origin = draft.parts[0].source.parent.name
    taken = _names_in_use(root)
    if not name:
        raise UserError(f"{draft.name!r} has no letter or digit to name an assignment by. Rename it.")
    if name in ledger.assignments:
        _refuse_a_namesake(draft, ledger.assignments[name], root)
    elif folded(name) in taken:
        raise UserError(f"{root} has a {name} already, which was not imported. Rename one of the two.")
    imported = ledger.assignments.setdefault(name, ImportedAssignment(origin=origin))
    imported.origin, earlier = origin, [part.name for part in imported.parts.values()]
    _name_parts(draft, imported, taken)
    # The names are kept first, so that an import that is cut short can be run again.
    save_ledger(root, ledger)
    decisions = [
        text for part in draft.parts for text in _write(part, imported.parts[part.source.name], root)
    ]
    save_ledger(root, ledger)
    names = [imported.parts[part.source.name].name for part in draft.parts]
    with entry_of(root, name, earlier) as entry:
        name = str(entry["name"])
        listed = list(entry.get("parts", []))
        # A part that staff took out of the list stays out. One that has left the source is theirs to remove.
        if added := [part for part in names if part not in listed and (part not in earlier or not listed)]:
            entry["parts"] = [*listed, *added]
        if required := [package for package in draft.requires if package not in entry.get("requires", [])]:
            entry["requires"] = [*entry.get("requires", []), *required]
    return name, decisions + [
        f"{part} is no longer in the source. To drop it, take it out of `parts` in {SETTINGS.as_posix()}."
        for part in listed
        if part in earlier and part not in names
    ]


def _names_in_use(root: Path) -> set[str]:
    names = [path.name for side in _SIDES for path in (root / side).glob("*")]
    if (root / SETTINGS).exists():
        course = load_course(root)
        names += [*course.part_names, *course.assignment_names]
    return set(map(folded, names))


def _refuse_a_namesake(draft: DraftAssignment, imported: ImportedAssignment, root: Path) -> None:
    """Refuse another assignment of the same name, as when each week's folder has a "homework.ipynb"."""
    if draft.parts[0].source.parent.name == imported.origin:
        return
    paths = [root / "solutions" / part.name / file for file, part in imported.parts.items()]
    earlier = {cell.source for path in paths if path.is_file() for cell in read_notebook(read_text(path))}
    cells = {cell.source for part in draft.parts for cell in read_notebook(notebook_text(part.reference))}
    if earlier and 2 * len(cells & earlier) < min(len(cells), len(earlier)):
        raise UserError(
            f"{root} has another {draft.name} already, from the folder {imported.origin}. Rename this one."
        )


def _name_parts(draft: DraftAssignment, imported: ImportedAssignment, taken: set[str]) -> None:
    """Give each new notebook a part. A part keeps its name for good, since stored marks go by it."""
    if len(draft.parts) == len(imported.parts) == 1:
        # The only notebook is the same part under any name.
        imported.parts = {draft.parts[0].source.name: next(iter(imported.parts.values()))}
    for part in draft.parts:
        if part.source.name not in imported.parts:
            is_only = len(draft.parts) == 1 and not imported.parts
            wanted = as_name(draft.name if is_only else f"{draft.name} {part.source.stem}")
            taken = taken | {folded(other.name) for other in imported.parts.values()}
            choices = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
            name = next(choice for choice in choices if folded(choice) not in taken)
            imported.parts[part.source.name] = ImportedPart(name=name)


def _write(part: DraftPart, imported: ImportedPart, root: Path) -> Iterator[str]:
    reference = f"solutions/{imported.name}/{part.source.name}"
    files = {reference: notebook_text(part.reference).encode()}
    for side, own in zip(_SIDES, (part.public, part.secret), strict=True):
        files |= {f"{side}/{imported.name}/{name}": path.read_bytes() for name, path in own.items()}
    # What has gone comes first, since a module's old stub may stand where a given file now belongs.
    for file in [*sorted(imported.files.keys() - files.keys()), *sorted(files)]:
        path, before = root / file, imported.files.get(file)
        new = fingerprint_of(files[file]) if file in files else None
        here = fingerprint_of(path.read_bytes()) if path.is_file() else None
        is_deleted_by_staff = before and not here and file != reference
        if here == new or is_deleted_by_staff or (here and new == before):
            pass
        elif here and here != before:
            fix = "delete it and import again" if file == reference else "copy it there yourself"
            yield (
                f"{file} has changed both here and in the source. Yours is kept. To have the source's, {fix}."
                if new
                else f"{file} is no longer in the source. It is kept, since it was edited here."
            )
            continue
        elif new:
            write_atomically(path, files[file])
        else:
            _remove(path, root)
        if new:
            imported.files[file] = new
        else:
            del imported.files[file]


def _remove(path: Path, root: Path) -> None:
    path.unlink()
    # The stub of a notebook or module that has gone would otherwise be handed out as a given file.
    side, *rest = path.relative_to(root).parts
    if side == "solutions" and (stub := root.joinpath("coursework", *rest)).is_file():
        stub.replace(path.with_name(path.name + BACKUP_SUFFIX))
