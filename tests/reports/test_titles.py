"""People read an item's title in place of its id, and the title stays text."""

import json
from fractions import Fraction

import pytest
from msgspec.structs import replace

from autograder.gradebook.record import make_record
from autograder.marking.results import Exhibit, Listing
from autograder.reports.checkup import Checkup
from autograder.reports.exhibits import draw
from autograder.reports.feedback import document_page, feedback_page
from autograder.reports.gradescope import gradescope_results, staff_text
from autograder.reports.overview import class_report
from autograder.reports.pages import render
from autograder.reports.terminal import Screen, check_text, pack_text, question_text

FIRST = "1. How many movies are there?"
MARKUP = "=2. Is `x` <b>bold</b> & long?"
LONG = "3. " + "Say why the mean moves. " * 8 + "End"


@pytest.fixture
def titled(item, result):
    def make(id, title, score, **more):
        return item(id, score, title=title, feedback="Look again.", tests=1, **more)

    return result(
        make("cell-a1", FIRST, 0),
        make("cell-b2", MARKUP, 0, uses=("cell-a1",)),
        make("cell-c3", "Question 3", 0, status="unwritten"),
    )


def panel_of(result):
    return render("check.html", checkup=Checkup(result), draw=draw)


def report_of(result):
    return class_report(lambda: [make_record(result)], str, {}, "Course: shapes").page


PAGES = {
    "panel": panel_of,
    "test document": lambda result: document_page(result, "Course"),
    "feedback": lambda result: feedback_page(make_record(result)),
    "class report": report_of,
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_each_title_as_text_and_no_id(name, titled, page):
    html = PAGES[name](titled)
    text = page(html).text
    assert [title for title in (FIRST, MARKUP, "Question 3") if title not in text] == []
    assert "cell-" not in text
    assert "<b>bold" not in html and "<code>x" not in html and "<code>1." not in html


def test_the_first_thing_to_fix_is_named_by_its_title(titled, page):
    assert f"Fix this first: {FIRST}\n" in check_text(titled, Screen())
    assert f"<h2>Fix this first: {FIRST}</h2>" in panel_of(titled)
    assert f"<h2>Fix this first: {FIRST}</h2>" in feedback_page(make_record(titled))


def test_the_terminals_table_has_titles_and_says_which_to_fix_first(titled):
    text = check_text(titled, Screen(width=109))
    assert text.split("\n")[1:4] == [
        f"  {FIRST}     0/1  failed",
        f'  {MARKUP}    0/1  waiting      fix "{FIRST}" first: this uses it',
        "  Question 3                        0/1  not written",
    ]
    assert "cell-" not in text


@pytest.mark.parametrize("width", [50, 79, 109])
def test_a_long_title_is_folded_within_the_terminal(titled, width):
    first, *rest = titled.items
    text = check_text(replace(titled, items=(replace(first, title=LONG), *rest)), Screen(width=width))
    table, heading = text.split("\n\n")[:2]
    assert max(map(len, text.split("\n"))) <= width
    assert len({line.index("0/1") for line in table.split("\n") if "0/1" in line}) == 1
    assert LONG in " ".join(table.replace("0/1  failed", "").split())
    assert LONG in " ".join(heading.split())


def test_wide_letters_keep_the_columns_in_line(item, result):
    text = check_text(result(item("a", title="映画の数"), item("b", title="Question")), Screen())
    assert text.split("\n")[1:3] == ["  映画の数         passed", "  Question         passed"]


def test_a_title_cannot_steer_the_terminal(item, result):
    checked = result(item(score=0, title="Clear\x1b[2J"))
    for text in (check_text(checked, Screen()), question_text(checked, "area", Screen())):
        assert "Clear\\x1b[2J" in text and "\x1b" not in text


def test_one_questions_check_starts_with_its_title(titled):
    assert question_text(titled, "cell-b2", Screen(width=40)).split("\n") == [
        f'{MARKUP}: failed. fix "{FIRST}" first: this uses it',
        "  Look again.",
    ]


@pytest.mark.parametrize(
    ("title", "quoted"), [(MARKUP, f'"{MARKUP}"'), ('Is "a" in `b`?', "\"Is 'a' in `b`?\"")]
)
def test_in_a_sentence_a_title_is_quoted_and_its_backticks_stay(item, result, page, title, quoted):
    checked = result(item("cell-a1", None, "unchecked", title=title, answered=False, feedback="Write it."))
    said = f"Still to write, for 10 marks: {quoted}. Write it."
    assert said in pack_text(checked, "a.zip", [], [], Screen())
    assert said in page(panel_of(checked)).text


def test_a_title_that_two_items_have_is_listed_once(item, result):
    items = [item(id, 0, "unwritten", title="Question 3") for id in ("cell-a1", "cell-b2")]
    assert Checkup(result(*items)).losses([]) == ['Still to write, for 20 marks: "Question 3".']


def test_the_class_report_tells_two_items_with_one_title_apart(item, result, page):
    text = page(report_of(result(item("a1", title="Question 3"), item("b2", title="Question 3")))).text
    assert "Question 3 (a1)" in text and "Question 3 (b2)" in text


def test_the_other_sentences_about_an_item_have_its_title(item, result, page):
    figure = Exhibit(kind="text", content="A line")
    checked = result(
        item("cell-a1", 10, "unchecked", title="Form", tests=1, feedback="Later."),
        item("cell-b2", title="Plot", exhibits=(figure,)),
    )
    assert 'only the form of your answer to "Form": its value' in Checkup(checked).verdict
    assert 'What "Plot" drew' in page(document_page(checked, "Course")).text
    broken = result(item("cell-c3", None, "fault", title="Broken", feedback="No mark."))
    assert Checkup(broken).warnings == ['"Broken": No mark.']
    assert 'Grader fault in "Broken".' in page(report_of(broken)).text


def test_a_line_in_a_title_is_not_taken_for_a_place_in_the_notebook(item, result):
    listing = Listing(part="shapes", role="main", file="a.ipynb", text="a\nb\nc\n", cells=((1, 2), (3, 5)))
    feedback = '"The bug on line 3" is right, except that total is misspelt on line 3.'
    checked = result(item(score=5, title="The bug on line 3", feedback=feedback), listings=(listing,))
    assert Checkup(checked).first.feedback == (
        '"The bug on line 3" is right, except that total is misspelt in cell 5, line 1.'
    )


def test_gradescope_names_its_tests_by_title_with_the_part_if_there_are_several(titled):
    def output(result):
        return gradescope_results(make_record(result), Fraction(), result, "visible")

    assert [test["name"] for test in output(titled)["tests"][1:]] == [FIRST, MARKUP, "Question 3"]
    assert "cell-" not in json.dumps(output(titled))
    two_parts = replace(titled, items=(titled.items[0], replace(titled.items[2], part="lab")))
    assert [test["name"] for test in output(two_parts)["tests"][1:]] == [
        f"shapes: {FIRST}",
        "lab: Question 3",
    ]


def test_gradescopes_staff_see_the_key_and_the_title(item, result):
    record = make_record(result(item("cell-a1", None, "fault", title=FIRST, for_staff=("It crashed.",))))
    assert staff_text(record).split("\n")[1:] == [
        f'shapes.cell-a1 "{FIRST}": The grader failed, so this has no mark.',
        f'shapes.cell-a1 "{FIRST}": It crashed.',
    ]


def test_a_question_that_passes_shows_the_authors_remark(item, result):
    checked = result(item("a", title="Question 1", details=("Now try the whole year.",)))
    assert question_text(checked, "a", Screen()).split("\n")[1:] == ["  Now try the whole year."]
