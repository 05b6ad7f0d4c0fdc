"""`import`: from another grader's files to assignments that are ready to release."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from autograder.authoring.stubs import stubs
from autograder.course.layout import SETTINGS, load_course, root_to_add_to
from autograder.course.settings import as_name
from autograder.errors import UserError
from autograder.files import in_words
from autograder.grading.pool import cores
from autograder.importing.course_file import entry_of
from autograder.importing.ledger import read_ledger
from autograder.importing.merging import merge
from autograder.importing.sources import Found, assignments_in
from autograder.importing.trial import try_part
from autograder.reports.progress import progress_bar
from autograder.words import folded


@dataclass
class ImportOutcome:
    """What became of one assignment of the source."""

    name: str
    # If this is set, it says why nothing of the assignment was written.
    refused: str = ""
    marks: Fraction = Fraction()
    # A person gives this many of the marks.
    by_hand: Fraction = Fraction()
    # These test cells need `judge = "plain"`. Each is given as "part.id".
    need_plain: list[str] = field(default_factory=list)
    judge: str = "both"
    # Each says what staff must look at, and what they can do.
    decisions: list[str] = field(default_factory=list)


def import_course(
    source: Path | str, *, course: Path | str | None = None, allow_plain: bool = False, progress: bool = False
) -> list[ImportOutcome]:
    """Add the assignments of an nbgrader course, folder or notebook, or an otter master, to `course`."""
    origin, root = Path(source).resolve(), root_to_add_to(course)
    _refuse_overlap(origin, root)
    # A fault in the course's own files would stop every assignment alike.
    read_ledger(root)
    if (root / SETTINGS).exists():
        load_course(root)
    results: list[ImportOutcome] = []
    for assignment in assignments_in(origin):
        results.append(_bring_in(assignment, root, results))
    written = [result for result in results if not result.refused]
    if not written:
        raise UserError("\n".join(result.refused for result in results))
    with progress_bar("Trying the references", len(written), progress) as bar:
        threads = ThreadPoolExecutor(cores())
        try:
            for _ in threads.map(lambda result: _try_out(result, root), written):
                bar.advance()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
    for result in written:
        if allow_plain and result.need_plain:
            with entry_of(root, result.name) as entry:
                entry["judge"] = result.judge = "plain"
        result.decisions = [text.replace(f"{root}{os.sep}", "") for text in dict.fromkeys(result.decisions)]
    return results


def _refuse_overlap(source: Path, root: Path) -> None:
    if source.is_dir() and root.is_relative_to(source):
        raise UserError(f"{root} is inside the source, which is never changed. Give --course another folder.")
    if any(source.is_relative_to(root / own) for own in ("coursework", "solutions")):
        raise UserError(f"{source} is among the course's own files. Keep the source outside them.")


def _bring_in(assignment: Found, root: Path, earlier: list[ImportOutcome]) -> ImportOutcome:
    try:
        draft = assignment.read()
        name = as_name(draft.name)
        if any(folded(other.name) == folded(name) and not other.refused for other in earlier):
            raise UserError(f"Another assignment of this source is called {name} too. Rename one.")
        name, decisions = merge(draft, root)
        result = ImportOutcome(name, decisions=[*decisions, *draft.decisions])
    except (UserError, OSError) as error:
        return ImportOutcome(assignment.name, in_words(error))
    try:
        stubs(name, course=root)
    except UserError as error:
        result.decisions.append(str(error))
    return result


def _try_out(result: ImportOutcome, root: Path) -> None:
    course = load_course(root)
    try:
        result.judge, parts = course.assignment(result.name).judge, course.parts(result.name)
    except UserError as error:
        result.decisions.append(str(error))
        return
    for part in parts:
        items = [item for item in part.items if not item.bonus]
        result.marks += sum(item.max for item in items)
        result.by_hand += sum(item.max for item in items if item.kind == "manual")
        findings = try_part(course, part.name)
        result.need_plain += [f"{part.name}.{test}" for test in findings.need_plain]
        result.decisions += findings.decisions
