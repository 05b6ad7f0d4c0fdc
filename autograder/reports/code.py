"""A student's source with colours and line numbers."""

from collections.abc import Collection

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text

from autograder.reports.text import printable
from autograder.source.file import Cells, in_cell

# Only what code.css colours gets an element, since a browser takes its time over each.
_COLOURED = {Comment, Keyword, Name.Class, Name.Function, Number, Operator.Word, String}


def highlighted(text: str, marked: Collection[int] = (), cells: Cells = (), first_line: int = 1) -> Markup:
    """Give `text` as HTML that code.css styles, with the lines in `marked` tinted.

    Each cell counts from 1.
    """
    tokens = PythonLexer(stripnl=False).get_tokens(printable(text))
    plainer = ((Text if _COLOURED.isdisjoint(kind.split()) else kind, value) for kind, value in tokens)
    html = pygments.format(plainer, HtmlFormatter(nowrap=True))
    lines = []
    for number, line in enumerate(html.removesuffix("\n").split("\n"), first_line):
        cell, shown = in_cell(cells, number)
        if cell and shown == 1:
            lines.append(f"<b>cell {cell}</b>")
        lines.append(
            f"<div{' class=marked' if number in marked else ''}><i>{shown}</i><span>{line}</span></div>"
        )
    return Markup(f'<div class="code">{"".join(lines)}</div>')
