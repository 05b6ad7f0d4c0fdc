"""Times and decisions that were for other work, and a folder that has lost its gradebook.json."""

import shutil

import pytest

from autograder.errors import UserError
from autograder.gradebook.stored import tagged_stem
from autograder.grading.review import mark, review
from autograder.intake import gathering
from tests.gradebook.classroom import BAD_HALF, POLICY, RIGHT, Classroom, edit, write


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def standing(run):
    return {row.student: (row.final, *(need.kind for need in row.needs)) for row in run.rows}


def test_an_old_time_does_not_vouch_for_new_work(room):
    room.settings(POLICY)
    room.zip({f"{who}_90{who[-1]}_sums.py": BAD_HALF for who in ("ann_11", "bo_12", "cy_LATE_13")})
    rows = "id,submitted\n11,2031-03-0{} 09:00\n12,2031-03-04 09:00\n13,2031-03-05 09:00\n"
    times = room.file("times.csv", rows.format(4))
    room.grade(times=times)
    room.zip(
        {"ann_LATE_11_904_sums.py": RIGHT, "bo_12_905_sums.py": RIGHT, "cy_LATE_13_903_sums.py": BAD_HALF}
    )
    for run in (room.grade(), room.grade(times=times)):
        assert standing(run) == {"11": (10, "late"), "12": (10,), "13": (5,)}
    assert standing(room.grade(times=room.file("times.csv", rows.format(6))))["11"] == (8,)


def test_blank_times_wait_and_a_bare_header_clears_them(room):
    room.settings(POLICY)
    room.hand_in(ann=RIGHT)
    blank = room.file("times.csv", "student,submitted\nann,\n")
    assert standing(room.grade(times=blank)) == {"ann": (10, "late")}
    other = room.file("times.csv", "student,submitted,extension\nann,2031-03-05 09:00,2 days\n")
    assert standing(room.grade(times=other)) == {"ann": (9, "files")}
    assert standing(room.grade(times=room.file("times.csv", "student,submitted\n"))) == {"ann": (10, "late")}


def test_a_file_too_large_to_read_still_counts_as_changed(room, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_FILE_BYTES", 100)
    files = {"ann/sums.py": BAD_HALF, "ann/essay.pdf": "a" * 200, "bo/sums.py": RIGHT}
    for path, text in files.items():
        room.file(f"work/{path}", text)
    room.grade()
    mark(room.out, "ann", "half", 2, why="the essay explains it")
    room.zip(files)
    assert standing(room.grade())["ann"] == (8,)
    room.zip(files | {"ann/essay.pdf": "a" * 199 + "b"})
    assert standing(room.grade())["ann"] == (8, "stale")


def test_a_folder_without_gradebook_json_is_taken_up_again(room):
    room.hand_in(ann=BAD_HALF, **{"b%o": BAD_HALF})
    room.grade(roster=room.file("roster.csv", "id\nann\nb%o\ncy\n"))
    for student in ("ann", "b%o", "cy"):
        mark(room.out, student, "half", 3, why="agreed")
    right, manifest = {"ann": (9,), "b%o": (9,), "cy": (3,)}, room.out / "gradebook.json"
    shutil.rmtree(room.work / "b%o")
    shutil.copy(room.out / "results/ann.json", room.out / "results/ann2.json")

    manifest.unlink()
    with pytest.raises(UserError, match="has no gradebook.json.*grade"):
        review(room.out)
    for _ in ("lost", "damaged"):
        run = room.grade()
        assert (standing(run), run.marked, run.moved, run.absent) == (right, 0, (), ("b%o",))
        assert "made again" in run.warnings[0]
        write(manifest, "")

    # All that a backup need hold.
    backup = room.root / "backup"
    shutil.copytree(room.out / "overrides", backup / "overrides")
    room.out = backup
    run = room.grade()
    assert standing(run) == {"ann": (9,)}
    assert f"{tagged_stem('b%o')}.json holds decisions about b%o" in run.warnings[1]


@pytest.mark.exhaustive
def test_it_is_not_taken_up_for_another_assignment(room):
    room.hand_in(ann=BAD_HALF)
    room.grade()
    mark(room.out, "ann", "half", 3, why="agreed")
    (room.out / "gradebook.json").unlink()
    result = room.out / "results/ann.json"
    write(result, result.read_bytes().replace(b'"assignment": "sums"', b'"assignment": "games"'))
    edit(next((room.out / "overrides").iterdir()), "sums.half", "games.half")
    for _ in ("by its results", "by its overrides"):
        before = room.stored()
        with pytest.raises(UserError, match="marks for games, not sums"):
            room.grade()
        assert room.stored() == before
        result.unlink(missing_ok=True)
