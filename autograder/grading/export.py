"""`export`: the marks, filled into a copy of the LMS's own gradebook file."""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import UserError
from autograder.files import write_atomically
from autograder.gradebook.lms import Sheet, read_sheet
from autograder.gradebook.roster import (
    bare,
    label,
    match,
    namesakes,
    read_roster,
    row_labels,
    row_names,
    with_roster,
)
from autograder.gradebook.stored import Summary, shown
from autograder.grading.folder import MarksFolder
from autograder.intake.records import Student

PathLike = Path | str


@dataclass
class Exported:
    """What `export` did. Each list holds students as staff would know them."""

    lms: str
    column: str
    out_of: str
    # False if the file states no maximum for the column.
    scaled: bool
    filled: int = 0
    # Those whose cell held a different mark.
    replaced: list[str] = field(default_factory=list)
    # Those whose mark is not final, but was asked for.
    provisional: list[str] = field(default_factory=list)
    # Each with the reason.
    held_back: list[tuple[str, str]] = field(default_factory=list)
    no_submission: list[str] = field(default_factory=list)
    not_in_file: list[str] = field(default_factory=list)
    # Canvas work under another name than its student's, as a group's is. Only that one member has a mark.
    groups: list[str] = field(default_factory=list)


def export(
    folder: PathLike,
    lms_file: PathLike,
    out: PathLike,
    *,
    column: str = "",
    roster: PathLike | None = None,
    provisional: bool = False,
    feedback_zip: PathLike | None = None,
    replace: bool = False,
    course: PathLike | None = None,
) -> Exported:
    """Write a copy of `lms_file` with the final marks in it. `provisional` lets unconfirmed ones go too."""
    book = MarksFolder(folder)
    manifest = book.manifest()
    sheet = read_sheet(Path(lms_file), column, manifest.assignment)
    if feedback_zip and sheet.lms != "moodle":
        raise UserError(
            f"--feedback-zip is for Moodle, but {lms_file} is from {sheet.lms.title()}. Leave it out."
        )
    with book.lock("grade", seconds=0):
        if book.manifest().unfinished is not None:
            raise UserError(f"The last `grade` into {folder} did not finish. Run it again, then export.")
        summaries = {summary.row.student: summary for summary in book.summaries()}
        people = [summary.context.person for summary in summaries.values()]
        found = _match(sheet, with_roster(people, read_roster(Path(roster))) if roster else people)
        report, filled = _fill(sheet, found, summaries, provisional)
        outputs = [(Path(out), sheet.table.encode())]
        if feedback_zip:
            outputs.append((Path(feedback_zip), _moodle_zip(book, sheet, filled)))
        _check_outputs(outputs, book, [Path(each) for each in (lms_file, roster) if each], replace)
        book.update_report(course)
        for path, data in outputs:
            write_atomically(path, data, durable=True)
    return report


def _match(sheet: Sheet, people: list[Student]) -> dict[int, Student]:
    # Brightspace's zips and grade files have no id in common, so there names must do.
    if found := match(sheet.table, people, "" if sheet.lms == "brightspace" else sheet.lms):
        return found
    examples = ", ".join(label(person.id, person.name) for person in people[:3])
    raise UserError(
        f"No row of {sheet.table.path} matches a graded student, such as {examples}. Check that it is the "
        "right class, or give --roster with a CSV that has both kinds of id in each student's row."
    )


def _fill(
    sheet: Sheet, found: dict[int, Student], summaries: dict[str, Summary], provisional: bool
) -> tuple[Exported, dict[int, Student]]:
    out_of = sheet.maximum or next(iter(summaries.values())).row.max
    report = Exported(sheet.lms, sheet.table.header[sheet.column], shown(out_of), bool(sheet.maximum))
    filled, matched = {}, {person.id for person in found.values()}
    report.not_in_file = [
        label(each, summary.row.name) for each, summary in summaries.items() if each not in matched
    ]
    called = namesakes(row_names(sheet.table), [summary.context.person for summary in summaries.values()])
    for at, (line, who) in enumerate(zip(sheet.table.rows, row_labels(sheet.table), strict=True)):
        summary = summaries[found[at].id] if at in found else None
        if (
            summary
            and (person := summary.context.person).layout == "canvas"
            and person.name
            and person not in called[at]
        ):
            report.groups.append(f"{who}: {person.name}")
        if summary is None and (maybe := sorted({each.id for each in called[at]} - matched)):
            report.held_back.append((who, f"the work of {' or '.join(maybe)} may be theirs; give --roster"))
        elif summary is None or (summary.fingerprints.empty and not summary.row.raw):
            report.no_submission.append(who)
        elif summary.row.final is None:
            report.held_back.append((who, "a grader fault; grade again, or mark the item"))
        elif unmarked := [key for key, score in summary.scores.items() if not score]:
            report.held_back.append((who, f"no mark yet for {', '.join(unmarked)}"))
        elif summary.row.needs and not provisional:
            report.held_back.append(
                (who, f"to confirm: {', '.join(need.target for need in summary.row.needs)}")
            )
        elif reason := sheet.locked(line):
            report.held_back.append((who, reason))
        else:
            filled[at] = found[at]
            report.replaced += [who] * sheet.put(line, summary.row.final, summary.row.max)
            report.provisional += [who] * summary.row.provisional
    report.filled = len(filled)
    return report, filled


def _moodle_zip(book: MarksFolder, sheet: Sheet, filled: dict[int, Student]) -> bytes:
    """A page for each exported mark, in the folder that Moodle would have given that student's work."""
    stems, names = book.manifest().students, row_names(sheet.table)
    pages = {}
    for at, person in filled.items():
        name, number = person.name, person.id
        if person.layout != "moodle":
            name, number = names[at], bare(sheet.table.rows[at][sheet.table.columns("identifier")[0]])
        # The default group has no number, so its name stands for one.
        fields = dict.fromkeys([name or "Participant", number])
        words = [re.sub(r"[\x00-\x1f_/\\]|^[.~]", " ", each).strip() for each in fields]
        # Every version of Moodle takes the spelling with the last underscore.
        pages[f"{'_'.join(words)}_assignsubmission_file_/feedback.html"] = stems[person.id]
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, stem in pages.items():
            archive.writestr(
                zipfile.ZipInfo(path), book.feedback_path(stem).read_bytes(), zipfile.ZIP_DEFLATED
            )
    return data.getvalue()


def _check_outputs(
    outputs: list[tuple[Path, bytes]], book: MarksFolder, inputs: Iterable[Path], replace: bool
) -> None:
    taken = [path.resolve() for path in (*inputs, *book.own_paths())]
    for path, data in outputs:
        if path.is_dir() or any(path.resolve().is_relative_to(each) for each in taken):
            raise UserError(f"{path} is a folder, or a file that this export uses. Give a new file's name.")
        if path.exists() and not replace and path.read_bytes() != data:
            raise UserError(f"{path} already exists. Give a new file's name, or --replace.")
        taken.append(path.resolve())
