"""What a student reads about a notebook: one message for one mistake, and none for the course's own cells."""

import json

import nbformat
import pytest

from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.reports.cells import by_cell
from tests.examples import item_of
from tests.notebook_courses import answer, course_of, graded, locked, notebook_with

RIGHT = {
    "fitting": "def Fit(xs):\n    return sum(xs) / len(xs)\nfit = Fit([2, 4])",
    "doubling": "double = 2 * fit",
    "summing": "def total(xs):\n    return sum(xs)",
}
SUMS = """\
import math as tools
found = total([1, 2])
if found != 3:
    print(f"total([1, 2]) should be 3, not {found}.")
assert (found
        == 3)
### BEGIN HIDDEN TESTS
print("SECRET")
assert total([5]) == 5
### END HIDDEN TESTS"""


@pytest.fixture(scope="module")
def mark(tmp_path_factory):
    course = course_of(
        tmp_path_factory.mktemp("course"),
        [
            nbformat.v4.new_code_cell("for n in range(3):\nprint(n)"),
            locked("'abc'[0] = 'x'\nprint(true)"),
            answer("fitting", RIGHT["fitting"]),
            nbformat.v4.new_code_cell("half = fit / 2\nprint(half)"),
            graded("fit", "assert fit == 3"),
            answer("doubling", RIGHT["doubling"]),
            graded("double", "assert double == 6"),
            answer("summing", RIGHT["summing"]),
            graded("sums", SUMS),
            graded("more", "assert found + 1 == 4"),
        ],
    )
    with Marker(course, "lab") as hidden, Marker(course, "lab", public=True) as public:

        def marked(check=False, **sources):
            notebook = json.loads(course.part("lab").stub.read_text(encoding="utf-8"))
            for cell in notebook["cells"]:
                name = cell["metadata"].get("nbgrader", {}).get("grade_id")
                cell["source"] = (RIGHT | sources).get(name, cell["source"])
            submission = Submission(files={"lab.ipynb": json.dumps(notebook).encode()})
            return by_cell((public if check else hidden).mark(submission))

        yield marked


def test_the_courses_cells_that_fail_on_purpose_are_not_held_against_the_student(mark):
    result = mark()
    assert (result.total, result.notes) == (4, ())


def test_a_line_that_raises_is_one_message_however_many_names_it_leaves_unset(mark):
    result = mark(check=True, fitting=RIGHT["fitting"].replace("len(xs)", "xs.cont(2)"))
    assert result.notes == ()
    for id in ("fit", "double"):
        failure = item_of(result, id).failures[0]
        assert failure.message == (
            f"`{id}` has no value, because cell 3, line 3 of lab.ipynb raised AttributeError: "
            "'list' object has no attribute 'cont'."
        )
        assert (failure.file, failure.line, failure.caller.line) == ("lab.ipynb, cell 3", 2, 3)
        assert failure.hints == ("Did you mean `count`?",)
    assert item_of(result, "double").uses == ("fit",)


def test_a_syntax_error_is_one_message_too(mark):
    result = mark(check=True, fitting="fit = 3 *")
    assert [note.text.partition(" in")[0] for note in result.notes] == ["Syntax error"]
    assert item_of(result, "double").failures[0].message.endswith("line 1 of lab.ipynb has a syntax error.")


def test_a_course_cell_that_trips_on_the_students_value_says_whose_line_it_is(mark):
    [note] = mark(check=True, fitting="fit = '3'").notes
    assert note.file == "lab.ipynb, cell 4"
    assert note.text.endswith("The line is the course's own, but it uses what your code made.")


def test_a_name_that_the_test_needs_is_set_beside_the_one_that_was_written(mark):
    failure = item_of(mark(check=True, doubling="duoble = 6"), "double").failures[0]
    assert failure.message == "The test needs `double`, which no cell above it sets."
    assert failure.hints == ("Did you mean `double` where you wrote `duoble`?",)


def test_a_test_that_builds_on_a_failed_one_names_it(mark):
    failure = item_of(mark(summing="def total(xs):\n    return xs[9]"), "more").failures[0]
    assert failure.message == "`found` has no value, because the test cell sums, which sets it, failed first."


def test_what_the_visible_part_of_a_test_prints_is_shown(mark):
    failure = item_of(mark(check=True, summing="def total(xs):\n    return tools and 7"), "sums").failures[0]
    assert failure.output == "total([1, 2]) should be 3, not 7."
    assert failure.test.endswith("assert (found == 3)")
    assert failure.call == "total([1, 2])"


def test_nothing_is_shown_that_was_printed_once_hidden_code_has_run(mark):
    result = mark(summing="def total(xs):\n    return 3")
    assert item_of(result, "sums").failures[0].output == ""
    assert "SECRET" not in repr(result.items)


def test_hidden_code_in_an_earlier_cell_keeps_a_later_cells_output_back(tmp_path):
    hiding = "wanted = 0\n### BEGIN HIDDEN TESTS\nwanted = 4217\n### END HIDDEN TESTS\nassert n"
    cells = [answer("a", "n = 5"), graded("first", hiding), graded("second", "print(wanted)\nassert n == 5")]
    course = course_of(tmp_path, cells)
    notebook = json.loads(course.part("lab").stub.read_text(encoding="utf-8"))
    notebook["cells"][0]["source"] = "n = 1"
    with Marker(course, "lab") as marker:
        result = marker.mark(Submission(files={"lab.ipynb": json.dumps(notebook).encode()}))
    assert item_of(result, "second").status == "failed"
    assert "4217" not in repr(result.items)


def test_a_library_that_a_test_cell_shares_with_the_answer_is_not_shown_as_a_call(tmp_path):
    source = "def root(n):\n    return math.sqrt(n * scale)"
    test = "import math\nscale = 1\nfound = root(4)\nimport math\nscale = 2\nassert found == 2"
    course = course_of(tmp_path, [answer("a", source), graded("root", test)])
    notebook = notebook_with(course, a=source.replace("sqrt", "fabs"))
    with Marker(course, "lab") as marker:
        result = marker.mark(Submission(files={"lab.ipynb": notebook.encode()}))
    assert item_of(result, "root").failures[0].call == "scale = 1\nroot(4)\nscale = 2"
