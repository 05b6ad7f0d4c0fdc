"""An exhibit as HTML that can neither run nor load anything, also on a page that has no policy of its own."""

import base64
import re

from markupsafe import Markup

from autograder.marking.exhibits import decoded, picture_format
from autograder.marking.results import Exhibit
from autograder.reports.code import highlighted
from autograder.reports.text import printable
from autograder.words import count


def draw(exhibit: Exhibit) -> Markup:
    if exhibit.kind in ("image", "file"):
        return _binary(exhibit)
    if exhibit.kind == "code":
        return highlighted(exhibit.content, first_line=exhibit.first_line)
    text = printable(exhibit.content)
    plain = Markup("<pre>\n{}</pre>").format(text)
    if exhibit.kind == "text":
        return plain
    # Few courses need the Markdown libraries, so they are imported only here.
    from autograder.reports.markdown import rendered

    # A marker can still read whatever the drawing drops or gets wrong.
    typed = Markup("<details><summary>As typed</summary>{}</details>").format(plain)
    return html + typed if (html := rendered(text)).strip() else plain


def _binary(exhibit: Exhibit) -> Markup:
    data = decoded(exhibit.content)
    content = base64.b64encode(data).decode()
    title = printable(exhibit.title)
    if kind := picture_format(data):
        return Markup('<img alt="{}" src="data:image/{};base64,{}">').format(title or "Figure", kind, content)
    # With this type a browser only ever saves it.
    link = Markup('<p><a download="{}" href="data:application/octet-stream;base64,{}">Download</a> ({})</p>')
    name = re.sub(r"[^\w.-]+", "_", title.rpartition("/")[2])
    return link.format(name, content, count(len(data), "byte"))
