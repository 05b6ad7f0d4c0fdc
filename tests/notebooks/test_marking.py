"""The marking desk in real JupyterLab, as `autograder desk` opens it and as notebooks/marking.ipynb does."""

import sys

import pytest
from playwright.sync_api import expect

from autograder import mark, record_of, review
from tests.gradebook.classroom import BAD_HALF, POLICY, RIGHT, Classroom
from tests.grading.desk.tabs import ESSAY, HALF, WORK, essay_class
from tests.notebooks.conftest import PATIENCE

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.exhaustive]

NOTE = "# Halving rounds down <img src=x onerror=alert(1)> as the handout asks.\n"


class Desk:
    def __init__(self, page):
        self.page, self.root = page, page.locator(".deckmark-desk")

    def button(self, name):
        return self.root.get_by_role("button", name=name).first

    def field(self, label):
        return self.root.get_by_label(label, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def write(self, key, text):
        self.press(key)
        self.page.keyboard.type(text)

    def shows(self, student):
        expect(self.root.locator(".dk-student h2")).to_have_text(student)
        expect(self.root).to_have_attribute("aria-busy", "false")

    def says(self, text):
        expect(self.root).to_contain_text(text, use_inner_text=True)

    def restart(self):
        """To its end, since Jupyter's server hangs if a kernel is shut down while it restarts."""
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")


@pytest.fixture
def desks(serve, browser):
    """Gives a function that runs `autograder desk`, and returns one that opens a marker's tab."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE * 1000)
    errors = []
    context.on("weberror", lambda failure: errors.append(failure.error))

    def start(room):
        lab = serve([sys.executable, "-m", "autograder", "desk", room.out], room.root)

        def open_tab(student, who=None):
            desk = Desk(context.new_page())
            desk.page.goto(f"{lab.url}?token={lab.token}")
            desk.shows(student)
            if who:
                desk.field("Marker").fill(who)
                desk.press("Enter")
            return desk

        return open_tab

    yield start
    context.close()
    assert errors == []


def history(room, student):
    return [(each.who, each.mark, each.comment) for each in record_of(room.out, student).history]


def test_a_class_is_marked_by_keyboard_alone_at_two_keys_a_student(tmp_path, desks):
    work = {f"s{number:02}": (RIGHT, f"Answer {number}.") for number in range(12)}
    room = essay_class(tmp_path, work=work)
    desk = desks(room)("s00")
    for student, key in zip(work, "12=0" * 3, strict=True):
        desk.shows(student)
        desk.says(work[student][1])
        desk.press(key, "n")
    desk.says("ready for `autograder export`")
    assert [room.table()[student][ESSAY] for student in work] == ["3", "2", "5", "0"] * 3

    # A criterion is added and applied, and then taken back, still without the mouse.
    desk.write("a", "+1")
    desk.write("Tab", "Gives an example")
    desk.press("Enter")
    desk.says("Saved the criterion")
    desk.press("3")
    desk.says("1 / 5")
    desk.press("Control+z")
    desk.says("0 / 5")
    desk.press("Control+z")
    expect(desk.button("Gives an example")).to_have_count(0)
    assert room.table()["s11"][ESSAY] == "0"


def test_choosing_an_item_goes_to_a_student_who_waits_for_it(tmp_path, desks):
    room = essay_class(tmp_path)
    room.file("work/fay/sums.pdf", "%PDF-1.4")
    room.grade()
    desk = desks(room)("ann")
    desk.field("Go through").select_option("across")
    desk.field("Item").select_option(label="files (1 waiting)")
    desk.shows("fay")
    desk.press("k")
    desk.says("Confirmed files for fay")
    # She waits for this one herself, and nobody waits for the next.
    for item in (ESSAY, HALF):
        desk.field("Item").select_option(item)
        expect(desk.root.locator(".dk-chips [aria-current=true]")).to_contain_text(item.partition(".")[2])
        desk.shows("fay")


def test_either_runs_mark_is_taken_with_one_key(tmp_path, desks):
    room = Classroom(tmp_path)
    room.hand_in(ann=BAD_HALF, bo=RIGHT, cy=RIGHT, di=RIGHT)
    room.grade()
    room.disagree("half", ann=4, bo=1, cy=1, di=1)
    desk = desks(room)("ann", "Mo")
    desk.says("The plain run's mark")
    desk.press("p")
    desk.says("4 / 4")
    desk.press("Control+z")
    desk.says("0 / 4")
    desk.button("The plain run's mark").click()
    desk.says("4 / 4")
    desk.press("n")
    desk.shows("bo")
    desk.press("k")
    desk.says("Confirmed sums.half for bo")
    desk.press("g")
    desk.says("Groups for half")
    desk.press("1", "p")
    desk.press("k")
    desk.says("Saved 2 of 2")
    assert room.totals() == {"ann": "10", "bo": "10", "cy": "7", "di": "7"}
    assert review(room.out) == []


def test_two_tabs_are_two_desks(tmp_path, desks):
    room = essay_class(tmp_path)
    open_tab = desks(room)
    one = open_tab("ann", "Mo")
    one.write("c", "For Ann.")
    two = open_tab("bo", "Pat")
    two.press("2", "n")
    two.shows("cy")
    one.shows("ann")
    one.press("Enter", "1", "n")
    one.shows("di")
    assert history(room, "ann") == [("Mo", None, "For Ann."), ("Mo", 3, "For Ann.")]
    assert history(room, "bo") == [("Pat", 2, "")]

    one.press("ArrowLeft")
    one.says("Also here: Pat")
    two.press("1")
    two.says("Saved ✓")
    one.press("2")
    one.says("Not saved. Pat has just marked this.")
    assert history(room, "cy") == [("Pat", 3, "")]
    one.button("Save mine instead").click()
    one.says("Saved ✓")
    two.write("c", "Mine.")
    two.press("Enter")
    two.button("Keep theirs").click()
    two.says("2 / 5")
    assert history(room, "cy") == [("Pat", 3, ""), ("Mo", 2, "")]


def test_a_restart_is_said_and_loses_nothing_that_was_typed(tmp_path, desks):
    room = essay_class(tmp_path)
    desk = desks(room)("ann", "Mo")
    desk.press("1", "n")
    desk.shows("bo")
    desk.write("c", "Typed before it.")
    desk.restart()
    desk.says("The kernel has stopped")
    desk.press("Enter", "2")
    desk.says("Not saved")
    assert history(room, "bo") == []

    desk.button("Run it again").click()
    desk.says("It was typed before this desk was opened")
    desk.page.on("dialog", lambda dialog: dialog.accept())
    desk.page.reload()
    desk.shows("bo")
    expect(desk.field("Comment")).to_have_value("Typed before it.")
    desk.button("Try again").click()
    desk.says("Saved ✓")
    assert history(room, "bo") == [("Mo", 2, "Typed before it.")]
    desk.press("Control+z")
    desk.says(f"Undid {ESSAY} for bo")
    desk.press("Control+z")
    desk.shows("ann")
    assert len(review(room.out)) == len(WORK)


def test_a_second_click_does_nothing(tmp_path, desks):
    room = Classroom(tmp_path)
    room.mark_comments()
    room.hand_in(ann=RIGHT, bo=RIGHT, cy=RIGHT, di=RIGHT)
    room.grade()
    room.propose()
    desk = desks(room)("ann", "Mo")

    def click_twice(name):
        """Slowly enough for the first click to have changed what is under the second."""
        desk.button(name).hover()
        for clicks in (1, 2):
            desk.page.mouse.down(click_count=clicks)
            desk.page.mouse.up(click_count=clicks)
            desk.page.wait_for_timeout(400)

    click_twice("Confirm as it is")
    desk.says("3 students waiting")
    click_twice("Next unmarked")
    desk.shows("bo")
    assert [len(history(room, each)) for each in ("ann", "bo")] == [1, 0]
    click_twice("Confirm all provisional")
    desk.says("Confirm 3 marks")
    assert len(review(room.out)) == 3

    mark(room.out, "di", "comments", 2, why="thorough", who="Pat")
    desk.button("Confirm 3 marks").dblclick()
    desk.says("Confirmed 2 of 3. Left out: di: Pat has just marked this.")
    assert [len(history(room, each)) for each in ("bo", "cy", "di")] == [1, 1, 1]
    click_twice("Undo")
    desk.button("Undo 2 marks").click()
    desk.says("Undid")
    assert [row.student for row in review(room.out)] == ["bo", "cy"]


def test_typed_marks_a_comment_on_a_line_and_a_group(tmp_path, desks):
    room = essay_class(tmp_path)
    desk = desks(room)("ann", "Mo")
    desk.write("m", "5")
    desk.button("Next unmarked").click()
    desk.shows("bo")
    # One that cannot be saved stops the marker once, and then stays in sight.
    desk.write("m", "4")
    desk.button("Next unmarked").click()
    desk.says("would not see why")
    desk.press("n")
    desk.shows("cy")
    desk.button(f"bo, {ESSAY}").click()
    expect(desk.field("Mark")).to_have_value("4")
    desk.write("c", "Which way?")
    desk.press("Enter")
    desk.says("Saved ✓")
    assert [history(room, each) for each in ("ann", "bo")] == [[("Mo", 5, "")], [("Mo", 4, "Which way?")]]

    desk.press(",")
    desk.says("Half of four is two.")
    desk.press("l", "ArrowDown")
    desk.write("Enter", "This halves nothing.")
    desk.press("Enter", "g")
    desk.button("3 students").click()
    assert "sums.py, line 6" in room.feedback("bo")
    desk.field("All: got 5").uncheck()
    desk.field("Mark").fill("1")
    desk.field("Comment").fill("The right type.")
    desk.button("Apply to 2 students").dblclick()
    desk.says("Saved 2 of 2.")
    assert [room.table()[each][HALF] for each in ("bo", "cy", "di")] == ["1", "0", "1"]
    assert all(text in room.feedback("bo") for text in ("This halves nothing.", "The right type."))

    desk.field("Student").select_option("ed")
    desk.shows("ed, nothing handed in")
    desk.press("=")
    desk.says("Saved ✓")
    assert room.totals()["ed"] == "0"


def test_the_marking_notebook_opens_any_folder_and_shows_work_as_text(tmp_path, open_notebook):
    room = essay_class(
        tmp_path, work={"ann": (NOTE + BAD_HALF, f"$n/2$ ![a](https://x.invalid/a.png) {NOTE}")}
    )
    room.settings(POLICY)
    room.file("work/ann/essay.svg", "<svg onload=alert(1)>")
    room.grade()
    desk = Desk(open_notebook("notebooks/marking.ipynb"))
    desk.field("Folder").fill(str(room.course))
    desk.press("Enter")
    desk.says("holds no marks")
    desk.field("Folder").fill(str(room.out))
    desk.button("Open").click()

    desk.shows("ann")
    desk.field("Item").select_option(ESSAY)
    expect(desk.root.locator(".exhibit math")).to_be_visible()
    expect(desk.root.locator(".dk-file")).to_contain_text("<img src=x")
    assert desk.root.locator("img, svg").count() == 0
    with desk.page.expect_download() as download:
        desk.root.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "essay.svg"
    desk.button("Says it rounds").click()
    desk.says("Saved ✓")

    desk.root.locator(".dk-chips").get_by_role("button", name="late").click()
    desk.field("Days late").fill("1")
    desk.press("Enter")
    desk.says("Saved late for ann")
    desk.says("0 students waiting")
    assert room.totals()["ann"] == "7.5"
    desk.restart()
    desk.says("The kernel has stopped")
