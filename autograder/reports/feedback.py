"""The pages that a student gets: feedback and the test document. They hold nothing for staff only."""

from markupsafe import Markup

from autograder.gradebook.record import Record
from autograder.marking.results import ItemResult, Result, costliest_to_fix
from autograder.reports.code import highlighted
from autograder.reports.pages import render


def feedback_page(record: Record) -> str:
    # Where staff gave full marks there is nothing to fix.
    first = costliest_to_fix(mark.result for mark in record.marks if mark.score != mark.result.max)
    several = len({mark.result.part for mark in record.marks}) > 1
    return render("feedback.html", record=record, first=first, several=several)


def item_html(item: ItemResult) -> Markup:
    """One item's feedback as the student sees it, with the styles that it needs inside another page."""
    return Markup(render("item.html", item=item))


def document_page(result: Result, course_title: str) -> str:
    # A helper that two parts share is listed once.
    texts = {listing.file: listing.text for listing in result.listings}
    listings = [(file.rpartition("/")[2], highlighted(text)) for file, text in texts.items()]
    return render("document.html", result=result, course=course_title, listings=listings)
