import codecs
from fractions import Fraction

import pytest

from autograder.errors import UserError
from autograder.gradebook.lms import read_sheet

# The mark goes at the @.
FILES = {
    "canvas": "Student,ID,SIS Login ID,Section,Quiz (1),Sums (2),Current Score\r\n,,,,,Manual Posting,\r\n"
    '    Points Possible,,,,5.00,20.00,(read only)\r\n"Okafor, Zoë",48213,007,"A ""1""",4.50,@,1e3\r\n',
    "moodle": "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
    'Participant 70412,"Zoë Okafor",@,20.00,-,"two\nlines"\n',
    "blackboard": '"Last Name"\t"Username"\t"Sums [Total Pts: 20 Score] |771204"\n"Zoë"\t"zoe"\t"@"\n',
    "brightspace": "OrgDefinedId,Username,Sums Points Grade <Numeric MaxPoints:20 Weight:5>,"
    "End-of-Line Indicator\n#00417,#zoë,@,#",
}
SAVED = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "padded": lambda text: (
        f"Exported today\n\n{text}\n\n" + ("\t\t\n" if "\t" in text else ",,\n")
    ).encode(),
    "no-break spaces": lambda text: (
        text.replace("Points P", "Points\xa0P").replace(" Pts", "\xa0Pts").encode()
    ),
    "old mac": lambda text: text.replace("\r\n", "\n").replace("\n", "\r").encode(),
}


@pytest.fixture
def sheet(tmp_path):
    def read(data, column=""):
        (tmp_path / "lms.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return read_sheet(tmp_path / "lms.csv", column, "sums")

    return read


def filled(sheet):
    [row] = sheet.table.rows
    sheet.put(row, Fraction(25, 3), Fraction(10))
    return sheet.table.encode()


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("lms", FILES)
def test_only_the_mark_changes_and_it_is_scaled(sheet, lms, saved):
    found = sheet(SAVED[saved](FILES[lms].replace("@", "")))
    assert (found.lms, filled(found)) == (lms, SAVED[saved](FILES[lms].replace("@", "16.67")))


@pytest.mark.parametrize(("points", "mark"), [("12,5", "10,42"), ("12.5", "10.42"), ("1.000,00", "833,33")])
def test_semicolons_and_the_files_own_decimal_sign(sheet, points, mark):
    text = f"sep=;\nStudent;ID;Section;Sums (2)\nPoints Possible;;;{points}\nOkafor, Mira;1;A"
    assert filled(sheet(text)) == f"{text};{mark}".encode()


def test_a_decimal_comma_between_commas_is_quoted(sheet):
    text = 'Identifier,Grade,Maximum Grade\nParticipant 1,@,"10,00"\n'
    assert filled(sheet(text.replace("@", ""))) == text.replace("@", '"8,33"').encode()


@pytest.mark.parametrize(("wanted", "column"), [("lab 1", 3), ("Lab 10", 4), ("resit", 5), ("(8)", 4)])
def test_choosing_a_column(sheet, wanted, column):
    assert sheet("Student,ID,Section,Lab 1 (7),Lab 10 (8),Lab 1 resit (9)\n", wanted).column == column


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Student,ID,Section,Lab 1 (7),Lab 2 (8)\n", r"Give --column .*'Lab 1 \(7\)', 'Lab 2 \(8\)'"),
        ("Student,ID,Section,Current Score\n", "no column for points"),
        ("Student,ID,Section,Sums (7)\nPoints Possible,,,0\n", "cannot be scaled"),
        ("Student,ID,Section,Sums (7)\nOkafor, Mira,1,A,5\n", "line 2 has more cells"),
        ('Student,ID,Section,Sums (7)\n"Okafor,1,A,\n', "line 2: a quote"),
        ("name,mark\n", "Canvas, Blackboard or Brightspace"),
        ("", "no header"),
        (b"PK\x03\x04...", "Save it as CSV"),
        pytest.param(b"a" * (20 * 2**20 + 1), "limit of 20 MB", id="huge"),
    ],
)
def test_refusals_name_the_cause(sheet, data, cause):
    with pytest.raises(UserError, match=cause):
        sheet(data)


BLACKBOARD = "Username,Total [Total Pts: up to 77.25 Percentage] |1,{}\nann,80%,{}\n"


@pytest.mark.parametrize(("display", "mark"), [(" Percentage", "83.33"), (" Score", "41.67"), ("", "41.67")])
def test_blackboard_takes_what_the_column_shows(sheet, display, mark):
    title = f"Lab [Total Pts: 50{display}] |2"
    assert filled(sheet(BLACKBOARD.format(title, ""))) == BLACKBOARD.format(title, mark).encode()


@pytest.mark.parametrize(
    ("data", "wanted", "cause"),
    [
        (BLACKBOARD.format("Lab [Total Pts: 50 Score] |2", ""), "Total [", "No column"),
        ("Username,Sums [Total Pts: up to 7 Score] |1\n", "", "no column for points"),
        *(
            (f"Username,Sums [Total Pts: 5 {display}] |1,Quiz [Total Pts: 5 Score] |2\n", "", display)
            for display in ("Letter", "Text", "Complete/Incomplete", "UK Honours")
        ),
        ("Username,Sums Grade Symbol,Quiz Points Grade,End-of-Line Indicator\n", "", "Grade Symbol"),
        *(
            (f"Student,ID,Section,{title}\n", "", "no column for points")
            for title in ("Current Score (Fall 2031)", "Sums Unposted Final Points (2031)", "Override Score")
        ),
        ("Student,ID,Section,Sums\nPoints Possible,,,(read only)\n", "", "no column for points"),
    ],
)
def test_totals_and_columns_of_words_are_never_filled(sheet, data, wanted, cause):
    with pytest.raises(UserError, match=cause):
        sheet(data, wanted)


def test_a_cell_is_left_alone_unless_it_is_known_to_hold_a_mark_or_none(sheet):
    free = ["", "-", "7.5", "80.00%", "Needs Grading", "Needs Grading(4.00)"]
    cells = [*free, "N/A", "EX", "In Progress", "B+"]
    found = sheet("Student,ID,Section,Sums (2)\n" + "".join(f"A,1,,{cell}\n" for cell in cells))
    assert [row[3] for row in found.table.rows if not found.locked(row)] == free


def test_canvas_points_are_found_without_their_label(sheet):
    assert sheet("Student,ID,Section,Sums (2),Final Score\n,,,20,(read only)\n").maximum == 20
