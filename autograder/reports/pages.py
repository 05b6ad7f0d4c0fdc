"""Filling in the HTML templates. Every value is escaped unless it is marked as markup."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from autograder.features import installed
from autograder.gradebook.criteria import signed
from autograder.reports import difference, wording
from autograder.reports.text import printable
from autograder.words import count

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def text_of_template(template: str) -> str:
    """Give a file of the templates as it is, without filling it in."""
    return _loader().get_source(_environment(), template)[0]


def _loader() -> FileSystemLoader:
    return FileSystemLoader([*(feature.templates for feature in installed() if feature.templates), TEMPLATES])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=_loader(),
        autoescape=select_autoescape(),
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(words=wording, difference=difference, count=count)
    environment.filters.update(mark=wording.mark, signed=signed, prose=_prose)
    return environment


def _prose(text: str) -> Markup:
    """Draw a sentence of feedback, with its code as code."""
    spans = wording.code_spans(printable(text))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if is_code else piece for piece, is_code in spans
    )


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
