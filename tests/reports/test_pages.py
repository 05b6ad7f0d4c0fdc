from datetime import UTC, datetime
from fractions import Fraction

import pytest

from autograder.gradebook.late import Lateness
from autograder.gradebook.record import Override, make_record
from autograder.marking.results import Failure
from autograder.reports.code import highlighted
from autograder.reports.feedback import document_page, feedback_page, item_html
from autograder.reports.overview import class_report
from autograder.reports.similar_work import HandedOut
from autograder.source.file import Note


def report(*results):
    records = [make_record(result) for result in results]
    given = {"shapes": HandedOut(code="", prose="")}
    return class_report(
        lambda: iter(records), lambda student: f"feedback/{student}.html", given, "Shapes"
    ).page


def override(target, mark):
    when = datetime(2031, 3, 4, tzinfo=UTC)
    staff = {"who": "SECRET marker", "why": "SECRET reason", "when": when}
    return Override(target=target, mark=Fraction(mark), comment="Neat idea.", max=Fraction(10), **staff)


@pytest.mark.parametrize(
    "draw",
    [
        lambda result: feedback_page(make_record(result)),
        lambda result: item_html(result.items[0]),
        lambda result: document_page(result, "Course"),
        lambda result: highlighted(result.listings[0].text),
        report,
    ],
)
def test_a_students_text_stays_text(hostile, page, draw):
    html = draw(hostile)
    assert "script" not in page(html).tags
    assert "<script>alert(1)</script>\\x1b[2J" in page(html).text and "♠" in page(html).text
    assert html.replace("\n", "").isprintable()
    assert all(link.startswith(("#", "feedback/")) for link in page(html).links)


def test_feedback_leads_with_the_costliest_that_can_be_fixed_first_and_draws_a_grid(item, result, page):
    failure = Failure(
        test="A grid.", expected="[[1, 2],\n [3, 4]]", got="[[1, 2],\n [3, 0]]", hints=("Count.",)
    )
    items = item("small", 9), item("later", 0, uses=("fill",)), item("fill", 5, failures=(failure,))
    shown = page(feedback_page(make_record(result(*items))))
    assert (
        "14 / 30 Fix this first: fill About fill. Failed: A grid. Expected 1 2 3 4 Got 1 2 3 0 Hint Count."
        in shown.text
    )
    assert shown.marked[:2] == ["4", "0"]


def test_invisible_characters_are_shown(item, result, page):
    failure = Failure(
        test="", expected="a b \u2660", got="a\xa0b\u200b \u2660\ufe0f", line=1, code="\xa0x = 1"
    )
    text = page(feedback_page(make_record(result(item(score=0, failures=(failure,)))))).text
    assert all(escape in text for escape in (r"\xa0", r"\u200b", r"\ufe0f", r"\xa0x = 1"))
    assert "Failed:" not in text


def test_one_error_is_drawn_once(item, result, page):
    failures = tuple(Failure(test=f"Case {n}.", message="It raised KeyError.", line=4) for n in range(3))
    text = page(feedback_page(make_record(result(item(score=0, failures=failures))))).text
    assert text.count("KeyError") == 1 and "Also failed: Case 1. Case 2." in text


def test_feedback_shows_a_staff_mark_but_nothing_for_staff(item, result, page):
    marked = result(item(score=2, for_staff=("SECRET cause",)))
    html = feedback_page(make_record(marked, (override("shapes.area", 10),)))
    assert "SECRET" not in html
    assert "10 / 10" in page(html).text and "Neat idea." in html and "Fix this first" not in html


def test_a_grader_fault_is_not_shown_as_a_zero(item, result, page):
    text = page(feedback_page(make_record(result(item(), item("side", None, "fault"))))).text
    assert "No mark yet" in text and "no mark / 10" in text and "/ 20" not in text


def test_a_provisional_mark_is_labelled_until_it_is_confirmed(item, result, page):
    marked = result(item("comments", 7, "provisional", feedback="A provisional mark."))
    assert "7 / 10 provisional" in page(feedback_page(make_record(marked))).text
    assert "provisional" in page(report(marked)).text
    assert "provisional" not in feedback_page(make_record(marked, (override("shapes.comments", 7),)))


def test_feedback_shows_the_raw_mark_the_penalty_and_the_final_mark(item, result, page):
    late = Lateness(days=2, percent=Fraction(20), text="Two days late.")
    text = page(feedback_page(make_record(result(item(score=9)), late=late))).text
    assert "Two days late. Raw mark 9, late penalty 2, final mark 7." in text


def test_the_class_report_counts_students_and_names_who_needs_attention(item, result, page):
    slip = Failure(test="The last slot is used.", call="area(3)")
    shown = page(
        report(
            result(item(score=10), student="top"),
            result(item(score=6, failures=(slip, slip)), student="middle"),
            result(item(score=2, failures=(Failure(test="Rare."), slip)), student="low"),
            result(item(score=None, status="fault"), student="unlucky"),
        )
    )
    assert "6 mean 6 median 2 lowest 10 highest" in shown.text
    assert "shapes.area 6 / 10 1 of 3" in shown.text
    assert "2 students in shapes.area: The last slot is used. Call area(3)" in shown.text
    attention = shown.text.partition("Who needs attention")[2].partition("Similar")[0]
    assert attention.index("unlucky") < attention.index("low") and "middle" not in attention
    pages = {f"feedback/{student}.html" for student in ("top", "middle", "low", "unlucky")}
    assert set(shown.links) == {"#similar", *pages}


def test_an_empty_class_has_a_report(page):
    assert "0 students" in page(report()).text


def test_highlighting_keeps_line_numbers():
    html = highlighted('\n\nx = """a\nb"""\ny = 1\n', marked={5})
    assert html.count("<i>") == 5
    assert "<div class=marked><i>5</i><span>y = " in html


def test_failures_are_counted_by_item_where_no_test_is_named(item, result, page):
    shown = page(report(*(result(item(score=score), student=f"s{score}") for score in (2, 6, 10))))
    assert "2 students lost marks in shapes.area" in shown.text


def test_feedback_tells_of_follow_through_and_says_nothing_twice(item, result, page):
    gaps = tuple(f"Not tested: gap {number}." for number in range(3))
    work = result(
        item(score=10, feedback="area is right, given a correct side.", given=("side",)),
        item(
            id="side",
            score=0,
            status="syntax",
            feedback="No colon. 0 pass.",
            details=("Set aside: a.", *gaps),
        ),
        notes=(Note(text="No colon."), Note(text="Read as UTF-16.")),
    )
    text = page(feedback_page(make_record(work))).text
    assert "area is right, given a correct side." in text and "About the files Read as UTF-16. Marks" in text
    assert "Set aside: a. Not tested: gap 0. gap 1. gap 2." in text


@pytest.mark.parametrize("given", [2, 5])
def test_a_confirmed_mark_keeps_its_evidence_and_a_changed_one_does_not(item, result, page, given):
    proposed = result(item(score=2, status="provisional", details=("One comment.",)))
    decided = Override(
        target="shapes.area", mark=Fraction(given), who="x", when=datetime.now(UTC), why="y", max=Fraction(10)
    )
    assert ("One comment." in page(feedback_page(make_record(proposed, (decided,)))).text) == (given == 2)
    [need] = make_record(proposed, (decided,), submission="changed").needs
    assert ("Their 5 counts; the grader gives 2." in need.text) == (given == 5)
