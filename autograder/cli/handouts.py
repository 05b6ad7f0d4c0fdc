"""The commands that send a course out: to students, and to Gradescope."""

from pathlib import Path
from typing import Literal

import click

from autograder.cli.options import PATH, course_option
from autograder.reports.text import count, printable

app = click.Group()


@app.command()
@click.argument("name")
@click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="The handout's folder. DIR.zip goes beside it."
)
@course_option
def release(name: str, out: Path, course: Path | None) -> None:
    """Make the students' handout, as a folder and a zip.

    Refuses if a secret would go out. Releasing again keeps files that were edited in the folder.
    """
    from autograder.commands.release import release

    made = release(name, out, course=course)
    lines = [f"Released {count(len(made.files), 'file')} to {made.folder}", f"Give students {made.zip}"]
    lines += [f"Kept your edit of {file}; the zip has the course's version." for file in made.kept]
    lines += [f"Left out {file}, since files of that kind are not released." for file in made.left_out]
    print(printable("\n".join(lines)))


@app.command()
@click.argument("name")
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The zip to write.")
@click.option(
    "--visibility",
    type=click.Choice(["visible", "after_due_date", "after_published"]),
    default="after_published",
    show_default=True,
    help="When students see their marks. They always see the public tests at once.",
)
@course_option
def gradescope(
    name: str,
    out: Path,
    visibility: Literal["visible", "after_due_date", "after_published"],
    course: Path | None,
) -> None:
    """Make the autograder zip to upload to Gradescope."""
    from autograder.commands.gradescope import gradescope

    path = printable(str(gradescope(name, out, course=course, visibility=visibility)))
    print(f"Upload {path} under Configure Autograder.\nIt holds the solutions: never give it to students.")
