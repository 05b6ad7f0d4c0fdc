"""The commands that a course's authors use."""

import typer

app = typer.Typer()
