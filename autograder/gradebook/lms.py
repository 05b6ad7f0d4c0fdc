"""The gradebook files of Canvas, Moodle, Blackboard and Brightspace: where the marks go, and out of what."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from autograder.errors import UserError
from autograder.gradebook.table import CsvLine, Table, matching, read_table
from autograder.marking.results import show_mark

_WANTED = (
    "Give a gradebook exported from Canvas, Blackboard or Brightspace, or a Moodle grading worksheet, "
    "with its headers in English."
)
# A calculated column is out of "up to" so many points.
_BLACKBOARD = r".*\[Total Pts: *(?P<points>[\d.,]+) *(?P<display>[^]]*)\] *\| *\d+"
_BRIGHTSPACE = r".* Points Grade(?: *<.*)?"
_BRIGHTSPACE_WORDS = r".* (?P<display>Grade Symbol|Text Grade)(?: *<.*)?"
# Canvas's importer passes over any title with these words in it.
_CANVAS_TOTALS = r".*\b(Current|Final|Override) (Score|Points|Grade)\b.*"
_NEEDS_GRADING = re.compile(r"needs (grading|marking) ?(\(.*\))?", re.IGNORECASE)
# Canvas writes points even for a column that it shows in another way. Only a GPA scale comes as letters,
# but people type these too.
_GRADE_IN_WORDS = re.compile(r"(in)?complete|pass|fail|[A-F][+-]?", re.IGNORECASE)
_CANVAS_NOT_STUDENTS = ("points possible", "muted", "manual posting")


@dataclass(frozen=True)
class MarkColumn:
    """One column of an LMS's gradebook. The table's rows are its students alone."""

    lms: str
    table: Table
    column: int
    # The maximum is None where the file states none.
    maximum: Fraction | None
    decimal: str
    # Blackboard reads what is put in such a column as a percentage, whatever it is out of.
    percentage: bool = False

    def with_maximum(self, given: object) -> "MarkColumn":
        """`given` is the maximum as staff state it, or None. Unscaled marks would be silently wrong."""
        column = f"{self.table.path}: {self.table.header[self.column]!r}"
        if given is None:
            if self.maximum is None:
                lost = " The file needs its Points Possible row." if self.lms == "canvas" else ""
                raise UserError(
                    f"{column} has no maximum, so marks cannot be scaled to it.{lost} "
                    "Export it from the LMS again, or give the column's maximum, as in --out-of 20."
                )
            return self
        maximum = given if isinstance(given, Fraction) else _number(str(given))
        if maximum is None or maximum <= 0:
            raise UserError(f"--out-of is {str(given)!r}. Give the column's maximum, such as 20 or 12.5.")
        if self.maximum not in (None, maximum):
            raise UserError(
                f"{column} takes marks out of {show_mark(self.maximum)}, not {show_mark(maximum)}. "
                "Leave out --out-of, or change the column in the LMS and export the file again."
            )
        return replace(self, maximum=maximum)

    def has_part_marks(self) -> bool:
        """Say whether some cell is neither 0 nor the maximum.

        A Complete/Incomplete column has no such cell.
        """
        return any(_number(row[self.column]) not in (None, 0, self.maximum) for row in self.table.rows)

    def locked(self, row: CsvLine) -> str:
        """Say why this row must be left alone, or give "" if it may be changed."""
        cell = row[self.column]
        if cell.lower() in ("ex", "excused", "exempt"):
            return "excused in the LMS"
        if self.lms == "canvas" and cell.upper() == "N/A":
            return (
                "N/A in Canvas, which would drop the mark: it is not assigned to them, or is still anonymous"
            )
        if _number(cell) is None and cell not in ("", "-") and not _NEEDS_GRADING.fullmatch(cell):
            return f"the cell says {cell!r}; empty it if the mark should go there"
        if any(
            row[column].lower() not in ("", "yes") for column in self.table.columns("grade can be changed")
        ):
            return "locked in the LMS"
        return ""

    def has_work(self, row: CsvLine) -> bool:
        """Say whether the file shows that this student has handed something in."""
        statuses = [row[column].lower() for column in self.table.columns("status") if self.lms == "moodle"]
        begun = any(status.startswith(("submitted", "draft")) for status in statuses)
        return begun or bool(_NEEDS_GRADING.fullmatch(row[self.column]))

    def put(self, row: CsvLine, mark: Fraction, out_of: Fraction) -> bool:
        """Write a mark, scaled to the column, and say whether it replaced a different one."""
        text = show_mark(mark * self.maximum / out_of if self.maximum else mark)
        before = _number(row[self.column])
        if before != Fraction(text):
            self.table.put(row, self.column, text.replace(".", self.decimal))
        return before not in (None, Fraction(text))


def read_sheet(path: Path, wanted: str, assignment: str, out_of_nothing: bool = False) -> MarkColumn:
    """`wanted` is all or part of the column's title. Without it, the assignment's name is tried.

    An assignment that is `out_of_nothing` has only bonus marks, if any, and needs a column like itself.
    """
    table = read_table(path, system, _WANTED)
    lms = system(table.header)
    column = _choose(table, _candidates(table, lms), wanted, assignment)
    display = _canvas_display(table, column) if lms == "canvas" else _display(table.header[column])
    if display.lower() not in ("", "score", "percentage"):
        raise UserError(
            f"{path}: {table.header[column]!r} is shown as {display}, so it takes no points. "
            "Have the LMS show it as points, and export the file again."
        )
    stated = _stated_maximum(table, lms, column)
    maximum = _number(stated)
    if stated and (maximum is None or (maximum == 0) != out_of_nothing):
        points = "0 points, as the assignment has," if out_of_nothing else "a number of points"
        raise UserError(
            f"{path}: {table.header[column]!r} is out of {stated!r}, so marks cannot be scaled to it. "
            f"Give it {points} in the LMS, and export the file again."
        )
    decimal = _decimal(table, [column, *_candidates(table, lms), *table.columns("maximum grade")])
    if lms == "canvas":
        table.rows = [row for row in table.rows if not is_canvas_setting(row)]
    if display.lower() == "percentage" and maximum:
        return MarkColumn(lms, table, column, Fraction(100), decimal, percentage=True)
    return MarkColumn(lms, table, column, maximum, decimal)


def system(header: list[str]) -> str:
    def has(*titles: str) -> bool:
        return all(matching(header, title) for title in titles)

    if has("identifier", "grade"):
        return "moodle"
    if has("org ?defined ?id|username", f"end-of-line indicator|{_BRIGHTSPACE}"):
        return "brightspace"
    if has("student( name)?|last ?name", "id", "section"):
        return "canvas"
    return "blackboard" if has("username", r".*\| *\d+") else ""


def _candidates(table: Table, lms: str) -> list[int]:
    """Give the columns that a mark could be meant for, leaving out totals.

    Columns of letter grades stay in, or a mark meant for one would go to its neighbour.
    """
    if lms != "canvas":
        brightspace = f"{_BRIGHTSPACE}|{_BRIGHTSPACE_WORDS}"
        return table.columns({"moodle": "grade", "brightspace": brightspace, "blackboard": _BLACKBOARD}[lms])
    identity = table.columns(r"student( name)?|(last|first) ?name|id|sis .* id|section|notes|")
    others = {*identity, *table.columns(f"integration id|root account|{_CANVAS_TOTALS}")}
    columns = [column for column in range(len(table.header)) if column not in others]
    return [column for column in columns if "read only" not in _stated_maximum(table, lms, column).lower()]


def _display(title: str) -> str:
    found = (re.fullmatch(pattern, title, re.IGNORECASE) for pattern in (_BLACKBOARD, _BRIGHTSPACE_WORDS))
    return next((match["display"].strip() for match in found if match), "")


def _canvas_display(table: Table, column: int) -> str:
    """Describe the column's grades if they are words. Canvas's header does not say, so the cells must."""
    cells = [row[column] for row in table.rows if not is_canvas_setting(row)]
    if any(_number(cell) is not None for cell in cells):
        return ""
    return next((f"words such as {cell!r}" for cell in cells if _GRADE_IN_WORDS.fullmatch(cell)), "")


def _choose(table: Table, columns: list[int], wanted: str, assignment: str) -> int:
    if not columns:
        raise UserError(f"{table.path} has no column for points. Make one in the LMS, and export again.")
    if not wanted and len(columns) == 1:
        return columns[0]
    text = " ".join((wanted or assignment).split()).casefold()
    titles = {column: " ".join(table.header[column].split()).casefold() for column in columns}
    tail = r"( \(\d+\)| ?\[total pts.*| points grade.*)?"
    patterns = [f"^{re.escape(text)}{tail}$", rf"(?<!\w){re.escape(text)}(?!\w)"]
    if wanted:
        patterns.append(re.escape(text))
    fits: list[int] = []
    for pattern in patterns:
        fits = fits or [column for column, title in titles.items() if re.search(pattern, title)]
    if len(fits) == 1:
        return fits[0]
    choices = ", ".join(repr(table.header[column]) for column in fits or columns)
    problem = f"{'More than one' if fits else 'No'} column of {table.path} fits {wanted or assignment!r}"
    raise UserError(f"{problem}. Give --column with part of one of these, which leave out totals: {choices}.")


def _stated_maximum(table: Table, lms: str, column: int) -> str:
    if lms == "canvas":
        return next((row[column] for row in table.rows if _is_canvas_points(row)), "")
    if lms == "moodle":
        if any(row[scale] for scale in table.columns("scale") for row in table.rows):
            return "a scale"
        return next(
            (
                row[maximum]
                for maximum in table.columns("maximum grade")
                for row in table.rows
                if row[maximum]
            ),
            "",
        )
    found = re.search(r"(?:Total Pts: *|MaxPoints: *)([\d.,]+)", table.header[column], re.IGNORECASE)
    return found[1] if found else ""


def _lowered(row: CsvLine) -> list[str]:
    return [cell.lower() for cell in row.cells if cell]


def is_canvas_setting(row: CsvLine) -> bool:
    return _lowered(row)[0] in _CANVAS_NOT_STUDENTS or _is_canvas_points(row)


def _is_canvas_points(row: CsvLine) -> bool:
    return not {"points possible", "(read only)"}.isdisjoint(_lowered(row))


def _decimal(table: Table, columns: list[int]) -> str:
    """Give the decimal sign that the file's own numbers use.

    Spreadsheets that separate cells with semicolons use commas.
    """
    for column in columns:
        for row in table.rows:
            if found := re.fullmatch(r"\d+([.,])\d\d?", row[column]):
                return found[1]
    return "," if table.delimiter == ";" else "."


def _number(cell: str) -> Fraction | None:
    cell = cell.removesuffix("%").strip()
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", cell):
        cell = cell.replace(",", "")
    elif re.fullmatch(r"[1-9]\d{0,2}([. \xa0\u202f]\d{3})+,\d+", cell):
        cell = re.sub(r"[^\d,]", "", cell)
    return Fraction(cell.replace(",", ".")) if re.fullmatch(r"\d{1,9}([.,]\d{1,20})?", cell) else None
