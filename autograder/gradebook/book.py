"""A folder of marks, shared by `grade`, its workers and any number of markers.

Each file is replaced in one step. A student's overrides are the truth about what staff decided, and their
result file about what the grader found; everything else is made from those two.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from autograder.errors import UserError
from autograder.files import PARTIAL_SUFFIX, write_atomically
from autograder.gradebook import stored
from autograder.gradebook.late import lateness
from autograder.gradebook.record import LATE, Override, Record, in_force, make_record
from autograder.gradebook.stored import (
    Context,
    Decisions,
    Fingerprints,
    Manifest,
    ResultFile,
    Summary,
    SummaryFile,
)
from autograder.marking.results import Result

MANIFEST = "gradebook.json"
LOCKS = ".locks"
# Students share this many locks, so that workers seldom wait for each other.
_STRIPES = 32
_LOCK_SECONDS = 120


class Gradebook:
    def __init__(self, folder: Path, render: Callable[[Record], str]) -> None:
        self.folder = folder
        self._render = render

    def manifest(self) -> Manifest:
        if found := stored.load(self.folder / MANIFEST, Manifest):
            return found
        raise UserError(
            f"{self.folder} holds no marks. Give the folder that was --out for `autograder grade`."
        )

    def save_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.folder / MANIFEST, stored.encode(manifest), durable=True)

    def result_path(self, stem: str) -> Path:
        return self.folder / f"results/{stem}.json"

    def feedback_path(self, stem: str) -> Path:
        return self.folder / f"feedback/{stem}.html"

    def own_paths(self) -> list[Path]:
        """Staff may keep other files in the folder, but none of these."""
        names = MANIFEST, LOCKS, "grades.csv", "report.html", "results", "feedback", "overrides", "inputs"
        return [self.folder / name for name in names]

    def history(self, student: str) -> tuple[Override, ...]:
        decisions = stored.load(self._overrides_path(student), Decisions)
        return decisions.history if decisions else ()

    def summary(self, student: str, stem: str) -> Summary | None:
        """Brought up to date first, if a marker was stopped between saving a decision and showing it."""
        file = stored.load(self.result_path(stem), SummaryFile)
        if file and file.summary.decisions != len(self.history(student)):
            return self.republish(stem, student)
        return file.summary if file else None

    def summaries(self) -> Iterator[Summary]:
        for student, stem in self.manifest().students.items():
            if summary := self.summary(student, stem):
                yield summary

    def record(self, student: str, stem: str) -> Record:
        file = self._result(stem)
        return _assemble(file.result, file.summary.fingerprints, file.summary.context, self.history(student))

    def publish(self, stem: str, result: Result, fingerprints: Fingerprints, context: Context) -> None:
        with self._student_lock(result.student):
            self._write(stem, result, fingerprints, context)

    def republish(self, stem: str, student: str, context: Context | None = None) -> Summary:
        with self._student_lock(student):
            file = self._result(stem)
            return self._write(stem, file.result, file.summary.fingerprints, context or file.summary.context)

    def decide(self, student: str, stem: str, choose: Callable[[Record], Sequence[Override]]) -> int:
        """Save the decisions that `choose` makes about the record as it is now, and say how many."""
        with self._student_lock(student):
            record = self.record(student, stem)
            if chosen := choose(record):
                data = stored.encode(Decisions(student=student, history=(*record.history, *chosen)))
                write_atomically(self._overrides_path(student), data, durable=True)
                file = self._result(stem)
                self._write(stem, file.result, file.summary.fingerprints, file.summary.context)
            return len(chosen)

    def write_table(self, each: Callable[[Summary], object] = id) -> None:
        """Make grades.csv from the result files. `each` sees them on the way."""

        def summaries() -> Iterator[Summary]:
            for summary in self.summaries():
                each(summary)
                yield summary

        with self.lock("table"):
            write_atomically(
                self.folder / "grades.csv", stored.grades_csv(self.manifest().columns, summaries())
            )

    def sweep(self) -> None:
        """Remove the half-written files that a kill leaves."""
        with ExitStack() as held:
            for name in ("report", "table", *map(str, range(_STRIPES))):
                held.enter_context(self.lock(name))
            for partial in list(self.folder.rglob(f".*{PARTIAL_SUFFIX}")):
                partial.unlink(missing_ok=True)

    @contextmanager
    def lock(self, name: str, seconds: float = _LOCK_SECONDS) -> Iterator[None]:
        """The system frees it when its holder ends, however that happens."""
        lock = FileLock(self.folder / LOCKS / name)
        try:
            lock.acquire(timeout=seconds, poll_interval=0.005)
        except Timeout:
            other = "`grade` or `export`" if name == "grade" else "command"
            raise UserError(f"Another {other} is at work in {self.folder}. Try again when it ends.") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _student_lock(self, student: str) -> Iterator[None]:
        with self.lock(str(zlib.crc32(student.encode()) % _STRIPES)):
            yield

    def _overrides_path(self, student: str) -> Path:
        return self.folder / f"overrides/{stored.tagged_stem(student)}.json"

    def _result(self, stem: str) -> ResultFile:
        if file := stored.load(self.result_path(stem), ResultFile):
            return file
        raise UserError(f"{self.result_path(stem)} is missing. Run `autograder grade` again.")

    def _write(self, stem: str, result: Result, fingerprints: Fingerprints, context: Context) -> Summary:
        record = _assemble(result, fingerprints, context, self.history(result.student))
        summary = Summary(
            fingerprints=fingerprints,
            context=context,
            row=record.row(),
            fault=any(item.status == "fault" for item in result.items),
            sandbox=result.sandbox,
            decisions=len(record.history),
            days_late=record.late.days,
            scores={mark.key: stored.shown(mark.score) for mark in record.marks},
            skipped=record.skipped,
        )
        # The result goes last, so one that is up to date vouches for its page.
        write_atomically(self.feedback_path(stem), self._render(record))
        write_atomically(self.result_path(stem), stored.result_json(record, summary))
        return summary


def _assemble(
    result: Result, fingerprints: Fingerprints, context: Context, history: tuple[Override, ...]
) -> Record:
    ruling = in_force(history).get(LATE)
    late = lateness(context.timing, None if ruling is None else int(ruling.mark or 0))
    named = replace(result, name=context.person.name)
    record = make_record(named, history, late, fingerprints.files, outdated=context.outdated)
    # A file that a notebook's cell writes is listed under the notebook's path.
    used = {path for each in result.listings for path in (each.file, each.file.rpartition("/")[0])}
    unused = [path for path in context.origin.files if path not in used and result.total is not None]
    why = "the graded work does not use it"
    return replace(record, skipped=(*context.origin.skipped, *((path, why) for path in unused)))
