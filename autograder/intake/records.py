"""What intake hands to the later stages."""

from datetime import datetime

from msgspec import Struct, field

from autograder.python.source import Note, Source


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
    # Each file or folder that is not in `files`, with the reason.
    skipped: tuple[tuple[str, str], ...] = ()
    notes: tuple[Note, ...] = ()
    # From the LMS. Naive where it gives no zone.
    submitted: datetime | None = None
    # The LMS says that it is late, but not how late.
    marked_late: bool = False
    # The download also holds an earlier attempt with files.
    resubmitted: bool = False
    # The ids of everyone who handed this in together, where the LMS lists them. Each has a submission.
    group: tuple[str, ...] = ()


class Work(Struct, frozen=True, kw_only=True):
    """What a submission holds for one part."""

    main: Source | None = None
    tests: Source | None = None
    # The student's own modules that `main` or `tests` import, and a conftest, by module name.
    helpers: dict[str, Source] = {}
    # Modules of theirs that were passed over, because a library has that name.
    shadowed: tuple[str, ...] = ()
    # Every file that they handed in or were given, without its folder. The sandbox has none of them.
    file_names: frozenset[str] = frozenset()
    notes: tuple[Note, ...] = ()
