"""The files in a gradebook's folder, as docs/formats.md describes them."""

import csv
import hashlib
import io
import json
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from autograder.errors import UserError
from autograder.gradebook.late import Timing
from autograder.gradebook.record import Override, Record, Row
from autograder.intake.records import Student
from autograder.marking.results import Result, show_mark

FORMAT = 1
T = TypeVar("T")

_UNSAFE = re.compile(r"[^\w .@+,()'-]|^[. -]|[. ]$")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)", re.IGNORECASE)
_LONGEST_STEM = 100


class Damaged(UserError):
    """A stored file is not as Deckmark wrote it."""


class Stored(Struct, frozen=True, kw_only=True):
    format: int = FORMAT


class Manifest(Stored, frozen=True, kw_only=True):
    """gradebook.json."""

    assignment: str
    course: str = ""
    # The fingerprint of the tests and engine that last started without an error.
    grader: str = ""
    columns: tuple[str, ...] = ()
    # Each student's id, and what their files are called.
    students: dict[str, str] = {}
    # While a `grade` has not finished: the final marks from before it began.
    unfinished: dict[str, Fraction | None] | None = None


class Decisions(Stored, frozen=True, kw_only=True):
    """overrides/*.json."""

    student: str
    history: tuple[Override, ...]


class Fingerprints(Struct, frozen=True, kw_only=True):
    """What a result was made from. A change of a fingerprint means that the tests must run again."""

    files: str
    notes: str
    tests: str
    engine: str
    empty: bool = False


class Origin(Struct, frozen=True, kw_only=True):
    """What intake found, kept for runs that do not have this student's work."""

    person: Student
    submitted: datetime | None = None
    marked_late: bool = False
    resubmitted: bool = False
    skipped: tuple[tuple[str, str], ...] = ()
    # The files that were read, whether or not any part used them.
    files: tuple[str, ...] = ()


class Context(Struct, frozen=True, kw_only=True):
    """What else a record is made from. It can change without running a test."""

    origin: Origin
    # With what the roster adds.
    person: Student
    timing: Timing = Timing()
    # The tests have changed since, in a run that did not have this student's work.
    outdated: bool = False


class Summary(Struct, frozen=True, kw_only=True):
    """The part of a result file that is quick to read for a whole class."""

    fingerprints: Fingerprints = field(name="basis")
    context: Context
    row: Row
    # The grader failed or may have, even if staff have given a mark since. The next run tries again.
    fault: bool
    sandbox: str
    # How many of the student's overrides the file reflects.
    decisions: int
    # For grades.csv: the days late, and each item's mark.
    days_late: int | None
    scores: dict[str, str]
    # The student's files that played no part in the mark, each with the reason.
    skipped: tuple[tuple[str, str], ...] = ()


class SummaryFile(Stored, frozen=True, kw_only=True):
    summary: Summary = field(name="head")


class ResultFile(SummaryFile, frozen=True, kw_only=True):
    result: Result


def encode(value: object) -> bytes:
    try:
        data = msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError:
        # Student code can make half of a surrogate pair, which UTF-8 cannot hold.
        text = json.dumps(msgspec.to_builtins(value, enc_hook=str), ensure_ascii=False)
        data = text.encode("utf-8", "replace")
    return msgspec.json.format(data, indent=1) + b"\n"


def load(path: Path, kind: type[T]) -> T | None:
    """None if there is no such file."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    try:
        if (version := msgspec.json.decode(data, type=Stored).format) > FORMAT:
            raise UserError(f"{path} has format {version}, from a newer Deckmark. Upgrade Deckmark.")
        return msgspec.json.decode(data, type=kind, dec_hook=lambda _, text: Fraction(text))
    except (ValueError, ZeroDivisionError, msgspec.DecodeError) as error:
        raise Damaged(f"{path} is damaged ({error}). Correct it, or restore it from a backup.") from None


def result_json(record: Record, summary: Summary) -> bytes:
    items = [
        {
            "part": mark.result.part,
            "id": mark.result.id,
            "score": _number(mark.score),
            "max": _number(mark.result.max),
            "exact": mark.score,
            "status": mark.result.status,
            "provisional": mark.provisional,
            "overridden": bool(mark.override),
            "feedback": mark.result.feedback,
            "comment": mark.override.comment if mark.override else "",
        }
        for mark in record.marks
    ]
    public: dict[str, Any] = {"format": FORMAT, "student": record.student, "name": record.name}
    public |= {"assignment": record.result.assignment, "total": _number(record.final)}
    public |= {"max": _number(record.max), "raw": _number(record.raw), "penalty": _number(record.penalty)}
    public |= {"exact": record.final, "provisional": record.provisional, "sandbox": record.result.sandbox}
    public |= {"late": record.late, "needs": record.needs, "items": items}
    return encode(public | {"head": summary, "result": record.result})


def grades_csv(columns: tuple[str, ...], summaries: Iterable[Summary]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ["student", "total", "max", *columns, "name", "raw", "penalty", "days_late", "status", "needs"]
    )
    for summary in summaries:
        row = summary.row
        status = "grader fault" if row.final is None else "provisional" if row.provisional else "final"
        writer.writerow(
            [
                *(_text(row.student), shown(row.final), shown(row.max)),
                *(summary.scores.get(column, "") for column in columns),
                *(_text(row.name), shown(row.raw), shown(row.penalty), summary.days_late, status),
                "; ".join(f"{need.kind}: {need.target}" for need in row.needs),
            ]
        )
    return text.getvalue()


def shown(mark: Fraction | None) -> str:
    return "" if mark is None else show_mark(mark)


def fingerprint(chunks: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        data = chunk.encode("utf-8", "surrogatepass") if isinstance(chunk, str) else chunk
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:32]


def tagged_stem(student: str) -> str:
    """A file name that no other id has, even where case is ignored."""
    return f"{_escaped(student).encode()[:40].decode(errors='ignore')}~{fingerprint([student])[:16]}"


def name_files(known: dict[str, str], students: Iterable[str]) -> dict[str, str]:
    """`known` with a file name for each new student: the id itself wherever that is safe."""
    stems = dict(known)
    taken = {_folded(stem) for stem in stems.values()}
    for student in students:
        if student not in stems:
            stem = _escaped(student)
            if not 0 < len(stem.encode()) <= _LONGEST_STEM or _folded(stem) in taken:
                stem = tagged_stem(student)
            stems[student] = stem
            taken.add(_folded(stem))
    return dict(sorted(stems.items()))


def _escaped(student: str) -> str:
    def percent(text: str) -> str:
        return "".join(f"%{byte:02X}" for byte in text.encode("utf-8", "surrogatepass"))

    stem = _UNSAFE.sub(lambda c: c[0] if unicodedata.category(c[0])[0] == "M" else percent(c[0]), student)
    return percent(stem[0]) + stem[1:] if _WINDOWS_DEVICE.match(stem) else stem


def _folded(stem: str) -> str:
    return unicodedata.normalize("NFKD", stem.upper().casefold())


def _number(mark: Fraction | None) -> float | None:
    if mark is None:
        return None
    rounded = float(show_mark(mark))
    return int(rounded) if rounded.is_integer() else rounded


def _text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and a terminal obeys control codes."""
    cell = re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
