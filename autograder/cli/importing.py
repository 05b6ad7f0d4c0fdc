"""The command that brings in a course from another grader."""

import sys
from pathlib import Path

import click

from autograder.cli.options import PATH


@click.command("import")
@click.argument("source", type=PATH)
@click.option(
    "--course",
    type=PATH,
    metavar="DIR",
    help="The course to make or add to. Default: the one that this folder is in, else here.",
)
@click.option("--allow-plain", is_flag=True, help='Set judge = "plain" on the assignments that need it.')
def import_command(source: Path, course: Path | None, allow_plain: bool) -> None:
    """Bring in assignments from nbgrader or otter.

    SOURCE is an nbgrader course, one of its assignments or notebooks, or an otter master. It is not changed.
    Importing again takes its changes, and keeps yours. Exits with 1 if some assignment was refused.
    """
    from autograder.course.layout import root_to_add_to
    from autograder.importing.command import import_course
    from autograder.importing.summary import summary_text
    from autograder.reports.terminal import this_screen

    results = import_course(source, course=course, allow_plain=allow_plain, progress=True)
    print(summary_text(results, root_to_add_to(course), this_screen()))
    sys.exit(any(result.refused for result in results))
