"""Finding a student's own work, without straying into the solutions or the rest of their disk."""

import dataclasses
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from os.path import commonpath
from pathlib import Path

from msgspec.structs import replace

from autograder.course.given import digest, is_the_kits
from autograder.course.layout import SETTINGS, Course, bundled_root
from autograder.course.libraries import REQUIREMENTS
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.files import text_of
from autograder.intake.data import is_named
from autograder.intake.links import linked_files, markdown_in
from autograder.intake.names import is_litter, plain
from autograder.intake.own_disk import NOT_THEIRS, files_near, own_tree
from autograder.intake.records import Student, Submission
from autograder.intake.submissions import Entry, read_submission, single_entry
from autograder.intake.trees import disk_node
from autograder.intake.work import find_work
from autograder.source.file import Note
from autograder.source.imports import imported_modules
from autograder.source.notebook import read_notebook

_CODE = (".py", ".py.txt", ".ipynb")
_RUN = re.compile(r"%run +(?:-i +)?(\w+\.(?:py|ipynb))")


def own_submission(course: Course, name: str, path: Path | str | None = None) -> Submission:
    """Read the work at `path`. By default, each part's work is in the first of its `_copies`."""
    parts = course.parts(name)
    if path is None:
        return _nearby(course, parts)
    given = _located(course, Path(path).expanduser())
    for root in (given, *given.parents[:2]):
        ours = [root, root / "coursework", *(root / "coursework" / part.name for part in parts)]
        if (root / SETTINGS).is_file() and given in ours:
            files = [file for part in parts for file in _work_in(root / "coursework" / part.name, part)]
            return _read(root, files, parts)
    if given.is_file() and given.suffix.lower() in (".py", ".ipynb"):
        tests = [given.with_name(file) for file in ("conftest.py", *(part.test_stub.name for part in parts))]
        # The file that was named wins over one beside it that has the part's own name.
        rivals = {part.name for part in parts if part.test_stub.name != given.name}
        beside = [file for part in parts for file in _asked_for(given.parent, part)]
        base = course.root if given.is_relative_to(course.root) else given.parent
        found = _read(base, [given, *filter(Path.is_file, tests), *beside], parts, leave=rivals)
        return replace(found, notes=(*found.notes, *_not_the_usual(course, parts, given)))
    if given.is_file() and given.suffix.lower() != ".zip" and not any(part.has_code for part in parts):
        return _read(given.parent, [given], parts)
    return _whole(given, parts)


def _places(course: Course) -> list[Path]:
    """Give the folders that a path may start from.

    A lesson runs in notebooks/, but must read the same files as a command does.
    """
    here, lessons = Path.cwd().resolve(), course.root / "notebooks"
    if not here.is_relative_to(course.root):
        return [here]
    return list(dict.fromkeys([course.root if here == lessons else here, course.root, lessons]))


def _located(course: Course, path: Path) -> Path:
    for place in _places(course):
        if (place / path).is_file():
            # What goes with a linked file lies beside the link.
            return (place / path).parent.resolve() / path.name
        if (place / path).exists():
            return (place / path).resolve()
    raise UserError(f"{path} does not exist. Give the path of your file, folder or zip.")


def _copies(course: Course, part: Part) -> list[Path]:
    """Give the folders that hold the part's file. An untouched stub counts only if there is no other."""
    places = _places(course)
    places.insert(max(len(places) - 1, 1), part.public)
    held = [place for place in dict.fromkeys(places) if _is_in(place, part)]
    if len(held) < 2 or not places[0].is_relative_to(course.root):
        return held[:1]
    stub = digest(part.given(part.stub).encode())
    return [place for place in held if _digest_in(place, part) != stub] or held[:1]


def _digest_in(folder: Path, part: Part) -> str:
    file = folder / part.modules[part.name]
    return digest(file.read_bytes()) if file.is_file() else ""


def _shown(course: Course, folder: Path, part: Part) -> str:
    file = folder / part.modules[part.name]
    return (file.relative_to(course.root) if file.is_relative_to(course.root) else file).as_posix()


def _not_the_usual(course: Course, parts: list[Part], given: Path) -> list[Note]:
    """Warn a student who may check one file and hand in another. Staff have other reasons to name a file."""
    named = [part for part in parts if len(parts) == 1 or part.name.lower() in plain(given.name)]
    return [
        Note(text=f"Unless they are given this path too, check and pack read {_shown(course, usual, part)}.")
        for part in named
        if not part.secret.exists() and given.name != part.test_stub.name
        for usual in _copies(course, part)[:1]
        if _digest_in(usual, part) != digest(given.read_bytes())
    ]


def _whole(path: Path, parts: list[Part]) -> Submission:
    """Read a folder or zip. An earlier pack in a folder is out of date, unless there is no work beside it."""
    if not path.is_dir():
        return read_submission(path, parts)
    found = single_entry(own_tree(path), parts).read()
    if found.files or any(is_an_answer(file, part) for file in found.data for part in parts):
        return replace(found, folder=str(path))
    return read_submission(path, parts)


def _nearby(course: Course, parts: list[Part]) -> Submission:
    here = Path.cwd().resolve()
    if not here.is_relative_to(course.root):
        away = [part for part in parts if not _is_in(here, part)]
        found = _read(here, [file for part in parts for file in _work_in(here, part)], parts)
        if not away or any(find_work(found, part).main for part in parts):
            return found
        if course.root == bundled_root():
            raise UserError(
                f"There is no {away[0].stub.name} in this folder. "
                "Change to the folder that holds your work, or add its path to the command."
            )
    copies = [(part, _copies(course, part) or [part.public]) for part in parts]
    files: list[Path] = []
    unread: list[Path] = []
    for part, folders in copies:
        usual = _work_in(folders[0], part)
        notebooks = _own_notebooks(course, part, usual)
        # A notebook may be only for trying things out, so it never displaces work in the usual file.
        if notebooks and not find_work(_read(course.root, usual, [part]), part).is_begun:
            files += [*usual, *notebooks]
        else:
            files += usual
            unread += notebooks
    found = _read(Path(commonpath([course.root, *(file.parent for file in files)])), files, parts)
    names = [
        _shown(course, other, part)
        for part, (first, *others) in copies
        for other in others
        if _digest_in(other, part) != _digest_in(first, part)
    ]
    names += [file.name for file in unread if file not in files]
    notes = [
        Note(text=f"{name} has different work in it, and is not read. Keep one copy.")
        for name in dict.fromkeys(names)
    ]
    return replace(found, notes=(*found.notes, *notes))


def _own_notebooks(course: Course, part: Part, usual: list[Path]) -> list[Path]:
    """Give the other notebooks at the top of a handout that have work for this part, under any name."""
    notebooks = [
        file for file in _code_in(course.root) if file.suffix.lower() == ".ipynb" and file not in usual
    ]
    # A whole program has no names by which to tell it from any other notebook.
    if not (part.is_notebook or part.owned_in(part.name)):
        notebooks = [file for file in notebooks if part.name.lower() in plain(file.name)]
    return [file for file in notebooks if find_work(read_submission(file), part).is_begun]


def _is_in(folder: Path, part: Part) -> bool:
    if not part.has_code:
        return bool(_asked_for(folder, part))
    # A notebook that is named after a module is its lesson.
    held = {plain(file.name) for file in _code_in(folder) if part.is_notebook or file.suffix != ".ipynb"}
    return part.name.lower() in held or (folder / part.modules[part.name]).is_file()


def _work_in(folder: Path, part: Part) -> list[Path]:
    return [*_code_in(folder), *_asked_for(folder, part)]


def _asked_for(folder: Path, part: Part) -> list[Path]:
    """Give the further modules, and the files that a person is to mark."""
    modules = [folder / file for file in part.modules.values() if file != part.stub.name or "/" in file]
    near = files_near(folder) if any(item.answer for item in part.items) else ()
    # The handout's own list of libraries is nobody's answer, though it fits a pattern such as "*.txt".
    libraries = part.public.parents[1] / REQUIREMENTS
    paths = [file.relative_to(folder).as_posix() for file in near if file != libraries]
    answers = [folder / path for path in paths if is_an_answer(path, part) and not is_the_kits(path)]
    return [*filter(Path.is_file, modules), *answers]


def is_an_answer(path: str, part: Part) -> bool:
    """Say whether an item that a person marks asks for this file."""
    patterns = [pattern.lower() for item in part.items for pattern in item.answer]
    return any(fnmatchcase(f"/{path.lower()}", f"*/{pattern}") for pattern in patterns)


def _is_data(file: Path) -> bool:
    return file.suffix.lower() not in (".py", ".ipynb", ".zip") and not is_the_kits(file.name)


def _code_in(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [file for file in files if file.name.lower().endswith(_CODE) and file.is_file()]


def _read(base: Path, files: list[Path], parts: list[Part], leave: set[str] | None = None) -> Submission:
    """Read `files` and all that they bring along together, so that the limits are those of `grade`."""
    queue = [(file, file.parent) for file in files if not is_litter(file.name)]
    found: dict[Path, None] = {}
    for file, folder in queue:
        if file not in found:
            found[file] = None
            queue += [(other, folder) for other in _brought_by(file, folder, leave or set())]
    nodes = []
    for file in found:
        node = disk_node(file)
        path = file.parent.relative_to(base) / node.name
        nodes.append(dataclasses.replace(node, name=path.as_posix()))
    return Entry(Submission(student=Student(id=base.name), folder=str(base)), nodes, parts).read()


def _brought_by(file: Path, folder: Path, leave: set[str]) -> list[Path]:
    """Give the modules in `folder` that the file imports or runs, the data it names, and what it links to."""
    if not file.name.lower().endswith((*_CODE, ".md", ".markdown")):
        return []
    read = read_submission(file)
    contents = b"".join((read.files | read.data).values())
    markdown = markdown_in(file.name, contents)
    code = _code_of(file, contents) if read.files else ""
    words = {name.rpartition(".")[2][:100] for name in imported_modules(code)}
    modules = [
        module
        for word in sorted(words - NOT_THEIRS - leave)
        for module in (folder / f"{word}.py", *sorted((folder / word).glob("**/*.py")))
        if module.is_file()
    ]
    near = {path.relative_to(folder).as_posix(): path for path in files_near(folder, code + markdown)}
    data = [path for name, path in near.items() if code and _is_data(path) and is_named(name, code)]
    rivals = {f"{name}.{kind}" for name in leave for kind in ("py", "ipynb")}
    linked = [
        near[name]
        for name in linked_files(markdown, file.relative_to(folder).as_posix(), near)
        if not (is_the_kits(name) or name in rivals or name.lower().endswith(".zip"))
    ]
    run = [near[name] for name in _RUN.findall(code) if name in near and name not in rivals]
    return [*modules, *run, *data, *linked]


def _code_of(file: Path, contents: bytes) -> str:
    """Give the file's code. A notebook's outputs are left out: they can be huge and name nothing it needs."""
    text = text_of(contents)
    if file.suffix.lower() == ".ipynb":
        with suppress(ValueError):
            return "\n".join(cell.source for cell in read_notebook(text) if cell.kind == "code")
    return text
