"""Answers, figures, runs and tables on the pages and in the terminal."""

import base64
from fractions import Fraction
from html.parser import HTMLParser

import pytest
from msgspec.structs import replace

from autograder.gradebook.late import Lateness
from autograder.gradebook.record import make_record
from autograder.marking.results import Exhibit, Failure, Listing, costliest_to_fix, first_to_fix, with_doubts
from autograder.reports.checkup import all_pass
from autograder.reports.exhibits import draw
from autograder.reports.feedback import document_page, feedback_page
from autograder.reports.gradescope import gradescope_results
from autograder.reports.overview import class_report
from autograder.reports.terminal import Screen, check_text
from autograder.source.file import Note

PICTURE = Exhibit(kind="image", content=base64.b64encode(b"GIF89a").decode())


def markdown(text):
    return draw(Exhibit(kind="markdown", content=text))


def report(result):
    return class_report(lambda: [make_record(result)], str, {}, "Shapes").page


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)> <style>p {}</style>",
        "[a](javascript:alert(1)) ![b](https://example.invalid/b.png) <https://example.invalid>",
        '<p id="a" class="total" style="position:fixed" data-commandlinker-command="x">a</p>',
        "```python\n</pre><script>\n```\n\n| a |\n|:-:|\n| b |",
        r"$\href{javascript:alert(1)}{x} \text{<img src=x>} \style{color:red}{y} \class{total}{z}$",
        r"$\text{&#x3C;script&#x3E;} \color{red} x$",
    ],
)
def test_markdown_is_inert(text, page):
    attributes = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, found: attributes.extend(name for name, _ in found)
    parser.feed(html := markdown(text))
    assert not {"script", "style", "img", "a"} & set(page(html).tags)
    assert set(attributes) <= {"display"}


def test_prose_and_formulae_are_drawn_and_nothing_is_lost(page):
    text = "**So** a<b and c>d, H<sub>2</sub>, $x_1 < y_2$, $ z^2 $\n\\begin{align}a &= \\frac12\\end{align}"
    drawn = page(markdown(text).partition("<details>")[0])
    assert {"strong", "sub", "msub", "msup", "mfrac"} <= set(drawn.tags)
    assert "a<b and c>d" in drawn.text and "x1<y2" in drawn.text


@pytest.mark.parametrize(
    "text",
    [
        r"$\newcommand{\a}{\a\a}\a$",
        "$" + "{" * 990 + "x" + "}" * 990 + "$",
        r"$\frac{ \left( ^^$",
        "> " * 3000 + "x",
        "[" * 3000 + "*a " * 3000,
        "\\begin{a}" * 1000,
    ],
    ids=range(6),
)
def test_what_cannot_be_drawn_is_shown_as_typed(text, page):
    assert text.strip() in page(markdown(text)).text


def test_only_a_real_picture_is_a_picture(page):
    assert page(draw(PICTURE)).links == [f"data:image/gif;base64,{PICTURE.content}"]
    svg = Exhibit(kind="image", title='a/"><b>.svg', content=base64.b64encode(b"<svg>").decode())
    assert page(draw(svg)).links == [f"data:application/octet-stream;base64,{svg.content}"]
    assert page(draw(replace(svg, content='"><script>'))).tags == ["p", "a"]


def test_figures_show_for_an_item_that_passed(item, result, page):
    drew = result(item(exhibits=(PICTURE,)))
    html = feedback_page(make_record(drew))
    assert "img" in page(html).tags and "img-src data:" in html
    assert "img" in page(document_page(drew, "Course")).tags
    assert "drew 1 figure" in check_text(drew, Screen())


def test_a_run_keeps_its_spaces_and_tables_mark_their_cells(item, result, page):
    tables = (("", "n"), ("a", "1"), ("b", "2")), (("", "n"), ("a", "1"), ("b", "<3"))
    failure = Failure(
        test="T.", transcript="$ python tip.py\nBill:  20\n\n<b>\n", tables=tables, expected="2", got="<3"
    )
    failed = result(item(score=0, failures=(failure,)))
    html = feedback_page(make_record(failed))
    assert 'terminal">$ python tip.py\nBill:  20\n\n&lt;b&gt;\n<' in html
    assert page(html).marked == ["2", "<3"] and "Expected n a 1 b 2 Got n a 1 b <3" in page(html).text
    text = check_text(failed, Screen())
    assert "  Run       $ python tip.py\n            Bill:  20\n" in text and "Expected  2" in text


def test_a_place_in_a_notebook_is_given_by_its_cell(item, result, page):
    failure = Failure(test="T.", file="lab.ipynb", line=4, hints=("Line 1 gets None from f.",))
    work = result(
        item(score=0, failures=(failure,), feedback="Expected 2 fields in line 3."),
        listings=(
            Listing(part="shapes", role="main", file="lab.ipynb", text="a\nb\nc\nd", cells=((1, 2), (3, 4))),
        ),
        notes=(
            Note(text="Syntax error on line 3: no colon.", file="lab.ipynb", line=3),
            Note(text="It was set aside.", file="lab.ipynb", line=2),
        ),
    )
    for text in (check_text(work, Screen()), page(feedback_page(make_record(work))).text):
        assert "lab.ipynb, cell 4, line 2" in text and "Cell 2, line 1 gets None" in text
        assert "lab.ipynb: Syntax error in cell 4, line 1: no colon." in text
        assert "lab.ipynb, cell 2, line 2: It was set aside." in text and "fields in line 3." in text
    assert "cell 2 1a 2b cell 4 1c 2d" in page(document_page(work, "Course")).text


def test_a_bonus_item_is_fixed_last_and_does_not_fail_check(item, result):
    bonus, slip = item("extra", 0, "syntax", bonus=True), item(score=9)
    assert first_to_fix([bonus, slip]) is costliest_to_fix([bonus, slip]) is slip
    work = result(item(), bonus)
    text = check_text(work, Screen())
    assert all_pass(work) and "For bonus marks: extra" in text and "except for bonus items" in text


@pytest.mark.parametrize(("percent", "final"), [(0, 20), (30, 17), (100, 0)])
def test_bonus_marks_go_over_the_maximum_but_not_round_a_refusal(item, result, page, percent, final):
    work = result(item(), item("extra", bonus=True))
    record = make_record(work, late=Lateness(percent=Fraction(percent)))
    assert (record.final, record.max) == (final, 10)
    assert "10 / 10 bonus" in page(feedback_page(record)).text and "100%+" in page(report(work)).text


def test_an_item_worth_nothing_still_fails(item, result, page):
    failed = replace(item(score=0), max=Fraction())
    work = result(failed)
    text = page(feedback_page(make_record(work))).text
    assert "Fix this first: area" in text and "area failed 0 / 0" in text and not all_pass(work)
    assert "0 / 0 0 of 1" in page(report(work)).text
    assert (
        gradescope_results(make_record(work), Fraction(), work, "visible")["tests"][-1]["status"] == "failed"
    )
    assert with_doubts(failed, ["Refused."], public=True).doubts == ("Refused.",)
    assert not with_doubts(replace(failed, status="passed"), ["Refused."], public=True).doubts


def test_gradescope_gives_no_score_for_what_a_person_marks(item, result):
    essay = item("essay", None, "unchecked", answered=True, criteria=(("Clear", Fraction(10)),))
    work = result(item(score=1), essay)
    record = make_record(work, late=Lateness(percent=Fraction(20), text="Late."))
    results = gradescope_results(record, record.final, work, "visible")
    [entry] = [each for each in results["tests"] if "essay" in each["name"]]
    assert entry["name"] == "shapes.essay (a person marks this, out of 10)"
    assert "score" not in entry and "Up to 10: Clear" in entry["output"]
    assert "up to 3 more comes off" in results["tests"][-1]["output"]


def test_check_says_whether_each_answer_was_found(item, result):
    lost = item("plot", None, "unchecked", answered=False, details=("Nothing was found for *.png.",))
    work = result(item("essay", None, "unchecked", answered=True), lost)
    text = check_text(work, Screen())
    assert "marked later     answer found" in text and "plot          no answer found" in text
    assert "Nothing was found for *.png." in text and "There are no tests" in text and all_pass(work)
