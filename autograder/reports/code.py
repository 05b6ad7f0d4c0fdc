"""A student's source with colours and line numbers."""

from collections.abc import Collection

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from autograder.reports.pages import TEMPLATES
from autograder.reports.text import printable

CODE_CSS = (TEMPLATES / "code.css").read_text(encoding="utf-8")


def highlighted(text: str, marked: Collection[int] = ()) -> Markup:
    """`text` as HTML that CODE_CSS styles, with the line numbers in `marked` tinted."""
    html = highlight(printable(text), PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    lines = (
        f"<div{' class=marked' if number in marked else ''}><i>{number}</i><span>{line}</span></div>"
        for number, line in enumerate(html.removesuffix("\n").split("\n"), 1)
    )
    return Markup(f'<div class="code">{"".join(lines)}</div>')
