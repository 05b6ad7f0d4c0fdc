"""The commands that staff use to run a class."""

import typer

app = typer.Typer()
