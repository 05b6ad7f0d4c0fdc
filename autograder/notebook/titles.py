"""Titles for a notebook's items, taken from the heading above each question."""

import html
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from autograder.source.notebook import Cell

_LONGEST = 60
_FENCED_CODE = re.compile(r"^ *(```|~~~).*?^ *\1", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r" *#{1,6} +(.+)| *<h[1-6][^>]*>(.+?)</h[1-6]>")
# Many notebooks number a question in bold, as in "**Question 3:** Write a function".
_BOLD_START = re.compile(r" *(\*\*|__)(.+?)\1")
_NUMBERED = re.compile(r"(?:[^\W\d]+\W{0,2})?\d")
# Markdown takes "<b and b>" in "a<b and b>c" for a tag, but a real one gives its attributes values.
_TAG = re.compile(r"</?\w+(?:\s[^>]*=[^>]*)?\s*/?>")
# nbgrader's toolbar makes such an id, which tells a reader nothing.
_RANDOM_ID = re.compile(r"cell-[0-9a-f]+")


class HeadedItems(NamedTuple):
    heading: str
    # These are the ids of its items. One answer may have several test cells.
    items: list[str]


def titles_of(cells: Sequence[Cell]) -> dict[str, str]:
    """Give the title of each item that is better for having one. `cells` are as students get them."""
    questions = list(_questions(cells))
    under_heading: dict[str, list[str]] = defaultdict(list)
    for question in questions:
        under_heading[question.heading] += question.items
    titles = {}
    for number, question in enumerate(questions, 1):
        sharing = under_heading[question.heading]
        tells_it_apart = question.heading and sharing == question.items
        for item in question.items:
            if tells_it_apart or (question.heading and _RANDOM_ID.fullmatch(item)):
                titles[item] = _one_of(question.heading, item, sharing)
            elif _RANDOM_ID.fullmatch(item):
                titles[item] = _one_of(f"Question {number}", item, question.items)
    return titles


def _one_of(heading: str, item: str, items: list[str]) -> str:
    return f"{heading} ({items.index(item) + 1} of {len(items)})" if len(items) > 1 else heading


def _questions(cells: Sequence[Cell]) -> Iterator[HeadedItems]:
    """Group the items. A question begins with an answer cell, or with a numbered heading."""
    question, heading = None, ""
    # These headings have come since the last item. Those below an answer cell are about its tests.
    above: list[str] = []
    below: list[str] = []
    has_answer = False
    for cell in cells:
        if cell.role == "answer":
            above, below, has_answer = above + below, [], True
        elif cell.kind == "markdown":
            below += _headings_in(cell.source)
        if not cell.is_item:
            continue
        if cell.role != "test":
            above, has_answer = above + below, True
        numbered = list(filter(_NUMBERED.match, above if has_answer else below))
        if has_answer or numbered or below or not question:
            # A test with no answer of its own may stand anywhere, so a heading there need not be about it.
            heading = (numbered or above or [heading if has_answer else ""])[-1]
            question = HeadedItems(heading, [])
            yield question
        question.items.append(cell.grade_id)
        above, below, has_answer = [], [], False


def _headings_in(markdown: str) -> Iterator[str]:
    for line in _FENCED_CODE.sub("", markdown).split("\n"):
        if heading := _HEADING.match(line):
            text = _plain(heading[1] or heading[2])
        elif (bold := _BOLD_START.match(line)) and _NUMBERED.match(_plain(bold[2])):
            text = _plain(bold[2])
        else:
            continue
        if text:
            yield text


def _plain(markdown: str) -> str:
    import mistune  # Only `stubs` needs it.

    heading = mistune.create_markdown(renderer=None, plugins=["math"])(f"# {markdown}")
    text = html.unescape("".join(_texts_in(heading))).strip(" #:.")
    # Text with no spaces, as in Chinese, has no word at which to stop.
    shortened = textwrap.shorten(text, _LONGEST, placeholder="…")
    return shortened if shortened != "…" else f"{text[: _LONGEST - 1]}…"


def _texts_in(tokens: Any) -> Iterator[str]:
    for token in tokens:
        if not (token["type"] == "inline_html" and _TAG.fullmatch(token["raw"])):
            yield token.get("raw", "")
            yield from _texts_in(token.get("children", ()))
