"""A notebook means what it means in Jupyter, and its plain run says so."""

import contextlib
import json

import nbformat
import pytest

from autograder.authoring.verify import verify
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from tests.examples import held, item_of, scores
from tests.notebook_courses import SETTINGS, answer, course_of, graded, locked, notebook_with


def hidden(code):
    return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"


@pytest.fixture
def lab(tmp_path):
    """Gives a function that marks the reference's answers, with some replaced or cells added below."""
    with contextlib.ExitStack() as stack:

        def make(*cells, judge="both", files=(), public=False):
            settings = {"coursework/course.toml": f'{SETTINGS}judge = "{judge}"\n'}
            course = course_of(tmp_path, list(cells), settings | dict(files))
            marker = stack.enter_context(Marker(course, "lab", public=public))
            answers = [cell for cell in cells if cell.metadata.nbgrader.get("solution")]
            right = {cell.metadata.nbgrader.grade_id: cell.source for cell in answers}

            def mark(*added, **sources):
                notebook = json.loads(notebook_with(course, **right | sources))
                notebook["cells"] += map(nbformat.v4.new_code_cell, added)
                return marker.mark(Submission(files={"lab.ipynb": json.dumps(notebook).encode()}))

            return mark

        yield make


def final(result):
    """None if it waits for a person."""
    return None if held(result) else result.total


def test_a_library_that_a_test_cell_changes_is_changed_for_that_student_alone(lab):
    test = "right, real = math.hypot(3, 4), math.hypot\nmath.hypot = None\n"
    test += "assert side(3, 4) == right\nmath.hypot = real"
    mark = lab(
        locked("import math"),
        answer("a", "def side(x, y): return (x * x + y * y) ** 0.5"),
        graded("t", hidden(test)),
        answer("b", "def far(): return math.hypot(6, 8)"),
        graded("u", "assert far() == 10", 2),
    )
    wrong = "def side(x, y): return x + y", "def side(x, y): return math.hypot(x, y)"
    assert [final(mark(a=source)) for source in wrong] + [final(mark())] == [2, 2, 3]


def test_what_a_test_cell_sets_seeds_or_changes_reaches_later_cells(lab):
    mark = lab(
        locked("import random"),
        answer("a", "stack = [1, 2, 3]"),
        graded("t", "laps = [71, 68, 75]\nassert stack.pop() == 3\nrandom.seed(11)"),
        answer("b", "found = sorted(laps)[1], len(stack), random.random()"),
        graded("u", "assert found == (71, 2, random.Random(11).random())", 2),
    )
    assert (
        final(mark())
        == final(mark(b="# laps = as above\nlaps = sorted(laps)\nfound = 71, len(stack), random.random()"))
        == 3
    )
    result = mark(a="stack = [1, 2, 4]")
    assert (final(result), result.notes) == (2, ())


@pytest.mark.exhaustive
@pytest.mark.parametrize("library", ["import random", "from numpy import random"])
def test_a_test_cell_draws_the_numbers_that_it_would_in_jupyter(lab, library):
    mark = lab(
        locked(library),
        answer("a", "def draw(): return random.random()"),
        graded("t", "random.seed(5)\nassert draw"),
        answer("b", "first = draw()"),
        graded(
            "u",
            "second, third = draw(), random.random()\nrandom.seed(5)\n"
            "assert [first, second, third] == [random.random() for _ in range(3)]",
        ),
    )
    assert final(mark()) == 2


@pytest.mark.parametrize(("judge", "due"), [("both", None), ("plain", 0)])
def test_a_built_in_that_a_hidden_test_takes_away_is_gone(lab, judge, due):
    test = hidden("max = None") + "\nassert top([1, 5]) == 5"
    mark = lab(answer("a", "def top(xs): return sorted(xs)[-1]"), graded("t", test), judge=judge)
    assert (final(mark()), final(mark(a="def top(xs): return max(xs)"))) == (1, due)


@pytest.mark.parametrize("judge", ["both", "plain"])
def test_hidden_code_that_overwrites_a_students_name_costs_nothing(lab, judge):
    mark = lab(
        answer("a", "def triple(x): return 3 * x"),
        graded("t", hidden("for n in range(3):\n    assert triple(n) == 3 * n")),
        answer("b", "nine = 9"),
        graded("u", "assert nine == 9", 2),
        judge=judge,
    )
    assert final(mark(a="n = 3\ndef triple(x): return n * x", b="nine = n * n")) == 3


@pytest.mark.parametrize("judge", ["both", "plain"])
def test_a_patch_that_a_failed_cell_leaves_costs_nothing(lab, judge):
    test = "for x in (4, 9):\n    real, math.sqrt = math.sqrt, None\n"
    test += "    assert root(x) ** 2 == x\n    math.sqrt = real"
    mark = lab(
        locked("import math"),
        answer("a", "def root(x): return x ** 0.5"),
        graded("t", hidden(test)),
        answer("b", "five = math.sqrt(25)"),
        graded("u", "assert five == 5", 2),
        judge=judge,
    )
    assert final(mark(a="def root(x): return x")) == 2


def test_an_answer_may_read_what_a_test_hands_it_but_not_what_it_expects(lab):
    test = hidden("xs, right = [4, 9], 13\nassert total(xs) == right")
    mark = lab(answer("a", "def total(values): return sum(values)"), graded("t", test))
    assert final(mark(a="def total(values): return sum(xs)")) == 1
    result = mark(a="def total(values): return right")
    assert (result.total, held(result)) == (0, ["t"])


def test_a_blank_answer_gains_no_final_mark_from_a_hidden_variable(lab):
    mark = lab(
        answer("a", "x = 1"),
        graded("t", hidden("total = 6\nassert x == 1")),
        answer("b", "total = 6"),
        graded("u", "assert total == 6", 2),
    )
    assert item_of(mark(b="pass"), "u").score == 0


SHOWN = {
    "capture": ("%%capture shown\nprint(6 * 7)", "assert shown.stdout == '42\\n'"),
    "a captured value": ("%%capture shown\n6 * 7", "assert shown.outputs[0].data['text/plain'] == '42'"),
    "the last value": ("6 * 7", "result = _\nassert result == 42"),
    "Out": ("6 * 7", "assert list(Out.values()) == [42]"),
    "In": ("6 * 7", "assert '6 * 7' in In[-2] and '6 * 7' in _i"),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("source", "test"), SHOWN.values(), ids=SHOWN)
def test_what_a_cell_prints_or_shows_can_be_marked(lab, source, test):
    mark = lab(answer("a", source), graded("t", test))
    assert (final(mark()), final(mark(a=source.replace("7", "8")))) == (1, 0)


@pytest.mark.exhaustive
@pytest.mark.parametrize("judge", ["both", "plain"])
def test_a_test_cell_can_read_and_import_from_the_hidden_folder(lab, judge):
    test = "import pathlib, oracle\nword = (pathlib.Path(__file__).parent / 'word.txt').read_text()"
    test += "\nassert size(word) == oracle.SIZE"
    if judge == "plain":
        test += "\nassert __import__('inspect').getsource(size)"
    files = {"solutions/lab/hidden/word.txt": "plover", "solutions/lab/hidden/oracle.py": "SIZE = 6"}
    mark = lab(
        answer("a", "def size(word): return len(word)"), graded("t", hidden(test)), judge=judge, files=files
    )
    assert (final(mark()), final(mark(a="def size(word): return 5"))) == (1, 0)


def test_a_file_that_is_named_like_a_library_does_not_hide_it(lab):
    test = "import numpy as np\nassert twice(np.random.randint(1, 2)) == 2"
    mark = lab(
        answer("a", "def twice(n): return 2 * n"), graded("t", test), files={"coursework/lab/numpy.md": ""}
    )
    assert final(mark()) == 1


SYMPY = (
    locked("import sympy as sp\nt = sp.Symbol('t')"),
    answer("a", "speed = sp.diff(t**3, t)"),
    graded(
        "t", "assert sp.simplify(speed - 3 * t**2) == 0\n" + hidden("assert speed.subs(t, 1234) == 4568268")
    ),
    answer("b", "push = sp.diff(speed, t)"),
    graded("u", "assert sp.simplify(push - 6 * t) == 0", 2),
)


@pytest.mark.exhaustive
def test_sympy_can_be_set_with_follow_through_and_feedback(lab, tmp_path):
    mark = lab(*SYMPY, judge="plain")
    result = mark(a="speed = 4 * t**2")
    assert (final(mark()), final(result), item_of(result, "u").given) == (3, 2, ("t",))
    (failure,) = item_of(result, "t").failures
    assert (failure.expected, failure.got) == ("0", "t**2") and "4568268" not in repr(result)
    assert verify(course=tmp_path, jobs=1)[0].findings == []


# The imports, a right answer, a wrong one, and the test.
WITH_LIBRARIES = {
    "a generator as an argument": (
        "import numpy as np",
        "def dice(rng, n): return rng.integers(1, 7, size=n)",
        "def dice(rng, n): return rng.integers(1, 6, size=n)",
        "assert set(dice(np.random.default_rng(3), 300)) == {1, 2, 3, 4, 5, 6}",
    ),
    "a library's class": (
        "import networkx as nx",
        "rivers = nx.DiGraph([(1, 2)])",
        "rivers = nx.Graph([(1, 2)])",
        "assert isinstance(rivers, nx.DiGraph)",
    ),
    "a library's operator": (
        "import numpy as np\nfrom scipy import sparse",
        "twice = 2 * sparse.eye(2, format='csr')",
        "twice = sparse.eye(2, format='csr')",
        "assert list(twice @ np.array([1, 4])) == [2, 8]",
    ),
    "a million rows": (
        "import pandas as pd\ntable = pd.DataFrame({'n': range(1_000_000)})",
        "late = table[table.n > 5]",
        "late = table",
        "assert (late['n'] > 5).all()",
    ),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize(("imports", "right", "wrong", "test"), WITH_LIBRARIES.values(), ids=WITH_LIBRARIES)
def test_a_cell_may_use_a_library_as_it_does_in_jupyter(lab, imports, right, wrong, test):
    mark = lab(locked(imports), answer("a", right), graded("t", test), judge="plain")
    assert (final(mark()), final(mark(a=wrong))) == (1, 0)


@pytest.mark.exhaustive
@pytest.mark.parametrize("public", [False, True])
def test_a_cell_that_needs_one_process_is_judged_there_with_feedback(lab, public):
    test = "import inspect\nassert 'while' not in inspect.getsource(total)\nassert total(4) == 10"
    mark = lab(
        answer("a", "def total(n): return sum(range(n + 1))"), graded("t", test), judge="plain", public=public
    )
    result = mark(a="def total(n): return sum(range(n))")
    (failure,) = result.items[0].failures
    assert (final(mark()), final(result), failure.expected, failure.got) == (1, 0, "10", "6")
    assert failure.test.endswith("assert total(4) == 10")


def test_a_forbidden_function_earns_nothing_in_a_cell_that_the_plain_run_judges(lab):
    rubric = {"coursework/lab/rubric.toml": '[[item]]\nid = "t"\nforbidden = ["sorted"]\n'}
    test = "import inspect\nassert inspect.getsource(low) and low([2, 1]) == sorted([2, 1])[0]"
    mark = lab(answer("a", "def low(xs): return min(xs)"), graded("t", test), judge="plain", files=rubric)
    result = mark(a="def low(xs): return sorted(xs)[0]")
    assert (final(mark()), final(result), "uses sorted" in result.items[0].feedback) == (1, 0, True)


@pytest.mark.exhaustive
def test_verify_asks_for_the_plain_run_where_a_cell_sees_nothing_apart(lab, tmp_path):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test(self): assert twice(2) == 4\n"
    test += "assert unittest.main(argv=[''], exit=False).result.wasSuccessful()"
    cells = answer("a", "def twice(n): return 2 * n"), graded("t", test)
    assert final(lab(*cells)(a="def twice(n): return n")) is None
    assert 'judge = "plain"' in verify(course=tmp_path, jobs=1)[0].findings[0]
    mark = lab(*cells, judge="plain")
    assert (final(mark()), final(mark(a="def twice(n): return n"))) == (1, 0)
    assert verify(course=tmp_path, jobs=1)[0].findings == []


def test_a_number_from_the_plain_run_says_no_more_than_a_mark(lab):
    test = "import inspect\nassert inspect.getsource(score)\nscore()"
    mark = lab(answer("a", "def score(): return 1"), graded("t", test), judge="plain")
    assert float(final(mark(a="def score(): return 0.123456"))) == 0.12


@pytest.mark.exhaustive
@pytest.mark.parametrize("last", ["np.float64(error)", "-error"])
def test_a_last_line_that_could_be_read_in_two_ways_is_held_and_named(lab, tmp_path, last):
    mark = lab(
        locked("import numpy as np"), answer("a", "error = 0.5"), graded("t", f"assert error < 1\n{last}")
    )
    result = mark()
    assert (result.total, held(result)) == (1, ["t"])
    assert "the test cell t ends in" in verify(course=tmp_path, jobs=1)[0].findings[0]


def test_an_answer_below_its_test_is_held_only_if_it_is_right(lab):
    mark = lab(answer("a", "def halve(n): return n // 2"), graded("t", "assert halve(9) == 4"))
    below = ["TWO = 2", "def halve(n): return n // TWO"], ["def halve(n): return n"]
    assert [final(mark(*cells, a="def halve(n): pass")) for cells in below] == [None, 0]


CHANGES = {
    "another name": "def lowest(v): return min(v)\nys = xs\nys.sort()",
    "a function": "def lowest(v): return min(v)\ndef tidy(): xs.sort()\ntidy()",
    "a call in the test": "def lowest(v):\n    v.sort()\n    return v[0]",
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("source", CHANGES.values(), ids=CHANGES)
def test_a_variable_that_an_earlier_answer_changed_costs_no_later_one_for_good(lab, source):
    mark = lab(
        locked("xs = [30, 10, 20]"),
        answer("a", "def lowest(v): return min(v)"),
        graded("t", "assert lowest(xs) == 10"),
        answer("b", "first = xs[0]"),
        graded("u", "assert first == 30"),
    )
    assert (held(mark(a=source)), final(mark(a=source, b="first = 0"))) == (["u"], 1)


@pytest.mark.exhaustive
def test_a_loop_in_a_visible_test_waits_for_nobody_and_costs_one_item(lab):
    rubric = '[[item]]\nid = "t"\ncpu_seconds = 0.3\n[[item]]\nid = "u"\ncpu_seconds = 0.3\n'
    mark = lab(
        answer("a", "def f(n): return n"),
        graded("t", "assert f(1) == 1\nassert f(2) == 2\ndata = [5]"),
        answer("b", "first = data[0]"),
        graded("u", "assert first == 5", 2),
        files={"coursework/lab/rubric.toml": rubric},
    )
    result = mark(a="def f(n):\n    while n: n += 1")
    assert (scores(result), held(result), result.notes) == ({"t": 0, "u": 2}, [], ())
