from fractions import Fraction
from html.parser import HTMLParser

import pytest

from autograder.marking.results import Failure, ItemResult, Listing, OwnTest, Result
from autograder.source.file import Note

HOSTILE = "<script>alert(1)</script>\x1b[2J\x1b]0;title\x07\u202e[bold red]♠[/]"


class Page(HTMLParser):
    """What a browser would make of a page: its tags, its links, its marked pieces and its text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.marked, self.pieces, self.last = [], [], [], [], ""
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.last = tag
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_endtag(self, tag):
        self.last = ""
        self.pieces.append(" " if tag in ("td", "dt", "dd", "b", "div", "p", "li", "small") else "")

    def handle_data(self, data):
        if self.last != "style":
            self.pieces.append(data)
        if self.last == "mark":
            self.marked.append(data)


@pytest.fixture
def page():
    return Page


@pytest.fixture
def item():
    def make(id="area", score=10, status=None, **more):
        status = status or ("passed" if score == 10 else "partial" if score else "failed")
        score = None if score is None else Fraction(score)
        more = {"feedback": f"About {id}."} | more
        return ItemResult(part="shapes", id=id, score=score, max=Fraction(10), status=status, **more)

    return make


@pytest.fixture
def result():
    def make(*items, student="s1", source="", **more):
        listings = (Listing(part="shapes", role="main", file="shapes.py", text=source),)
        more = {"listings": listings} | more
        return Result(student=student, assignment="shapes", items=items, sandbox="full", **more)

    return make


@pytest.fixture
def hostile(item, result):
    """A result with markup and escape codes wherever a student can put text."""
    texts = dict.fromkeys(("test", "message", "call", "subject", "got", "file", "code"), HOSTILE)
    failure = Failure(**texts, expected="1", typed=(HOSTILE,), hints=(HOSTILE,), line=3)
    return result(
        item(score=0, feedback=f"It said {HOSTILE[1:]}", failures=(failure,), details=(HOSTILE,)),
        student=HOSTILE,
        name=HOSTILE,
        notes=(Note(text=HOSTILE, file=HOSTILE, line=1, review=True),),
        listings=(Listing(part="shapes", role="main", file=HOSTILE, text=HOSTILE),),
        own_tests=(OwnTest(part="shapes", name=HOSTILE, description=HOSTILE, passed=False, message=HOSTILE),),
    )
