"""Arguments that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

course_option = click.option(
    "--course",
    type=PATH,
    metavar="DIR",
    help="The course. Default: the one that this folder is in.",
)
