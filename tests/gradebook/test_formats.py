"""A folder that an earlier release stored still opens whole. The folders here are never written again."""

import shutil
from pathlib import Path

import pytest

import autograder
from tests.gradebook.classroom import BAD_DOUBLE, BAD_HALF, POLICY, RIGHT, Classroom


def test_format_1_opens_and_keeps_its_overrides_and_times_through_a_regrade(tmp_path):
    room = Classroom(tmp_path)
    shutil.copytree(Path(__file__).with_name("format1"), room.out)
    overridden, late = (autograder.record_of(room.out, student) for student in ("002", "003"))
    assert (overridden.final, late.raw, late.penalty) == (8.5, 4, 1)
    assert [(each.who, each.why, each.comment) for each in overridden.history] == [
        ("marker-1", "nearly right", "Use //.")
    ]

    room.settings(POLICY)
    room.hand_in(**{"001": RIGHT, "002": BAD_HALF, "003": BAD_DOUBLE})
    room.grade()
    assert room.totals() == {"001": "10", "002": "8.5", "003": "3"}
    assert autograder.review(room.out) == []


@pytest.mark.parametrize("stored", ["format1", "format1-pdf"])
def test_an_old_decision_stands_until_a_pdf_changes(tmp_path, stored):
    """Their releases took a fingerprint of the source alone."""
    room = Classroom(tmp_path)
    shutil.copytree(Path(__file__).with_name(stored), room.out)
    overrides = {path: data for path, data in room.stored().items() if path.startswith("overrides/")}
    record = autograder.record_of(room.out, "002")
    assert (record.final, record.needs, record.history[0].comment) == (8.5, (), "Use //.")

    room.settings(POLICY)
    room.hand_in(**{"002": BAD_HALF})
    for text, needs in [("One.", []), ("Two.", ["stale"]), ("Two.", ["stale"])]:
        room.file("work/002/essay.pdf", f"%PDF-1.7 {text}")
        [row] = [row for row in room.grade().rows if row.student == "002"]
        assert (row.final, [need.kind for need in row.needs]) == (8.5, needs)
    assert overrides.items() <= room.stored().items()
    assert autograder.confirm(room.out, ["002"], "half") == 1
    assert autograder.record_of(room.out, "002").needs == ()
