"""The class report's section on similar work, and similar.csv."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from autograder.course.part import Part
from autograder.files import files_under, read_text, text_of
from autograder.gradebook.record import Record
from autograder.gradebook.stored import as_text, fingerprint
from autograder.marking.results import ItemResult, Listing
from autograder.reports import ngrams, prose, similarity
from autograder.reports.pages import TEMPLATES, render
from autograder.reports.similarity import CODE, PROSE, Findings, Group, SimilarityIndex
from autograder.reports.wording import titles_by_key
from autograder.source.file import in_cell
from autograder.words import count

# The page holds at most this many different versions of one group's code.
_MOST_SHOWN = 100
_MOST_LINES = 2_000
# This is in the title of an exhibit that a cell printed or showed.
_OUTPUT = ", saved output"


class HandedOut(NamedTuple):
    """What every student was given for one part, and so is no evidence."""

    code: str
    prose: str


class SimilarSection(NamedTuple):
    # Both are HTML: a line for the top of the page, and the section that it links to.
    lead: str
    body: str


class _Subject(NamedTuple):
    """What is compared across the class: a part's code, or its written answer to one item or to all."""

    part: str
    is_prose: bool = False
    item: str = ""

    def __str__(self) -> str:
        return f"{self.part}.{self.item or '*'}" if self.is_prose else self.part


@dataclass
class _SameText:
    """The files of those members of a group who handed in the same text."""

    students: list[str]
    files: list[Listing]
    marked: list[set[int]]

    def blocks(self) -> Iterable[tuple[str, list[tuple[str, bool]]]]:
        """Yield each file or notebook cell: its heading, and its lines with whether they are shared."""
        for file, marked in zip(self.files, self.marked, strict=True):
            cells = defaultdict(list)
            lines = file.text.removesuffix("\n").split("\n")
            for number, line in enumerate(lines[:_MOST_LINES], 1):
                cells[in_cell(file.cells, number)[0]].append((line, number in marked))
            yield from (
                (f"{file.file}, cell {cell}" if cell else file.file, block) for cell, block in cells.items()
            )
            if len(lines) > _MOST_LINES:
                yield f"{len(lines) - _MOST_LINES:,} more lines are not shown", []

    def passages(self) -> Iterable[tuple[str, list[tuple[str, bool]]]]:
        """Yield each piece of prose: its heading, and its stretches of text with whether they are shared."""
        for file, marked in zip(self.files, self.marked, strict=True):
            yield file.file, prose.stretches(file.text, marked)


@dataclass
class _Shown:
    subject: _Subject
    group: Group
    versions: dict[str, _SameText] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    def add(self, student: str, files: list[Listing], index: SimilarityIndex) -> None:
        texts = [file.text for file in files]
        if version := self.versions.get(key := fingerprint(texts)):
            version.students.append(student)
        elif len(self.versions) < _MOST_SHOWN:
            self.versions[key] = _SameText([student], files, index.shared_positions(self.group, texts))
        else:
            self.left_out.append(student)

    def sides(self) -> list[_SameText]:
        """Give the versions, the closest pair first. There are at least two, even if all are the same."""
        ranked = dict.fromkeys(student for pair in self.group.pairs for student in pair[:2])
        places = {student: place for place, student in enumerate(ranked)}
        first, *others = sorted(self.versions.values(), key=lambda version: places[version.students[0]])
        if others:
            return [first, *others]
        return [
            _SameText(students, first.files, first.marked)
            for students in (first.students[:1], first.students[1:])
        ]

    def closest(self) -> dict[str, float]:
        return {student: pair.share for pair in reversed(self.group.pairs) for student in pair[:2]}


def handed_out(part: Part) -> HandedOut:
    """Collect what was handed out. The README counts as both code and prose, since it may hold code."""
    cells = [cell.source for cell in part.stub_cells]
    modules = [text_of(data) for name, data in part.given_files.items() if name.endswith(".py")]
    others = [part.public / "README.md", *files_under(part.public_tests)]
    read = [read_text(path) for path in others if path.suffix in (".py", ".md") and path.is_file()]
    # A report's template (.md) comes before a text to read (.txt), which may be too long to compare in full.
    documents = [
        text_of(data)
        for suffix in (".md", ".txt")
        for name, data in part.given_files.items()
        if name.endswith(suffix)
    ]
    return HandedOut(
        code="\n".join([*part.stub_sources.values(), *modules, *cells, *read]),
        prose="\n".join([*cells, *read, *documents]),
    )


def basis(record: Record) -> str:
    """Fingerprint all of this student's work that the section shows or compares. A mark is no part of it."""
    files = (
        f"{listing.part} {listing.role} {listing.file} {listing.cells} {listing.text}"
        for listing in record.result.listings
    )
    answers = (
        f"{item.id} {_is_unread(item)} {_prose_of(item)}" for item in record.result.items if item.answered
    )
    titles = (f"{key} {title}" for key, title in titles_by_key(record.result).items())
    return fingerprint([record.student, record.name, *record.group, *files, *answers, *titles])


def method() -> str:
    """Fingerprint the code and the template that make the section."""
    files = (ngrams.__file__, prose.__file__, similarity.__file__, __file__, TEMPLATES / "similar.html")
    return fingerprint(Path(file).read_bytes() for file in files)


def section_and_table(
    records: Callable[[], Iterable[Record]], link: Callable[[str], str], given: Mapping[str, HandedOut]
) -> tuple[SimilarSection, str]:
    """`records()` is read again for the work of those in a group."""
    indexes: dict[_Subject, SimilarityIndex] = {}
    names = {}
    titles: dict[str, str] = {}
    unread = []
    for record in records():
        names[record.student] = record.name
        titles |= titles_by_key(record.result)
        if any(map(_is_unread, record.result.items)):
            unread.append(record.student)
        for subject, files in _work_of(record, given).items():
            if subject not in indexes:
                code, text = given[subject.part]
                indexes[subject] = SimilarityIndex(text, PROSE) if subject.is_prose else SimilarityIndex(code)
            indexes[subject].add(record.student, [file.text for file in files], record.group)
    found = _without_repeats({subject: index.compare() for subject, index in indexes.items()})
    shown = [_Shown(subject, group) for subject, findings in found.items() for group in findings.groups]
    shown.sort(key=lambda entry: (-entry.group.pairs[0].share, -len(entry.group.students)))
    homes = defaultdict(list)
    for entry in shown:
        for student in entry.group.students:
            homes[student].append(entry)
    paired = len(homes)
    if shown:
        for record in records():
            for entry in homes[record.student]:
                entry.add(record.student, _work_of(record, given)[entry.subject], indexes[entry.subject])
    body = render(
        "similar.html",
        link=link,
        names=names,
        titles=titles,
        found=found,
        groups=shown,
        unread=unread,
        code=CODE,
        prose=PROSE,
    )
    lead = f"{count(len(shown), 'group')}, with {count(paired, 'student')}" if shown else "no pair stands out"
    return SimilarSection(f'<a href="#similar">Similar submissions</a>: {lead}.', body), _table(found)


def _work_of(record: Record, parts: Iterable[str]) -> dict[_Subject, list[Listing]]:
    work: dict[_Subject, list[Listing]] = {}
    for part in parts:
        work[_Subject(part)] = [
            file for file in record.result.listings if file.part == part and file.role != "tests"
        ]
        answers: list[Listing] = []
        for item in record.result.items:
            # Several items may be marked on one report, which is compared under the first of them.
            if item.part == part and (new := [text for text in _prose_of(item) if text not in answers]):
                work[_Subject(part, True, item.id)] = new
                answers += new
        # Answers that are each too short to judge may be long enough together.
        if sum(item.part == part and item.answered is not None for item in record.result.items) > 1:
            work[_Subject(part, True)] = answers
    return {subject: files for subject, files in work.items() if files}


def _prose_of(item: ItemResult) -> list[Listing]:
    """Give what the student wrote for a person to mark, leaving out a cell's output and tables of data."""
    if not item.answered:
        return []
    return [
        Listing(part=item.part, role="main", file=exhibit.title, text=exhibit.content)
        for exhibit in item.exhibits
        if _OUTPUT not in exhibit.title
        and (exhibit.kind == "markdown" or (exhibit.kind == "text" and not exhibit.file.endswith(".csv")))
    ]


def _is_unread(item: ItemResult) -> bool:
    """Say whether the item's answer is in a file whose text the grader does not read, such as a PDF."""
    return any(exhibit.kind == "file" and exhibit.file == exhibit.title for exhibit in item.exhibits)


def _without_repeats(found: dict[_Subject, Findings]) -> dict[_Subject, Findings]:
    """All of a part's answers together are worth listing only for a pair that no single answer gives."""
    wholes = [subject for subject in found if subject.is_prose and not subject.item]
    for whole in wholes:
        singles = [subject for subject in found if subject.part == whole.part and subject.item]
        listed = {pair[:2] for subject in singles for group in found[subject].groups for pair in group.pairs}
        new = [group for group in found[whole].groups if any(pair[:2] not in listed for pair in group.pairs)]
        found[whole] = found[whole]._replace(groups=new, unjudged=[])
    return found


def _table(found: Mapping[_Subject, Findings]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["first", "second", "part", "similarity"])
    for subject, findings in found.items():
        for pair in (pair for group in findings.groups for pair in group.pairs):
            # The share is rounded down, so that 1 means all of it.
            writer.writerow(
                [as_text(pair.first), as_text(pair.second), str(subject), int(pair.share * 100 + 1e-9) / 100]
            )
    return text.getvalue()
