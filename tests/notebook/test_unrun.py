"""A test cell whose checks are not run must not give its points to everybody."""

import pytest

from autograder.authoring.release import release
from autograder.authoring.verify import verify
from autograder.errors import UserError
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.notebook.unrun import why_not_run
from autograder.source.ipython.translation import translate_test
from autograder.source.notebook import Cell
from tests.examples import item_of, scores
from tests.notebook_courses import answer, course_of, graded, notebook_with


def cell_of(source, points=1):
    return Cell(kind="code", source=source, nbgrader={"grade": True, "points": points})


@pytest.mark.parametrize(
    ("source", "line"),
    [
        *[
            (f"%%{magic}\nassert f()", 1)
            for magic in ("bash", "sh", "script false", "python", "html", "writefile t.py", "ipytest", "odd")
        ],
        ("# Run in a shell.\n%%capture\n%%bash\ntrue", 3),
        ("assert f()\n%%bash\nls", 2),
        *[
            (f"assert f()\n{row}", 2)
            for row in (
                "!pytest -q",
                "!python -m pytest",
                "!python check.py",
                "!cat out.txt | grep 42",
                "%time !grep 42 out.txt",
                "%memit check(f)",
                "%timeit for n in (1, 2): assert f(n)",
                "ipytest.run('-q')",
                "get_ipython().run_cell('assert f()')",
                "shell.run_cell('assert f()')",
                "get_ipython().run_cell_magic('bash', '', 'false')",
                "### HASHED  AUTOTEST f(1)",
                "#AUTOTEST",
                "    # Now AUTOTEST x",
                "# autotest f(1)",
                "### Hashed AutoTest x.shape; y",
            )
        ],
        ("", 1),
        ('"""It adds."""\n# To do.\nprint("Passed")', 1),
        ("import pytest\nCASES = [1]\n@pytest.mark.slow\ndef test_f():\n    assert f()", 4),
        ("class TestF:\n    def test_f(self):\n        assert f()", 1),
    ],
)
def test_the_line_that_would_not_be_run_is_named(source, line):
    assert why_not_run(cell_of(source)).startswith(f"line {line}: ")
    assert not why_not_run(cell_of(source, points=0))


@pytest.mark.parametrize(
    "above",
    [
        "%matplotlib inline",
        "%load_ext autoreload",
        "!pip install pytest",
        "!ls",
        "%%time",
        "%%timeit -n1",
        "%%capture",
        "%%capture printed",
        "%timeit f()",
        "result = _",
        "result = Out[3]",
        "code = In[-2]",
        "# autotest for question 1",
        "# Autotest 2",
        "text = '''\n%%bash\n!pytest'''",
    ],
)
def test_a_cell_whose_checks_are_run_is_not_refused(above):
    assert not why_not_run(cell_of(f"{above}\nassert f()"))


@pytest.mark.parametrize(
    "source",
    [
        "import units",
        "score",
        "def test_f():\n    assert f()\ntest_f()",
        "@run\ndef test_f():\n    assert f()",
    ],
)
def test_a_check_need_not_be_an_assert(source):
    assert not why_not_run(cell_of(source))


def test_a_students_copy_may_have_lost_all_its_checks():
    assert not why_not_run(cell_of("# Hidden tests."), public=True)
    assert not why_not_run(cell_of("def check(n):\n    assert f(n)"), public=True)


def test_a_timed_statement_is_run_once_and_assigns_nothing():
    names = {"calls": [], "x": 1}
    exec(translate_test("%timeit -n 5 x = calls.append(1)  # Quick?").code, names)
    assert (names["calls"], names["x"]) == ([1], 1)


@pytest.fixture
def course(tmp_path):
    cells = [
        answer("code", "def zero():\n    return 0"),
        graded("shell", "%%bash\ngrep -q 0 out.txt"),
        graded("auto", "### AUTOTEST zero()"),
        graded("timed", "%timeit assert zero() == 0\n%timeit zero()"),
    ]
    return course_of(tmp_path / "course", cells)


def test_verify_and_release_name_each_such_cell(course, tmp_path):
    (audit,) = verify("lab", course=course.root)
    assert [text.split(", ")[1] for text in audit.findings] == ["cell shell", "cell auto"]
    with pytest.raises(UserError, match=r"(?s)cell shell, line 1: .*cell auto, line 1: AUTOTEST is not"):
        release("lab", tmp_path / "handout", course=course.root)
    assert not (tmp_path / "handout").exists()


@pytest.mark.parametrize("public", [False, True])
def test_only_such_a_cell_is_a_grader_fault(course, public):
    with Marker(course, "lab", public=public) as marker:
        for value, mark in ((0, 1), (7, 0)):
            notebook = notebook_with(course, code=f"def zero():\n    return {value}")
            result = marker.mark(Submission(files={"lab.ipynb": notebook.encode()}))
            assert scores(result) == {"shell": None, "auto": None, "timed": mark}
            assert "`%%bash` would not be run" in item_of(result, "shell").for_staff[0]
