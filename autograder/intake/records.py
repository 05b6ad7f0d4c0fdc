"""What intake hands to the later stages."""

from datetime import datetime

from msgspec import Struct, field

from autograder.source.file import Note, Source
from autograder.source.notebook import Cell


class Student(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str = field(name="student")
    name: str = ""
    # Other ids of theirs, from the LMS or a roster, such as an e-mail address.
    aliases: tuple[str, ...] = ()
    # How their work came: "canvas", "folders" and so on.
    layout: str = ""


class Submission(Struct, frozen=True, kw_only=True):
    """One student's files, with archives opened and litter left out."""

    student: Student = Student(id="")
    # Whatever could be Python, by relative path with forward slashes. A zip counts as a folder.
    files: dict[str, bytes] = {}
    # The other files that could be read, such as tables and pictures. They are in `skipped` too.
    data: dict[str, bytes] = {}
    # Each file or folder that is not in `files`, with the reason.
    skipped: tuple[tuple[str, str], ...] = ()
    # By path, for the files that could not be read, such as a PDF over the limit, and for large data.
    checksums: dict[str, str] = {}
    notes: tuple[Note, ...] = ()
    # From the LMS. Naive where it gives no zone.
    submitted: datetime | None = None
    # The LMS says that it is late, but not how late.
    marked_late: bool = False
    # The download also holds an earlier attempt with files.
    resubmitted: bool = False
    # The ids of everyone who handed this in together, where the LMS lists them. Each has a submission.
    group: tuple[str, ...] = ()
    # For `check` and `pack`: the folder on the student's own disk that the paths start from.
    folder: str | None = None


class Work(Struct, frozen=True, kw_only=True):
    """What a submission holds for one part."""

    main: Source | None = None
    tests: Source | None = None
    # The student's own modules that the rubric lists or their files import, and a conftest, by module name.
    helpers: dict[str, Source] = {}
    # Modules of theirs that were passed over, because a library has that name.
    shadowed: tuple[str, ...] = ()
    # What is in the folder that the code runs in, by relative path: the course's files and the student's.
    files: dict[str, bytes] = {}
    # All that the student handed in, by path, for a person to look at.
    handed_in: dict[str, bytes] = {}
    # The cells, if `main` is from a notebook.
    cells: tuple[Cell, ...] = ()
    # In a part that is a notebook: by `grade_id`, the student's cells that stand for that cell.
    answers: dict[str, tuple[Cell, ...]] = {}
    # And the lines of `main` that each answer and test cell has become.
    lines: dict[str, range] = {}
    # The paths of the student's data files that are among `files`, and of their copies of given ones.
    used: tuple[str, ...] = ()
    # Why a loss may be the doing of how the work was read. Each holds from a line of `main` on.
    doubts: tuple[tuple[int, str], ...] = ()
    # Every file that they handed in or were given, without its folder.
    file_names: frozenset[str] = frozenset()
    notes: tuple[Note, ...] = ()
