"""The marking desk, clicked through in a real browser."""

import pytest
from playwright.sync_api import expect

from autograder.grading.review import mark, record_of, review
from tests.gradebook.classroom import BAD_HALF, POLICY, RIGHT, Classroom

pytestmark = pytest.mark.xdist_group("browser")

NOTE = "# Halving rounds down <img src=x onerror=alert(1)> as the handout asks.\n"


def test_a_marking_session(tmp_path, open_notebook):
    room = Classroom(tmp_path)
    room.mark_comments()
    room.settings(POLICY)
    works = {"ash_11_1": RIGHT, "bay_LATE_12_2": BAD_HALF, "cox_13_3": RIGHT}
    room.zip({f"{name}_sums.py": NOTE + source for name, source in works.items()})
    room.grade()
    room.propose()
    desk = open_notebook("notebooks/marking.ipynb").locator(".deckmark-desk")

    def press(name):
        desk.get_by_role("button", name=name, exact=True).click()

    def fill(**fields):
        for title, text in fields.items():
            desk.get_by_label(title.replace("_", " "), exact=True).fill(text)

    def choose(item):
        desk.get_by_label("Item").locator("option", has_text=item).click()
        expect(desk.locator(".item-title")).to_have_text(item)

    fill(Folder=str(room.course), Marker="Marker One")
    press("Open")
    expect(desk.locator(".error")).to_contain_text("holds no marks")
    fill(Folder=str(room.out))
    press("Open")

    # The most urgent comes first, with their code beside their results.
    expect(desk).to_contain_text("Waiting for a person: 3 of 3.")
    expect(desk.locator(".student")).to_contain_text("12 (bay)")
    expect(desk.locator(".code")).to_contain_text("<img src=x")
    fill(Days_late="1", Why="seen in Canvas")
    press("Save")
    expect(desk).to_contain_text("Saved late.")
    press("Confirm")
    expect(desk).to_contain_text("Waiting for a person: 2 of 3.")

    choose("sums.half")
    expect(desk).to_contain_text("Half of four is two.")
    fill(Mark="9", Comment="Nearly there.", Why="right idea")
    press("Save")
    expect(desk.locator(".error")).to_contain_text("from 0 to 4")

    # Somebody else marks the same item meanwhile. Neither mark is lost.
    mark(room.out, "12", "half", 1, who="Marker Two", why="one line is right")
    fill(Mark="2.5")
    press("Save")
    expect(desk.locator(".error")).to_contain_text("Marker Two has just marked this")
    expect(desk).to_contain_text("one line is right")
    press("Save")
    expect(desk).to_contain_text("Saved sums.half.")
    assert [(each.who, each.mark, each.why) for each in record_of(room.out, "12").history[2:]] == [
        ("Marker Two", 1, "one line is right"),
        ("Marker One", 2.5, "right idea"),
    ]
    assert room.table()["12"]["sums.half"] == "2.5" and "Nearly there." in room.feedback("12")

    press("Next student")
    expect(desk.locator(".student")).to_contain_text("11 (ash)")
    press("Confirm all provisional")
    expect(desk).to_contain_text("Press it again")
    assert len(review(room.out)) == 2
    press("Yes, confirm 2 marks")
    expect(desk).to_contain_text("Waiting for a person: 0 of 3.")
    assert {row["status"] for row in room.table().values()} == {"final"}
