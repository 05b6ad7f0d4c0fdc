"""`pack`: one zip to hand in, with the sources, a printable test document and a program for each part."""

import ast
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course.given import digest, is_the_kits
from autograder.course.layout import Course, load_course
from autograder.course.libraries import REQUIREMENTS
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.files import refuse_to_replace, write_atomically, zipped
from autograder.grading.pool import mark_in_worker
from autograder.intake import names
from autograder.intake.data import is_named
from autograder.intake.links import linked_files, links_in, markdown_in, targets_of
from autograder.intake.names import TEST_DOCUMENT, is_from_pack
from autograder.intake.own_disk import files_near, is_pack
from autograder.intake.own_folder import is_an_answer, own_submission
from autograder.intake.records import Submission, Work
from autograder.intake.submissions import read_submission
from autograder.intake.trees import ZIP_ERRORS
from autograder.intake.work import find_work, home_of
from autograder.marking.results import Result
from autograder.reports.feedback import document_page
from autograder.source.file import CODING, Note, Source
from autograder.words import all_of, same_start, some_of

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
    result = _with_notes(result, _parts_left_out(loaded, name))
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


def _parts_left_out(course: Course, name: str) -> list[Note]:
    whole = course.handed_in_as(name)
    others = [part for part in course.assignment(whole).parts if part not in course.assignment(name).parts]
    text = f"This zip lacks {all_of(others)}. To hand in all of {whole}, run `autograder pack {whole}`."
    return [Note(text=text)] if others else []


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
    if starts_itself(main.code, part.rubric.entry):
        start = f"runpy.run_module({part.name!r}, run_name='__main__', alter_sys=True)"
    else:
        start = f"importlib.import_module({part.name!r}).{part.rubric.entry}()"
    launcher = _LAUNCHER.format(start)
    return b"#!/usr/bin/env python3\n" + zipped(files | {"__main__.py": launcher.encode()})


def starts_itself(code: str, entry: str) -> bool:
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


@dataclass(frozen=True)
class PartContents:
    part: Part
    # The keys are the files' paths in the submission.
    files: dict[str, bytes]
    # The work runs in this folder, which ends with a slash.
    home: str
    # Each link that will lead nowhere in the zip has a note, under the path that the link names.
    broken_links: dict[str, Note]


def contents_of(part: Part, work: Work, submission: Submission, result: Result) -> PartContents:
    """Collect the source, the data that it names, the answers, and whatever those link to, byte for byte."""
    files = _sources(part, work)
    shown = [exhibit.file for item in result.items if item.part == part.name for exhibit in item.exhibits]
    # An item shows only so many of its files, and each of the others is wanted all the same.
    answers = [path for path in work.handed_in if is_an_answer(path, part) and not is_from_pack(path)]
    wanted = [
        path for path in dict.fromkeys([*files, *work.used, *shown, *answers]) if path in work.handed_in
    ]
    home = home_of(work.main.file, part.modules[part.name]) if work.main else _common_folder(wanted)
    broken_links: dict[str, Note] = {}
    # The list grows on the way, since a linked page can have pictures of its own.
    for path in wanted:
        if path not in files and _is_given(path, home, part, work):
            continue
        files[path] = work.handed_in[path]
        if markdown := markdown_in(path, files[path]):
            linked = linked_files(markdown, path, work.handed_in)
            wanted += [file for file in linked if file not in wanted and not _is_the_kits(file, home, part)]
            broken_links |= _broken_links(markdown, path, part, work, submission)
    return PartContents(part, files, home, broken_links)


def by_name_in_zip(contents: list[PartContents]) -> dict[str, bytes]:
    """Give the files by their names in the zip.

    They go at the top level, unless two parts have different files of one name.
    """
    placed = [(one.part.name, name, data) for one in contents for name, data in _from_home(one).items()]
    flat = {name: data for _, name, data in placed}
    if all(flat[name] == data for _, name, data in placed):
        return flat
    return {f"{part}/{name}": data for part, name, data in placed}


def unused_files(course: Course, submission: Submission, contents: list[PartContents]) -> list[str]:
    """List what lies in the work's folder and is not packed, apart from what came with the handout."""
    if submission.folder is None:
        return []
    base = Path(submission.folder)
    packed = {base / path for one in contents for path in one.files}
    # These have notes of their own, with the reason.
    explained = {base / path for path in submission.checksums if path not in submission.data}
    explained |= {base / path for one in contents for path in one.broken_links}
    unused = []
    for one in contents:
        home = base / one.home
        for file in files_near(home):
            name = file.relative_to(home).as_posix()
            came_with_it = name in one.part.given_sizes or _is_the_kits(name, "", one.part)
            if home in (course.root, course.root / "notebooks"):
                came_with_it |= file.suffix in (".ipynb", ".whl") or "walkthrough" in file.parts
                came_with_it |= name == REQUIREMENTS
            if not (file in packed or file in explained or came_with_it or is_pack(file)):
                unused.append(name)
    return list(dict.fromkeys(unused))


def named_zips(unused: list[str], works: Iterable[Work]) -> list[Note]:
    """Give a note for each unpacked zip that the code names.

    The grader opens a zip as it does a folder, so code would never find one.
    """
    sources = [source for work in works for source in (work.main, *work.helpers.values()) if source]
    return [
        Note(
            text=f"{file} is not packed: a zip cannot be data. Unpack it, and use the files in it.", file=file
        )
        for file in unused
        if names.suffix(file) == "zip" and any(is_named(names.base(file), source.text) for source in sources)
    ]


def _sources(part: Part, work: Work) -> dict[str, bytes]:
    sources = [source for source in (work.main, work.tests, *work.helpers.values()) if source]
    # A file that a notebook's cell writes has no bytes of its own.
    files = {source.file: work.handed_in.get(source.file, source.text.encode()) for source in sources}
    return _without_written(files, work.main.file, work) if part.is_notebook and work.main else files


def _without_written(files: dict[str, bytes], notebook: str, work: Work) -> dict[str, bytes]:
    """Leave out the files that the notebook writes, since it writes them again.

    The notebook may add to a file beside it, so such a file is handed in.
    """
    kept = {}
    for path, data in files.items():
        beside = notebook.removesuffix(names.base(notebook)) + path.removeprefix(f"{notebook}/")
        if not path.startswith(f"{notebook}/"):
            kept[path] = data
        elif beside in work.handed_in:
            kept[beside] = work.handed_in[beside]
    return kept


def _is_given(path: str, home: str, part: Part, work: Work) -> bool:
    """Say whether the course gave this file, which is then not sent back.

    In a checkout the student's files would pass for given, so there no file counts as given.
    """
    if part.secret.exists() or (name := path.removeprefix(home)) not in part.given_digests:
        return False
    return digest(work.handed_in[path]) == part.given_digests[name]


def _is_the_kits(path: str, home: str, part: Part) -> bool:
    """Say whether the file is the kit's, such as the task's README.md.

    One in a folder of the student's own is the student's.
    """
    name = path.removeprefix(home)
    return is_the_kits(name) and (part.public / name).exists()


def _broken_links(
    markdown: str, document: str, part: Part, work: Work, submission: Submission
) -> dict[str, Note]:
    """Give a note for each link that will lead nowhere in the zip.

    The course's own links, as in the cells of its notebook, are not the student's to mend.
    """
    the_courses = links_in("\n\n".join(cell.source for cell in part.stub_cells if cell.kind == "markdown"))
    notes = {}
    for link in links_in(markdown):
        # A file that is known and was not read has its own note, with the reason.
        known = targets_of(link, document, [*work.handed_in, *submission.checksums])
        if known or link in the_courses or is_the_kits(link):
            continue
        if names.suffix(link) == "zip" or not names.suffix(link):
            advice = "Link to each file that you need from it."
        else:
            advice = f"Put it in the folder that holds {names.base(document)}, and pack again."
        text = f"{document} links to {link}, which is not in the zip. {advice}"
        notes[posixpath.join(posixpath.dirname(document), link)] = Note(text=text, file=document)
    return notes


def _from_home(contents: PartContents) -> dict[str, bytes]:
    """Give the files by their paths from the work's folder.

    Files from outside that folder join it as they lie, so that links among them still work.
    """
    home, files = contents.home, contents.files
    elsewhere = _common_folder(path for path in files if not path.startswith(home))
    moved = {path.removeprefix(home if path.startswith(home) else elsewhere): files[path] for path in files}
    return moved if len(moved) == len(files) else files


def _common_folder(paths: Iterable[str]) -> str:
    """Give the folder that holds all the paths, with its slash, or "" if there is none."""
    paths = list(paths)
    folder = posixpath.dirname(min(paths, default="")[: same_start(*paths)])
    return f"{folder}/" if folder else ""


def write_pack(path: Path, name: str, packed: dict[str, bytes], added: dict[str, bytes]) -> None:
    """Replace the zip that `pack` made before, without losing what the student has put into it since.

    The zip's comment lists a checksum for each file that `pack` wrote. Any other file is the student's
    addition.
    """
    refuse_to_replace(path, "pack", name)
    checksums = " ".join(_checksum(file, data) for file, data in packed.items())
    write_atomically(path, zipped(packed | added, f"Deckmark pack {name}, format 2\n{checksums}".encode()))


def added_to(path: Path, packed: dict[str, bytes]) -> dict[str, bytes]:
    """Give what the zip at `path` holds that `pack` did not put there, and that `packed` lacks."""
    if not path.is_file():
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            checksums = archive.comment.decode(errors="replace").partition("\n")[2].split()
            held = {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}
    except ZIP_ERRORS:
        raise UserError(f"{path} cannot be read. Move it away, and pack again.") from None
    added = {
        file: data
        for file, data in held.items()
        if _checksum(file, data) not in checksums and not any(map(names.is_litter, file.split("/")))
    }
    # With no checksums, a file that differs cannot be told from the last pack's own version of it.
    changed = [file for file, data in added.items() if packed.get(file, data) != data] if checksums else []
    if changed:
        raise UserError(
            f"You put your own version of {some_of(changed)} into {path}, and packing would replace it. "
            "Copy out what you want to keep, delete the zip, and pack again."
        )
    return {file: data for file, data in added.items() if file not in packed}


def _checksum(file: str, data: bytes) -> str:
    return f"{zlib.crc32(data, zlib.crc32(file.encode())):08x}"
