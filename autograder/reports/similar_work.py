"""The class report's section on similar work, and similar.csv."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.part import Part
from autograder.files import files_under, read_text, text_of
from autograder.gradebook.record import Record
from autograder.gradebook.stored import as_text, fingerprint
from autograder.marking.results import Listing
from autograder.python.source import in_cell
from autograder.reports import ngrams, similarity
from autograder.reports.pages import TEMPLATES, render
from autograder.reports.similarity import Findings, Group, SimilarityIndex

# The different versions of one group's code that the page holds.
_MOST_SHOWN = 100
_MOST_LINES = 2_000


@dataclass
class _Version:
    """The files of those members of a group who handed in the same text."""

    students: list[str]
    files: list[Listing]
    marked: list[set[int]]

    def blocks(self) -> Iterable[tuple[str, list[tuple[str, bool]]]]:
        """Each file or notebook cell: its heading, and its lines with whether they are shared."""
        for file, marked in zip(self.files, self.marked, strict=True):
            cells, lines = defaultdict(list), file.text.removesuffix("\n").split("\n")
            for number, line in enumerate(lines[:_MOST_LINES], 1):
                cells[in_cell(file.cells, number)[0]].append((line, number in marked))
            yield from (
                (f"{file.file}, cell {cell}" if cell else file.file, each) for cell, each in cells.items()
            )
            if len(lines) > _MOST_LINES:
                yield f"{len(lines) - _MOST_LINES:,} more lines are not shown", []


@dataclass
class _Shown:
    part: str
    group: Group
    versions: dict[str, _Version] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    def add(self, student: str, files: list[Listing], index: SimilarityIndex) -> None:
        texts = [file.text for file in files]
        if version := self.versions.get(key := fingerprint(texts)):
            version.students.append(student)
        elif len(self.versions) < _MOST_SHOWN:
            self.versions[key] = _Version([student], files, index.shared_lines(self.group, texts))
        else:
            self.left_out.append(student)

    def sides(self) -> list[_Version]:
        """The closest pair first. There are at least two, even if all are the same."""
        ranked = dict.fromkeys(student for pair in self.group.pairs for student in pair[:2])
        places = {student: place for place, student in enumerate(ranked)}
        first, *others = sorted(self.versions.values(), key=lambda each: places[each.students[0]])
        if others:
            return [first, *others]
        return [
            _Version(each, first.files, first.marked) for each in (first.students[:1], first.students[1:])
        ]

    def closest(self) -> dict[str, float]:
        return {student: pair.share for pair in reversed(self.group.pairs) for student in pair[:2]}


def handed_out(part: Part) -> str:
    """All the code that every student was given, and the handout, which may hold some too."""
    cells = [cell.source for cell in part.stub_cells] if part.is_notebook else []
    modules = [text_of(data) for name, data in part.given_files.items() if name.endswith(".py")]
    others = [part.public / "README.md", *files_under(part.public_tests)]
    read = [read_text(path) for path in others if path.suffix in (".py", ".md") and path.is_file()]
    return "\n".join([*part.stub_sources.values(), *modules, *cells, *read])


def basis(record: Record) -> str:
    """Changes with anything of this student's that the section shows or compares, and not with a mark."""
    files = (
        f"{each.part} {each.role} {each.file} {each.cells} {each.text}" for each in record.result.listings
    )
    return fingerprint([record.student, record.name, *record.group, *files])


def method() -> str:
    """Changes with the way in which the section is made."""
    files = (ngrams.__file__, similarity.__file__, __file__, TEMPLATES / "similar.html")
    return fingerprint(Path(file).read_bytes() for file in files)


def section_and_table(
    records: Callable[[], Iterable[Record]], link: Callable[[str], str], given: Mapping[str, str]
) -> tuple[str, str]:
    """The section's HTML, and the table. `records()` is read again for the code of those in a group."""
    indexes = {part: SimilarityIndex(text) for part, text in given.items()}
    names = {}
    for record in records():
        names[record.student] = record.name
        for part, index in indexes.items():
            if files := _files(record, part):
                index.add(record.student, [file.text for file in files], record.group)
    found = {part: index.compare() for part, index in indexes.items()}
    shown = [_Shown(part, group) for part, findings in found.items() for group in findings.groups]
    shown.sort(key=lambda each: (-each.group.pairs[0].share, -len(each.group.students)))
    homes = defaultdict(list)
    for each in shown:
        for student in each.group.students:
            homes[student].append(each)
    for record in records() if shown else ():
        for each in homes[record.student]:
            each.add(record.student, _files(record, each.part), indexes[each.part])
    html = render("similar.html", link=link, names=names, found=found, groups=shown, rules=similarity)
    return html, _table(found)


def _files(record: Record, part: str) -> list[Listing]:
    return [each for each in record.result.listings if each.part == part and each.role != "tests"]


def _table(found: Mapping[str, Findings]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["first", "second", "part", "similarity"])
    for part, findings in found.items():
        for pair in (pair for group in findings.groups for pair in group.pairs):
            # Rounded down, so that 1 means all of it.
            writer.writerow(
                [as_text(pair.first), as_text(pair.second), part, int(pair.share * 100 + 1e-9) / 100]
            )
    return text.getvalue()
