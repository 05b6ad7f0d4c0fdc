"""Which of a student's files go into their zip, under which names, and which are left out."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.course.given import digest, is_the_kits
from autograder.course.layout import Course
from autograder.course.part import Part
from autograder.intake import names
from autograder.intake.data import is_named
from autograder.intake.links import linked_files, links_in, markdown_in, targets_of
from autograder.intake.names import is_from_pack
from autograder.intake.own_disk import files_near, is_pack
from autograder.intake.own_folder import is_an_answer
from autograder.intake.records import Submission, Work
from autograder.intake.work import home_of
from autograder.marking.results import Result
from autograder.source.file import Note
from autograder.words import same_start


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
