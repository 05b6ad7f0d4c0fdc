import os
import stat
import zipfile

import msgspec
import pytest

from autograder.errors import UserError
from autograder.intake import gathering, trees
from autograder.intake.notes import merged_skips
from autograder.intake.submissions import open_class, read_submission
from autograder.intake.work import find_work

WORK = b"def area(w, h):\n    return w * h\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")


def read_class(path, parts):
    with open_class(path, parts) as found:
        return (
            found.layout,
            {entry.about.student.id: sorted(entry.read().files) for entry in found.entries},
            found.skipped,
        )


def flagged(submission):
    return " ".join(note.text for note in submission.notes if note.review)


@pytest.mark.parametrize("form", ["folder", "zip", "wrapped zip", "wrapped folder"])
def test_each_subfolder_is_a_student(tmp_path, folder, zipped, parts, form):
    files = {
        "007/shapes.py": WORK,
        "Zoë/src/shapes.py": WORK,
        "7/.DS_Store": "",
        "shapes.py": "",
        "roster.csv": "",
    }
    prefix = "all/" if "wrapped" in form else ""
    files = {prefix + name: content for name, content in files.items()}
    (tmp_path / "class.zip").write_bytes(zipped(files))
    layout, students, skipped = read_class(tmp_path / "class.zip" if "zip" in form else folder(files), parts)
    assert layout == "folders"
    assert list(students.items()) == [("007", ["shapes.py"]), ("7", []), ("Zoë", ["src/shapes.py"])]
    assert [path for path, _ in skipped] == [f"{prefix}roster.csv", f"{prefix}shapes.py"]


@pytest.mark.parametrize(
    "inside",
    [
        ["shapes.py"],
        ["shapes/shapes.py", "words/words.py"],
        ["hw1.py", "a.py", "b.py"],
        ["v1/shapes.py", "v2/shapes.py"],
        ["project/shapes.py"],
    ],
)
def test_a_class_of_one_keeps_its_id(folder, parts, inside):
    root = folder({f"ann/{name}": WORK for name in inside})
    assert read_class(root, parts) == ("folders", {"ann": sorted(inside)}, [])


@pytest.mark.parametrize("is_zip", [False, True])
@pytest.mark.parametrize("top", ["shapes", "Shapes (1)", "coursework", "week 1/shapes", "shapes/shapes"])
@pytest.mark.parametrize(
    "students",
    [
        {"ann": "ann/shapes.py", "bo": "bo/shapes/shapes.py"},
        {"481": "ann_481_9001_shapes.py", "482": "bo_482_9002_shapes.py"},
    ],
    ids=["folders", "canvas"],
)
def test_a_class_in_a_folder_named_like_the_part_is_a_class(
    tmp_path, folder, zipped, parts, students, top, is_zip
):
    files = {f"{top}/{path}": WORK for path in students.values()} | {"roster.csv": ""}
    (tmp_path / "class.zip").write_bytes(zipped(files))
    _, found, skipped = read_class(tmp_path / "class.zip" if is_zip else folder(files), parts)
    assert list(found) == list(students) and [path for path, _ in skipped] == ["roster.csv"]


def test_a_class_that_is_sorted_by_part_first_is_refused(folder, parts):
    root = folder({f"{part.name}/{name}/{part.name}.py": WORK for part in parts for name in ("ann", "bo")})
    with pytest.raises(UserError, match="a class in each of the folders shapes and words"):
        read_class(root, parts)
    assert list(read_class(root, parts[:1])[1]) == ["ann", "bo"]


def test_each_file_or_zip_is_a_student(folder, zipped, parts):
    root = folder({"ann.py": WORK, "bo.zip": zipped({"shapes.py": WORK}), "cy.pdf": "", "di.py.txt": WORK})
    assert read_class(root, parts)[1] == {
        "ann": ["ann.py"],
        "bo": ["bo.zip/shapes.py"],
        "cy": [],
        "di": ["di.py.txt"],
    }


def test_loose_files_for_several_parts_are_one_students(folder, parts):
    root = folder({"ann_shapes.py": WORK, "ann_test_shapes.py": "", "ann_words.py": "", "bo_shapes.py": WORK})
    assert {student: len(files) for student, files in read_class(root, parts)[1].items()} == {
        "ann": 3,
        "bo": 1,
    }


def test_a_date_in_every_name_is_not_a_canvas_id(folder, parts):
    root = folder({"ann_2031_03_work.py": WORK, "bo_2031_03_work.py": WORK})
    assert list(read_class(root, parts)[1]) == ["ann_2031_03_work", "bo_2031_03_work"]


@pytest.mark.parametrize(
    "names",
    [
        ["shapes.py", "tools.py", "tests.html", "shapes.pyz"],
        ["hw1.py"],
        ["shapes/shapes.py", "shapes/a.py", "shapes/b.py", "shapes/old/shapes.py"],
        ["shapes/__init__.py", "shapes/a.py", "shapes/b.py"],
        ["shapes.py", "first try/shapes.py"],
        ["coursework/shapes/shapes.py", "notebooks/shapes.ipynb"],
    ],
)
def test_one_students_zip_is_not_a_class(tmp_path, zipped, parts, names):
    (tmp_path / "ann.zip").write_bytes(zipped(dict.fromkeys(names, WORK)))
    layout, students, _ = read_class(tmp_path / "ann.zip", parts)
    assert (layout, list(students)) == ("single", ["ann"])


def test_one_file_is_one_student(folder, parts):
    assert read_class(folder({"ann.py": WORK}) / "ann.py", parts) == ("single", {"ann": ["ann.py"]}, [])


def test_a_class_that_cannot_be_opened_is_the_users_error(folder, parts):
    root = folder({"class.zip": "<html>Please log in", "empty/.DS_Store": ""})
    for name, cause in [
        ("nowhere", "no file or folder"),
        ("class.zip", "damaged"),
        ("empty", "no submissions"),
    ]:
        with pytest.raises(UserError, match=cause):
            read_class(root / name, parts)
    with pytest.raises(UserError, match="nowhere"):
        read_submission(root / "nowhere")


def test_every_file_is_kept_or_skipped_with_a_reason(folder):
    found = read_submission(folder({"shapes.py": WORK, "a.pdf": "", "b.png": "", ".git/HEAD": ""}))
    assert (found.student.id, found.files, found.notes) == ("handed in", {"shapes.py": WORK}, ())
    assert dict(found.skipped) == {
        "a.pdf": "it is a PDF",
        "b.png": "it is not Python source",
        ".git": "it is a hidden or system file",
    }


@posix_only
def test_links_and_pipes_are_never_opened(tmp_path, folder, parts):
    root = folder({"ann/shapes.py": WORK, "bo/notes.md": ""})
    (root / "bo/shapes.py").symlink_to(root / "ann/shapes.py")
    (root / "bo/more").symlink_to(root / "ann")
    os.mkfifo(root / "bo/pipe.py")
    (root / "cy").symlink_to(root / "ann")
    with open_class(root, parts) as found:
        _, bo, cy = (entry.read() for entry in found.entries)
    assert bo.files == cy.files == {}
    assert "shapes.py was not read, because it is a link" in flagged(bo) and "link" in flagged(cy)


def test_a_folder_that_cannot_be_opened_is_flagged(folder, parts):
    root = folder({"ann/shapes.py": WORK, "bo/shapes.py": WORK})
    with open_class(root, parts) as found:
        (root / "ann").rename(root / "gone")
        ann, bo = (entry.read() for entry in found.entries)
    assert "cannot be opened" in flagged(ann)
    assert bo.files == {"shapes.py": WORK}


def test_unsafe_paths_and_links_in_a_zip_are_refused(tmp_path, zipped, parts):
    link = zipfile.ZipInfo("bo/shapes.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    files = {
        "ann/shapes.py": WORK,
        link: "../ann/shapes.py",
        "cy/../ann/shapes.py": "x",
        "../a.py": "",
        "/b.py": "",
    }
    (tmp_path / "class.zip").write_bytes(zipped(files))
    with open_class(tmp_path / "class.zip", parts) as found:
        ann, bo, cy = (entry.read() for entry in found.entries)
    assert (ann.files, ann.notes, bo.files, cy.files) == ({"shapes.py": WORK}, (), {}, {})
    assert "link" in flagged(bo) and "leaves the archive" in flagged(cy)
    assert found.skipped == [(path, "its path leaves the archive") for path in ("../a.py", "/b.py")]


def test_names_in_a_zip_are_read_as_they_were_meant(folder, zipped):
    data = zipped({"dir\\ZoXX.py": WORK}).replace(b"ZoXX", "Zoë".encode())
    assert list(read_submission(folder({"a.zip": data})).files) == ["a.zip/dir/Zoë.py"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_name_that_a_zip_holds_twice_loses_neither_file(folder, zipped):
    data = zipped({"shapes.py": WORK, zipfile.ZipInfo("shapes.py"): "other"})
    assert sorted(read_submission(folder({"a.zip": data})).files.values()) == [WORK, b"other"]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux allows such names")
def test_a_name_that_is_not_utf8_can_be_stored(folder):
    found = read_submission(folder({os.fsdecode(b"caf\xe9.py"): WORK}))
    assert b"caf\\\\xe9.py" in msgspec.json.encode(found)


def test_zips_are_opened_to_a_stated_depth(folder, zipped):
    data = zipped({"deep.py": WORK})
    for _ in range(gathering.MAX_ZIP_DEPTH):
        data = zipped({"inner.zip": data, "shapes.py": WORK})
    found = read_submission(folder({"a.zip": data}))
    assert len(found.files) == 3 and "inside 3 other zips" in flagged(found)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda zipped: zipped({"a.py": WORK})[:-30], "damaged"),
        (lambda zipped: zipped({"a.py": WORK}, zipfile.ZIP_STORED).replace(b"area", b"aera"), "damaged"),
        (lambda zipped: zipped({"a.py": WORK}, zipfile.ZIP_BZIP2), "usual way"),
        (lambda zipped: zipped({"a.py": bytes(gathering.MAX_FILE_BYTES + 1)}), "limit of 20 MB"),
        (lambda zipped: zipped({"a/" * 40 + "a.py": WORK}), "30 folders deep"),
        (lambda zipped: zipped({f"{n}.png": "" for n in range(gathering.MAX_FILES)}), "5,000 files"),
        (lambda zipped: b"PK\1\2" * (trees.MAX_ZIP_ENTRIES + 1), "50,000 entries"),
    ],
)
def test_a_bad_zip_is_flagged_and_the_rest_is_read(folder, zipped, make, reason):
    found = read_submission(folder({"a.zip": make(zipped), "shapes.py": WORK}))
    assert found.files == {"shapes.py": WORK}
    assert reason in flagged(found)


def test_many_files_that_are_not_read_make_one_note_for_each_reason(folder, zipped):
    files = {f"{number:03}.zip": b"damaged" for number in range(600)}
    files["last.zip"] = zipped({"a.py": WORK}, zipfile.ZIP_BZIP2)
    damaged, compressed = read_submission(folder(files)).notes
    assert damaged.review and "000.zip" in damaged.text and "599 other files: 001.zip" in damaged.text
    assert compressed.review and "usual way" in compressed.text


def test_many_skipped_files_are_shown_as_a_count_for_each_reason(folder):
    files = {f"{number:03}.png": "" for number in range(400)} | {"a.pdf": ""}
    assert merged_skips(read_submission(folder(files)).skipped) == [
        (
            "each of 400 files (000.png, 001.png, 002.png, 003.png, 004.png and 395 more)",
            "it is not Python source",
        ),
        ("a.pdf", "it is a PDF"),
    ]


def test_many_damaged_notebooks_make_one_flagged_note(folder, parts):
    files = {f"{number}.ipynb": '{"cells": "def area' for number in range(40)} | {"shapes.py": WORK}
    (note,) = [note for note in find_work(read_submission(folder(files)), parts[0]).notes if note.review]
    assert "not a valid notebook" in note.text and "39 other files" in note.text
