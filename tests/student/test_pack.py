import subprocess
import sys
import zipfile

import pytest

from autograder.course.layout import load_course
from autograder.course.stubs import without_markers
from autograder.errors import UserError
from autograder.files import read_text
from autograder.intake.submissions import open_class
from autograder.intake.work import find_work
from autograder.reports.terminal import Screen, pack_text
from autograder.student.pack import pack

COURSE = load_course()
TRASH = without_markers(read_text(COURSE.part("trash").reference))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_program(packed, part, folder, typed=""):
    with zipfile.ZipFile(packed.path) as archive:
        program = archive.extract(f"{part}.pyz", folder / "unpacked")
    command = [sys.executable, "-I", "-X", "utf8", program]
    done = subprocess.run(command, input=typed, capture_output=True, encoding="utf-8", timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_pack_holds_sources_document_and_programs_and_grade_reads_it(tmp_path):
    parts = COURSE.parts("games")
    sources = {
        file.name: without_markers(read_text(file)).encode()
        for part in parts
        for file in (part.reference, part.model_tests)
    }
    for name, data in (sources | {"scratch.py": b"print(1)"}).items():
        (tmp_path / name).write_bytes(data)
    packed = pack("games")
    with zipfile.ZipFile(tmp_path / "games-handin.zip") as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    document = held.pop("test-document.html").decode()
    assert held.keys() - sources.keys() == {"sudoku.pyz", "patjack.pyz"}
    assert sources.items() <= held.items()
    assert all(f"<h2>{name}</h2>" in document for name in sources)
    assert "Cy" in run_program(packed, "patjack", tmp_path, typed="2\nBo\nCy\n")
    with open_class(packed.path, parts) as found:
        (entry,) = found.entries
        for part in parts:
            work = find_work(entry.read(), part)
            assert work.main.text.encode() == sources[part.stub.name] and work.tests and not work.notes


def test_the_document_lists_the_students_own_tests(tmp_path):
    (tmp_path / "sudoku.py").write_text("def TotalGrids():\n    return 1\n", encoding="utf-8")
    tests = 'import sudoku\n\ndef test_total():\n    """There are two grids."""\n'
    tests += "    assert sudoku.TotalGrids() == 2\n"
    (tmp_path / "test_sudoku.py").write_text(tests, encoding="utf-8")
    with zipfile.ZipFile(pack("sudoku").path) as archive:
        results = archive.read("test-document.html").decode().partition('class="listing"')[0]
    assert all(text in results for text in ("0 of 1 pass", "test_total", "There are two grids."))


@pytest.mark.parametrize(
    "ending",
    ["", "play()\n", "def main():\n    play()\n\nif __name__ == '__main__':\n    main()\n"],
    ids=["never started", "started unguarded", "started through a function"],
)
def test_the_program_plays_one_game_with_its_helpers(tmp_path, ending):
    source = "# coding: cp1252\nfrom lib.words import HELLO\nprint(HELLO, 'é')\n"
    source += TRASH.partition("if __name__")[0] + ending
    (tmp_path / "trash.py").write_bytes(source.encode("cp1252", "backslashreplace"))
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "words.py").write_text("HELLO = 'hello'", encoding="utf-8")
    printed = run_program(pack("trash"), "trash", tmp_path)
    assert printed.startswith("hello é\n") and printed.count("will start the game") == 1


def test_broken_work_is_packed_with_a_warning(tmp_path):
    (tmp_path / "sudoku.py").write_text("def TotalGrids()\n    return 1\n", encoding="utf-8")
    packed = pack("games")
    assert packed.files == ("sudoku.py", "test-document.html", "sudoku.pyz")
    text = pack_text(packed.result, "x.zip", packed.files, packed.missing, Screen(width=200))
    assert "patjack.py" in text and "test_sudoku.py" in text and "'autograder check games'" in text


def test_only_an_earlier_pack_is_replaced(tmp_path):
    (tmp_path / "trash.py").write_text(TRASH, encoding="utf-8")
    zipfile.ZipFile(tmp_path / "mine.zip", "w").close()
    for name in ("mine.zip", "trash.py"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(UserError, match="already exists"):
            pack("trash", out=name)
        assert (tmp_path / name).read_bytes() == before
    pack("trash")
    (tmp_path / "trash.py").write_text(f"{TRASH}# later\n", encoding="utf-8")
    with zipfile.ZipFile(pack("trash", ".").path) as archive:
        assert archive.read("trash.py").rstrip().endswith(b"# later")


def test_with_nothing_to_pack_no_zip_is_made(tmp_path):
    with pytest.raises(UserError, match="no trash.py to pack"):
        pack("trash", tmp_path)
    assert not list(tmp_path.iterdir())
