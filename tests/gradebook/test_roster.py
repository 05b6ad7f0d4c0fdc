import pytest

from autograder.gradebook.roster import match, read_roster, with_roster, without_work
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


def test_a_gradebook_is_a_roster_of_its_real_students_under_the_zips_kind_of_id(table):
    rows = 'Points Possible,,,\n"Ash, Ann",s1,11,A\n"Bay, Bo",s2,12,A\n"Student, Test",,99,A\nTotal,,2,\n'
    roster = table(f"Student,SIS User ID,ID,Section\n{rows}")
    assert without_work([Student(id="11", layout="canvas")], roster) == [
        Student(id="12", name="Bay, Bo", aliases=("s2",), layout="canvas")
    ]


def test_nobody_is_said_to_have_no_work_if_it_may_be_there(table):
    roster, wei = table("id,name\n1,Li Wei\n2,Li Wei\n3,Ann Ash\n4,Bo Bay\n"), Student(id="x", name="Li Wei")
    assert [each.id for each in without_work([wei, Student(id="3")], roster)] == ["4"]
    assert without_work([Student(id="octocat")], roster) == []


@pytest.mark.parametrize(
    ("layout", "rows"),
    [
        ("canvas", "Student,ID,SIS User ID,Section\nBo,,48214,A\n"),
        ("canvas", "Student,ID,SIS User ID,Section\nBo,50,48214,A\n"),
        ("moodle", "Identifier,ID number,Grade\nParticipant 50,48214,\n"),
        ("blackboard", "Username,Student ID,Lab |7\nbo,48214,\n"),
        ("brightspace", "OrgDefinedId,First Name,Last Name,End-of-Line Indicator\n#48214,Bo,Bay,#\n"),
    ],
)
def test_the_number_of_one_who_has_left_is_not_anothers_in_another_column(table, layout, rows):
    assert matched(table(rows), [Student(id="48214", name="Gil Gone", layout=layout)]) == {}


def test_nor_is_it_in_a_roster(table):
    people = [Student(id=each, layout="canvas") for each in ("11", "12", "13", "14")]
    rows = table("canvas id,student number\n11,1\n12,2\n50,13\n")
    assert matched(rows, people) == {0: "11", 1: "12"}
