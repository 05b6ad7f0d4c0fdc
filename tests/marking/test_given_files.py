"""The data and modules that a course gives, and the data that a student brings."""

import pytest

from tests.examples import example, held, scores

FULL = {"stops_between": 5, "ticket": 5}
OPENING = 'with open("stops.txt") as file:\n    STOPS = file.read().splitlines()'
STOPS = "Harbour\nMarket\nLibrary\nUniversity\nHospital\nAirport\n"


@pytest.fixture(scope="module")
def tram(tmp_path_factory):
    with example(tmp_path_factory.mktemp("tram"), "files") as made:
        yield made


def test_given_files_are_there_whether_or_not_they_are_handed_back(tram):
    fares = (tram.part.public / "fares.py").read_text()
    copies = {"fares.py": fares, "stops.txt": STOPS.replace("\n", "\r\n")}
    for files in (tram.right, tram.right | copies):
        result = tram.mark(files)
        assert (scores(result), result.notes) == (FULL, ())


def test_a_given_file_is_beside_the_module(tram):
    beside = "from pathlib import Path\nSTOPS = Path(__file__).with_name('stops.txt').read_text().split()"
    assert scores(tram.mark(tram.changed(OPENING, beside))) == FULL


def test_the_courses_copy_wins_and_a_loss_that_follows_is_held(tram):
    result = tram.mark(tram.right | {"stops.txt": "Harbour\n"})
    assert scores(result) == FULL and "course's copy" in result.notes[0].text
    theirs = {"fares.py": "class Ticket:\n    def __init__(self, stops, zone): ...\n"}
    result = tram.mark(tram.changed("(start, end))", "(start, end), 1)") | theirs)
    assert (scores(result), held(result)) == (FULL | {"ticket": 0}, ["ticket"])


@pytest.mark.parametrize("name", ["mine.txt", "data/mine.csv"])
def test_a_students_own_data_comes_along(tram, name):
    result = tram.mark(tram.changed("stops.txt", name) | {name: STOPS})
    assert (scores(result), result.used) == (FULL, (name,))


def test_each_test_starts_from_the_same_folder(tram):
    spoiling = """
        import os
        from fares import Ticket

        def stops_between(start, end):
            stops = open("stops.txt").read().split()
            assert not os.path.exists("left.txt")
            open("left.txt", "w").close()
            open("stops.txt", "w").close()
            return abs(stops.index(end) - stops.index(start))

        def ticket(start, end):
            return Ticket(stops_between(start, end))
    """
    assert scores(tram.mark({"lab.py": spoiling})) == FULL


def test_a_notebook_reads_given_data_too(tram):
    import nbformat

    cells = [nbformat.v4.new_code_cell(text) for text in tram.right["lab.py"].split("\n\n\n")]
    assert scores(tram.mark({"lab.ipynb": nbformat.writes(nbformat.v4.new_notebook(cells=cells))})) == FULL


def test_a_changed_file_that_only_the_tests_name_is_mentioned(tmp_path):
    test = "from autograder import item\n@item('share')\ndef test_it(script):\n    assert script('in.csv')"
    files = {"coursework/lab/in.csv": "a\n", "solutions/lab/hidden/test_more.py": test}
    with example(tmp_path, "program", files) as bill:
        assert "course's copy" in bill.mark(bill.right | {"in.csv": "b\n"}).notes[0].text


def test_a_library_that_a_test_gets_by_a_star_is_the_real_one(marker_for):
    source = "import zoneinfo\ndef hour(time):\n    return time.hour\n"
    tests = """
        import datetime
        from ex import *

        def test_it():
            class Zone(zoneinfo.ZoneInfo): ...
            assert hour(datetime.time(3, tzinfo=Zone("UTC")).replace(tzinfo=None)) == 3
    """
    assert marker_for({"hour": ""}, source, tests)(source).total == 10
