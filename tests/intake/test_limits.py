"""Each limit that docs/submissions.md states, just under it and just over it."""

import json
import re

import pytest

import autograder
from autograder.course import given
from autograder.course.layout import load_course
from autograder.errors import UserError
from autograder.intake import candidates, gathering, submissions, trees
from autograder.intake.submissions import open_class, read_submission
from autograder.intake.work import find_work

WORK = b"def area(w, h):\n    return w * h\n"
MB = 1_000_000
under_and_over = pytest.mark.parametrize("extra", [0, 1], ids=["at the limit", "over it"])


@pytest.fixture(params=["folder", "zip", "Canvas"])
def handed_in(request, tmp_path, folder, zipped):
    """Reads one student's files, in each of the ways that they arrive."""

    def read(files, parts):
        if request.param == "folder":
            return read_submission(folder(files), parts)
        download = files if request.param == "zip" else {"ann_481_9001_work.zip": zipped(files)}
        (tmp_path / "work.zip").write_bytes(zipped(download))
        if request.param == "zip":
            return read_submission(tmp_path / "work.zip", parts)
        with open_class(tmp_path / "work.zip", parts) as found:
            return found.entries[0].read()

    return read


@pytest.fixture
def small_limits(monkeypatch):
    """A thousandth of the real ones."""
    monkeypatch.setattr(gathering, "MAX_FILE_BYTES", 20_000)
    monkeypatch.setattr(gathering, "MAX_BYTES", 100_000)
    monkeypatch.setattr(given, "MAX_BYTES", 50_000)


def part_that_gives(root, files):
    autograder.new("ex", course=root)
    for name, data in files.items():
        (root / "coursework/ex" / name).write_bytes(data)
    return load_course(root).part("ex")


def said(submission):
    return " ".join(note.text for note in submission.notes)


@under_and_over
def test_the_size_of_a_submission(handed_in, small_limits, extra):
    found = handed_in({"a.csv": bytes(100_000 - len(WORK) + extra), "src/shapes.py": WORK}, [])
    assert list(found.files.values()) == [WORK]
    assert len(found.data) == 1 - extra and ("a.csv was not read" in said(found)) == bool(extra)


def test_source_that_is_over_the_size_of_a_submission_is_flagged(folder, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_BYTES", MB)
    found = read_submission(folder({f"{number}.py": bytes(500_000) for number in range(3)}))
    (note,) = found.notes
    assert len(found.files) == 2 and note.review and "limit of 1 MB" in note.text


@under_and_over
def test_the_size_of_a_python_file(handed_in, small_limits, extra):
    found = handed_in({"shapes.py": bytes(20_000 + extra)}, [])
    assert len(found.files) == 1 - extra and [note.review for note in found.notes] == [True] * extra


@under_and_over
def test_the_number_of_data_files(handed_in, extra):
    found = handed_in({f"{number}.csv": b"" for number in range(500 + extra)}, [])
    assert len(found.data) == 500 and ("limit of 500 data files" in said(found)) == bool(extra)


@under_and_over
def test_the_depth_of_folders(handed_in, extra):
    found = handed_in({"a/" * (30 + extra) + "shapes.py": WORK}, [])
    assert len(found.files) == 1 - extra and ("30 folders deep" in said(found)) == bool(extra)


@under_and_over
def test_the_number_of_files_and_folders(folder, zipped, extra):
    files = {f"src/{number}.py": b"" for number in range(4_998 + extra)}
    found = read_submission(folder({"work.zip": zipped(files)}))
    assert len(found.files) == 4_998 and ("5,000 files and folders" in said(found)) == bool(extra)


@under_and_over
def test_the_size_of_a_students_zips(folder, zipped, monkeypatch, extra):
    data = zipped({"shapes.py": WORK})
    monkeypatch.setattr(gathering, "MAX_ZIP_BYTES", 2 * len(data) - extra)
    assert len(read_submission(folder({"a.zip": data, "b.zip": data})).files) == 2 - extra


@under_and_over
def test_the_entries_of_a_students_zip(folder, zipped, monkeypatch, extra):
    monkeypatch.setattr(trees, "MAX_ZIP_ENTRIES", 10)
    files = {f".git/{number}": b"" for number in range(9 + extra)} | {"shapes.py": WORK}
    assert len(read_submission(folder({"a.zip": zipped(files)})).files) == 1 - extra


def test_the_entries_of_the_zip_of_a_class(folder, zipped, parts, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_CLASS_ENTRIES", 3)
    root = folder({f"{size}.zip": zipped({f"s{n}/shapes.py": WORK for n in range(size)}) for size in (3, 4)})
    with open_class(root / "3.zip", parts) as found:
        assert len(found.entries) == 3
    with pytest.raises(UserError, match="more than 3 entries"), open_class(root / "4.zip", parts):
        pass


def test_the_zip_of_a_class_in_a_folder_has_no_students_limit(folder, zipped, parts, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_ZIP_BYTES", 10)
    root = folder({"download.zip": zipped({"ann/shapes.py": WORK, "bo/shapes.py": WORK})})
    with open_class(root, parts) as found:
        assert [entry.read().files for entry in found.entries] == [{"shapes.py": WORK}] * 2


@under_and_over
def test_the_number_of_helper_modules(folder, parts, extra):
    helpers = {f"m{number}.py": "" for number in range(50 + extra)}
    main = "".join(f"import {name[:-3]}\n" for name in helpers) + "def count(): return 1\n"
    work = find_work(read_submission(folder(helpers | {"words.py": main})), parts[1])
    assert len(work.helpers) == 50 and any(note.review for note in work.notes) == bool(extra)


@under_and_over
def test_the_source_that_helper_modules_must_lie_within(folder, parts, monkeypatch, extra):
    monkeypatch.setattr(candidates, "MAX_TOTAL_CHARACTERS", 100)
    main = "import z\ndef count(): return 1\n"
    work = find_work(
        read_submission(folder({"words.py": main, "z.py": "#" * (100 - len(main) + extra)})), parts[1]
    )
    assert len(work.helpers) == 1 - extra and any(note.review for note in work.notes) == bool(extra)


@pytest.mark.parametrize("name", ["ex.txt", "big.csv"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_given_data_that_is_handed_back_takes_no_room_and_holds_nobody(
    tmp_path, handed_in, small_limits, name, line_end
):
    data = b"1\n" * 25_000
    part = part_that_gives(tmp_path / "course", {name: data})
    code = part.reference.read_bytes() + f"FILES = {name!r}, 'mine.csv'\n".encode()
    files = {"ex.py": code, name: data.replace(b"\n", line_end), "mine.csv": bytes(100_000 - len(code))}
    work = find_work(handed_in(files, [part]), part)
    assert (work.notes, work.doubts) == ((), ())
    assert work.files == {name: data, "mine.csv": files["mine.csv"]}


def test_a_given_zip_that_is_handed_back_is_not_unpacked(tmp_path, folder, zipped, small_limits):
    data = zipped({f"{number}.txt": bytes(19_000) for number in range(10)})
    part = part_that_gives(tmp_path / "course", {"books.zip": data, "tools.py": b"BOOKS = 'books.zip'"})
    found = read_submission(folder({"ex.py": WORK, "books.zip": data}), [part])
    assert (found.data, found.notes) == ({"books.zip": data}, ())


def test_a_given_text_is_never_a_rival_of_the_code(tmp_path, folder):
    text = b"def count_vowels is a line of this book\n" * 21_000
    part = part_that_gives(tmp_path / "course", {"book.txt": text})
    files = {"ex.py": part.reference.read_bytes(), "book-1.txt": text}
    assert find_work(read_submission(folder(files), [part]), part).notes == ()


@pytest.mark.parametrize(("code", "is_held"), [(b"FILES = glob('*.csv')\n", True), (b"", False)])
def test_data_over_the_limit_holds_a_loss_if_the_code_names_it(folder, parts, small_limits, code, is_held):
    work = find_work(read_submission(folder({"words.py": code + WORK, "a.csv": bytes(100_001)})), parts[1])
    assert not any(note.review for note in work.notes)
    assert any("a.csv" in reason for _, reason in work.doubts) == is_held


def test_a_zip_that_the_code_names_holds_a_loss(folder, parts, zipped):
    files = {
        "words.py": b"FILE = 'a.zip'\n" + WORK,
        "a.zip": zipped({"a.csv": ""}),
        "b.zip": zipped({"b.csv": ""}),
    }
    ((_, reason),) = find_work(read_submission(folder(files)), parts[1]).doubts
    assert reason.endswith(": a.zip.")


def test_a_notebook_that_is_large_by_its_outputs_is_read(handed_in, parts, notebook, small_limits):
    saved = json.loads(notebook(WORK.decode()))
    saved["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "0\n" * 25_000}]
    work = find_work(handed_in({"shapes.ipynb": json.dumps(saved)}, parts), parts[0])
    assert "return w * h" in work.main.code and not any(note.review for note in work.notes)


def test_given_files_at_the_limits_are_all_given(tmp_path, small_limits):
    part = part_that_gives(tmp_path, {f"{number}.csv": bytes(100) for number in range(500)})
    assert len(part.given_files) == len(part.given_digests) == 500


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"big.csv": bytes(50_000), "a.csv": b"1"}, "50,001 bytes.*largest file is big.csv"),
        ({f"{number}.csv": b"" for number in range(501)}, "501 files"),
    ],
)
def test_given_files_over_a_limit_are_refused_before_anything_is_written(
    tmp_path, small_limits, files, cause
):
    course = tmp_path / "course"
    part = part_that_gives(course, files)
    with pytest.raises(UserError, match=cause):
        autograder.release("ex", tmp_path / "handout", course=course)
    with pytest.raises(UserError, match=cause):
        autograder.grade("ex", part.reference, tmp_path / "marks", course=course)
    (audit,) = autograder.verify("ex", course=course)
    assert re.search(cause, audit.findings[0])
    assert list(tmp_path.iterdir()) == [course]
