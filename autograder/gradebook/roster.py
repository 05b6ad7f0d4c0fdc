"""Matching the rows of a roster or gradebook to students. A row that fits two students matches neither."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from autograder.gradebook.table import CsvLine, Table, matching, read_table
from autograder.intake.records import Student

_IDS = (
    r"((student|user|sis|sis user|sis login|login|lms|canvas|moodle|brightspace|org ?defined|candidate) ?)?"
    r"(id|number|no\.?)|id ?number|(roster )?identifier|(github )?user ?name|user|login|net ?id|sid|"
    r"e-?mail( address)?|folder|student|participant"
)
_FULL_NAME = r"((full|student) ?)?name|student"
_HALF_NAMES = (r"(first|given|fore) ?names?", r"(last|family|sur) ?name")
KEY_COLUMNS = "a column such as student, id, username, email or name"


def names_people(header: list[str]) -> bool:
    return bool(matching(header, "|".join([_IDS, _FULL_NAME, *_HALF_NAMES])))


def row_names(table: Table) -> list[str]:
    columns = [column for half in _HALF_NAMES for column in table.columns(half)[:1]]
    if len(columns) < 2:
        columns = (table.columns(r"((full|student) ?)?name") or table.columns("student"))[:1]
    return [" ".join(row[column] for column in columns).strip() for row in table.rows]


def row_labels(table: Table) -> list[str]:
    """Each row as staff would know it."""
    columns = table.columns(_IDS)
    labels = []
    for row, name in zip(table.rows, row_names(table), strict=True):
        key = next((bare(row[column]) for column in columns if row[column] not in ("", name)), "")
        labels.append(label(key, name) or f"line {row.number}")
    return labels


def label(student: str, name: str) -> str:
    return f"{student} ({name})" if student and name and name != student else student or name


def bare(cell: str) -> str:
    """An id without what an LMS or a spreadsheet puts round it."""
    cell = re.sub(r"^[#']|^Participant ?(?=\d+$)", "", " ".join(cell.split()))
    return unicodedata.normalize("NFC", re.sub(r"^(\d+)[.,]0+$", r"\1", cell))


def match(table: Table, people: Sequence[Student], lms: str = "") -> dict[int, Student]:
    """By index in `table.rows`. `lms` is the system that the table came from, if that is known."""
    names = row_names(table)
    found = _by_group(table, people)
    for spell in (str, _loosely):
        known = _unique((spell(bare(key)), each) for each in people for key in (each.id, *each.aliases))
        columns = [_by_id(table.rows, column, known, spell) for column in table.columns(_IDS)]
        # One student's id may be another's in a different column, so the likeliest column goes first.
        for hits in sorted(columns, key=len, reverse=True):
            _add(found, {at: person for at, person in hits.items() if not _clash(person, names[at])})
    # The LMS's own id is the last word: a namesake must not get the mark of a student who has left.
    _add(found, {at: each for at, each in _by_name(names, people).items() if each.layout != lms or not lms})
    return found


def read_roster(path: Path) -> Table:
    return read_table(path, names_people, f"A roster has one row for each student, with {KEY_COLUMNS}.")


def with_roster(people: Sequence[Student], roster: Table) -> list[Student]:
    """Each person with the other ids in their row, and its name if they had none or Canvas squashed it."""
    names, columns = row_names(roster), roster.columns(_IDS)
    known = {person.id: person for person in people}
    for at, matched in match(roster, people).items():
        person, row = known[matched.id], roster.rows[at]
        keys = [bare(row[column]) for column in columns if row[column] not in ("", names[at])]
        aliases = tuple(key for key in dict.fromkeys([*person.aliases, *keys]) if key != person.id)
        better = not person.name or person.name in _spellings(names[at])
        known[person.id] = replace(person, aliases=aliases, name=names[at] if better else person.name)
    return list(known.values())


def _add(found: dict[int, Student], hits: dict[int, Student]) -> None:
    taken = {person.id for person in found.values()}
    found |= {at: person for at, person in hits.items() if at not in found and person.id not in taken}


def _by_group(table: Table, people: Sequence[Student]) -> dict[int, Student]:
    """Moodle names a group's work after the group, and its worksheet has a row for each member."""
    groups = _unique((" ".join(_words(each.name)), each) for each in people if each.layout == "moodle")
    titles = [(at, row[column]) for column in table.columns("group") for at, row in enumerate(table.rows)]
    return {at: groups[key] for at, title in titles if (key := " ".join(_words(title))) in groups}


def _by_id(
    rows: list[CsvLine], column: int, known: dict[str, Student], spell: Callable[[str], str]
) -> dict[int, Student]:
    cells = [bare(row[column]) for row in rows]
    spellings = defaultdict(set)
    for cell in cells:
        spellings[spell(cell)].add(cell)
    keys = enumerate(map(spell, cells))
    return {at: known[key] for at, key in keys if key in known and len(spellings[key]) == 1}


def namesakes(names: list[str], people: Sequence[Student]) -> list[set[Student]]:
    """For each name, all who are called that."""
    called = defaultdict(set)
    for person in people:
        # A folder may be named after its student, but an id with a digit in it is no name.
        text = person.name or ("" if re.search(r"\d", person.id) else person.id)
        called["".join(_words(text))].add(person)
    return [{each for key in _spellings(name) for each in called.get(key, ())} for name in names]


def _by_name(names: list[str], people: Sequence[Student]) -> dict[int, Student]:
    fits, rows = namesakes(names, people), defaultdict(list)
    for at, candidates in enumerate(fits):
        for person in candidates:
            rows[person].append(at)
    return {at[0]: person for person, at in rows.items() if len(at) == 1 and len(fits[at[0]]) == 1}


def _clash(person: Student, name: str) -> bool:
    """A Moodle group's number may also be some participant's, so there the names must not disagree."""
    ours, theirs = (set(_words(text)) - {"participant"} for text in (person.name, name))
    legible = (person.name + name).isascii() and not re.search(r"[?\d]", name)
    return person.layout == "moodle" and legible and bool(ours and theirs) and ours.isdisjoint(theirs)


def _unique(pairs: Iterable[tuple[str, Student]]) -> dict[str, Student]:
    owners = defaultdict(set)
    for key, person in pairs:
        owners[key].add(person)
    return {key: each.pop() for key, each in owners.items() if key and len(each) == 1}


def _loosely(key: str) -> str:
    """Spreadsheets drop leading zeros, and people type usernames in either case."""
    return key.lstrip("0") if key.isdigit() else key.casefold()


def _words(name: str) -> list[str]:
    name = re.sub(r"['’-]", "", unicodedata.normalize("NFKC", name).casefold())
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in name).split()


def _spellings(name: str) -> set[str]:
    """With no spaces, and starting from each word: the family name may come first or last."""
    words = _words(name)
    return {"".join(words[at:] + words[:at]) for at in range(len(words))}
