"""Markers read titles at the desk and in `review`, while commands and stored files keep the ids."""

import html
import json

import pytest

import autograder
from autograder.cli.staff_text import print_queue, print_record
from tests.benchmarks.made_up import essay
from tests.gradebook.classroom import BAD_HALF, RIGHT, Classroom, edit, write
from tests.grading.desk.tabs import Tab

ESSAY, HALF = "sums.cell-e5", "sums.cell-b2"
TITLE = "=3. Why does `half` <b>round</b>?"
RUBRIC = f"""title = "Sums"
total = 15
[[item]]
id = "double"
marks = 6
[[item]]
id = "cell-b2"
title = "Question 2"
marks = 4
functions = ["half"]
[[item]]
id = "cell-e5"
title = "{TITLE}"
marks = 5
kind = "manual"
answer = ["essay.*"]
criteria = {{ "Says it rounds" = 3, "Says which way" = 2 }}
"""


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path)
    write(room.rubric, RUBRIC)
    edit(room.hidden, '@item("half")', '@item("cell-b2")')
    room.hand_in(ann=RIGHT, bo=BAD_HALF)
    for student in ("ann", "bo"):
        room.file(f"work/{student}/essay.md", essay("both"))
    room.grade()
    return room


def report_of(room):
    return (room.out / "report.html").read_text(encoding="utf-8")


def test_review_shows_the_key_to_type_beside_the_title(room, capsys):
    autograder.mark(room.out, "ann", "cell-b2", 3, why="agreed")
    print_queue(autograder.review(room.out), room.out)
    assert f'  {ESSAY} "{TITLE}": A person must mark this.' in capsys.readouterr().out
    print_record(autograder.record_of(room.out, "bo"), room.out)
    assert capsys.readouterr().out.split("\n")[1:4] == [
        "  sums.double        6 / 6     passed",
        '  sums.cell-b2       0 / 4     failed        "Question 2"',
        f'  sums.cell-e5       - / 5     to be marked  "{TITLE}"',
    ]
    print_record(autograder.record_of(room.out, "ann"), room.out)
    assert f'History\n  {HALF} "Question 2": 3 by ' in capsys.readouterr().out


def test_the_class_report_has_titles_and_the_csv_files_have_ids(room):
    page = report_of(room)
    assert f'the written answer to "{TITLE}"' in html.unescape(page)
    assert "cell-" not in page and "<b>round" not in page
    for name in ("grades.csv", "similar.csv"):
        table = (room.out / name).read_text(encoding="utf-8")
        assert ESSAY in table and "round" not in table


def test_a_new_title_reaches_the_pages_and_leaves_a_mark_settled(room):
    Tab(room.out).mark("ann", 1, item=ESSAY)
    edit(room.rubric, TITLE, "Rounding")
    room.grade()
    record = autograder.record_of(room.out, "ann")
    assert (record.mark_of(ESSAY).score, record.mark_of(ESSAY).result.label) == (3, "Rounding")
    assert record.needs == ()
    assert 'the written answer to "Rounding"' in html.unescape(report_of(room))


def test_a_result_that_was_stored_without_titles_opens_and_shows_ids(room):
    path = room.out / "results/ann.json"
    stored = json.loads(path.read_bytes())
    for entry in (*stored["result"]["items"], *stored["head"]["row"]["needs"]):
        del entry["title"]
    path.write_text(json.dumps(stored), encoding="utf-8")
    labels = [item.label for item in autograder.record_of(room.out, "ann").result.items]
    assert labels == ["double", "cell-b2", "cell-e5"]
    assert Tab(room.out).show("ann", ESSAY)["state"]["titles"] == {}


def test_the_desks_replies_name_an_item_by_its_title(room):
    tab = Tab(room.out)
    assert tab.show("ann", HALF)["state"]["titles"] == {HALF: "Question 2", ESSAY: TITLE}
    assert tab.save(mark="9")["error"] == "'9' is not a mark for \"Question 2\". Give one from 0 to 4."
    assert tab.save(mark="3", comment="Nearly.")["state"]["history"][0].startswith('"Question 2": 3 by Mo')
    tab.next()
    assert tab.said == f'Nobody else is left for "Question 2". Still waiting: "{TITLE}".'


@pytest.mark.exhaustive
@pytest.mark.xdist_group("browser")
def test_the_desks_screen_has_titles_as_text_and_no_id(room, screens):
    screen = screens(room.out)
    assert screen.seen["item"] == TITLE
    assert screen.do("1")["message"] == f"Saved “{TITLE}” for ann."
    screen.do("a")
    assert f"For “{TITLE}”." in screen.text()
    assert screen.root.locator(".dk-chips button").all_inner_texts() == [
        "double 6/6",
        "Question 2 4/4",
        f"{TITLE} 3/5",
    ]
    assert screen.root.locator(".dk-head b").get_attribute("title") == f"{TITLE}\n{ESSAY}"
    assert "cell-" not in screen.text()


@pytest.mark.exhaustive
@pytest.mark.xdist_group("browser")
def test_a_long_title_keeps_both_its_ends_on_a_button(room, screens):
    edit(room.rubric, "Question 2", "Question 2, " + "which goes on, " * 11 + "(test 2)")
    room.grade()
    chip = screens(room.out).root.locator(".dk-chips button").nth(1)
    assert chip.inner_text() == "Question 2, which goes …on, (test 2) 4/4"


@pytest.mark.exhaustive
@pytest.mark.xdist_group("browser")
def test_among_many_titles_the_current_items_button_is_in_view(room, screens):
    item = '[[item]]\nid = "q{0}"\ntitle = "{0}. How many movies are there?"\nmarks = 0\nkind = "comments"\n'
    write(room.rubric, RUBRIC + "".join(map(item.format, range(30))))
    room.grade()
    screen = screens(room.out)
    screen.root.get_by_label("Item", exact=True).select_option("sums.q29")
    screen.settle()
    row = screen.root.locator(".dk-chips")
    box, chip = row.bounding_box(), row.locator("[aria-current=true]").bounding_box()
    assert row.evaluate("row => row.scrollTop") > 0
    assert box["y"] <= chip["y"] <= box["y"] + box["height"] - chip["height"] + 1
