"""`pack`: one zip to hand in, with the sources, a printable test document and a program for each part."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from autograder.course.given import digest
from autograder.course.layout import Course, Part, load_course
from autograder.errors import UserError
from autograder.files import refuse_to_replace, write_zip, zipped
from autograder.grading.pool import mark_in_worker
from autograder.intake.names import TEST_DOCUMENT, base
from autograder.intake.own_folder import own_submission
from autograder.intake.records import Submission, Work
from autograder.intake.work import find_work, home_of
from autograder.marking.results import Result
from autograder.python.source import CODING, Source
from autograder.reports.feedback import document_page
from autograder.words import same_start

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
    # Files that the assignment asks for and that were not found.
    missing: tuple[str, ...]
    # What `check` says of the packed work.
    result: Result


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
    files = _sources(works, result)
    files[TEST_DOCUMENT] = document_page(result, loaded.settings.title).encode()
    for part, work in works:
        if work.main and part.rubric.entry:
            files[f"{part.name}.pyz"] = _program(part, work.main, work.helpers)
    write_zip(target, files, "pack", name)
    return Pack(target, tuple(files), missing, result)


def _missing(part: Part, work: Work) -> list[str]:
    needs_tests = bool(part.items_of("tests"))
    return [part.stub.name] * (part.has_code and not work.main) + [part.test_stub.name] * (
        needs_tests and not work.tests
    )


def _sources(works: list[tuple[Part, Work]], result: Result) -> dict[str, bytes]:
    """The files byte for byte, at the top level, unless two parts have different files of one name."""
    placed = []
    for part, work in works:
        sources = [source for source in (work.main, work.tests, *work.helpers.values()) if source]
        # A file that a notebook's cell writes has no bytes of its own.
        files = {each.file: work.handed_in.get(each.file, each.text.encode()) for each in sources}
        if part.is_notebook and work.main:
            files = _without_written(files, work.main.file, work)
        shown = [each.file for item in result.items if item.part == part.name for each in item.exhibits]
        files |= {
            path: work.handed_in[path]
            for path in (*work.used, *shown)
            if path in work.handed_in and not _is_given(path, part, work)
        }
        home = (
            home_of(work.main.file, part.modules[part.name])
            if work.main
            else min(files, default="")[: same_start(*files)].rpartition("/")[0] + "/"
        )
        for path, data in files.items():
            placed.append((part.name, path.removeprefix(home) if path.startswith(home) else base(path), data))
    flat = {name: data for _, name, data in placed}
    if all(flat[name] == data for _, name, data in placed):
        return flat
    return {f"{part}/{name}": data for part, name, data in placed}


def _without_written(files: dict[str, bytes], notebook: str, work: Work) -> dict[str, bytes]:
    """The notebook writes its modules again. It may add to a file beside it, so that one is handed in."""
    kept = {}
    for path, data in files.items():
        beside = notebook.removesuffix(base(notebook)) + path.removeprefix(f"{notebook}/")
        if not path.startswith(f"{notebook}/"):
            kept[path] = data
        elif beside in work.handed_in:
            kept[beside] = work.handed_in[beside]
    return kept


def _is_given(path: str, part: Part, work: Work) -> bool:
    """What the course has is not sent back. In a checkout, though, the student's files pass for given."""
    return digest(work.handed_in[path]) in part.given_digests.values() and not part.secret.exists()


def _program(part: Part, main: Source, helpers: dict[str, Source]) -> bytes:
    """A zipapp. It holds the code as it is graded, so a syntax error stops only its own function."""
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
    """Whether running the file calls `entry`, itself or through other functions: it must not run twice."""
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
