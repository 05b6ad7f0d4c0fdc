"""The class report, for staff. Records stream past: only counts and a small row per student are kept."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import mean, median

from markupsafe import Markup

from autograder.gradebook.record import Mark, Record, Row
from autograder.marking.results import Failure
from autograder.reports.code import highlighted
from autograder.reports.pages import render
from autograder.reports.similarity import SimilarityIndex, SimilarPair

_BANDS = 10
_COMMONEST = 8
_SIDE_BY_SIDE = 10
_STRUGGLING = Fraction(2, 5)


@dataclass
class _Item:
    max: Fraction
    total: Fraction = Fraction()
    marked: int = 0
    full: int = 0
    provisional: bool = False

    @property
    def mean(self) -> Fraction | None:
        return self.total / self.marked if self.marked else None


@dataclass
class _Tally:
    rows: list[Row] = field(default_factory=list)
    items: dict[str, _Item] = field(default_factory=dict)
    # By item and test description.
    failed: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], tuple[str, Failure]] = field(default_factory=dict)

    def add(self, record: Record) -> None:
        self.rows.append(record.row())
        for mark in record.marks:
            self._add_score(mark)
            if mark.result.status in ("partial", "failed"):
                for test in dict.fromkeys(failure.test for failure in mark.result.failures):
                    self.failed[mark.key, test] += 1
                for failure in mark.result.failures:
                    self.examples.setdefault((mark.key, failure.test), (record.student, failure))

    def _add_score(self, mark: Mark) -> None:
        if mark.key not in self.items:
            self.items[mark.key] = _Item(mark.result.max)
        item, score = self.items[mark.key], mark.score
        item.provisional |= mark.provisional
        if score is not None:
            item.total += score
            item.marked += 1
            item.full += score == mark.result.max

    def commonest(self) -> list[tuple[str, int, str, Failure]]:
        """Each item's most failed test, since one mistake usually fails several tests of an item."""
        best: dict[str, tuple[str, int, str, Failure]] = {}
        for (key, test), students in self.failed.most_common():
            best.setdefault(key, (key, students, *self.examples[key, test]))
        return list(best.values())[:_COMMONEST]

    def weakest(self) -> list[tuple[str, int]]:
        """The items on which most students lost marks, for results that name no test."""
        lost = Counter({key: item.marked - item.full for key, item in self.items.items()})
        return (+lost).most_common(_COMMONEST)


def class_report(
    records: Callable[[], Iterable[Record]], link: Callable[[str], str], stubs: Mapping[str, str], title: str
) -> str:
    """`records()` is read twice at most. `link` gives a student's feedback URL; `stubs` is by part."""
    tally = _Tally()
    indexes = {part: SimilarityIndex(stub) for part, stub in stubs.items()}
    for record in records():
        tally.add(record)
        for part, text in _main_files(record).items():
            if part in indexes:
                indexes[part].add(record.student, text)
    pairs = [(part, pair) for part, index in indexes.items() for pair in index.pairs()]
    pairs.sort(key=lambda each: -each[1].share)
    marked = [(row.final, row.max) for row in tally.rows if row.final is not None]
    finals = [final for final, _ in marked]
    bands = Counter(min(int(final / most * _BANDS), _BANDS - 1) for final, most in marked)
    return render(
        "overview.html",
        title=title,
        link=link,
        tally=tally,
        figures=finals
        and {"mean": mean(finals), "median": median(finals), "lowest": min(finals), "highest": max(finals)},
        bands=[bands[band] for band in range(_BANDS)],
        attention=_attention(tally.rows),
        pairs=pairs,
        sides=_side_by_side(records, pairs[:_SIDE_BY_SIDE], indexes),
    )


def _attention(rows: list[Row]) -> list[tuple[Row, bool]]:
    """Who has something for staff to settle, then who is struggling, and whether they are."""
    found = []
    for row in rows:
        low = row.raw is not None and row.raw < row.max * _STRUGGLING
        urgent = any(need.kind != "provisional" for need in row.needs)
        if low or urgent:
            found.append((not urgent, row.raw or 0, row, low))
    return [(row, low) for *_, row, low in sorted(found, key=lambda each: each[:2])]


def _side_by_side(
    records: Callable[[], Iterable[Record]],
    pairs: list[tuple[str, SimilarPair]],
    indexes: dict[str, SimilarityIndex],
) -> list[list[Markup]]:
    if not pairs:
        return []
    wanted = {student for _, pair in pairs for student in pair.students}
    files = {record.student: _main_files(record) for record in records() if record.student in wanted}
    sides = []
    for part, pair in pairs:
        texts = [files[student][part] for student in pair.students]
        sides.append([highlighted(text, indexes[part].shared_lines(pair, text)) for text in texts])
    return sides


def _main_files(record: Record) -> dict[str, str]:
    return {listing.part: listing.text for listing in record.result.listings if listing.role == "main"}
