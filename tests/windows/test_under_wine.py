"""The commands on a Windows Python, whose marks must be those of Linux."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import autograder
from autograder.course.layout import load_course
from autograder.course.stubs import without_markers
from tests.examples import solved, write
from tests.gradebook.classroom import BAD_HALF, HIDDEN, RIGHT, Classroom, edit

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.windows

# Each call takes 0.55 s of the item's 0.8, so only the first ends in time.
SLOW = "import time\n    end = time.process_time() + 0.55\n    while time.process_time() < end: pass"
HALVES = {
    "slow": SLOW,
    "loops": "while n == 6: pass",
    "crashes": "if n == 6: import faulthandler; faulthandler._read_null()",
    "grows": "kept = []\n    while n == 6: kept.append([0] * 100_000)",
    "Zoë": "print('♠ 数', input('é?') if n == 6 else '')",
}
HOLDING = """
from autograder.cli import main
with open("marks/grades.csv"):
    main()
"""


@pytest.fixture(scope="module")
def handout(wine):
    """In a folder with a name like a real student's."""
    return autograder.release("trash", wine.drive / "Zoë Ng" / "handout", course=ROOT).folder


@pytest.fixture(scope="module")
def python(install, handout):
    return install(next(handout.glob("*.whl")), handout / ".venv")


@pytest.fixture
def command(wine, python):
    return lambda *words, **options: wine.run(python, "-m", "autograder", *words, **options)


def verdicts(folder):
    """By student and item: the mark, the tests passed and the lines that feedback points to."""
    students = json.loads((folder / "gradebook.json").read_bytes())["students"]
    return {
        (student, item.id): (item.score, item.status, item.passed, [each.line for each in item.failures])
        for student in students
        for item in autograder.record_of(folder, student).result.items
    }


def test_a_student_checks_and_packs_a_handout(command, handout, tmp_path):
    work = handout / "coursework/trash/trash.py"
    right = without_markers((ROOT / "solutions/trash/trash.py").read_text(encoding="utf-8"))
    assert "createDeck" in command("check", "trash", cwd=handout, code=1)
    work.write_text(right, encoding="utf-8-sig", newline="\r\n")
    command("check", "trash", cwd=handout)
    command("pack", "trash", cwd=handout)
    with zipfile.ZipFile(handout / "trash-handin.zip") as archive:
        assert archive.read("trash.py") == work.read_bytes()
    (row,) = autograder.grade("trash", handout / "trash-handin.zip", tmp_path / "marks", course=ROOT).rows
    assert row.final == 100


def test_a_class_gets_the_marks_of_linux_while_the_table_is_open(wine, python, command):
    room = Classroom(wine.drive / "class")
    many = '@__import__("pytest").mark.parametrize("n", [2, 4, 6, 8, 10])\ndef test_half(sums, n):'
    edit(room.hidden, HIDDEN[HIDDEN.index("def test_half") :], f"{many}\n    assert sums.half(n) == n // 2\n")
    edit(room.rubric, "marks = 4", "marks = 4\ncpu_seconds = 0.8\nmemory_mb = 32")
    room.hand_in(right=RIGHT, wrong=BAD_HALF)
    room.hand_in(
        **{name: RIGHT.replace("return n //", f"{code}\n    return n //") for name, code in HALVES.items()}
    )
    grade = "grade", "sums", "work", "--out", "marks", "--course", "course"
    assert "portable" in command(*grade, cwd=room.root)
    autograder.grade("sums", room.work, room.root / "linux", course=room.course)
    found, expected = verdicts(room.out), verdicts(room.root / "linux")
    # Memory is watched from outside there, so the line is not known.
    assert found.pop(("grows", "half"))[:3] == expected.pop(("grows", "half"))[:3]
    assert found == expected
    assert (found["slow", "half"][2], found["loops", "half"][2:]) == (1, (4, [6]))

    before = room.totals()
    room.hand_in(loops=RIGHT)
    for words in (("mark", "marks", "wrong", "half", "3", "--why", "nearly"), grade):
        said = wine.run(python, "-c", HOLDING, *words, cwd=room.root)
        assert said.count("marks\\grades.csv is OUT OF DATE") == 1 and "WinError" not in said
    assert room.totals() == before
    command("review", "marks", cwd=room.root)
    assert room.totals() == before | {"wrong": "9", "loops": "10"}


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [("program", '"w"', '"a"'), ("files", "abs(", "("), ("notebook", "/ len(highs)", "/ 99")],
)
def test_each_kind_of_part_gets_the_marks_of_linux(wine, command, kind, old, new):
    root = wine.drive / kind
    autograder.new("lab", course=root / "course", kind=kind)
    right = solved(load_course(root / "course").part("lab"))
    write(root / "work/right", right)
    write(
        root / "work/wrong", {name: data.replace(old.encode(), new.encode()) for name, data in right.items()}
    )
    command("grade", "lab", "work", "--out", "marks", "--course", "course", cwd=root)
    good, bad = autograder.grade("lab", root / "work", root / "linux", course=root / "course").rows
    assert bad.final < good.final
    assert verdicts(root / "marks") == verdicts(root / "linux")


def test_the_plain_run_judges_as_on_linux(wine, command):
    room = Classroom(wine.drive / "plain")
    room.needs_one_process()
    room.hand_in(right=RIGHT, wrong=BAD_HALF, loops=RIGHT.replace("n // 2", "sum(iter(int, 1))"))
    command("grade", "sums", "work", "--out", "marks", "--course", "course", cwd=room.root)
    autograder.grade("sums", room.work, room.root / "linux", course=room.course)
    assert room.totals() == {"right": "10", "wrong": "6", "loops": "6"}
    assert verdicts(room.out) == verdicts(room.root / "linux")


def test_the_tests_beside_this_one_pass_on_windows_itself(wine, python):
    checkout = wine.drive / "checkout"
    for name in ("autograder", "tests"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = "tests/windows/test_timer.py", "tests/windows/test_open_files.py"
    wine.run(python, "-m", "pytest", "-q", "--import-mode=importlib", *files, cwd=checkout)


def test_paths_from_other_computers_work_and_hidden_files_are_refused(wine, command):
    root = wine.drive / "paths"
    autograder.new("lab", course=root, kind="files")
    right = solved(load_course(root).part("lab"))["lab.py"].decode()
    reference = "C:\\PATHS\\solutions\\lab\\lab.py"
    work = {
        "right": right,
        "mac": right.replace('"stops.txt"', '"/Users/me/lab/Stops.txt"'),
        "looks": right.replace('"stops.txt"', 'PATH if __import__("os").path.isfile(PATH) else ""').replace(
            "PATH", repr("D:\\lab\\stops.txt")
        ),
        "reads": f"{right}\nopen({reference!r})\n",
        "starts": "import subprocess\ndef stops_between(start, end):\n    subprocess.run('cmd /c dir')\n",
    }
    write(root / "class", {f"{student}/lab.py": code for student, code in work.items()})
    command("grade", "lab", "class", "--out", "marks", "--jobs", "1", cwd=root)
    records = {student: autograder.record_of(root / "marks", student) for student in work}
    assert {student for student, record in records.items() if record.needs} == {"reads", "starts"}
    assert [records[student].result.total for student in work] == [10, 10, 10, 10, 0]
