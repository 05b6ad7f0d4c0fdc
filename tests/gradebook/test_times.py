from datetime import datetime

import pytest

from autograder.errors import UserError
from autograder.gradebook.late import placed
from autograder.gradebook.times import read_extensions, read_times
from autograder.intake.records import Student

PEOPLE = [Student(id="00417", name="Mira Okafor"), Student(id="bo")]
ZONE = "Europe/London"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return save


@pytest.mark.parametrize(
    "cell",
    [
        "2031-06-14 21:17",
        "2031-06-14T20:17:00Z",
        "2031-06-14 20:17:00 UTC",
        "2031-06-14 22:17 +0200",
        "2031-06-14 22:17 GMT+2",
        "2031-06-14 21:17 BST",
        "2031/06/14 21:17",
        "14/06/2031 21:17",
        "6/14/31 9:17 PM",
        "14.06.2031 21:17",
        "Saturday, 14 June 2031, 9:17 PM",
        "Jun 14, 2031 at 9:17pm",
    ],
)
def test_spellings_of_one_time(saved, cell):
    times = read_times(saved(f'student,submitted\nbo,"{cell}"\n'), PEOPLE, ZONE)
    assert placed(times.submitted["bo"], ZONE) == datetime.fromisoformat("2031-06-14 20:17Z")
    assert times.warnings == []


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("03/04/2031 10:00", "day or the month first"),
        ("2031-03-04", "lacks"),
        ("17:00", "lacks"),
        ("4 March 17:00", "lacks"),
        ("47911.7", "not a date|lacks"),
        ("2031-02-30 10:00", "not a date"),
        ("2031-03-04 17:00 CST", "CST"),
        ("soon", "not a date"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_line(saved, cell, cause):
    with pytest.raises(UserError, match=f"line 2: .*({cause}).*Write it as"):
        read_times(saved(f"student,submitted\nbo,{cell}\n"), PEOPLE, ZONE)


def test_one_clear_date_settles_the_order_for_the_file(saved):
    times = read_times(saved("id;Date;Time\nbo;03/04/2031;10:00\n417;13/04/2031;11:00\n"), PEOPLE, ZONE)
    assert times.submitted == {"bo": datetime(2031, 4, 3, 10), "00417": datetime(2031, 4, 13, 11)}


def test_a_moodle_worksheet_is_a_file_of_times(saved):
    path = saved(
        "Identifier,Full name,Grade,Last modified (submission),Last modified (grade)\n"
        'Participant 70412,Mira Okafor,,"Tuesday, 4 March 2031, 9:17 PM",-\nParticipant 70413,No Work,,-,-\n'
    )
    people = [Student(id="70412", name="Mira Okafor", layout="moodle")]
    times = read_times(path, people, ZONE)
    assert (times.submitted, times.warnings) == ({"70412": datetime(2031, 3, 4, 21, 17)}, [])


def test_the_latest_row_counts_and_strangers_are_listed(saved):
    path = saved("student,submitted\nbo,2031-03-05 10:00\nbo,2031-03-04 10:00\nzed,2031-03-04 10:00\n")
    times = read_times(path, PEOPLE, ZONE)
    [warning] = times.warnings
    assert times.submitted == {"bo": datetime(2031, 3, 5, 10)}
    assert "line 4: zed" in warning


def test_extra_days_keep_the_time_on_the_clock(saved):
    path = saved("name,days,hours,deadline\nOkafor Mira,2,,\nbo,,,2031-04-02 12:00\n")
    found = read_extensions(path, PEOPLE, ZONE, datetime(2031, 3, 29, 17)).deadlines
    assert found == {
        "00417": datetime.fromisoformat("2031-03-31 17:00+01:00"),
        "bo": datetime(2031, 4, 2, 12),
    }


def test_a_row_that_extends_nothing_is_listed(saved):
    found = read_extensions(saved("student,days\nbo,\n"), PEOPLE, ZONE, datetime(2031, 3, 4))
    assert (found.deadlines, found.warnings) == ({}, ["file.csv, line 2 gives no extension."])


@pytest.mark.parametrize(
    ("text", "deadline", "cause"),
    [
        ("student,days\nbo,2\n", None, "sets none"),
        ("student,days\nbo,-2\n", datetime(2031, 3, 4), "not a number"),
        ("student,days,deadline\nbo,2,2031-04-02 12:00\n", datetime(2031, 3, 4), "both"),
        ("student,reason\nbo,ill\n", datetime(2031, 3, 4), "deadline, days or hours"),
    ],
)
def test_bad_extensions(saved, text, deadline, cause):
    with pytest.raises(UserError, match=cause):
        read_extensions(saved(text), PEOPLE, ZONE, deadline)
