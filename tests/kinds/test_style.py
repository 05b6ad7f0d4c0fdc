"""The mark for style."""

import json
from fractions import Fraction

import pytest

from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.intake.records import Submission
from autograder.marking.marker import Marker

SETTINGS = '[lint]\nselect = ["E", "W", "F", "I", "B", "EXE", "N999", "RUF100"]\n'
STUB = "import math\n\n\ndef f(l):\n    raise NotImplementedError\n"
CLEAN = "import math\n\n\ndef f(l):\n    return l + 1\n"
UNTIDY = "import math\n\n\ndef f(l):\n    unused = l == None\n    return l + 1\n"


@pytest.fixture
def style_for(marker_for):
    def make(settings=SETTINGS, functions='["f"]', stub=STUB, reference=CLEAN, public=False):
        items = {"f": f"functions = {functions}", "style": 'kind = "style"\ndeduction = 1.5'}
        files = {"coursework/ex/ex.py": stub} | ({"coursework/ex/ruff.toml": settings} if settings else {})
        tests = '@item("f")\ndef test_f(ex): assert ex.f(1) == 2'
        mark = marker_for(items, reference, tests, public=public, files=files)
        return lambda source, **others: mark(source, **others).items[1]

    return make


@pytest.mark.parametrize("public", [False, True])
def test_each_problem_of_the_students_own_costs_the_deduction(style_for, public):
    style = style_for(public=public)
    assert (style(CLEAN).score, style(CLEAN.replace("(l)", "(l: int)")).status) == (10, "passed")
    item = style(UNTIDY)
    [first] = item.failures
    assert (item.score, item.status) == (7, "partial")
    assert (first.file, first.line, first.code) == ("ex.py", 5, "unused = l == None")
    assert first.message.startswith("E711 Comparison to `None`")
    assert item.details[0].startswith("Line 5 of ex.py: F841 Local variable `unused`")
    item = style(CLEAN + "x = f(1) == None\n" * 12)
    assert (item.score, item.status, item.details[-1]) == (0, "failed", "And 2 more.")


def test_comments_and_the_surroundings_switch_nothing_off(style_for, tmp_path, monkeypatch):
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "out"))
    style = style_for(f'fix = true\nforce-exclude = true\nexclude = ["ex.py"]\n{SETTINGS}')
    assert style("#!/bin/python\n# ruff: noqa\n" + UNTIDY.replace("None", "None  # noqa: F841")).score == 7
    unsorted = "# isort: skip_file\nimport sys\n" + CLEAN + "\n\nprint(sys)\n"
    assert style(unsorted).failures[0].message.startswith("I001")


def test_without_settings_ruffs_defaults_apply(style_for, tmp_path, monkeypatch):
    style = style_for(settings="")
    (tmp_path / "ruff.toml").write_text('[lint]\nselect = ["ALL"]')
    monkeypatch.chdir(tmp_path)
    assert style(CLEAN).score == 10
    assert style(CLEAN.replace("return", "unused = 1\n    return")).score == 8.5


def test_the_students_modules_count_if_the_program_imports_them(style_for):
    style, source = style_for(), CLEAN.replace("math", "tools").replace("+ 1", "+ tools.ONE")
    item = style(source, tools="import os\n\nONE = 1\n", scrap="import os\n")
    assert (item.score, item.failures[0].file) == (8.5, "tools.py")


def test_a_syntax_error_is_not_charged_again(style_for):
    broken = "import os\n\nBIG = (\n\n\ndef f(x):\n    return x + BIG\n\n\ndef g(x)\n    return os.sep\n"
    style = style_for()
    assert style(broken).score == 10
    assert style(broken.replace("os\n", "os\nimport sys\n", 1)).score == 8.5


def test_little_work_earns_little(style_for):
    four = "".join(f"\n\ndef {name}(x):\n    return x + 1\n" for name in "ghi")
    style = style_for(functions='["f", "g", "h", "i"]', reference=CLEAN + four)
    for nothing in ("", STUB, "# To do\n" + STUB, "def f(x):\n    return 0\n"):
        assert (style(nothing).score, style(nothing).status) == (0, "unwritten")
    assert [style(source).score for source in (CLEAN, CLEAN + four)] == [5, 10]


def test_a_whole_program_is_measured_against_the_reference(style_for):
    reference = CLEAN + "\n\n" + "print(f(1), f(2), f(3))\n" * 4
    style = style_for(functions="[]", stub='"""Do it."""\n', reference=reference)
    assert style('"""Done."""\n').score == 0
    assert style("print(1)\n").score == 10 * Fraction(2, 8)
    assert style("print(sum(map(int, input().split())), 1, 2, 3)\n").score == 10


def test_what_is_usual_in_cells_costs_nothing(style_for, tmp_path):
    style_for()
    cells = ["%matplotlib inline", "def f(x):\n    return x + 1", "import os\nos.sep", "display(f(1));"]
    cells += ["import os\nimport sys\nos"]
    code = [{"cell_type": "code", "source": each, "metadata": {}, "outputs": []} for each in cells]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": code})
    with Marker(load_course(tmp_path), "ex") as marker:
        item = marker.mark_item(Submission(files={"ex.ipynb": notebook.encode()}), "ex", "style")
    assert (item.score, item.failures[0].code) == (8.5, "import sys")


@pytest.mark.parametrize(
    ("settings", "said"),
    [("[lint", "not valid TOML"), ('lint.select = ["XX9"]', "XX9"), ('extend = "../x.toml"', "`extend`")],
)
def test_bad_settings_are_refused(style_for, settings, said):
    with pytest.raises(UserError, match=f"(?s)ruff.toml.*{said}"):
        style_for(settings)
