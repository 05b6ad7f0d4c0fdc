from datetime import datetime
from fractions import Fraction

import pytest

from autograder.course.settings import LatePolicy
from autograder.errors import UserError
from autograder.gradebook.late import Timing, lateness
from autograder.gradebook.record import make_record
from autograder.marking.results import ItemResult, Result

POLICY = LatePolicy(percent_per_day=10, max_days=5)


def late(submitted, deadline="2031-03-04 17:00", policy=POLICY, timezone="Europe/London", **more):
    submitted, deadline = (each and datetime.fromisoformat(each) for each in (submitted, deadline))
    return lateness(Timing(submitted=submitted, deadline=deadline, policy=policy, timezone=timezone, **more))


@pytest.mark.parametrize(
    ("submitted", "days", "percent"),
    [
        ("2031-02-01 09:00", 0, 0),
        ("2031-03-04 17:00", 0, 0),
        ("2031-03-04 17:00:01", 1, 10),
        ("2031-03-05 17:00", 1, 10),
        ("2031-03-05 17:00:01", 2, 20),
        ("2031-03-09 17:00", 5, 50),
        ("2031-03-09 17:00:01", 6, 100),
        ("2031-03-04 12:00-05:00", 0, 0),
        ("2031-03-04 12:01-05:00", 1, 10),
    ],
)
def test_each_started_day_costs_its_share(submitted, days, percent):
    found = late(submitted)
    assert (found.days, found.percent, found.accepted) == (days, percent, days <= 5)


def test_grace_forgives_minutes_but_does_not_move_the_deadline():
    policy = LatePolicy(percent_per_day=10, max_days=5, grace_minutes=15)
    times = "2031-03-04 17:15", "2031-03-04 17:16", "2031-03-05 17:10"
    assert [late(time, policy=policy).days for time in times] == [0, 1, 2]


def test_a_change_of_the_clocks_never_counts_against_the_student():
    assert late("2031-03-30 17:30", "2031-03-29 17:00").days == 1
    assert late("2031-10-26 19:30", "2031-10-25 20:00").days == 1
    assert late("2031-10-26 19:30Z", "2031-10-25 19:00Z").days == 1
    assert late("2031-10-26 20:01", "2031-10-25 20:00").days == 2
    assert late("2031-07-01 16:30Z", "2031-07-01 17:00").days == 1


def test_the_repeated_hour_goes_the_students_way():
    assert late("2031-10-26 01:45", "2031-10-26 01:30").days == 0


@pytest.mark.parametrize(
    "timing",
    [
        {"submitted": None, "marked_late": True},
        {"submitted": None, "deadline": None, "marked_late": True},
        {"submitted": None, "time_expected": True},
        {"submitted": "2031-03-04 18:00Z", "timezone": ""},
    ],
)
def test_lateness_that_cannot_be_known_is_not_guessed(timing):
    found = late(**timing)
    assert (found.days, found.percent) == (None, 0)
    assert "Staff will decide" in found.text


def test_without_a_policy_lateness_is_told_and_costs_nothing():
    assert late("2031-03-06 09:00", policy=None).text == (
        "Handed in 2 days late, with no penalty. "
        "It came in at 09:00 UTC on 6 March 2031, and the deadline was 17:00 UTC on 4 March 2031."
    )
    assert "It came in at 17:00:01 UTC on 4 March" in late("2031-03-04 17:00:01").text
    assert late(None, policy=None, marked_late=True).days == 0


def test_an_unknown_zone_is_named():
    with pytest.raises(UserError, match="Europe/Lundun"):
        late("2031-03-04 17:00", timezone="Europe/Lundun")


@pytest.mark.parametrize(("score", "penalty", "final"), [(80, 20, 60), (15, 15, 0)])
def test_the_penalty_is_of_the_available_marks_and_stops_at_zero(score, penalty, final):
    item = ItemResult(
        part="p", id="i", score=Fraction(score), max=Fraction(100), status="partial", feedback=""
    )
    result = Result(student="s", assignment="p", items=(item,), sandbox="")
    record = make_record(result, late=late("2031-03-06 09:00"))
    assert (record.raw, record.penalty, record.final) == (score, penalty, final)
