"""A student's Markdown and formulae as inert HTML: no script, link, picture, style, class or id."""

import re
from functools import cache
from html import escape
from typing import Any
from xml.etree.ElementTree import tostring

import mistune
import nh3
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

MAX_FORMULA = 2_000
_MAX_ADDRESS = 200

_HTML = (
    "p br hr h1 h2 h3 h4 h5 h6 b i u em strong del sub sup code pre blockquote ul ol li "
    "table thead tbody tr th td"
)
_MATHML = (
    "math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder munderover "
    "mtable mtr mtd mstyle mpadded mphantom menclose"
)
_MATH_ATTRIBUTES = (
    "display displaystyle mathvariant stretchy fence form accent movablelimits linethickness width"
)
# Of HTML that was typed, only these tags are obeyed. The rest is shown, since "a<b and c>d" is no tag.
_TYPED_TAG = re.compile(rf"&lt;(/?(?:{_HTML.replace(' ', '|')}) ?/?)&gt;", re.IGNORECASE)
# Jupyter also draws an environment that stands alone, and a formula with spaces inside its dollars.
_LOOSE_FORMULA = (
    rf"\\begin\{{(?P<environment>[a-z]{{1,12}}\*?)\}}[\s\S]{{0,{MAX_FORMULA}}}?\\end\{{(?P=environment)\}}"
    rf"|\$ [^$\n]{{1,{MAX_FORMULA}}}+\$(?!\d)"
)
# A few macros that use one another can expand without end.
_DEFINES = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|Declare)")


def rendered(text: str) -> Markup:
    """Give the Markdown as HTML, which is empty if it cannot be drawn."""
    try:
        html = str(_reader()(text))
    except Exception:  # It may be a RecursionError, for one. No answer may stop a report.
        return Markup()
    attributes = dict.fromkeys(_MATHML.split(), set(_MATH_ATTRIBUTES.split())) | {"ol": {"start"}, "*": set()}
    return Markup(nh3.clean(html, tags={*_HTML.split(), *_MATHML.split()}, attributes=attributes))


class _Renderer(mistune.HTMLRenderer):
    def link(self, text: str, url: str, title: str | None = None) -> str:
        address = escape(url[:_MAX_ADDRESS])
        return text if text == address else f"{text} ({address})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"<i>[picture: {escape(url[:_MAX_ADDRESS].removeprefix('attachment:'))}]</i>"

    def inline_html(self, html: str) -> str:
        return _TYPED_TAG.sub(r"<\1>", escape(html))

    def block_html(self, html: str) -> str:
        return f"<p>{self.inline_html(html)}</p>"

    def inline_math(self, text: str) -> str:
        return _formula(text, "inline")

    def block_math(self, text: str) -> str:
        return _formula(text, "block")


@cache
def _reader() -> mistune.Markdown:
    reader = mistune.create_markdown(renderer=_Renderer(), plugins=["table", "strikethrough", "math"])
    reader.inline.register("loose_formula", _LOOSE_FORMULA, _loose_formula, before="escape")
    return reader


def _loose_formula(_: object, found: re.Match[str], state: Any) -> int:
    kind = "inline_math" if found[0].startswith("$") else "block_math"
    state.append_token({"type": kind, "raw": found[0].strip("$")})
    return found.end()


def _formula(latex: str, display: str) -> str:
    """Give the formula as MathML, or else as it was typed."""
    source = f"<code>{escape(latex)}</code>"
    if len(latex) > MAX_FORMULA or _DEFINES.search(latex):
        return source
    try:
        mathml = tostring(convert_to_element(latex, display=display), encoding="unicode")
    except Exception:  # The library has no one class for its errors.
        return source
    # The library writes symbols as entities. Its own `convert` restores them, but unescapes the student's
    # text too.
    return mathml.replace("&amp;#x", "&#x")
