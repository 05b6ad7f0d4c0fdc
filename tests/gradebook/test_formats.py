"""A folder that an earlier release stored still opens whole. format1/ is never written again."""

import shutil
from pathlib import Path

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
