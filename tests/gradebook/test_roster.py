import pytest

from autograder.gradebook.roster import match, read_roster, with_roster
from autograder.intake.records import Student


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return read_roster(tmp_path / "file.csv")

    return read


def matched(table, people, lms=""):
    return {at: person.id for at, person in match(table, people, lms).items()}


@pytest.mark.parametrize("cell", ["00417", "417", "#00417", "'00417", '="00417"', "417.0", " 00417 "])
def test_an_id_survives_a_spreadsheet(table, cell):
    assert matched(table(f"ID,x\n{cell},1\n"), [Student(id="00417")]) == {0: "00417"}


def test_near_ids_are_not_confused(table):
    people = [Student(id=each) for each in ("007", "07", "Ann", "ann", "9")]
    assert matched(table("id\n7\n07\nann\nANN\n09\n009\n"), people) == {1: "07", 2: "ann"}


def test_the_column_that_fits_the_class_beats_a_chance_match(table):
    people = [Student(id=each) for each in ("11", "12", "13")]
    assert matched(table("ID,SIS User ID\n12,11\n50,12\n51,13\n"), people) == {0: "11", 1: "12", 2: "13"}


@pytest.mark.parametrize("name", ["Mira Ann O'Kafor", "O’Kafor Mira Ann", "okaformiraann"])
def test_a_name_fits_in_either_order(table, name):
    rows = table('Student,ID\n"O\'Kafor, Mira Ann",5\n')
    assert matched(rows, [Student(id="x1", name=name)]) == {0: "x1"}


def test_namesakes_are_never_guessed(table):
    one, two = Student(id="a1", name="Li Wei"), Student(id="a2", name="Wei Li")
    assert matched(table("name,id\nLi Wei,5\n"), [one, two]) == {}
    assert matched(table("name,id\nLi Wei,5\nLi Wei,6\n"), [one]) == {}


def test_a_name_does_not_overrule_the_lms_own_id(table):
    left = Student(id="48213", name="liwei", layout="canvas")
    assert matched(table('Student,ID\n"Li, Wei",5\n'), [left], "canvas") == {}


def test_a_moodle_group_goes_to_its_members_and_not_to_the_participant_with_its_number(table):
    heron = Student(id="318", name="Team Heron", layout="moodle")
    rows = "Participant 318,Al Ash,Other\nParticipant 2,Bo Bay,Team_Heron\nParticipant 3,Cy Cox,Team_Heron\n"
    assert matched(table(f"Identifier,Full name,Group\n{rows}"), [heron]) == {1: "318", 2: "318"}
    assert matched(table(f"Identifier,Full name,Other\n{rows}"), [heron]) == {}


def test_a_roster_links_ids_and_gives_names(table):
    roster = table("github_username,Student Number,First name,Surname\nmira-ok,00417,Mira,Okafor\n")
    [mira, bo] = with_roster([Student(id="mira-ok"), Student(id="bo")], roster)
    assert (mira.aliases, mira.name, bo) == (("00417",), "Mira Okafor", Student(id="bo"))
