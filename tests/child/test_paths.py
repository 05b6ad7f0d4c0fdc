"""Paths that work on the student's own computer, and those that work on none."""

import unicodedata

import pytest

from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from tests.examples import example, held, scores, write
from tests.notebook_courses import SETTINGS, answer, course_of, graded, notebook_with

REFERENCE = """
import glob, os, shutil, sqlite3
from pathlib import Path

def depths():
    return open("data/depths.txt").read().split()

def load(path):
    return open(path).read()

def save(text):
    with open("data/log.txt", "a") as log:
        log.write(text)
    Path("report.txt").write_text(text)
"""
TESTS = """
import os, pytest, lab
from pathlib import Path
from autograder import item

@item("depths")
def test_depths():
    assert lab.depths() == ["3", "5"]

@item("load")
@pytest.mark.parametrize("path", ["DATA/depths.txt", "/nowhere/depths.txt", "Z:\\\\depths.txt", "depths.txt"])
def test_absent(path):
    with pytest.raises(FileNotFoundError):
        lab.load(path)

@item("load")
def test_absent_from_another_folder(tmp_path):
    with pytest.raises(FileNotFoundError):
        lab.load(tmp_path / "depths.txt")
    with pytest.raises(OSError):
        lab.load("data/depths.txt/")
    assert lab.load("data/depths.txt") == "3 5"

@item("save")
def test_save():
    lab.save("b")
    assert (Path("data/log.txt").read_text(), Path("report.txt").read_text()) == ("ab", "b")
    assert Path("data/depths.txt").read_text() == "3 5"
"""
FULL = {"depths": 1, "load": 1, "save": 1}
READING = 'open("data/depths.txt").read()'
DECOMPOSED = unicodedata.normalize("NFD", "marée.txt")


def course_in(root):
    items = "".join(f'[[item]]\nid = "{id}"\nmarks = 1\n' for id in FULL)
    files = {
        "coursework/course.toml": SETTINGS,
        "coursework/lab/rubric.toml": f'title = "Lab"\ntotal = 3\nnear_miss = 0\n{items}',
        "coursework/lab/lab.py": REFERENCE,
        "coursework/lab/data/depths.txt": "3 5",
        "coursework/lab/data/log.txt": "a",
        "coursework/lab/marée.txt": "3 5",
        "coursework/lab/north/wind.txt": "3 5",
        "coursework/lab/south/wind.txt": "1 1",
        "coursework/lab/public/test_lab.py": TESTS,
        "solutions/lab/lab.py": REFERENCE,
        "solutions/lab/hidden/test_lab.py": TESTS,
    }
    return load_course(write(root, files))


def submission(old, new, data=()):
    assert old in REFERENCE
    return Submission(files={"lab.py": REFERENCE.replace(old, new).encode()}, data=dict(data))


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    with Marker(course_in(tmp_path_factory.mktemp("paths")), "lab") as made:
        yield made


def test_right_paths_get_no_note(marker):
    result = marker.mark(submission(READING, READING))
    assert (scores(result), held(result), result.notes) == (FULL, [], ())


@pytest.mark.parametrize(
    "reading",
    [
        'open("Data/DEPTHS.txt").read()',
        r'open(file="data\\depths.txt").read()',
        r'open("data" + "\\" + "depths.txt").read()',
        f'open("{DECOMPOSED}").read()',
        r'Path(r"C:\Users\me\lab\data\depths.txt").resolve().read_text()',
        'open("/Users/me/Downloads/depths.txt").read()',
        'open("/content/drive/north/wind.txt").read()',
        'open(os.path.expanduser("~/Desktop/depths.txt")).read()',
        '(Path.home() / "Desktop" / "depths.txt").read_text()',
        '(Path(__file__).parent / "Data" / "depths.txt").read_text()',
        f'({READING} if os.path.exists("Data/depths.txt") else "")',
        r'open(glob.glob(r"data\d*.txt")[0]).read()',
        r'open("data/" + min(os.listdir(r"D:\lab\data"))).read()',
        'open(shutil.copy2("Data/depths.txt", "copy.txt")).read()',
    ],
)
def test_the_one_file_that_fits_is_opened_with_a_note(marker, reading):
    result = marker.mark(submission(READING, reading))
    assert (scores(result), held(result)) == (FULL, [])
    assert [(note.file, note.line, note.review) for note in result.notes] == [("lab.py", 6, False)]


def test_check_does_the_same(tmp_path):
    with Marker(course_in(tmp_path), "lab", public=True) as checker:
        result = checker.mark(submission("data/depths.txt", r"C:\\lab\\Depths.txt"))
    assert (scores(result), held(result)) == (FULL, [])
    assert "data/depths.txt was used" in result.notes[0].text


@pytest.mark.parametrize("path", ["data/dephts.txt", "absent.txt", r"data\\absent.txt"])
def test_a_misspelt_or_absent_file_is_an_ordinary_wrong_answer(marker, path):
    result = marker.mark(submission("data/depths.txt", path))
    assert (scores(result), held(result), result.notes) == (FULL | {"depths": 0}, [], ())


def test_a_wrong_answer_beside_such_a_path_is_final(marker):
    result = marker.mark(submission(READING, 'open("Data/Depths.txt").read(1)'))
    assert (scores(result), held(result)) == (FULL | {"depths": 0}, [])


@pytest.mark.parametrize("path", ["C:/lab/wind.txt", "C:/lab/depths (1).txt", "../Depths.txt"])
def test_the_loss_is_held_where_no_single_file_fits(marker, path):
    result = marker.mark(submission("data/depths.txt", path))
    assert (scores(result), held(result)) == (FULL | {"depths": 0}, ["depths"])


@pytest.mark.parametrize("name", ["mine-1.csv", "mine (2).csv", "Mine.CSV"])
def test_a_students_own_file_is_found_under_the_name_that_it_arrives_with(marker, name):
    result = marker.mark(submission("data/depths.txt", "mine.csv", {name: b"3 5"}))
    assert (scores(result), held(result), result.used) == (FULL, [], (name,))
    assert name in result.notes[0].text


def test_a_renamed_file_holds_a_loss_only_if_another_fits_too(marker):
    one = {"mine-1.csv": b"3 4"}
    assert held(marker.mark(submission("data/depths.txt", "mine.csv", one))) == []
    result = marker.mark(submission("data/depths.txt", "mine.csv", one | {"mine-2.csv": b"3 5"}))
    assert (scores(result), held(result)) == (FULL | {"depths": 0}, ["depths"])


def test_code_adds_to_the_file_that_its_computer_would(marker):
    result = marker.mark(submission("data/log.txt", r"data\\Log.txt"))
    assert (scores(result), held(result)) == (FULL, [])


@pytest.mark.parametrize("path", ["data/Depths.txt", r"C:\\out\\depths.txt"])
def test_a_write_never_replaces_a_file_of_another_name_or_place(marker, path):
    saving = f'open("{path}", "w").close()\n    Path("report.txt")'
    result = marker.mark(submission('Path("report.txt")', saving))
    assert (scores(result), held(result)) == (FULL, [])


@pytest.mark.parametrize("path", ["Report.txt", r".\\report.txt", "/Users/me/lab/report.txt"])
def test_a_write_that_the_test_would_find_on_their_computer_holds_the_loss(marker, path):
    result = marker.mark(submission("report.txt", path))
    assert (scores(result), held(result)) == (FULL | {"save": 0}, ["save"])


@pytest.mark.parametrize("path", ["Stops.txt", r"C:\\lab\\stops.txt"])
def test_top_level_code_and_a_program_open_it_too(tmp_path, path):
    test = (
        "from autograder import item\n@item('ticket')\ndef test_it(script):\n    assert not script().stderr"
    )
    with example(tmp_path, "files", {"solutions/lab/hidden/test_more.py": test}) as tram:
        result = tram.mark(tram.changed("stops.txt", path))
    assert (result.total, held(result), len(result.notes)) == (10, [], 1)


@pytest.mark.exhaustive
def test_libraries_in_a_notebook(tmp_path):
    for library in ("numpy", "pandas", "PIL"):
        pytest.importorskip(library)
    reading = """
import numpy, pandas, sqlite3
from PIL import Image
total = numpy.loadtxt(r"{0}", skiprows=1).sum() + pandas.read_csv(r"{0}").depth.sum()
Image.new("L", (2, 1)).save("dot.png")
total += Image.open(r"{1}").width
sqlite3.connect("a.db").executescript("create table t(n); insert into t values (1)")
total += sqlite3.connect("{2}").execute("select n from t").fetchone()[0]
"""
    saving = 'pandas.DataFrame([1]).to_csv(r"{}")'
    right = reading.format("data/depths.csv", "dot.png", "a.db")
    cells = [
        answer("read", f"### BEGIN SOLUTION\n{right}\n### END SOLUTION"),
        graded("total", "assert total == 19"),
        answer("save", f"### BEGIN SOLUTION\n{saving.format('out.csv')}\n### END SOLUTION"),
        graded("saved", "assert open('out.csv').read()"),
    ]
    course = course_of(tmp_path, cells, {"coursework/lab/data/depths.csv": "depth\n3\n5\n"})
    with Marker(course, "lab") as notebooks:
        for table, out, loses in [
            (r"Data\Depths.csv", "out.csv", []),
            (r"C:\Users\me\depths.csv", "Out.csv", ["saved"]),
            ("~/lab/data/depths.csv", "/Users/me/lab/out.csv", ["saved"]),
        ]:
            text = notebook_with(
                course, read=reading.format(table, "Dot.PNG", "A.db"), save=saving.format(out)
            )
            result = notebooks.mark(Submission(files={"lab.ipynb": text.encode()}))
            assert ([item.id for item in result.items if not item.full], held(result)) == (loses, loses)
