"""The kernel's half of the marking desk: each request is answered from the folder as it is now."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.files import in_words
from autograder.gradebook import choices, decisions
from autograder.gradebook.book import CRITERIA
from autograder.gradebook.choices import Choice, Clash
from autograder.gradebook.criteria import Scheme, scheme_of
from autograder.gradebook.record import FILES, LATE, OUTDATED, Criterion, Override, Record, Row, in_force
from autograder.gradebook.stored import CriteriaChange, Summary, fingerprint
from autograder.grading.desk import moves, views
from autograder.grading.desk import requests as asks
from autograder.grading.desk.places import Whereabouts, first_free, places
from autograder.grading.folder import MarksFolder
from autograder.words import count

Stamp = tuple[int, int, int] | None


class _Known(NamedTuple):
    stem: str
    paths: tuple[Path, Path]
    stamps: Sequence[Stamp]
    summary: Summary | None
    # Staff have decided on these targets.
    decided: frozenset[str]
    # The student's row of grades.csv is cached for each set of columns.
    rows: dict[tuple[str, ...], list[str]]


class DeskFolder(MarksFolder):
    """A folder of marks that reads only what has changed. Every key press asks it about the whole class."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._known: dict[str, _Known] = {}

    def summaries(self) -> Iterator[Summary]:
        criteria = _stamp(self.folder / CRITERIA)
        for student, stem in self.manifest().students.items():
            known = self._known.get(student)
            paths = known.paths if known and known.stem == stem else self._paths(student, stem)
            # The stamps are taken before the files are read, so that a change meanwhile is seen next time.
            result, overrides = map(_stamp, paths)
            stamps = result, overrides, overrides and criteria
            if not known or (known.stem, known.stamps) != (stem, stamps):
                summary = self.summary(student, stem)
                decided = frozenset(in_force(self.history(student)))
                known = self._known[student] = _Known(stem, paths, stamps, summary, decided, {})
            if known.summary:
                yield known.summary

    def grades_row(self, columns: tuple[str, ...], summary: Summary) -> list[str]:
        rows = self._known[summary.row.student].rows
        if columns not in rows:
            rows[columns] = super().grades_row(columns, summary)
        return rows[columns]

    def decided(self, student: str) -> frozenset[str]:
        """Give the targets that staff had decided on when the summaries were last asked for."""
        return self._known[student].decided

    def _paths(self, student: str, stem: str) -> tuple[Path, Path]:
        return self.result_path(stem), self.overrides_path(student)


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


DeskReply = dict[str, Any]
_folder = lru_cache(maxsize=4)(DeskFolder)


def serve(message: object) -> DeskReply:
    """Answer one request. A refusal is a reply too, with the key `error`."""
    try:
        request = msgspec.convert(message, asks.AnyRequest)
        return getattr(_DeskServer(request), type(request).__name__.lower())(request)  # type: ignore[no-any-return]
    except (UserError, msgspec.ValidationError) as error:
        return {"error": str(error), "clash": isinstance(error, Clash)}
    except moves.MustAsk as asking:
        return {"question": asking.question}
    except OSError as error:
        return {"error": in_words(error)}


class _DeskServer:
    def __init__(self, request: asks.DeskRequest) -> None:
        self.book = _folder(Path(request.folder.strip().strip("\"'")).expanduser().resolve())
        self.manifest = self.book.manifest()
        self.tab = request.tab
        self.who = request.who
        self.roster = request.roster

    def open(self, _: asks.Open) -> DeskReply:
        rows = self._rows()
        # Reading the rows has just finished any change that was cut short, so the table must follow.
        with suppress(OSError):
            self.book.write_table()
        not_copied = views.not_copied(self.manifest.students.keys() - {row.student for row in rows})
        return {
            "folder": str(self.book.folder),
            "assignment": self.manifest.assignment,
            **self._class(rows),
            "warning": " ".join(filter(None, (not_copied, self.book.stale.message()))),
        }

    def show(self, request: asks.Show) -> DeskReply:
        student, item = request.student, request.item
        said = ""
        ready = False
        rows = self._rows()
        with places(self.book) as known:
            known.pop(self.tab, None)
            item = item or _first_item(rows) or self.manifest.columns[0]
            if request.onward:
                found, markers = first_free(
                    self._unmarked(rows, student, item, request.order), known.values()
                )
                if not found:
                    titles = views.titles_of(self._record(student or rows[0].student))
                    said = views.nobody_left(rows, student, item, request.order, markers, titles)
                    # The tab holds this message back while anything is not saved.
                    ready = said == views.READY
                student, item = found or (student or rows[0].student, item)
            company = self._arrive(known, replace(request, student=student, item=item))
        return self._view(student, item) | self._progress(rows) | company | {"said": said, "ready": ready}

    def here(self, request: asks.Here) -> DeskReply:
        with places(self.book) as known:
            known.pop(self.tab, None)
            if not request.student:
                return {}
            company = self._arrive(known, request)
        return company | self._progress(self._rows())

    def save(self, request: asks.Save) -> DeskReply:
        student, item = request.seen.student, request.seen.item
        try:
            self._decide(request.seen, request.action, partial(self._chosen, request.choice))
        except Clash as clash:
            return {"error": str(clash), "clash": True} | self._view(student, item)
        record = self._record(student)
        reply: DeskReply = {"state": views.state(record, item, self._scheme(record, item))}
        if choices.overtaken(record, item, request.seen.version, request.action):
            # The state's version stands for things that the marker has yet to see.
            reply |= views.work(record, item) | {"overtaken": True}
        return reply | self._publish()

    def markgroup(self, request: asks.MarkGroup) -> DeskReply:
        def choose(record: Record, item: str) -> list[Override]:
            mark = record.mark_of(item)
            return self._chosen(choices.added(mark, request.choice) if mark else request.choice, record, item)

        return self._for_each(request.seen, lambda seen: self._decide(seen, request.action, choose))

    def confirm(self, request: asks.Confirm) -> DeskReply:
        why = "confirmed in bulk" if len(request.seen) > 1 else "confirmed"
        choose = partial(decisions.confirmations, who=self.who, why=why)
        return self._for_each(request.seen, lambda seen: self._decide(seen, request.action, choose))

    def undo(self, request: asks.Undo) -> DeskReply:
        def undo(seen: asks.Seen) -> None:
            choose = partial(choices.undoing, target=seen.item, action=request.action, who=self.who)
            self.book.decide(seen.student, self._stem(seen.student), choose)

        return self._for_each(request.seen, undo)

    def criteria(self, request: asks.Criteria) -> DeskReply:
        if not (mark := self._record(request.student).mark_of(request.item)):
            raise UserError(f"{request.item} takes no criteria.")

        def choose(history: Sequence[CriteriaChange]) -> list[CriteriaChange]:
            scheme = scheme_of(mark.key, mark.result.criteria, history)
            if request.new:
                old = _criterion(request.old) if request.old else None
                changes = choices.criterion_change(mark, scheme, _criterion(request.new), old, self.who)
            elif request.upwards != scheme.upwards:
                signature = decisions.signature(self.who)
                changes = [CriteriaChange(target=mark.key, upwards=request.upwards, **signature)]
            else:
                changes = []
            changed = scheme_of(mark.key, mark.result.criteria, [*history, *changes])
            moving = moves.moves_of(self.book, mark.key, scheme, changed)
            moves.check_agreed(moving, request.student, request.agreed)
            return changes

        before = self._scores(mark.key)
        self.book.change_criteria(choose)
        try:
            # Reading a summary brings it up to date, so any later command finishes this if it is cut short.
            moved = len(self._scores(mark.key) - before)
        except (OSError, UserError) as error:
            return {"warning": f"That is saved, but has not reached every student's page yet: {error}"}
        return {"said": f"That changed {count(moved, 'mark')}." if moved else ""} | self._publish()

    def holders(self, request: asks.Holders) -> DeskReply:
        marked = [row.student for row in self._rows() if request.item in self.book.decided(row.student)]
        return {"members": views.holders(map(self._record, marked), request.item, request.criterion)}

    def groups(self, request: asks.Groups) -> DeskReply:
        return {"groups": views.groups((self._record(row.student) for row in self._rows()), request.item)}

    def example(self, request: asks.Example) -> DeskReply:
        return {"html": views.example(self._record(request.student), request.item)}

    def provisional(self, _: asks.Provisional) -> DeskReply:
        waiting = [row for row in self._rows() if any(need.kind == "provisional" for need in row.needs)]
        return {
            "members": [
                views.member(record, need.target)
                for record in (self._record(row.student) for row in waiting)
                for need in record.needs
                if need.kind == "provisional"
            ]
        }

    def report(self, _: asks.Report) -> DeskReply:
        if why_not := self.book.update_report() or self.book.stale.message():
            raise UserError(why_not)
        return {"said": f"The class report is {self.book.folder / 'report.html'}."}

    def _decide(self, seen: asks.Seen, action: str, choose: Callable[[Record, str], list[Override]]) -> None:
        def once(record: Record) -> list[Override]:
            if any((override.action, override.target) == (action, seen.item) for override in record.history):
                return []
            choices.check_version(record, seen.item, seen.version)
            return [replace(override, action=action) for override in choose(record, seen.item)]

        self.book.decide(seen.student, self._stem(seen.student), once)

    def _chosen(self, choice: Choice, record: Record, item: str) -> list[Override]:
        if mark := record.mark_of(item):
            placed = replace(choice, lines=tuple(views.placed(record, line) for line in choice.lines))
            return [choices.chosen(record, mark, self._scheme(record, item), placed, self.who)]
        if item != LATE:
            raise UserError(f"{item} takes no mark. Confirm it instead.")
        return [choices.days_late(record, choice, self.who)]

    def _for_each(self, members: Sequence[asks.Seen], act: Callable[[asks.Seen], None]) -> DeskReply:
        """Act on each member. A refusal for one student leaves out that student alone."""
        decisions.signature(self.who)
        left = []
        for seen in members:
            try:
                act(seen)
            except UserError as error:
                left.append({"student": seen.student, "item": seen.item, "why": str(error)})
        return {"left": left} | self._publish()

    def _publish(self) -> DeskReply:
        rows: list[Row] = []
        try:
            self.book.write_table(lambda summary: rows.append(summary.row))
        except (OSError, UserError) as error:
            # The decision is stored, and must not look as if it were not.
            return {"warning": f"That is saved, but grades.csv could not be written: {error}"}
        stale = self.book.stale.message()
        return self._progress(rows) | ({"warning": stale} if stale else {})

    def _progress(self, rows: list[Row]) -> DeskReply:
        """Give, for each target, who waits for it, and how many others with work staff have settled."""
        waiting = defaultdict(list)
        settled = Counter[str]()
        for row in rows:
            needs = {need.target for need in row.needs}
            for target in needs:
                waiting[target].append(row.student)
            settled.update(self.book.decided(row.student) - needs if row.handed_in else ())
        return {"waiting": waiting, "settled": settled} | self._class(rows)

    def _class(self, rows: list[Row]) -> DeskReply:
        """Give the students and items, unless the tab has them as they are. A regrade can change them."""
        people = [(row.student, row.name, row.handed_in) for row in rows]
        roster = fingerprint([repr(people), *self.manifest.columns])
        if roster == self.roster:
            return {}
        return {
            "roster": roster,
            "students": [[row.student, views.name(row)] for row in rows],
            "handedIn": sum(row.handed_in for row in rows),
            "items": self.manifest.columns,
        }

    def _scores(self, item: str) -> set[tuple[str, str | None]]:
        return {(summary.row.student, summary.scores.get(item)) for summary in self.book.summaries()}

    def _unmarked(self, rows: list[Row], student: str, item: str, order: str) -> Iterator[tuple[str, str]]:
        """Yield what is unmarked, going round the class from the marker's place and skipping it."""
        at = next((at for at, row in enumerate(rows) if row.student == student), 0)
        ranks = {target: rank for rank, target in enumerate((*self.manifest.columns, FILES, LATE, OUTDATED))}
        passed = []
        for row in (*rows[at:], *rows[:at]):
            targets = [need.target for need in row.needs if order == "across" or need.target == item]
            if order == "everyone" and row.handed_in and item not in self.book.decided(row.student):
                targets = [item]
            for target in sorted(targets, key=lambda name: ranks.get(name, -1)):
                if row.student != student or ranks.get(target, -1) > ranks.get(item, -1):
                    yield row.student, target
                elif target != item:
                    passed.append((student, target))
        yield from passed

    def _arrive(self, known: dict[str, Whereabouts], request: asks.Show) -> DeskReply:
        """Record where this tab is.

        Give the other markers who are there too, and those anywhere who have work that is not saved.
        """
        company = {
            "others": [place.who for place in known.values() if place.meets(request.student, request.item)],
            "othersUnsaved": sorted({place.who for place in known.values() if place.unsaved}),
        }
        item = "" if request.order == "across" else request.item
        known[self.tab] = Whereabouts(
            who=self.who, student=request.student, item=item, unsaved=request.unsaved
        )
        return company

    def _view(self, student: str, item: str) -> DeskReply:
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
