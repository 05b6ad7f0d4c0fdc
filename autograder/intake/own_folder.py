"""Finding a student's own work, without straying into the solutions or the rest of their disk."""

from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from os.path import commonpath
from pathlib import Path

from msgspec.structs import replace

from autograder.course.given import digest, is_the_kits
from autograder.course.layout import SETTINGS, Course, Part, bundled_root
from autograder.errors import UserError
from autograder.files import stamp, text_of
from autograder.intake.data import is_named
from autograder.intake.gathering import MAX_FILES
from autograder.intake.names import is_litter, plain
from autograder.intake.records import Student, Submission
from autograder.intake.submissions import read_submission
from autograder.intake.work import find_work
from autograder.python.imports import imported_modules
from autograder.python.source import Note

_CODE = (".py", ".py.txt", ".ipynb")
_NEVER_HELPERS = {"autograder", "coursework", "solutions", "public"}


def own_submission(course: Course, name: str, path: Path | str | None = None) -> Submission:
    """The work at `path`. By default, each part's is in the first of its `_copies`."""
    parts = course.parts(name)
    if path is None:
        return _nearby(course, parts)
    given = _located(course, Path(path).expanduser())
    for root in (given, *given.parents[:2]):
        ours = [root, root / "coursework", *(root / "coursework" / part.name for part in parts)]
        if (root / SETTINGS).is_file() and given in ours:
            return _read(
                root, [file for part in parts for file in _work_in(root / "coursework" / part.name, part)]
            )
    if given.is_file() and given.suffix.lower() in (".py", ".ipynb"):
        tests = [given.with_name(file) for file in ("conftest.py", *(part.test_stub.name for part in parts))]
        # The file that was named wins over one beside it that has the part's own name.
        rivals = {part.name for part in parts if part.test_stub.name != given.name}
        beside = [file for part in parts for file in _asked_for(given.parent, part)]
        base = course.root if given.is_relative_to(course.root) else given.parent
        found = _read(base, [given, *filter(Path.is_file, tests), *beside], leave=rivals)
        return replace(found, notes=(*found.notes, *_not_the_usual(course, parts, given)))
    return _without_packs(read_submission(given), given)


def _places(course: Course) -> list[Path]:
    """Where a path starts from. A lesson runs in notebooks/, but must read what a command does."""
    here, lessons = Path.cwd().resolve(), course.root / "notebooks"
    if not here.is_relative_to(course.root):
        return [here]
    return list(dict.fromkeys([course.root if here == lessons else here, course.root, lessons]))


def _located(course: Course, path: Path) -> Path:
    for place in _places(course):
        if (place / path).exists():
            return (place / path).resolve()
    raise UserError(f"{path} does not exist. Give the path of your file, folder or zip.")


def _copies(course: Course, part: Part) -> list[Path]:
    """The folders that hold the part's file. An untouched stub counts only if there is no other."""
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
    """So that nobody checks one file and hands in another. Staff have other reasons to name a file."""
    named = [part for part in parts if len(parts) == 1 or part.name.lower() in plain(given.name)]
    return [
        Note(text=f"Unless they are given this path too, check and pack read {_shown(course, usual, part)}.")
        for part in named
        if not part.secret.exists() and given.name != part.test_stub.name
        for usual in _copies(course, part)[:1]
        if _digest_in(usual, part) != digest(given.read_bytes())
    ]


def _without_packs(submission: Submission, folder: Path) -> Submission:
    """An earlier pack that lies beside the work is out of date."""
    zips = {file.partition(".zip/")[0] + ".zip" for file in submission.files if ".zip/" in file}
    packs = tuple(f"{each}/" for each in zips if stamp(folder / each).startswith("Deckmark pack"))
    loose = {file: data for file, data in submission.files.items() if not file.startswith(packs)}
    return replace(submission, files=loose or submission.files)


def _nearby(course: Course, parts: list[Part]) -> Submission:
    here = Path.cwd().resolve()
    if not here.is_relative_to(course.root):
        away = [part for part in parts if not _is_in(here, part)]
        found = _read(here, [file for part in parts for file in _work_in(here, part)])
        if not away or any(find_work(found, part).main for part in parts):
            return found
        if course.root == bundled_root():
            raise UserError(
                f"There is no {away[0].stub.name} in this folder. "
                "Change to the folder that holds your work, or add its path to the command."
            )
    copies = [(part, _copies(course, part) or [part.public]) for part in parts]
    files = [file for part, folders in copies for file in _work_in(folders[0], part)]
    found = _read(Path(commonpath([course.root, *(file.parent for file in files)])), files)
    notes = [
        Note(text=f"{_shown(course, other, part)} has different work in it, and is not read. Keep one copy.")
        for part, (first, *others) in copies
        for other in others
        if _digest_in(other, part) != _digest_in(first, part)
    ]
    return replace(found, notes=(*found.notes, *notes))


def _is_in(folder: Path, part: Part) -> bool:
    if not part.has_code:
        return bool(_asked_for(folder, part))
    # A notebook that is named after a module is its lesson.
    held = {plain(file.name) for file in _code_in(folder) if part.is_notebook or file.suffix != ".ipynb"}
    return part.name.lower() in held or (folder / part.modules[part.name]).is_file()


def _work_in(folder: Path, part: Part) -> list[Path]:
    return [*_code_in(folder), *_asked_for(folder, part)]


def _asked_for(folder: Path, part: Part) -> list[Path]:
    """The further modules, and the files that a person is to mark."""
    modules = [folder / file for file in part.modules.values() if file != part.stub.name or "/" in file]
    patterns = [each.lower() for item in part.items for each in item.answer]
    answers = [
        file
        for file in (_files_near(folder) if patterns else ())
        if any(
            fnmatchcase(f"/{file.relative_to(folder).as_posix().lower()}", f"*/{each}") for each in patterns
        )
        and not is_the_kits(file.relative_to(folder).as_posix())
    ]
    return [*filter(Path.is_file, modules), *answers]


def _files_near(folder: Path) -> list[Path]:
    """In it and in its own folders, as far as the limit of a submission."""
    found = (
        file for pattern in ("*", "*/*", "*/*/*") for file in sorted(islice(folder.glob(pattern), MAX_FILES))
    )
    visible = (
        file
        for file in found
        if not any(is_litter(step) or step in _NEVER_HELPERS for step in file.relative_to(folder).parts)
    )
    return [file for file in visible if file.is_file()]


def _is_data(file: Path) -> bool:
    return file.suffix.lower() not in (".py", ".ipynb", ".zip") and not is_the_kits(file.name)


def _code_in(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [file for file in files if file.name.lower().endswith(_CODE) and file.is_file()]


def _read(base: Path, files: list[Path], leave: set[str] | None = None) -> Submission:
    """`files`, the modules and packages beside them that they import, and the data that they name."""
    queue = [(file, file.parent) for file in files if not is_litter(file.name)]
    read: dict[Path, Submission] = {}
    near = cache(_files_near)
    for file, folder in queue:
        if file in read:
            continue
        read[file] = read_submission(file)
        code = "\n".join(map(text_of, read[file].files.values()))
        words = {name.rpartition(".")[2][:100] for name in imported_modules(code)}
        for word in sorted(words - _NEVER_HELPERS - (leave or set())):
            helpers = [folder / f"{word}.py", *sorted((folder / word).glob("**/*.py"))]
            queue += [(helper, folder) for helper in helpers if helper.is_file()]
        if file.suffix.lower() in (".py", ".ipynb", ".md"):
            queue += [
                (each, folder)
                for each in near(folder)
                if _is_data(each)
                and is_named(
                    each.relative_to(folder).as_posix(), code + text_of(b"".join(read[file].data.values()))
                )
            ]

    def placed(kind: str) -> dict[str, bytes]:
        return {
            (file.parent.relative_to(base) / name).as_posix(): data
            for file, each in read.items()
            for name, data in getattr(each, kind).items()
        }

    return Submission(
        student=Student(id=base.name),
        files=placed("files"),
        data=placed("data"),
        notes=tuple(note for each in read.values() for note in each.notes),
    )
