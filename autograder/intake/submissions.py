"""Opening one student's work, or a whole class."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import Part
from autograder.errors import UserError
from autograder.intake import folders, lms, names
from autograder.intake.gathering import MAX_BYTES, Gathered
from autograder.intake.lms import Upload
from autograder.intake.records import Student, Submission
from autograder.intake.trees import Node, Unreadable, disk_node, open_zip, read_whole, zip_nodes
from autograder.python.source import Note

MAX_CLASS_ENTRIES = 500_000
MAX_WRAPPERS = 3
RECEIPT = "it is the LMS's receipt"


@dataclass(frozen=True, slots=True)
class Entry:
    """A submission whose files are read only when asked for, while the class is open."""

    about: Submission
    nodes: list[Node]

    def read(self) -> Submission:
        """What cannot be read becomes a note for staff, never an exception."""
        nodes = self.nodes
        # Paths start inside the student's folder. If that cannot be opened, gathering says so.
        if len(nodes) == 1 and nodes[0].children:
            with suppress(Unreadable):
                nodes = nodes[0].children()
        found = Gathered(nodes)
        notes = (*self.about.notes, *found.notes)
        return replace(
            self.about,
            files=found.files,
            data=found.data,
            skipped=tuple(found.skipped),
            checksums=found.checksums,
            notes=notes,
        )


@dataclass(frozen=True)
class Cohort:
    # An LMS in lower case, "folders" or "single".
    layout: str
    entries: list[Entry]
    # What belongs to no student's graded attempt, with the reason.
    skipped: list[tuple[str, str]]


def read_submission(path: Path | str) -> Submission:
    """One student's file, folder or zip."""
    return _single(_root(Path(path))).read()


@contextmanager
def open_class(path: Path | str, parts: Sequence[Part]) -> Iterator[Cohort]:
    """A folder or zip of everyone's work, in any layout that is known, or one student's work."""
    root = _root(Path(path))
    with ExitStack() as stack:
        try:
            nodes = root.children() if root.children else None
            if names.suffix(root.name) == "zip" and root.read:
                archive = stack.enter_context(open_zip(Path(path)))
                if len(archive.infolist()) > MAX_CLASS_ENTRIES:
                    raise Unreadable(f"it holds more than {MAX_CLASS_ENTRIES:,} entries")
                nodes = zip_nodes(archive)
        except Unreadable as why:
            raise UserError(
                f"{path} cannot be read, because {why}. Check it, or download it again."
            ) from None
        if nodes is None and names.suffix(root.name) in ("csv", "tsv", "xls", "xlsx"):
            raise UserError(f"{path} is a table, not students' work. Give the LMS's zip of the submissions.")
        found = None if nodes is None else _find_class(nodes, parts, zipped=not root.children)
        if found and not found.entries:
            raise UserError(
                f"{path} holds no submissions. Give an LMS zip, or a folder with one folder each."
            )
        yield found or Cohort("single", [_single(root)], [])


def _root(path: Path) -> Node:
    try:
        path.stat()
    except FileNotFoundError:
        raise UserError(f"There is no file or folder at {path}. Check the path.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    return disk_node(path)


def _single(root: Node) -> Entry:
    name = root.name if root.children else names.stem(root.name)
    return Entry(Submission(student=Student(id=name, layout="single")), [root])


def _find_class(nodes: list[Node], parts: Sequence[Part], zipped: bool, depth: int = 0) -> Cohort | None:
    """None if this is one student's work."""
    shown = [node for node in nodes if not names.is_litter(node.name)]
    if known := lms.recognise(shown):
        return _sort_out(*known, nodes)
    if folders.is_one_student(shown, parts, zipped):
        return None
    uploads = folders.students_in(shown, parts)
    if len(uploads) == 1 and (only := uploads[0].node) and depth < MAX_WRAPPERS:
        if wrapped := _unwrap(only, parts, zipped, depth):
            beside = _sort_out("", uploads, nodes).skipped
            inside = [(f"{only.name}/{path}", why) for path, why in wrapped.skipped]
            return Cohort(wrapped.layout, wrapped.entries, beside + inside)
        if zipped and not depth and not only.children:
            return None
    return _sort_out("folders", uploads, nodes)


def _unwrap(only: Node, parts: Sequence[Part], zipped: bool, depth: int) -> Cohort | None:
    """The class inside a lone folder or zip, unless that is just a class of one."""
    try:
        if not only.children and names.suffix(only.name) != "zip":
            return None
        nodes = only.children() if only.children else zip_nodes(open_zip(read_whole(only, MAX_BYTES)))
    except Unreadable:
        return None
    found = _find_class(nodes, parts, zipped, depth + 1)
    if not found or found.layout != "folders":
        return found
    shown = [node for node in nodes if not names.is_litter(node.name)]
    several = folders.count_students(shown, parts) > 1 or (len(found.entries) > (2 if zipped else 9))
    return found if several or (len(shown) == 1 and len(found.entries) > 1) else None


def _sort_out(layout: str, uploads: list[Upload], nodes: list[Node]) -> Cohort:
    claimed = {upload.path for upload in uploads}
    skipped = [(node.name, _why_skipped(node, layout)) for node in nodes if node.name not in claimed]
    students: dict[str, dict[str, list[Upload]]] = {}
    for upload in uploads:
        students.setdefault(upload.about.student.id, {}).setdefault(upload.attempt, []).append(upload)
    entries = []
    for student in sorted(students):
        attempts = list(students[student].values())
        *earlier, latest = sorted(attempts, key=_order) if attempts[1:] else attempts
        entries.append(_entry(layout, latest, earlier))
        for attempt in earlier:
            skipped += [(upload.path, f"another attempt by {student} is graded") for upload in attempt]
        skipped += [(upload.path, RECEIPT) for upload in latest if not upload.node]
    return Cohort(layout, entries, sorted(skipped))


def _why_skipped(node: Node, layout: str) -> str:
    if names.is_litter(node.name):
        return names.WHY_LITTER
    if node.name in ("index.html", lms.GRADESCOPE_METADATA) and layout in ("brightspace", "gradescope"):
        return "it is the LMS's list of submissions"
    return node.refused or "its name does not say whose work it is"


def _order(attempt: list[Upload]) -> tuple[bool, bool, datetime, str]:
    """The attempt to grade sorts last: the latest one that has code, or failing that any file."""
    time, files = attempt[0].about.submitted or datetime.min, _file_names(attempt)
    code = any(re.search(r"(?i)\.(?:py|ipynb|zip)|^[^.]*$", name) for name in files)
    return code, bool(files), time.replace(tzinfo=time.tzinfo or UTC), attempt[0].attempt


def _entry(layout: str, latest: list[Upload], earlier: list[list[Upload]]) -> Entry:
    student = replace(latest[0].about.student, layout=layout)
    about = replace(
        latest[0].about, student=student, marked_late=any(upload.about.marked_late for upload in latest)
    )
    if others := [upload for attempt in earlier for upload in attempt if upload.node]:
        text = f"There are {len(earlier) + 1} attempts, and the latest with code is graded."
        if any(upload.about.student.name not in ("", student.name) for upload in others) and student.name:
            doubt = "They carry different names, so two students may share this id."
        elif not all(upload.about.submitted for upload in [*latest, *others]):
            doubt = "Their times cannot be read, so it may be the wrong one."
        else:
            held = {names.plain(name) for name in _file_names(latest)}
            lacks = sorted({name for name in _file_names(others) if names.plain(name) not in held})
            doubt = f"Only another one has {', '.join(lacks[:5])}." if lacks else ""
        note = Note(text=f"{text} {doubt}".strip(), review=bool(doubt))
        about = replace(about, notes=(note,), resubmitted=True)
    elif not any(upload.node for upload in latest):
        text = "The attempt has no files. An answer that was typed into the LMS is not graded."
        about = replace(about, notes=(Note(text=text, review=True),))
    return Entry(about, [upload.node for upload in latest if upload.node])


def _file_names(uploads: list[Upload]) -> list[str]:
    nodes = [upload.node for upload in uploads if upload.node]
    return [each.name for node in nodes for each in (folders.visible(node) if node.children else [node])]
