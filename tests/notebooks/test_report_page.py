"""The class report's side-by-side code, in a real browser."""

from itertools import permutations

import pytest

from tests.benchmarks.made_up import disguised, program
from tests.gradebook.classroom import RIGHT, Classroom


@pytest.mark.exhaustive
def test_any_two_of_a_group_can_be_put_side_by_side(browser, tmp_path):
    room, students = Classroom(tmp_path), ["ann", "bo", "cy"]
    room.hand_in(**{student: disguised(RIGHT + program("ring"), student) for student in students})
    room.grade()
    with browser.new_page() as page:
        page.goto((room.out / "report.html").as_uri())
        page.locator(".group summary b").click()
        for pair in permutations(students, 2):
            for side, student in zip(("left", "right"), pair, strict=True):
                page.locator(".choice", has_text=student).get_by_label(side).check()
            left, right = sorted(
                page.locator(".member h3:visible").all(), key=lambda h: h.bounding_box()["x"]
            )
            assert (left.inner_text(), right.inner_text()) == pair
            assert left.bounding_box()["y"] == right.bounding_box()["y"]
