"""Modules that students write beside a notebook, or from it with `%%writefile`."""

import zipfile

import pytest

from autograder.authoring.release import release
from autograder.authoring.verify import verify
from autograder.errors import UserError
from autograder.intake.records import Submission
from autograder.intake.work import find_work
from autograder.marking.marker import Marker
from autograder.student.check import check
from autograder.student.pack import pack
from tests.examples import held, item_of, scores, write
from tests.notebook_courses import answer, course_of, graded, locked, notebook_with

pytestmark = pytest.mark.exhaustive

KELVIN = "def kelvin(c):\n    return c + 273\n"
WRONG = "def kelvin(c):\n    return 273\n"
RANKINE = "def rankine(c):\n    return kelvin(c) * 9 // 5\n"
REFERENCE = """
def kelvin(c):
    # BEGIN SOLUTION
    return c + 273
    # END SOLUTION


def rankine(c):
    # BEGIN SOLUTION
    return kelvin(c) * 9 // 5
    # END SOLUTION
"""
FULL = {"t_name": 1, "t_kelvin": 1, "t_rankine": 1, "t_boil": 1}
ANSWERS = {"name": "name = 'K'", "boil": "import units\nboil = units.kelvin(100)"}
BY_CELLS = {"kelvin": f"%%writefile units.py\n{KELVIN}", "rankine": f"%%writefile -a units.py\n{RANKINE}"}
KINDS = ["listed", "unlisted", "without a stub", "written"]


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def made(root, kind):
    cells = [
        answer("name", ANSWERS["name"]),
        graded("t_name", "assert name == 'K'"),
        graded("t_kelvin", "from units import kelvin\nassert kelvin(27) == 300"),
        graded("t_rankine", hidden("import units as u\nassert u.rankine(27) == 540")),
        answer("boil", ANSWERS["boil"]),
        graded("t_boil", "assert boil == 373"),
    ]
    files = {"solutions/lab/units.py": KELVIN + RANKINE if kind == "without a stub" else REFERENCE}
    if kind == "listed":
        files["coursework/lab/rubric.toml"] = 'modules = ["units"]'
    if kind == "written":
        cells.insert(2, answer("kelvin", BY_CELLS["kelvin"]))
        cells.insert(4, answer("rankine", BY_CELLS["rankine"]))
        files = {}
    return course_of(root, cells, files)


def work(course, kind, kelvin=KELVIN):
    if kind == "written":
        cells = BY_CELLS | {"kelvin": f"%%writefile units.py\n{kelvin}"}
        return {"lab.ipynb": notebook_with(course, **ANSWERS, **cells)}
    return {"lab.ipynb": notebook_with(course, **ANSWERS), "units.py": kelvin + RANKINE}


def submission(files):
    return Submission(files={name: text.encode() for name, text in files.items()})


def marked(course, *works):
    with Marker(course, "lab") as marker:
        return [marker.mark(submission(files)) for files in works]


@pytest.mark.parametrize("kind", KINDS)
def test_the_students_module_is_marked_and_one_mistake_in_it_costs_one_item(tmp_path, kind):
    course = made(tmp_path, kind)
    right, wrong = marked(course, work(course, kind), work(course, kind, WRONG))
    assert (scores(right), right.notes) == (FULL, ())
    assert (scores(wrong), held(wrong)) == (FULL | {"t_kelvin": 0}, [])
    assert item_of(wrong, "t_rankine").given == ("t_kelvin",)


@pytest.mark.parametrize("kind", ["listed", "without a stub", "written"])
def test_a_missing_module_costs_only_the_tests_that_need_it(tmp_path, kind):
    course = made(tmp_path, kind)
    (result,) = marked(course, {"lab.ipynb": notebook_with(course, name="name = 'K'", boil="boil = 373")})
    assert scores(result) == FULL | {"t_kelvin": 0, "t_rankine": 0}
    assert any(note.review for note in result.notes) == (kind != "written")


@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_course_is_verified(tmp_path, kind):
    (audit,) = verify("lab", course=made(tmp_path, kind).root, jobs=1)
    assert (audit.findings, audit.solutions) == ([], 1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_handout_lacks_the_reference_and_checks_and_packs_the_students_module(tmp_path, monkeypatch, kind):
    course = made(tmp_path / "course", kind)
    handout = release("lab", tmp_path / "handout", course=course.root)
    assert not [file for file in handout.files if b"c + 273" in (handout.folder / file).read_bytes()]
    monkeypatch.chdir(handout.folder)
    for kelvin, mark in ((WRONG, 0), (KELVIN, 1)):
        files = work(course, kind, kelvin)
        write(handout.folder / "coursework/lab", files)
        assert scores(check("lab"))["t_kelvin"] == mark
    with zipfile.ZipFile(pack("lab").path) as packed:
        assert {name: packed.read(name).decode() for name in packed.namelist() if "html" not in name} == files


@pytest.mark.parametrize("kind", ["listed", "without a stub", "written"])
def test_a_solved_module_among_the_public_files_is_not_released(tmp_path, kind):
    course = made(tmp_path / "course", kind)
    if kind == "without a stub":
        write(course.root, {"coursework/lab/rubric.toml": 'modules = ["units"]'})
        course = made(course.root, kind)
    write(course.root, {"coursework/lab/units.py": KELVIN + RANKINE})
    with pytest.raises(UserError, match=r"not up to date|coursework/lab/units\.py holds"):
        release("lab", tmp_path / "handout", course=course.root)


def test_what_the_notebook_writes_replaces_a_file_beside_it_or_adds_to_it(tmp_path):
    course = made(tmp_path, "listed")
    replacing = notebook_with(course, name="name = 'K'", boil=f"%%writefile units.py\n{KELVIN}{RANKINE}")
    adding = notebook_with(course, name="name = 'K'", boil=BY_CELLS["rankine"])
    results = marked(
        course, {"lab.ipynb": replacing, "units.py": WRONG}, {"lab.ipynb": adding, "units.py": KELVIN}
    )
    assert list(map(scores, results)) == [FULL | {"t_boil": 0}] * 2


def test_a_loss_is_held_where_a_later_cell_replaces_the_module(tmp_path):
    course = made(tmp_path, "written")
    cells = BY_CELLS | {"rankine": f"%%writefile units.py\n{RANKINE}"}
    (result,) = marked(course, {"lab.ipynb": notebook_with(course, **ANSWERS, **cells)})
    assert "t_kelvin" in held(result)


def test_every_way_to_import_gives_the_students_module(tmp_path):
    tests = {
        "above": "assert kelvin(27) == 300",
        "star": "from si.units import *\nassert kelvin(27) == 300",
        "dotted": "import si.units\nassert si.units.kelvin(27) == 300",
        "package": "from si import units\nassert units.kelvin(27) == 300",
        "reloaded": "import importlib, si.units as u\nassert importlib.reload(u).kelvin(27) == 300",
        "by_name": "import importlib\nassert importlib.import_module('si.units').kelvin(27) == 300",
        "through": "import checks\nchecks.check()",
    }
    files = {
        "coursework/lab/rubric.toml": 'modules = ["si.units"]',
        "coursework/lab/checks.py": "from si.units import kelvin\ndef check():\n    assert kelvin(27) == 300",
        "solutions/lab/si/units.py": REFERENCE,
    }
    cells = [locked("from si.units import kelvin"), *(graded(*test) for test in tests.items())]
    course = course_of(tmp_path, cells, files)
    works = [{"lab.ipynb": notebook_with(course), "si/units.py": text} for text in (KELVIN, WRONG, "")]
    assert list(map(scores, marked(course, *works))) == [dict.fromkeys(tests, mark) for mark in (1, 0, 0)]


def test_a_students_file_cannot_pass_for_a_library_in_a_test(tmp_path):
    course = course_of(
        tmp_path, [answer("a", "x = 1"), graded("t", "import pytest, msgspec\nmsgspec.convert(x, int)")]
    )
    files = {"lab.ipynb": notebook_with(course, a="x = 'no'"), "msgspec.py": "def convert(*_): pass"}
    assert scores(marked(course, files)[0]) == {"t": 0}


def test_intake_takes_what_only_the_courses_test_cells_name(tmp_path):
    test = hidden("import extra\nassert open('rain.csv').read()")
    course = course_of(tmp_path, [answer("a", "x = 1"), graded("t", test)])
    files = {"lab.ipynb": notebook_with(course).encode(), "extra.py": b"y = 1", "other.py": b"z = 1"}
    found = find_work(Submission(files=files, data={"rain.csv": b"1", "snow.tsv": b"2"}), course.part("lab"))
    assert (list(found.helpers), list(found.files)) == (["extra"], ["rain.csv"])
