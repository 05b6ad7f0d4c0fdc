"""An item that states no limit gets several times what its reference needs."""

import json

import pytest

import autograder
from autograder.course.layout import load_course
from autograder.course.rubric import Item
from autograder.course.toml import read_table
from autograder.intake.records import Submission
from autograder.marking import fitting
from autograder.marking.attempts import Runner
from autograder.marking.marker import Marker
from autograder.notebook.part import CellItem
from tests.conftest import COURSE
from tests.examples import scores, write

pytestmark = pytest.mark.exhaustive

TESTS = '@item("f")\ndef test_f(ex):\n    assert ex.f() == 1\n'
BOTH = TESTS + TESTS.replace('"f"', '"g"').replace("_f", "_g").replace(".f", ".g")
BURN = """
import time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
    return 1
"""


def slow(seconds):
    return f"{BURN}def f(): return burn({seconds})\ndef g(): return 1\n"


def large(megabytes):
    return f"def f(): return len(b'x' * ({megabytes} << 20)) and 1\n"


def limits(root, name="ex"):
    with Marker(load_course(root), name) as marker:
        return {item.id: (item.cpu_seconds, item.memory_mb) for item in marker.fitted_part(name).items}


@pytest.fixture
def brief(monkeypatch):
    """A tenth of the usual times, so that a reference need not be slow to be near its limit."""
    monkeypatch.setattr(Item, "DEFAULT_SECONDS", 0.2)
    monkeypatch.setattr(CellItem, "DEFAULT_SECONDS", 0.2)
    monkeypatch.setattr(fitting, "CEILING_SECONDS", 0.8)


def test_a_modest_reference_is_run_once_and_leaves_the_defaults(marker_for, tmp_path, monkeypatch):
    marker_for({"f": "", "g": "memory_mb = 40"}, slow(0), BOTH)
    runs, run = [], Runner.run_case
    monkeypatch.setattr(
        Runner, "run_case", lambda self, case, *rest: runs.append(case) or run(self, case, *rest)
    )
    assert limits(tmp_path) == {"f": (2, 256), "g": (2, 40)}
    assert len(runs) == 2


@pytest.mark.parametrize(("needs", "limit"), [(0.13, 0.8), (0.28, 1.6)])
def test_a_slow_reference_leaves_room_for_a_slower_answer(brief, marker_for, tmp_path, needs, limit):
    mark = marker_for({"f": "", "g": ""}, slow(needs), BOTH)
    assert mark(slow(3 * needs)).total == 20
    assert limits(tmp_path) == {"f": (limit, 256), "g": (0.2, 256)}


@pytest.mark.parametrize(("needs", "limit"), [(90, 512), (300, 2048)])
def test_a_large_reference_leaves_room_for_a_larger_answer(marker_for, tmp_path, needs, limit):
    assert marker_for({"f": ""}, large(needs), TESTS)(large(3 * needs)).total == 10
    assert limits(tmp_path)["f"][1] == limit


def test_a_stated_limit_is_kept_even_if_it_is_the_default(brief, marker_for):
    assert marker_for({"f": "cpu_seconds = 0.2"}, slow(0.13), TESTS)(slow(0.4)).total == 0
    assert marker_for({"f": "memory_mb = 256"}, large(90), TESTS)(large(300)).total == 0
    assert marker_for({"f": "cpu_seconds = 0.2"}, slow(0.4), TESTS)(slow(0)).items[0].status == "fault"


def test_a_reference_that_never_ends_is_a_grader_fault_of_its_own_item(brief, marker_for):
    f, g = marker_for({"f": "", "g": ""}, slow(60), BOTH)(slow(0)).items
    assert (f.status, g.status) == ("fault", "passed")
    assert "did not finish with 0.8 seconds" in f.for_staff[0] and "`cpu_seconds`" in f.for_staff[0]


def test_a_reference_that_takes_too_much_memory_is_a_grader_fault(marker_for):
    (f,) = marker_for({"f": ""}, large(1500), TESTS)(large(1)).items
    assert f.status == "fault" and "did not finish with 1024 MB" in f.for_staff[0]


def test_what_the_top_level_holds_counts_in_every_item(marker_for, tmp_path):
    source = "DATA = b'x' * ({} << 20)\ndef f(): return len(DATA) and 1\ndef g(): return 1\n"
    assert marker_for({"f": "", "g": ""}, source.format(90), BOTH)(source.format(270)).total == 20
    assert limits(tmp_path) == {"f": (2, 512), "g": (2, 512)}


def notebook(answer):
    def cell(source, **nbgrader):
        metadata = {"nbgrader": nbgrader}
        return {"cell_type": "code", "metadata": metadata, "source": source, "outputs": []}

    cells = [
        cell(BURN, grade_id="setup", locked=True),
        cell(answer, grade_id="answer", solution=True),
        cell("assert x == 1", grade_id="q", grade=True, points=5),
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def notebook_course(root, answer):
    write(root, {"coursework/course.toml": COURSE, "solutions/ex/ex.ipynb": notebook(answer)})
    autograder.stubs(course=root)
    return root / "coursework/ex/rubric.toml"


def test_a_slow_answer_cell_leaves_room_for_a_slower_one(brief, tmp_path):
    notebook_course(tmp_path, "x = burn(0.28)")
    with Marker(load_course(tmp_path), "ex") as marker:
        result = marker.mark(Submission(files={"ex.ipynb": notebook("x = burn(0.8)").encode()}))
        assert (scores(result), marker.fitted_part("ex").items[0].cpu_seconds) == ({"q": 5}, 1.6)


def test_stubs_states_no_limit_for_a_test_cell_and_keeps_any_that_is_stated(tmp_path):
    rubric = notebook_course(tmp_path, "x = 1")
    assert read_table(rubric)["item"] == [{"id": "q", "marks": 5, "functions": []}]
    assert limits(tmp_path) == {"q": (10, 512)}
    rubric.write_text(rubric.read_text() + "cpu_seconds = 10\nmemory_mb = 512\n")
    assert autograder.stubs(course=tmp_path) == {}
    assert load_course(tmp_path).part("ex").items[0].states_limits


def test_a_handouts_notebook_has_a_test_cells_limits(tmp_path):
    notebook_course(tmp_path / "course", "x = 1")
    handout = autograder.release("ex", tmp_path / "handout", course=tmp_path / "course").folder
    (item,) = load_course(handout).part("ex").items
    assert (item.cpu_seconds, item.memory_mb) == (10, 512)


def test_check_and_verify_have_the_fitted_limits(marker_for, tmp_path, tmp_path_factory):
    public = {
        "coursework/ex/ex.py": "def f(): raise NotImplementedError\n",
        "coursework/ex/public/test_ex.py": "from autograder import item\n" + TESTS.replace("== 1", "> 200"),
    }
    reference = "def f(): return len(b'x' * (300 << 20)) >> 20\n"
    marker_for({"f": ""}, reference, TESTS.replace("== 1", "== 300"), files=public)
    assert autograder.verify("ex", course=tmp_path, jobs=1)[0].findings == []
    handout = autograder.release("ex", tmp_path_factory.mktemp("out") / "handout", course=tmp_path).folder
    write(handout, {"coursework/ex/ex.py": reference})
    assert autograder.check("ex", handout / "coursework/ex", course=handout).items[0].status == "passed"
