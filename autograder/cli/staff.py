"""The commands that staff use to run a class."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseFolder, Name
from autograder.errors import UserError

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `grade` wrote.")]
Roster = Annotated[
    Path | None, typer.Option(metavar="CSV", help="A row for each student, with their name and every id.")
]
Who = Annotated[str | None, typer.Option(metavar="NAME", help="The marker. Default: your login.")]
Why = Annotated[str, typer.Option(metavar="TEXT", help="The reason, which only staff see.")]


@app.command()
def grade(
    name: Name,
    submissions: Annotated[
        Path, typer.Argument(help="A folder with a subfolder for each student, an LMS's zip, or one file.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the marks go. Use it again to regrade.")],
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="How many at once. Default: one per core.")
    ] = None,
    roster: Roster = None,
    times: Annotated[Path | None, typer.Option(metavar="CSV", help="When each student handed in.")] = None,
    extensions: Annotated[Path | None, typer.Option(metavar="CSV", help="Later deadlines for some.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    course: CourseFolder = None,
) -> None:
    """Grade a class, or regrade what has changed."""
    from autograder.commands.grade import grade
    from autograder.reports.summary import print_summary

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run = grade(
            name,
            submissions,
            out,
            course=course,
            jobs=jobs,
            roster=roster,
            times=times,
            extensions=extensions,
            scheduler=scheduler,
            progress=sys.stderr.isatty(),
        )
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        raise typer.Exit(130) from None
    print_summary(run)


@app.command()
def review(
    folder: Folder,
    student: Annotated[
        str | None, typer.Argument(help="Show this student's marks and their history.")
    ] = None,
    course: CourseFolder = None,
) -> None:
    """List what needs a person."""
    from autograder.cli.staff_text import print_queue, print_record
    from autograder.commands import staff

    if student is None:
        print_queue(staff.review(folder))
    else:
        print_record(staff.record_of(folder, student))
    _update_report(folder, course)


@app.command()
def mark(
    folder: Folder,
    student: Annotated[str, typer.Argument(help="Their id, as in grades.csv.")],
    item: Annotated[str, typer.Argument(help="A rubric item, or `late` to set the days late.")],
    why: Why,
    value: Annotated[str | None, typer.Argument(metavar="[MARK]", help="The mark, or the days.")] = None,
    comment: Annotated[str | None, typer.Option(metavar="TEXT", help="For the student.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Go back to the grader's mark.")] = False,
    who: Who = None,
    course: CourseFolder = None,
) -> None:
    """Set one student's mark for an item."""
    from autograder.cli.staff_text import print_saved
    from autograder.commands import staff

    if withdraw == (value is not None):
        raise UserError("Give either a MARK or --withdraw.")
    print_saved(staff.mark(folder, student, item, value, why=why, comment=comment, who=who))
    _update_report(folder, course)


@app.command()
def confirm(
    folder: Folder,
    students: Annotated[list[str] | None, typer.Argument(help="Their ids, as in grades.csv.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every student.")] = False,
    item: Annotated[
        str | None,
        typer.Option(metavar="ITEM", help="Just this, as `review` names it. Default: provisional marks."),
    ] = None,
    why: Why = "confirmed",
    who: Who = None,
    course: CourseFolder = None,
) -> None:
    """Confirm provisional marks as they stand."""
    from autograder.commands import staff

    if everyone == bool(students):
        raise UserError("Give either students' ids or --all.")
    done = staff.confirm(folder, students or None, item, why=why, who=who)
    print(f"Confirmed {done}. Students who still need a person: {len(staff.review(folder))}.")
    _update_report(folder, course)


@app.command()
def export(
    folder: Folder,
    lms_file: Annotated[Path, typer.Argument(help="The gradebook file that the LMS exported.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The filled-in copy, to upload.")],
    column: Annotated[str, typer.Option(metavar="TEXT", help="All or part of the column's title.")] = "",
    roster: Roster = None,
    provisional: Annotated[bool, typer.Option("--provisional", help="Export unconfirmed marks too.")] = False,
    feedback_zip: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also zip the feedback for Moodle.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace an earlier export.")] = False,
    course: CourseFolder = None,
) -> None:
    """Fill the marks into a copy of the LMS's gradebook file."""
    from autograder.cli.staff_text import print_export
    from autograder.commands.export import export

    done = export(
        folder,
        lms_file,
        out,
        column=column,
        roster=roster,
        provisional=provisional,
        feedback_zip=feedback_zip,
        replace=replace,
        course=course,
    )
    print_export(done, [path for path in (out, feedback_zip) if path])


def _update_report(folder: Path, course: Path | None) -> None:
    from autograder.commands.folder import open_book, update_report

    update_report(open_book(folder), course)
