"""The command line. Each command imports its work only when it runs, so `--help` stays quick."""

import io
import sys

import typer

from autograder.cli import authors, handouts, staff, students
from autograder.errors import UserError

app = typer.Typer(
    help="Check, hand in and grade Python coursework.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (students, staff, handouts, authors):
    app.add_typer(group.app)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A console that is not UTF-8 shows what it lacks as an escape, instead of crashing.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="autograder")
    except (UserError, OSError) as error:
        from autograder.reports.text import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
