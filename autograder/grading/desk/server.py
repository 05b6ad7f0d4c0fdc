"""The kernel's half of the marking desk: each request is answered from the folder as it is now."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.files import in_words
from autograder.gradebook import choices, decisions
from autograder.gradebook.choices import Choice, Clash
from autograder.gradebook.criteria import Scheme, scheme_of
from autograder.gradebook.places import Place, first_free, places
from autograder.gradebook.reasons import Criterion
from autograder.gradebook.record import FILES, LATE, OUTDATED, Override, Record, Row
from autograder.gradebook.stored import CriteriaChange
from autograder.grading.desk import requests as asks
from autograder.grading.desk import views
from autograder.grading.desk.folder import DeskFolder
from autograder.words import count

Reply = dict[str, Any]
_folder = lru_cache(maxsize=4)(DeskFolder)


def serve(message: object) -> Reply:
    """A refusal is a reply too, with `error`."""
    try:
        request = msgspec.convert(message, asks.AnyRequest)
        return getattr(_Server(request), type(request).__name__.lower())(request)  # type: ignore[no-any-return]
    except (UserError, msgspec.ValidationError) as error:
        return {"error": str(error), "clash": isinstance(error, Clash)}
    except OSError as error:
        return {"error": in_words(error)}


class _Server:
    def __init__(self, request: asks.Request) -> None:
        self.book = _folder(Path(request.folder.strip().strip("\"'")).expanduser().resolve())
        self.manifest, self.tab, self.who = self.book.manifest(), request.tab, request.who

    def open(self, _: asks.Open) -> Reply:
        rows = self._rows()
        # A change that was cut short has just been carried through.
        with suppress(OSError):
            self.book.write_table()
        not_copied = views.not_copied(self.manifest.students.keys() - {row.student for row in rows})
        return {
            "folder": str(self.book.folder),
            "assignment": self.manifest.assignment,
            "students": [[row.student, views.name(row)] for row in rows],
            "handedIn": sum(row.handed_in for row in rows),
            "items": self.manifest.columns,
            "warning": " ".join(filter(None, (not_copied, self.book.stale.message()))),
        }

    def show(self, request: asks.Show) -> Reply:
        student, item, said = request.student, request.item, ""
        rows = self._rows()
        with places(self.book) as known:
            known.pop(self.tab, None)
            item = item or _first_item(rows) or self.manifest.columns[0]
            if request.onward:
                found, markers = first_free(
                    self._unmarked(rows, student, item, request.order), known.values()
                )
                said = "" if found else views.nobody_left(rows, student, item, request.order, markers)
                student, item = found or (student or rows[0].student, item)
            others = self._arrive(known, replace(request, student=student, item=item))
        return self._view(student, item) | self._progress(rows) | {"others": others, "said": said}

    def here(self, request: asks.Here) -> Reply:
        with places(self.book) as known:
            known.pop(self.tab, None)
            return {"others": self._arrive(known, request) if request.student else []}

    def save(self, request: asks.Save) -> Reply:
        student, item = request.seen.student, request.seen.item
        try:
            self._decide(request.seen, request.action, partial(self._chosen, request.choice))
        except Clash as clash:
            return {"error": str(clash), "clash": True} | self._view(student, item)
        record = self._record(student)
        return {"state": views.state(record, item, self._scheme(record, item))} | self._publish()

    def markgroup(self, request: asks.MarkGroup) -> Reply:
        def choose(record: Record, item: str) -> list[Override]:
            mark = record.mark_of(item)
            return self._chosen(choices.added(mark, request.choice) if mark else request.choice, record, item)

        return self._for_each(request.seen, lambda seen: self._decide(seen, request.action, choose))

    def confirm(self, request: asks.Confirm) -> Reply:
        why = "confirmed in bulk" if len(request.seen) > 1 else "confirmed"
        choose = partial(decisions.confirmations, who=self.who, why=why)
        return self._for_each(request.seen, lambda seen: self._decide(seen, request.action, choose))

    def undo(self, request: asks.Undo) -> Reply:
        def undo(seen: asks.Seen) -> None:
            choose = partial(choices.undoing, target=seen.item, action=request.action, who=self.who)
            self.book.decide(seen.student, self._stem(seen.student), choose)

        return self._for_each(request.seen, undo)

    def criteria(self, request: asks.Criteria) -> Reply:
        if not (mark := self._record(request.student).mark_of(request.item)):
            raise UserError(f"{request.item} takes no criteria.")

        def choose(history: Sequence[CriteriaChange]) -> list[CriteriaChange]:
            scheme = scheme_of(mark.key, mark.result.criteria, history)
            if request.new:
                old = _criterion(request.old) if request.old else None
                return choices.criterion_change(mark, scheme, _criterion(request.new), old, self.who)
            change = CriteriaChange(target=mark.key, upwards=request.upwards, **decisions.signature(self.who))
            return [change] * (request.upwards != scheme.upwards)

        before = self._scores(mark.key)
        self.book.change_criteria(choose)
        try:
            # Reading a summary brings it up to date, so any later command finishes this if it is cut short.
            moved = len(self._scores(mark.key) - before)
        except (OSError, UserError) as error:
            return {"warning": f"That is saved, but has not reached every student's page yet: {error}"}
        return {"said": f"That changed {count(moved, 'mark')}." * bool(moved)} | self._publish()

    def groups(self, request: asks.Groups) -> Reply:
        return {"groups": views.groups((self._record(row.student) for row in self._rows()), request.item)}

    def example(self, request: asks.Example) -> Reply:
        return {"html": views.example(self._record(request.student), request.item)}

    def provisional(self, _: asks.Provisional) -> Reply:
        waiting = [row for row in self._rows() if any(need.kind == "provisional" for need in row.needs)]
        return {
            "members": [
                views.member(record, need.target)
                for record in (self._record(row.student) for row in waiting)
                for need in record.needs
                if need.kind == "provisional"
            ]
        }

    def report(self, _: asks.Report) -> Reply:
        if why_not := self.book.update_report() or self.book.stale.message():
            raise UserError(why_not)
        return {"said": f"The class report is {self.book.folder / 'report.html'}."}

    def _decide(self, seen: asks.Seen, action: str, choose: Callable[[Record, str], list[Override]]) -> None:
        def once(record: Record) -> list[Override]:
            if any((each.action, each.target) == (action, seen.item) for each in record.history):
                return []
            choices.check_version(record, seen.item, seen.version)
            return [replace(each, action=action) for each in choose(record, seen.item)]

        self.book.decide(seen.student, self._stem(seen.student), once)

    def _chosen(self, choice: Choice, record: Record, item: str) -> list[Override]:
        if mark := record.mark_of(item):
            placed = replace(choice, lines=tuple(views.placed(record, each) for each in choice.lines))
            return [choices.chosen(record, mark, self._scheme(record, item), placed, self.who)]
        if choice.mark is None and item != LATE:
            raise UserError(f"{item} takes no mark. Confirm it instead.")
        value = record.late.days if choice.mark is None else choice.mark or None
        why = choice.why or "set at the desk"
        return [decisions.set_mark(record, item, value, comment="", who=self.who, why=why)]

    def _for_each(self, members: Sequence[asks.Seen], act: Callable[[asks.Seen], None]) -> Reply:
        """One student's refusal leaves out that student alone."""
        decisions.signature(self.who)
        left = []
        for seen in members:
            try:
                act(seen)
            except UserError as error:
                left.append({"student": seen.student, "item": seen.item, "why": str(error)})
        return {"left": left} | self._publish()

    def _publish(self) -> Reply:
        rows: list[Row] = []
        try:
            self.book.write_table(lambda summary: rows.append(summary.row))
        except (OSError, UserError) as error:
            # The decision is stored, and must not look as if it were not.
            return {"warning": f"That is saved, but grades.csv could not be written: {error}"}
        stale = self.book.stale.message()
        return self._progress(rows) | ({"warning": stale} if stale else {})

    def _progress(self, rows: list[Row]) -> Reply:
        """For each target, who waits for it, and how many others of those with work staff have settled."""
        waiting, settled = defaultdict(list), Counter[str]()
        for row in rows:
            needs = {need.target for need in row.needs}
            for target in needs:
                waiting[target].append(row.student)
            settled.update(self.book.decided(row.student) - needs if row.handed_in else ())
        return {"waiting": waiting, "settled": settled}

    def _scores(self, item: str) -> set[tuple[str, str | None]]:
        return {(each.row.student, each.scores.get(item)) for each in self.book.summaries()}

    def _unmarked(self, rows: list[Row], student: str, item: str, order: str) -> Iterator[tuple[str, str]]:
        """Round the class from the place that the marker is leaving, and without it."""
        at = next((at for at, row in enumerate(rows) if row.student == student), 0)
        ranks = {target: rank for rank, target in enumerate((*self.manifest.columns, FILES, LATE, OUTDATED))}
        passed = []
        for row in (*rows[at:], *rows[:at]):
            targets = [need.target for need in row.needs if order == "across" or need.target == item]
            if order == "everyone" and row.handed_in and item not in self.book.decided(row.student):
                targets = [item]
            for target in sorted(targets, key=lambda each: ranks.get(each, -1)):
                if row.student != student or ranks.get(target, -1) > ranks.get(item, -1):
                    yield row.student, target
                elif target != item:
                    passed.append((student, target))
        yield from passed

    def _arrive(self, known: dict[str, Place], request: asks.Show) -> list[str]:
        """Gives the other markers who are there too."""
        others = [each.who for each in known.values() if each.meets(request.student, request.item)]
        item = "" if request.order == "across" else request.item
        known[self.tab] = Place(who=self.who, student=request.student, item=item)
        return others

    def _view(self, student: str, item: str) -> Reply:
        record = self._record(student)
        return {"state": views.state(record, item, self._scheme(record, item)), **views.work(record, item)}

    def _scheme(self, record: Record, item: str) -> Scheme:
        mark = record.mark_of(item)
        return scheme_of(item, mark.result.criteria if mark else (), self.book.criteria())

    def _rows(self) -> list[Row]:
        if rows := [summary.row for summary in self.book.summaries()]:
            return rows
        raise UserError(f"{self.book.folder} holds no results. Copy the whole folder, or grade again.")

    def _record(self, student: str) -> Record:
        return self.book.record(student, self._stem(student))

    def _stem(self, student: str) -> str:
        if student not in self.manifest.students:
            raise UserError(f"{self.book.folder} has no student {student!r} any more.")
        return self.manifest.students[student]


def _criterion(typed: asks.Typed) -> Criterion:
    marks = decisions.criterion_marks(typed.marks)
    return Criterion(id=typed.id, text=typed.text, marks=marks, removed=typed.removed)


def _first_item(rows: list[Row]) -> str:
    """The one that most students wait for."""
    counts = Counter(need.target for row in rows for need in row.needs)
    return max(counts, key=counts.__getitem__, default="")
