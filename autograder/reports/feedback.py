"""The pages that a student gets: feedback and the test document. They hold nothing for staff only."""

import base64
import hashlib
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from autograder.gradebook.record import Record
from autograder.marking.results import ItemResult, Result, costliest_to_fix
from autograder.reports.cells import by_cell, record_by_cell
from autograder.reports.code import highlighted
from autograder.reports.exhibits import draw
from autograder.reports.pages import render, text_of_template


class _Script(NamedTuple):
    text: Markup
    # The page's policy lets this script run, and no other.
    digest: str


def feedback_page(record: Record) -> str:
    record = record_by_cell(record)
    # Where staff gave full marks there is nothing to fix.
    first = costliest_to_fix(mark.result for mark in record.marks if not mark.full)
    several = len({mark.result.part for mark in record.marks}) > 1
    script = (
        _viewer()
        if any(failure.replay for item in record.result.items for failure in item.failures)
        else None
    )
    return render("feedback.html", record=record, first=first, several=several, draw=draw, script=script)


@cache
def _viewer() -> _Script:
    text = text_of_template("replay.js") + "activateReplays(document.body);\n"
    return _Script(
        Markup(text), "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    )


def item_html(item: ItemResult, exhibits: bool = True) -> Markup:
    """Draw one item's feedback as the student sees it, with the styles that it needs inside another page."""
    html = Markup(render("item.html", item=item))
    return html + exhibits_html(item) if exhibits and item.exhibits else html


def exhibits_html(item: ItemResult) -> Markup:
    """Draw an item's answer or figures alone, with their styles."""
    return Markup(render("exhibits.html", item=item, draw=draw))


def document_page(result: Result, course_title: str) -> str:
    # A helper that two parts share is listed once.
    files = {listing.file: listing for listing in result.listings}
    listings = [
        (file.rpartition("/")[2], highlighted(listing.text, (), listing.cells))
        for file, listing in files.items()
    ]
    return render("document.html", result=by_cell(result), course=course_title, listings=listings, draw=draw)
