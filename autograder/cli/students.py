"""The commands that students use."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.cli.options import CourseFolder, Name

app = typer.Typer()

OwnWork = Annotated[
    Path | None,
    typer.Argument(
        metavar="[PATH]", help="Your file, folder or zip. Default: this folder, else coursework/<part>/."
    ),
]


@app.command()
def check(name: Name, path: OwnWork = None, course: CourseFolder = None) -> None:
    """Run the public tests on your own work.

    Exits with 1 if any of them fails.
    """
    from autograder.commands.check import check
    from autograder.reports.terminal import all_pass, check_text, this_screen

    result = check(name, path, course)
    print(check_text(result, this_screen()))
    raise typer.Exit(0 if all_pass(result) else 1)
