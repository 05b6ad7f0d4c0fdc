"""What an author may add to nbgrader's format: prompts, remarks, a seed and answers of several cells."""

import json
import random

import nbformat
import numpy as np
import pytest

from autograder.errors import UserError
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.notebook.cells import solved_source, student_source
from autograder.notebook.seeding import seeding_of
from autograder.source.notebook import Cell
from tests.examples import item_of, scores, write
from tests.importing.builders import notebook
from tests.notebook_courses import answer, course_of, graded, notebook_with

REMARKS = """\
### IF IT FAILS: Count the days
### IF IT FAILS: of a week.
### IF IT PASSES: That is a week.
assert days > 6
### BEGIN HIDDEN TESTS
### IF IT PASSES: It is exactly seven.
assert days == 7
### END HIDDEN TESTS"""


def written(name, prompt, model, **nbgrader):
    source = f"### BEGIN SOLUTION\n### STUDENTS GET: {prompt}\n{model}\n### END SOLUTION"
    metadata = {"nbgrader": {"grade_id": name, "solution": True, **nbgrader}}
    return nbformat.v4.new_markdown_cell(source, metadata=metadata)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    cells = [
        answer("week", "days = 7"),
        graded("days", REMARKS),
        graded("secret", "### BEGIN HIDDEN TESTS\nassert days % 7 == 0\n### END HIDDEN TESTS"),
        graded("whole", "assert days == int(days)"),
        written("why", "It is ___.", "It is prime.", grade=True, points=2),
        written("more", "So ___.", "So it is odd.", part_of="why"),
    ]
    return course_of(tmp_path_factory.mktemp("course"), cells)


@pytest.fixture(scope="module")
def mark(course):
    with Marker(course, "lab") as hidden, Marker(course, "lab", public=True) as public:

        def marked(item, check=False, **sources):
            submission = Submission(files={"lab.ipynb": notebook_with(course, **sources).encode()})
            return item_of((public if check else hidden).mark(submission), item)

        yield marked


@pytest.mark.parametrize(
    ("prompt", "given"),
    [
        (["return ..."], ["    return ..."]),
        (["if ...:", "    pass"], ["    if ...:", "        pass"]),
        ([""], []),
    ],
)
def test_a_prompt_takes_the_place_of_the_placeholder_and_is_no_part_of_the_solution(prompt, given):
    region = ["### BEGIN SOLUTION", *(f"### STUDENTS GET: {line}" for line in prompt), "return 7"]
    source = "\n    ".join(["def f():", *region, "### END SOLUTION"])
    cell = Cell(kind="code", source=source, nbgrader={"solution": True})
    assert student_source(cell).split("\n") == ["def f():", *given]
    assert solved_source(cell) == "def f():\n    return 7"


def test_a_student_who_fails_reads_only_the_remark_on_failing(mark):
    result = mark("days", check=True, week="days = 5")
    assert (result.failures[0].hints, result.details) == (("Count the days of a week.",), ())


def test_a_remark_among_the_hidden_tests_is_read_only_after_marking(mark):
    assert mark("days", check=True, week="days = 7").details == ("That is a week.",)
    assert mark("days", week="days = 7").details == ("That is a week. It is exactly seven.",)


def test_a_students_own_otter_or_grader_is_not_taken_for_the_other_graders(mark):
    assert mark("days", week="otter = [7]\ngrader = otter.copy()\ndays = grader.pop()").status == "passed"


def test_a_written_answer_that_is_left_as_it_was_handed_out_is_not_answered(mark):
    assert mark("why").answered is False


def test_the_marker_sees_every_cell_of_an_answer_and_of_its_model(mark):
    result = mark("why", more="So it is not even.")
    assert result.answered
    assert [exhibit.content for exhibit in result.exhibits] == ["It is ___.", "So it is not even."]
    assert result.for_staff[-1].endswith("It is prime.\n\nSo it is odd.")


def test_test_cells_that_stand_together_share_one_check_which_skips_the_hidden_one(course):
    [released] = course.part("lab").released_stubs.values()
    sources = ["".join(cell["source"]) for cell in json.loads(released)["cells"]]
    assert {
        at: source.split("\n")[1:] for at, source in enumerate(sources) if "check_question" in source
    } == {4: ['check_question("days")', 'check_question("whole")']}


@pytest.mark.parametrize(
    ("seeding", "draw", "expected"),
    [
        ({"seed": 0}, "random.random()", random.Random(0).random()),
        ({"seed": 5}, "np.random.rand()", np.random.RandomState(5).rand()),
        ({"seed": 5, "seed_variable": "dice"}, "random.Random(dice).random()", random.Random(5).random()),
    ],
    ids=["random", "numpy", "a variable"],
)
def test_the_seed_is_set_before_each_cell_and_is_not_handed_out(tmp_path, seeding, draw, expected):
    first = f"import random, numpy as np\nx = {draw}\ndice = 1"
    cells = [
        answer("first", first),
        answer("second", f"y = {draw}"),
        graded("same", f"assert x == y == {expected}"),
    ]
    course = course_of(tmp_path, [], {"solutions/lab/lab.ipynb": notebook(cells, deckmark=seeding)})
    work = notebook_with(course, first=first, second=f"y = {draw}")
    assert "seed" not in work
    with Marker(course, "lab") as marker:
        assert scores(marker.mark(Submission(files={"lab.ipynb": work.encode()}))) == {"same": 1}


@pytest.mark.parametrize("stated", [42, {"seed": -1}, {"seed": "42"}, {"sed": 42}])
def test_a_seed_that_is_wrongly_stated_is_refused(tmp_path, stated):
    write(tmp_path, {"lab.ipynb": notebook(deckmark=stated)})
    with pytest.raises(UserError, match="lab.ipynb.*see?d"):
        seeding_of(tmp_path / "lab.ipynb")
