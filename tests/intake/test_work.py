import pytest
from nbformat import writes
from nbformat.v4 import new_code_cell, new_notebook

from autograder.intake.records import Submission
from autograder.intake.submissions import read_submission
from autograder.intake.work import find_work

HALF = "def area(w, h):\n    return w * h\n"
WORK = HALF + "\n\nclass Box:\n    def volume(self):\n        return 0\n"
TESTS = "import shapes\n\n\ndef test_area():\n    assert shapes.area(2, 3) == 6\n"
WITH_TESTS = {"test_shapes.py": TESTS}


@pytest.fixture
def work(folder, parts):
    return lambda files, part=0: find_work(read_submission(folder(files)), parts[part])


def flagged(found):
    return [note.text for note in found.notes if note.review]


@pytest.mark.parametrize(
    "name",
    [
        "Shapes (1).PY",
        "shapes.py.txt",
        "shapes.py.py",
        "shapes-2.py",
        "shapes.txt",
        "hw1.py",
        "a/b/hw 1.py",
        "hw1",
    ],
)
def test_the_main_file_is_found_under_an_odd_name(work, name):
    found = work({name: WORK, "other.py": "x = 1", "notes.txt": "Hello", **WITH_TESTS})
    assert (found.main.file, found.main.code, found.helpers) == (name, WORK, {})
    assert [(note.text, note.review) for note in found.notes] == [(f"{name} was used as shapes.py.", False)]


def test_a_file_is_found_by_what_it_defines_despite_an_error(work):
    found = work({"hw1.py": WORK.replace("h):", "h)").encode("utf-16")})
    assert list(found.main.broken) == ["area"]
    assert "hw1.py was read as UTF-16." in [note.text for note in found.notes]


def test_real_work_beats_an_untouched_stub(work, parts):
    stubs = {"shapes.py": parts[0].stub.read_bytes(), "test_shapes.py": parts[0].test_stub.read_bytes()}
    found = work({**stubs, "mine.py": HALF, "my_checks.py": TESTS})
    assert (found.main.file, found.tests.file, flagged(found)) == ("mine.py", "my_checks.py", [])


@pytest.mark.parametrize(
    ("files", "winner"),
    [
        ({"shapes.py": HALF, "old.py": WORK}, "shapes.py"),
        ({"shapes.py": HALF, "shapes (1).py": WORK}, "shapes (1).py"),
        ({"shapes.py": WORK, "shapes (1).py": WORK + "# more"}, "shapes.py"),
        ({"a.py": HALF, "b.py": WORK}, "b.py"),
        ({"shapes.py": WORK, "a/shapes.py": WORK + "# more"}, "shapes.py"),
    ],
)
def test_two_candidates_are_decided_by_the_rule_and_flagged(work, files, winner):
    found = work(files)
    (text,) = flagged(found)
    assert found.main.file == winner
    assert all(name in text for name in files) and "The rule" in text


def test_a_pack_reads_with_no_notes(tmp_path, zipped, parts):
    sources = {"shapes.py": WORK, **WITH_TESTS}
    program = b"#!/usr/bin/env python3\n" + zipped({**sources, "__main__.py": "import shapes"})
    (tmp_path / "pack.zip").write_bytes(zipped({**sources, "tests.html": "<p>", "shapes.pyz": program}))
    submission = read_submission(tmp_path / "pack.zip")
    found = find_work(submission, parts[0])
    assert (found.main.text, found.tests.text, found.notes) == (WORK, TESTS, ())
    assert flagged(find_work(submission, parts[1])) == []


def test_the_whole_handout_reads_with_no_notes(work, notebook):
    found = work(
        {
            "coursework/shapes/shapes.py": WORK,
            "coursework/shapes/test_shapes.py": TESTS,
            "coursework/shapes/copy/shapes.py": WORK.replace("\n", "\r\n"),
            "coursework/shapes/README.md": HALF,
            "coursework/shapes/public/test_shapes.py": TESTS + "# public",
            "coursework/shapes/.ipynb_checkpoints/shapes-checkpoint.py": HALF,
            "coursework/words/words.py": HALF,
            "notebooks/shapes.ipynb": notebook("import autograder"),
            "notebooks/walkthrough/shapes.py": HALF,
            "autograder/intake/work.py": HALF,
            "autograder/sandbox/child.py": "",
            "env/pyvenv.cfg": "",
            "env/lib/shapes.py": HALF,
            "__MACOSX/._shapes.py": b"\0\5",
        }
    )
    assert (found.main.text, found.tests.text, found.notes) == (WORK, TESTS, ())


def test_helpers_are_followed_through_packages(work):
    found = work(
        {
            "src/shapes.py": "import os, Tools as t\nfrom lib import (\n    cards,  # ours\n)\n" + WORK,
            "src/Tools-1.py": "def bad(\n",
            "src/lib/cards.py": "from .suits import ALL\nimport shapes",
            "src/lib/suits.py": "ALL = 4",
            "src/unused.py": "",
            "src/conftest.py": "import pytest",
            "src/tests/test_shapes.py": TESTS,
        }
    )
    assert {name: source.file for name, source in found.helpers.items()} == {
        "Tools": "src/Tools-1.py",
        "lib": "lib/__init__.py",
        "lib.cards": "src/lib/cards.py",
        "lib.suits": "src/lib/suits.py",
        "conftest": "src/conftest.py",
    }
    assert [(note.file, note.line) for note in found.notes if note.line] == [("src/Tools-1.py", 1)]


def test_work_that_is_split_over_two_files_is_not_two_candidates(work):
    found = work(
        {"shapes.py": "from box import Box\n" + HALF, "box.py": WORK.removeprefix(HALF), **WITH_TESTS}
    )
    assert (found.main.file, list(found.helpers), found.notes) == ("shapes.py", ["box"], ())


def test_tests_may_import_the_main_file_under_its_odd_name(work):
    found = work({"hw1.py": WORK, "test_hw1.py": TESTS.replace("shapes", "hw1")})
    assert (found.tests.file, found.helpers) == ("test_hw1.py", {"hw1": found.main})


def test_a_file_never_shadows_the_standard_library(work):
    found = work({"shapes.py": "import random\n" + WORK, "random.py": "x = 1", **WITH_TESTS})
    assert (found.helpers, [note.file for note in found.notes]) == ({}, ["random.py"])


def test_tests_are_looked_for_only_if_they_are_marked(work):
    found = work({"words.py": "def count(): return 1", "test_words.py": "def test_it(:"}, part=1)
    assert (found.tests, found.notes) == (None, ())


def test_tests_inside_the_main_file_are_flagged(work):
    assert "has tests in it" in flagged(work({"shapes.py": WORK + "def test_area(): assert area(1, 1)"}))[0]


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("work.pdf", b"%PDF-1.7", "a PDF"),
        ("shapes.py", b"%PDF-1.7", "a PDF"),
        ("work.docx", b"PK\3\4", "a Word file"),
        ("shapes.py", b"PK\3\4 word/document.xml", "a Word file"),
        ("Program.cs", b"class Program {}", "C# source"),
        ("shapes.py", b"// Mine\nusing System;\n", "C# source"),
        ("work.rar", b"Rar!", "an archive that is not a zip"),
    ],
)
def test_work_that_is_not_python_is_named_and_flagged(work, name, content, kind):
    found = work({name: content})
    assert found.main is None
    assert any(f"{name} is {kind}" in text for text in flagged(found))


@pytest.mark.parametrize(
    ("beside", "said"),
    [
        ({}, "No Python was found for shapes.py."),
        ({"hw1.py": "print(1)"}, "There is no shapes.py, and its functions are not in hw1.py."),
    ],
)
def test_only_a_file_that_was_searched_is_said_to_lack_the_functions(work, beside, said):
    not_run = "work.pdf is a PDF, not Python source, so it was not run."
    assert flagged(work({"work.pdf": "%PDF-", **beside})) == [said, not_run]


def test_a_pdf_beside_real_work_is_named_but_holds_nothing_up(work):
    (note,) = work({"shapes.py": WORK, "report.pdf": "%PDF-", **WITH_TESTS}).notes
    assert (note.file, note.review) == ("report.pdf", False)


def test_a_pdf_beside_the_stub_is_flagged(work, parts):
    assert flagged(work({"shapes.py": parts[0].stub.read_bytes(), "answers.pdf": "%PDF-"}))


def test_an_empty_submission_gets_a_plain_note(work):
    assert [(note.text, note.review) for note in work({".DS_Store": ""}).notes] == [
        ("The submission is empty.", False)
    ]


def test_python_that_answers_no_part_is_flagged(work):
    found = work({"hw1.py": "def surface(w, h): return w * h"})
    assert found.main is None and "hw1.py" in flagged(found)[0]


def test_an_oversized_file_does_not_lose_to_the_stub_unnoticed(work, parts):
    assert flagged(work({"shapes.py": parts[0].stub.read_bytes(), "mine.py": WORK + "\n" * 30_000}))


def test_a_notebook_runs_without_its_magics_and_broken_cells(work, notebook):
    cells = [
        "%matplotlib inline\n!echo it's (\nfiles = !ls\nlen?\nSEVEN = (17\n% 10)",
        "%%bash\nls -l",
        'def bad():\n    """Never closed.',
        "%%time\ndef area(w, h):\n    %time pass\n    return w * h",
        "  indented = 1",
        "oops = [",
        'class Box:\n    def volume(self):\n        return """\n%d""" % SEVEN',
    ]
    found = work({"Untitled.ipynb": notebook(*cells), **WITH_TESTS})
    names = {}
    exec(found.main.code, names)
    assert (names["area"](2, 3), names["Box"]().volume(), names["indented"]) == (6, "\n7", 1)
    assert (list(found.main.broken), flagged(found)) == (["bad"], [])
    lines = found.main.text.split("\n")
    noted = [lines[note.line - 1] for note in found.notes if note.line]
    assert noted == ['    """Never closed.', "oops = [", "files = !ls"]


def test_a_notebook_may_write_its_files(work, notebook):
    cells = [
        "%%writefile shapes.py\nold",
        f"%%writefile shapes.py\nimport tools\n{HALF}",
        "%%writefile -a shapes.py\nx = 1",
        "%%writefile tools.py\ny = 2",
        f"%%writefile test_shapes.py\n{TESTS}",
    ]
    found = work({"work.ipynb": notebook(*cells)})
    assert (found.main.code, found.tests.code) == (f"import tools\n{HALF}\nx = 1", TESTS)
    assert (found.helpers["tools"].code, flagged(found)) == ("y = 2", [])


def test_a_notebook_saved_as_py_is_read_as_a_notebook(work, notebook):
    assert work({"shapes.py": notebook(HALF)}).main.code.strip() == HALF.strip()


def test_a_damaged_notebook_is_flagged(work, notebook):
    assert flagged(work({"shapes.ipynb": notebook(WORK)[:-20]})) == [
        "shapes.ipynb was not read, because it is not a valid notebook.",
        "No Python was found for shapes.py.",
    ]


def test_a_class_named_like_its_module_and_folder_is_no_helper(parts):
    files = {
        "shapes/shapes.py": b"def area(w, h): return 1",
        "shapes/test_shapes.py": b"from shapes import Shapes",
    }
    assert find_work(Submission(files=files), parts[0]).helpers == {}


def test_utf16_with_no_byte_order_mark_waits_for_a_person(work):
    found = work({"shapes.py": WORK.encode("utf-16-le")})
    assert any(note.review and "Save it again as UTF-8" in note.text for note in found.notes)


@pytest.mark.parametrize(
    ("main", "others", "helpers"),
    [
        ("Numpy.py", {}, []),
        ("numpy (1).py", {}, []),
        ("shapes.py", {"numpy.ipynb": writes(new_notebook(cells=[new_code_cell("x = 1")]))}, []),
        ("shapes.py", {"Numpy.py": "x = 1"}, []),
        ("shapes.py", {"numpy.py": "x = 1"}, ["numpy"]),
    ],
)
def test_only_a_module_of_just_its_name_takes_a_librarys_place(work, main, others, helpers):
    found = work({main: "import numpy\n" + WORK} | others)
    assert (found.main.file, list(found.helpers)) == (main, helpers)
