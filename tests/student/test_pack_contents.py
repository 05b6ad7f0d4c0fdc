"""What goes into the zip, what is named as left out, and what the marker then sees."""

import json
import os
import zipfile

import pytest

import autograder
from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.files import write_zip
from autograder.intake import gathering
from autograder.intake.submissions import read_submission
from autograder.intake.work import find_work
from autograder.kinds.manual.marker import of_file
from autograder.marking.results import Result
from autograder.reports.terminal import Screen, pack_text
from autograder.student.pack import pack_with

PNG = b"\x89PNG\r\n\x1a\n"
CODE = "def fib(n):\n    return n\n"
LINKS = {
    "a.png": "![](a.png)",
    "Screenshot 1.png": "![](Screenshot%201.png)",
    "b c.png": "![](<b c.png>)",
    "bare space.png": "![](bare space.png)",
    "d.png": '![](d.png "Figure 1")',
    "e.png": "![](E.PNG)",
    "f.png": "![plot][f]\n\n[f]: ./f.png",
    "g&h.png": '<img width=300 src="g&amp;h.png">',
    "cafe\u0301.png": "![](caf%C3%A9.png)",
    "my_plot.png": r"![](my\_plot.png)",
    "figures/i.png": r"![](C:\Users\ann\figures\i.png)",
    "figures/a/b/c/deep.png": "![](figures/a/b/c/deep.png?raw=true)",
    "appendix.pdf": "[the proof](appendix.pdf#page=2)",
    "results.csv": "[my results](results.csv)",
    "sketch.svg": "![](sketch.svg)",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    autograder.new("ex", course=root, kind="essay")
    return load_course(root)


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "work", {"ex.py": CODE})


@pytest.fixture
def pack(course):
    """Without the tests, which take most of the time and choose none of these files."""

    def no_tests(submission):
        return Result(student="", assignment="ex", items=(), sandbox="")

    return lambda path: pack_with(no_tests, course, "ex", path, None)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def held(packed):
    with zipfile.ZipFile(packed.path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "test-document.html"}


def notes(packed):
    return [note.text for note in packed.result.notes]


def add(path, files):
    with zipfile.ZipFile(path, "a") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("path", ["work", "work/ex.py"])
def test_whatever_a_report_links_to_is_packed_and_shown_to_the_marker(course, work, pack, path):
    write(work, {name: PNG * name.endswith(".png") + name.encode() for name in LINKS})
    write(work, {"report.md": "\n\n".join(LINKS.values())})
    packed = pack(path)
    assert (held(packed).keys(), notes(packed), packed.unused) == ({*LINKS, "ex.py", "report.md"}, [], ())
    handed_in = find_work(read_submission(packed.path), course.part("ex")).handed_in
    shown = {exhibit.file.partition("/")[2] for exhibit in of_file("ex-handin.zip/report.md", handed_in)}
    assert shown == {*LINKS, "report.md"}


def test_a_picture_that_the_lms_has_numbered_is_shown_to_the_marker():
    report = b"![](plot.png) ![](fig-1.png)"
    handed_in = {"report.md": report, "plot-1.png": PNG, "fig-2.png": PNG, "fig-12.png": PNG}
    assert [exhibit.file for exhibit in of_file("report.md", handed_in)] == ["report.md", "plot-1.png"]


def test_the_pictures_of_a_notebook_are_packed(work, pack):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": "![](My%20Plot.png) ![](attachment:a.png)"},
        {"cell_type": "code", "metadata": {}, "source": CODE, "outputs": []},
    ]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    (work / "ex.py").unlink()
    packed = pack(write(work, {"ex.ipynb": notebook, "my plot.png": PNG}) / "ex.ipynb")
    assert (held(packed).keys(), notes(packed)) == ({"ex.ipynb", "my plot.png"}, [])


def test_each_file_that_is_left_out_is_named(tmp_path, work, pack):
    report = "![](gone.png) ![](../outside.png) [web](https://example.org/a.png) [up](#top) `![](code.png)`"
    write(tmp_path, {"outside.png": PNG, "work/report.md": f"{report} See draft.py.", "work/draft.py": CODE})
    packed = pack("work/ex.py")
    gone, outside = notes(packed)
    assert "links to gone.png" in gone and "links to ../outside.png" in outside
    text = pack_text(packed.result, "", packed.files, packed.missing, Screen(width=200), packed.unused)
    assert gone in text and "found in your work: draft.py." in text


def test_a_zip_that_the_work_needs_is_named_with_the_reason(work, pack):
    files = {"ex.py": f"{CODE}open('data.zip')", "report.md": "[plots](plots.zip)"}
    packed = pack(write(work, files | dict.fromkeys(["data.zip", "plots.zip", "old.zip"], b"")) / "ex.py")
    link, data = notes(packed)
    assert "links to plots.zip" in link and "data.zip is not packed" in data and packed.unused == ("old.zip",)


def test_large_data_is_packed_and_data_over_the_limit_is_named(course, work, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_FILE_BYTES", 20_000)
    monkeypatch.setattr(gathering, "MAX_BYTES", 100_000)
    code = f"{CODE}FILES = 'large.txt', 'huge.csv'\n"
    write(work, {"ex.py": code, "large.txt": "0" * 50_000, "huge.csv": "0" * 60_000})
    packed = autograder.pack("ex", work / "ex.py", course=course.root)
    assert "large.txt" in packed.files and "huge.csv" not in packed.files and packed.unused == ()
    assert any("huge.csv was not read" in text and "over the limit" in text for text in notes(packed))


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("path", ["work", "work/ex.py"])
def test_symbolic_links_are_packed_as_the_files_that_they_lead_to(tmp_path, work, pack, path):
    files = {"ex.py": f"import tools\n{CODE}open('data/a.csv')", "tools.py": "X = 1", "data/a.csv": "1"}
    write(tmp_path / "elsewhere", files)
    (work / "ex.py").unlink()
    for name in ("ex.py", "tools.py", "data"):
        (work / name).symlink_to(tmp_path / "elsewhere" / name)
    (work / "loop").symlink_to(tmp_path)
    packed = pack(write(work, {"report.md": "Mine."}).parent / path)
    assert held(packed) == {name: text.encode() for name, text in (files | {"report.md": "Mine."}).items()}
    assert notes(packed) == []


def test_files_of_one_name_outside_the_codes_folder_are_all_packed(work, pack):
    (work / "ex.py").unlink()
    files = {"one/a.png": PNG + b"1", "two/a.png": PNG + b"2", "report.md": b"![](one/a.png) ![](two/a.png)"}
    assert held(pack(write(work, files | {"src/ex.py": CODE}))) == files | {"ex.py": CODE.encode()}


def test_an_earlier_pack_in_the_folder_gives_no_old_answer(work, pack):
    write_zip(work / "old.zip", {"ex.py": b"old", "report.md": b"old"}, "pack", "ex")
    assert held(pack(write(work, {"report.md": "new"}))) == {"ex.py": CODE.encode(), "report.md": b"new"}


def test_packing_again_keeps_what_the_student_added_and_drops_what_they_deleted(work, pack):
    write(work, {"report.md": "![](a.png)", "a.png": PNG})
    add(pack(work).path, {"scan.pdf": b"%PDF-"})
    write(work, {"report.md": "No picture."})
    for _ in range(2):
        packed = pack(work)
        assert held(packed) == {"ex.py": CODE.encode(), "report.md": b"No picture.", "scan.pdf": b"%PDF-"}
        assert "scan.pdf" in packed.files and "Kept from the earlier zip: scan.pdf" in notes(packed)[0]


def test_a_file_that_the_student_put_in_the_zip_is_never_replaced(work, pack):
    path = pack(work).path
    add(path, {"report.md": "Only here."})
    before = path.read_bytes()
    with pytest.raises(UserError, match="your own version of report.md"):
        pack(write(work, {"report.md": "Another."}))
    assert path.read_bytes() == before


def test_a_zip_that_lists_no_checksums_keeps_its_other_files(tmp_path, work, pack):
    write_zip(tmp_path / "ex-handin.zip", {"ex.py": b"old", "scan.pdf": b"%PDF-"}, "pack", "ex")
    assert held(pack(work)) == {"ex.py": CODE.encode(), "scan.pdf": b"%PDF-"}
