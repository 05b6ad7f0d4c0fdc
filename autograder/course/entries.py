"""Reading course.toml one `[[assignment]]` at a time, so that a mistake in one stops no other."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from autograder.course.settings import Assignment, CourseSettings, as_name
from autograder.course.toml import as_record, read_table
from autograder.errors import UserError

# The settings of the whole course are checked with this in place of the assignments.
_SOUND_TABLE = {"name": "sound", "parts": ["sound"]}


class FaultyEntry(NamedTuple):
    """An `[[assignment]]` with a mistake in it. None of its settings may be used."""

    # These two hold as much as can be made out, so the name may be empty.
    name: str
    parts: tuple[str, ...]
    # This is the error that a command on the assignment gives.
    mistake: str


Listed = Assignment | FaultyEntry


def read_entries(path: Path) -> tuple[CourseSettings, tuple[Listed, ...]]:
    """Give the settings with only the sound assignments, and then every entry in the file's order.

    Raise UserError for a mistake that bears on the whole course.
    """
    whole = read_table(path)
    if not _can_be_read_apart(whole):
        settings = as_record(whole, CourseSettings, path)
        return settings, settings.assignments
    tables = whole["assignment"]
    settings = as_record(whole | {"assignment": [_SOUND_TABLE]}, CourseSettings, path)
    uses = Counter(str(table.get("name")) for table in tables)
    entries: list[Listed] = []
    for number, table in enumerate(tables, 1):
        try:
            alone = as_record(whole | {"assignment": [table]}, CourseSettings, path, first_number=number)
        except UserError as error:
            entries.append(_faulty(table, str(error)))
            continue
        [assignment] = alone.assignments
        if uses[assignment.name] > 1:
            mistake = f"{path}: two assignments have the same `name`, {assignment.name}. Rename one."
            entries.append(_faulty(table, mistake))
        else:
            entries.append(assignment)
    sound = tuple(entry for entry in entries if isinstance(entry, Assignment))
    return replace(settings, assignments=sound), tuple(entries)


def _can_be_read_apart(whole: dict[str, Any]) -> bool:
    tables = whole.get("assignment")
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        return False
    # A time zone that is typed at the foot of the file lands in the last table. It was meant for every
    # deadline, and lateness would be wrong without it.
    return not any("timezone" in table for table in tables)


def _name_in(table: dict[str, Any]) -> str:
    name = table.get("name")
    return as_name(name) if isinstance(name, str) else ""


def _faulty(table: dict[str, Any], mistake: str) -> FaultyEntry:
    name, listed = _name_in(table), table.get("parts")
    if not isinstance(listed, list):
        listed = [listed]
    parts = [as_name(part) for part in listed if isinstance(part, str)]
    # An assignment's only part usually has the same name.
    return FaultyEntry(name, tuple(filter(None, parts or [name])), mistake)
