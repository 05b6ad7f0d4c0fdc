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
    from autograder.reports.terminal import print_check

    raise typer.Exit(print_check(check(name, path, course)))


@app.command()
def pack(
    name: Name,
    path: OwnWork = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: NAME-handin.zip in this folder.")
    ] = None,
    course: CourseFolder = None,
) -> None:
    """Make the one zip that you hand in.

    It holds your sources, a printable test document and a runnable program. Unfinished work is packed too.
    """
    from autograder.commands.pack import pack
    from autograder.reports.terminal import pack_text, this_screen

    packed = pack(name, path, course, out)
    print(pack_text(packed.result, str(packed.path), packed.files, packed.missing, this_screen()))


@app.command()
def demo(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="An assignment or part. Default: the first.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the class and its results go.")] = Path(
        "demo-results"
    ),
    course: CourseFolder = None,
) -> None:
    """Grade a made-up class, and say where the reports are."""
    from autograder.commands.demo import demo
    from autograder.reports.summary import print_summary

    run = demo(name, out, course, progress=True)
    print(
        "This class is made up: correct work, beginners' mistakes, and accidents such as an endless loop.\n"
    )
    print_summary(run)
