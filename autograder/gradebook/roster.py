"""Matching the rows of a roster or gradebook to students. A row that fits two students matches neither."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from autograder.gradebook.lms import is_canvas_setting, system
from autograder.gradebook.table import CsvLine, Table, matching, read_table
from autograder.intake.records import Student

_IDS = (
    r"((student|user|sis|sis user|sis login|login|lms|canvas|moodle|brightspace|org ?defined|candidate) ?)?"
    r"(id|number|no\.?)|id ?number|(roster )?identifier|(github )?user ?name|user|login|net ?id|sid|"
    r"e-?mail( address)?|folder|student|participant"
)
_FULL_NAME = r"((full|student) ?)?name|student"
_HALF_NAMES = (r"(first|given|fore) ?names?", r"(last|family|sur) ?name")
# In an LMS's own file, this column holds the id from that LMS's zip.
_OWN_ID = {"canvas": "id", "moodle": "identifier", "blackboard": "username"}
# This matches Canvas's test student, and the sums that people add under a table.
NOBODY = re.compile(r"student, test|(totals?|average|mean):?", re.IGNORECASE)
KEY_COLUMNS = "a column such as student, id, username, email or name"


def names_people(header: list[str]) -> bool:
    return bool(matching(header, "|".join([_IDS, _FULL_NAME, *_HALF_NAMES])))


def row_names(table: Table) -> list[str]:
    columns = [column for half in _HALF_NAMES for column in table.columns(half)[:1]]
    if len(columns) < 2:
        columns = (table.columns(r"((full|student) ?)?name") or table.columns("student"))[:1]
    return [" ".join(row[column] for column in columns).strip() for row in table.rows]


def row_labels(table: Table) -> list[str]:
    """Give each row a label by which staff would know it."""
    columns = table.columns(_IDS)
    labels = []
    for row, name in zip(table.rows, row_names(table), strict=True):
        key = next((bare(row[column]) for column in columns if row[column] not in ("", name)), "")
        labels.append(label(key, name) or f"line {row.number}")
    return labels


def label(student: str, name: str) -> str:
    return f"{student} ({name})" if student and name and name != student else student or name


def bare(cell: str) -> str:
    """Give an id without what an LMS or a spreadsheet puts round it."""
    cell = re.sub(r"^[#']|^Participant ?(?=\d+$)", "", " ".join(cell.split()))
    return unicodedata.normalize("NFC", re.sub(r"^(\d+)[.,]0+$", r"\1", cell))


def match(table: Table, people: Sequence[Student], lms: str = "") -> dict[int, Student]:
    """Give the student whom each row stands for, by index in `table.rows`.

    `lms` is the system that the table came from. By default the table's header says which that is.
    """
    names = row_names(table)
    lms = lms or system(table.header)
    found = _by_group(table, people)
    own = table.columns(_OWN_ID[lms]) if lms in _OWN_ID else []
    homes: dict[str, int] = {}
    for spell in (str, _loosely):
        anywhere = _known(people, lms if own else "", spell)
        known = dict.fromkeys(table.columns(_IDS), anywhere) | dict.fromkeys(own, _known(people, "", spell))
        hits = {column: _by_id(table.rows, column, owners, spell) for column, owners in known.items()}
        # One student's id may be another's in a different column, so the likeliest column goes first.
        for column in sorted(hits, key=lambda column: (column not in own, -len(hits[column]))):
            fits = _without_chance(table.rows, column, hits[column], homes)
            _add(found, {at: person for at, person in fits.items() if not _clash(person, names[at], lms)})
    # The LMS's own id is the last word: a namesake must not get the mark of a student who has left.
    # Brightspace's zips and grade files have no id in common, so there names must do.
    _add(
        found,
        {at: person for at, person in _by_name(names, people).items() if not (own and person.layout == lms)},
    )
    return found


def _without_chance(
    rows: list[CsvLine], column: int, hits: dict[int, Student], homes: dict[str, int]
) -> dict[int, Student]:
    """Drop the hits where a number matches a student's id only by coincidence.

    `homes` keeps the first column found to hold the numbers from each kind of zip. A row that has a different
    number in that column belongs to somebody else.
    """
    kept = {}
    for at, person in hits.items():
        if person.id.isdigit() and _same(rows[at][column], person.id):
            home = bare(rows[at][homes.setdefault(person.layout, column)])
            if home.isdigit() and not _same(home, person.id):
                continue
        kept[at] = person
    return kept


def _known(people: Sequence[Student], without: str, spell: Callable[[str], str]) -> dict[str, Student]:
    """Give the student who has each id, leaving out the ids from the zip of the LMS named by `without`."""

    def ids_of(person: Student) -> tuple[str, ...]:
        if without and person.layout == without:
            return person.aliases
        return (person.id, *person.aliases)

    return _unique((spell(bare(key)), person) for person in people for key in ids_of(person))


def read_roster(path: Path) -> Table:
    return read_table(path, names_people, f"A roster has one row for each student, with {KEY_COLUMNS}.")


def with_roster(people: Sequence[Student], roster: Table) -> list[Student]:
    """Give each person the other ids in their row, and its name if they had none or Canvas squashed it."""
    names, columns = row_names(roster), roster.columns(_IDS)
    known = {person.id: person for person in people}
    for at, matched in match(roster, people).items():
        person, row = known[matched.id], roster.rows[at]
        keys = [bare(row[column]) for column in columns if row[column] not in ("", names[at])]
        aliases = tuple(key for key in dict.fromkeys([*person.aliases, *keys]) if key != person.id)
        better = not person.name or person.name in _spellings(names[at])
        known[person.id] = replace(person, aliases=aliases, name=names[at] if better else person.name)
    return list(known.values())


def without_work(people: Sequence[Student], roster: Table) -> list[Student]:
    """Give those on the roster who are none of `people`, under the kind of id that the others' work has."""
    found, names, columns = match(roster, people), row_names(roster), roster.columns(_IDS)
    if not found:
        return []
    layouts = {
        column: [person.layout for at, person in found.items() if _same(roster.rows[at][column], person.id)]
        for column in columns
    }
    columns.sort(key=lambda column: -len(layouts[column]))
    taken = {person.id for person in people}
    unplaced = set(people) - set(found.values())
    missing: dict[str, Student] = {}
    for at, (row, called) in enumerate(zip(roster.rows, namesakes(names, people), strict=True)):
        # Work that is under this row's name, and fits no row, may be this student's.
        if (
            at in found
            or called & unplaced
            or is_canvas_setting(row)
            or any(map(NOBODY.fullmatch, (row[0], names[at])))
        ):
            continue
        keys = {bare(row[column]): column for column in columns if row[column] not in ("", names[at])}
        if ids := [key for key in (*keys, names[at]) if key and key not in taken]:
            layout = next(iter(layouts.get(keys.get(ids[0], -1), ())), "roster")
            aliases = tuple(key for key in ids[1:] if key in keys)
            missing[ids[0]] = Student(id=ids[0], name=names[at], aliases=aliases, layout=layout)
    return list(missing.values())


def _same(cell: str, student: str) -> bool:
    return _loosely(bare(cell)) == _loosely(student)


def _add(found: dict[int, Student], hits: dict[int, Student]) -> None:
    taken = {person.id for person in found.values()}
    found |= {at: person for at, person in hits.items() if at not in found and person.id not in taken}


def _by_group(table: Table, people: Sequence[Student]) -> dict[int, Student]:
    """Match rows by group. Moodle names a group's work after the group, but has a row for each member."""
    groups = _unique(
        (" ".join(_words(person.name)), person) for person in people if person.layout == "moodle"
    )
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
    """Give, for each name, all the people who are called that."""
    called = defaultdict(set)
    for person in people:
        # A folder may be named after its student, but an id with a digit in it is no name.
        text = person.name or ("" if re.search(r"\d", person.id) else person.id)
        called["".join(_words(text))].add(person)
    return [{person for key in _spellings(name) for person in called.get(key, ())} for name in names]


def _by_name(names: list[str], people: Sequence[Student]) -> dict[int, Student]:
    fits = namesakes(names, people)
    rows = defaultdict(list)
    for at, candidates in enumerate(fits):
        for person in candidates:
            rows[person].append(at)
    return {at[0]: person for person, at in rows.items() if len(at) == 1 and len(fits[at[0]]) == 1}


def _clash(person: Student, name: str, lms: str) -> bool:
    """Say whether the names show that a matching id is a coincidence.

    A Moodle group's number, or one from Brightspace's zip, may by chance be another student's in the file.
    """
    ours, theirs = (set(_words(text)) - {"participant"} for text in (person.name, name))
    legible = (person.name + name).isascii() and not re.search(r"[?\d]", name)
    by_chance = person.layout == "moodle" or person.layout == lms == "brightspace"
    return by_chance and legible and bool(ours and theirs) and ours.isdisjoint(theirs)


def _unique(pairs: Iterable[tuple[str, Student]]) -> dict[str, Student]:
    owners = defaultdict(set)
    for key, person in pairs:
        owners[key].add(person)
    return {key: people.pop() for key, people in owners.items() if key and len(people) == 1}


def _loosely(key: str) -> str:
    """Normalise an id. Spreadsheets drop leading zeros, and people type usernames in either case."""
    return key.lstrip("0") if key.isdigit() else key.casefold()


def _words(name: str) -> list[str]:
    name = re.sub(r"['’-]", "", unicodedata.normalize("NFKC", name).casefold())
    return "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in name).split()


def _spellings(name: str) -> set[str]:
    """Spell the name with no spaces, starting from each word, since the family name may be first or last."""
    words = _words(name)
    return {"".join(words[at:] + words[:at]) for at in range(len(words))}
