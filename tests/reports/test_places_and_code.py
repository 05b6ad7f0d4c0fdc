"""How places and code in a sentence are drawn, on a page and in a terminal."""

from fractions import Fraction

from autograder.marking.results import Failure, ItemResult, Listing, Result
from autograder.reports.cells import by_cell
from autograder.reports.feedback import item_html
from autograder.reports.terminal import Screen, item_lines
from autograder.sandbox.limits import Caller


def item_with(feedback="", **failure):
    failures = (Failure(test="T.", **failure),)
    marks = {"score": Fraction(), "max": Fraction(1)}
    return ItemResult(part="lab", id="f", status="failed", feedback=feedback, failures=failures, **marks)


def test_code_is_drawn_as_code_and_a_backtick_in_a_value_stays():
    item = item_with(message="It printed 'a `b` c'.", hints=("Don't write `<b>`, it's `x['k']`.",))
    page, text = item_html(item), "\n".join(item_lines(item, Screen()))
    assert "write <code>&lt;b&gt;</code>, it&#39;s <code>x[&#39;k&#39;]</code>." in page
    assert "Don't write '<b>', it's \"x['k']\"." in text
    assert "a `b` c" in page and "a `b` c" in text


def test_a_place_in_a_notebook_has_its_cell_and_its_line_in_that_cell():
    item = item_with(file="lab.ipynb", line=2, caller=Caller("f", "lab.ipynb", 6, "g()"))
    listing = Listing(part="lab", role="main", file="lab.ipynb", text="x", cells=((1, 2), (4, 5)))
    result = Result(student="", assignment="lab", items=(item,), listings=(listing,), sandbox="")
    page = item_html(by_cell(result).items[0])
    assert '<span class="place" data-file="lab.ipynb" data-line="2" data-cell="1">' in page
    assert 'data-line="3" data-cell="4">lab.ipynb, cell 5, line 3</span>, in f' in page


def test_a_page_says_a_problem_once():
    assert item_html(item_with("0 of 1 tests pass. It is stuck.", message="It is stuck.")).count("stuck") == 1


def test_a_terminal_puts_the_one_wrong_line_of_many_beside_the_right_one():
    item = item_with(subject="printed", expected="a\nb\nTotal 5\nd", got="a\nb\nTotal 6\nd")
    text = "\n".join(item_lines(item, Screen()))
    assert "line 3 of what it printed" in text
    assert "Expected  Total 5\n                  ^\n  Got       Total 6" in text
