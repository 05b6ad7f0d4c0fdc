"""A cell's regions are read as nbgrader reads them."""

import pytest

from autograder.notebook.cells import CODE_STUB, mark_schemes, solved_source, student_source
from autograder.source.notebook import Cell

STUB = "\n".join(CODE_STUB)


def cell(source, **nbgrader):
    return Cell(kind="code", source=source, nbgrader=nbgrader)


@pytest.mark.parametrize(
    "source",
    [
        "a\n### BEGIN HIDDEN TESTS\nsecret\n### END HIDDEN TESTS\nb",
        "a\n###BEGIN HIDDEN TEST\nsecret\n### END HIDDEN TEST\nb",
        "a\n# BEGIN HIDDEN\nsecret\n# END HIDDEN\nb",
        "a\n# BEGIN HIDDEN ###\nsecret\n# END HIDDEN TESTS\nb",
        "a\n__BEGIN MARK SCHEME__\nsecret\n__END MARK SCHEME__\nb",
        "a\n### BEGIN HIDDEN TESTS\nsecret\n### END HIDDEN TESTS\nb\n### END HIDDEN TESTS",
        "a\n### END SOLUTION\nb",
    ],
)
def test_students_get_neither_a_region_nor_a_marker(source):
    assert student_source(cell(source, grade=True)) == "a\nb"


@pytest.mark.parametrize("closing", ["### END HIDDEN TESTS\n", ""])
def test_a_hidden_region_inside_a_solution_is_part_of_it(closing):
    source = f"a\n### BEGIN SOLUTION\nb\n### BEGIN HIDDEN TESTS\nc\n{closing}### END SOLUTION"
    answer = cell(source, solution=True)
    assert (student_source(answer), solved_source(answer)) == (f"a\n{STUB}", "a\nb\nc")


def test_so_is_one_in_an_answer_that_has_no_solution_region():
    answer = cell("a\n### BEGIN MARK SCHEME\nb", solution=True)
    assert (student_source(answer), solved_source(answer), mark_schemes(answer)) == (STUB, "a\nb", [])


def test_a_solution_keeps_its_hidden_helpers_but_not_its_tests_or_mark_scheme():
    source = "# BEGIN HIDDEN\nhelper\n# END HIDDEN\n# BEGIN SOLUTION\ncode\n# END SOLUTION\n"
    source += "# BEGIN HIDDEN TESTS\ncheck\n# END HIDDEN TESTS\n# BEGIN MARK SCHEME\n# 2\n# END MARK SCHEME"
    answer = cell(source, solution=True, grade=True)
    assert (student_source(answer), solved_source(answer)) == (STUB, "helper\ncode")
    assert mark_schemes(answer) == ["# 2"]


@pytest.mark.parametrize("rest", ["", "\n### BEGIN HIDDEN TESTS\nc\n### END HIDDEN TESTS"])
def test_a_region_that_is_never_closed_is_an_error(rest):
    with pytest.raises(ValueError, match="BEGIN HIDDEN TESTS is never closed"):
        student_source(cell(f"### BEGIN HIDDEN TESTS\nb{rest}", grade=True))
