"""The commands that students use."""

import typer

app = typer.Typer()
