"""The printable test document that `pack` includes."""

from autograder.marking.results import Result
from autograder.reports.code import highlighted
from autograder.reports.pages import render


def document_page(result: Result, course_title: str) -> str:
    # A helper that two parts share is listed once.
    texts = {listing.file: listing.text for listing in result.listings}
    listings = [(file.rpartition("/")[2], highlighted(text)) for file, text in texts.items()]
    return render("document.html", result=result, course=course_title, listings=listings)
