"""Finding the answer that a person marks."""

import base64
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from autograder.course.part import Part
from autograder.course.rubric import Item, Rubric
from autograder.intake.records import Work
from autograder.kinds.manual.marker import ManualMarker
from autograder.marking.exhibits import MAX_BYTES, MAX_CHARACTERS, MAX_EXHIBITS
from autograder.source.notebook import Cell
from autograder.source.rescue import read_python

PNG = b"\x89PNG\r\n\x1a\n and so on"
ENCODED = base64.b64encode(PNG).decode()
SOURCE = """import math

# Why a loop.
def area(r):
    return (math.pi * r ** 2
    # Done.

class Stack:
    def push(self, x):
        raise NotImplementedError

    def pop(self): ...

REASON = "It halves."
"""


def marked(*answer, criteria=None, **work):
    item = Item(id="why", marks=3, kind="manual", answer=answer, criteria=criteria or {})
    part = Part("ex", Rubric(title="Ex", total=3, items=(item,)), Path("absent"), Path("absent"))
    [result] = (
        ManualMarker(part, SimpleNamespace(public=False, illustrators=[])).mark(Work(**work), [item]).items
    )
    assert (result.status, result.score) == ("unchecked", None)
    return result


def shown(result):
    return [(each.kind, each.content) for each in result.exhibits]


def test_code_is_shown_as_written_even_if_it_does_not_compile():
    result = marked("area", "Stack.push", "REASON", "gone", main=read_python("ex.py", SOURCE)[0])
    assert [each.content for each in result.exhibits] == [
        "# Why a loop.\ndef area(r):\n    return (math.pi * r ** 2\n    # Done.",
        "    def push(self, x):\n        raise NotImplementedError",
        'REASON = "It halves."',
    ]
    assert result.details == ("Nothing was found for gone.", 'It still says "raise NotImplementedError".')


def test_a_whole_class_is_found_in_a_helper():
    [exhibit] = marked("shapes:Stack", helpers={"shapes": read_python("shapes.py", SOURCE)[0]}).exhibits
    assert exhibit.title == "Stack in shapes.py" and exhibit.content.endswith("def pop(self): ...")


def test_files_are_found_in_any_folder_and_case_and_judged_by_their_bytes():
    files = {
        "work.zip/Essay (1).MD": b"See ![](my%20plot.png)",
        "work.zip/my plot.png": PNG,
        "fake.png": b"<svg onload=alert(1)>",
        "notes.txt": "caf\xe9".encode("utf-16"),
        "test-document.html": b"<p>",
        "other-essay.md": b"No.",
    }
    result = marked("essay.md", "*.png", "NOTES.txt", "*.html", handed_in=files)
    assert [(each.kind, each.file) for each in result.exhibits] == [
        ("markdown", "work.zip/Essay (1).MD"),
        ("image", "work.zip/my plot.png"),
        ("file", "fake.png"),
        ("text", "notes.txt"),
    ]
    assert result.exhibits[-1].content == "caf\xe9" and result.details == ("Nothing was found for *.html.",)


def test_cells_come_with_their_attachments_and_saved_outputs():
    outputs = (
        {"output_type": "stream", "text": ["1\n", "\x1b[31m2\x1b[0m"]},
        {"output_type": "display_data", "data": {"text/plain": "<Figure>", "image/png": ENCODED}},
        {"output_type": "execute_result", "data": {"text/html": "<script>", "text/plain": "a table"}},
        None,
        {"data": 7},
    )
    cells = (
        Cell(
            kind="markdown",
            source=f"$x$ ![](data:image/png;base64,{ENCODED})",
            attachments={"a.png": {"image/png": [ENCODED]}},
        ),
        Cell(kind="code", source="plot()", number=4, outputs=outputs),
    )
    result = marked(answers={"why": cells}, criteria={"Right": 2.5, "Clear": 0.5})
    assert shown(result)[:-1] == [
        ("markdown", "$x$ ![](pasted)"),
        ("image", ENCODED),
        ("image", ENCODED),
        ("code", "plot()"),
        ("text", "1\n2"),
        ("image", ENCODED),
        ("text", "a table"),
    ]
    assert result.exhibits[4].title == "Cell 4, saved output (not run again)"
    assert result.answered and result.criteria == (("Right", 2.5), ("Clear", 0.5))


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ((), "No answer was found"),
        ((Cell(kind="markdown", source="YOUR ANSWER HERE\n"),), "has not been answered"),
        ((Cell(kind="code", source="# YOUR CODE HERE\nraise NotImplementedError()"),), "not been answered"),
    ],
)
def test_a_missing_or_untouched_answer_is_said_to_be_so(cells, said):
    result = marked(answers={"why": cells}, cells=(Cell(kind="markdown", source="The question."),))
    assert result.answered is False and said in result.feedback


def test_without_an_answer_in_the_rubric_it_is_the_notebooks_text():
    cells = (Cell(kind="code", source="x = 1"), Cell(kind="markdown", source="Because."))
    assert shown(marked(cells=cells)) == [("markdown", "Because.")]
    assert marked().answered is False


def test_a_notebook_that_is_asked_for_shows_its_cells():
    cell = {"cell_type": "markdown", "metadata": {}, "source": ["Because."]}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    result = marked("*.ipynb", handed_in={"a.ipynb": notebook.encode(), "damaged.ipynb": b"{"})
    assert [each.kind for each in result.exhibits] == ["markdown", "file"]


def test_what_is_past_a_limit_is_named():
    result = marked("*", handed_in={"a.md": b"x" * (MAX_CHARACTERS + 1), "b.pdf": b"%" * (MAX_BYTES + 1)})
    assert result.details == ("a.md is cut short here: an answer shows at most 100,000 characters.",)
    assert len(result.exhibits[0].content) == MAX_CHARACTERS and "5 MB" in result.exhibits[1].content
    many = marked(cells=(Cell(kind="markdown", source="x"),) * 1000)
    assert len(many.exhibits) == MAX_EXHIBITS and "60 pieces" in many.details[0]
