"""`pack`: one zip to hand in, with the sources, a printable test document and a program for each part."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course.layout import Course, load_course
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.files import refuse_to_replace, zipped
from autograder.grading.pool import mark_in_worker
from autograder.intake.names import TEST_DOCUMENT
from autograder.intake.own_folder import own_submission
from autograder.intake.records import Submission, Work
from autograder.intake.submissions import read_submission
from autograder.intake.work import find_work
from autograder.marking.results import Result
from autograder.reports.feedback import document_page
from autograder.source.file import CODING, Note, Source
from autograder.student.contents import by_name_in_zip, contents_of, named_zips, unused_files
from autograder.student.earlier_zip import added_to, write_pack

_LAUNCHER = """\
import importlib
import runpy

try:
    {}
except (KeyboardInterrupt, EOFError):
    print()
"""


@dataclass(frozen=True)
class Pack:
    path: Path
    files: tuple[str, ...]
    # The assignment asks for these files, but they were not found.
    missing: tuple[str, ...]
    # `check` says this of the packed work. Its notes name each file that is needed and could not be packed.
    result: Result
    # The work neither uses nor links to these files in its folder, so they are not packed.
    unused: tuple[str, ...] = ()


def pack(
    name: str,
    path: Path | str | None = None,
    *,
    course: Path | str | None = None,
    out: Path | str | None = None,
) -> Pack:
    """Pack the work at `path`, finished or not, into `out`: by default NAME-handin.zip in this folder."""
    loaded = load_course(course)
    return pack_with(partial(mark_in_worker, loaded, name, public=True), loaded, name, path, out)


def pack_with(
    check: Callable[[Submission], Result],
    loaded: Course,
    name: str,
    path: Path | str | None,
    out: Path | str | None,
) -> Pack:
    target = Path(out or ".")
    if target.is_dir():
        target /= f"{name}-handin.zip"
    submission = own_submission(loaded, name, path)
    refuse_to_replace(target, "pack", name)
    works = [(part, find_work(submission, part)) for part in loaded.parts(name)]
    missing = tuple(file for part, work in works for file in _missing(part, work))
    if not any(work.main or not part.has_code for part, work in works):
        reasons = [note.text for note in works[0][1].notes]
        raise UserError(
            " ".join([f"There is no {missing[0]} to pack.", *reasons, "Give the path of your work."])
        )
    result = check(submission)
    contents = [contents_of(part, work, submission, result) for part, work in works]
    unused = unused_files(loaded, submission, contents)
    zips = named_zips(unused, [work for _, work in works])
    result = _with_notes(result, [*(note for one in contents for note in one.broken_links.values()), *zips])
    files = by_name_in_zip(contents)
    files[TEST_DOCUMENT] = document_page(result, loaded.settings.title).encode()
    for part, work in works:
        if work.main and part.rubric.entry:
            files[f"{part.name}.pyz"] = _program(part, work.main, work.helpers)
    added = added_to(target, files)
    write_pack(target, name, files, added)
    if added:
        text = f"Kept from the earlier zip: {', '.join(added)}. To pack without that, delete the zip first."
        result = _with_notes(result, [Note(text=text)])
    result = _with_notes(result, _past_limits(target, loaded.parts(name)))
    unused = [file for file in unused if file not in added and all(file != note.file for note in zips)]
    return Pack(target, (*files, *added), missing, result, tuple(unused))


def _with_notes(result: Result, notes: list[Note]) -> Result:
    return replace(result, notes=tuple(dict.fromkeys([*result.notes, *notes])))


def _missing(part: Part, work: Work) -> list[str]:
    missing = []
    if part.has_code and not work.main:
        missing.append(part.stub.name)
    if part.items_of("tests") and not work.tests:
        missing.append(part.test_stub.name)
    return missing


def _past_limits(path: Path, parts: list[Part]) -> list[Note]:
    """Give the notes that the grader will make on reading the zip.

    With what `pack` made and the student added, the zip may pass a limit that the work did not.
    """
    notes = read_submission(path, parts).notes
    return [replace(note, text=f"The grader will say: {note.text}") for note in notes]


def _program(part: Part, main: Source, helpers: dict[str, Source]) -> bytes:
    """Make a zipapp. It holds the code as it is graded, so a syntax error stops only its own function."""
    files = {name: data for name, data in part.given_files.items() if name.endswith(".py")}
    for module, source in (helpers | {part.name: main}).items():
        ending = "/__init__.py" if PurePosixPath(source.file).name == "__init__.py" else ".py"
        files[module.replace(".", "/") + ending] = CODING.sub(r"\1utf-8", source.code).encode()
    if _starts_itself(main.code, part.rubric.entry):
        start = f"runpy.run_module({part.name!r}, run_name='__main__', alter_sys=True)"
    else:
        start = f"importlib.import_module({part.name!r}).{part.rubric.entry}()"
    launcher = _LAUNCHER.format(start)
    return b"#!/usr/bin/env python3\n" + zipped(files | {"__main__.py": launcher.encode()})


def _starts_itself(code: str, entry: str) -> bool:
    """Say whether running the file calls `entry`, directly or through other functions.

    The launcher must not run `entry` twice.
    """
    body = ast.parse(code).body
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    reached = [node for node in body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
    for statement in reached:
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                if node.func.id == entry:
                    return True
                if node.func.id in functions:
                    reached.append(functions.pop(node.func.id))
    return False
