"""Which heading gives a notebook's item its title."""

import pytest

from autograder.notebook.titles import titles_of
from autograder.source.notebook import Cell

ANSWER = Cell(kind="code", source="", nbgrader={"solution": True})


def item(name):
    return Cell(kind="code", source="", nbgrader={"grade": True, "grade_id": name})


def titles(*cells):
    """A text among the cells stands for a Markdown cell."""
    return titles_of(
        [Cell(kind="markdown", source=cell) if isinstance(cell, str) else cell for cell in cells]
    )


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("# Lab\n## Sums\nAdd up.", "Sums"),
        ("## Question 2\n### Hint", "Question 2"),
        ("**Question 3:** Add up.", "Question 3"),
        ("## Sums\n**Note:** be quick.", "Sums"),
        ("<h3 class='q'>Sums</h3>", "Sums"),
        ("## *Write* `add_up` with [loops](loops.html) ##", "Write add_up with loops"),
        ("## Sums\n```python\n# a comment\n```", "Sums"),
        ("## Write `__init__`", "Write __init__"),
        ("## Why is a<b and b>c?", "Why is a<b and b>c?"),
        ("## Find 2 * 3", "Find 2 * 3"),
        ("## " + "word " * 20, "word " * 11 + "word…"),
        ("## " + "和" * 70, "和" * 59 + "…"),
    ],
)
def test_the_title_is_the_plain_text_of_the_questions_heading(markdown, title):
    assert titles(markdown, ANSWER, item("q")) == {"q": title}


def test_the_tests_of_one_answer_are_numbered_and_a_heading_among_them_is_passed_over():
    found = titles("## Sums", ANSWER, "### Tests", item("a"), item("b"))
    assert found == {"a": "Sums (1 of 2)", "b": "Sums (2 of 2)"}


def test_a_heading_over_several_questions_replaces_only_ids_that_say_nothing():
    assert titles("## Sums", ANSWER, item("total"), ANSWER, item("cell-0a1b")) == {
        "cell-0a1b": "Sums (2 of 2)"
    }


def test_with_no_heading_a_random_id_gives_way_to_the_questions_number():
    assert titles(ANSWER, item("total"), ANSWER, item("cell-0a1b")) == {"cell-0a1b": "Question 2"}
