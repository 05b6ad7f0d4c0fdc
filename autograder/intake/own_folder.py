"""Finding a student's own work, without straying into the solutions or the rest of their disk."""

from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import SETTINGS, Course, Part, bundled_root
from autograder.errors import UserError
from autograder.files import stamp, text_of
from autograder.intake.names import is_litter, plain
from autograder.intake.records import Student, Submission
from autograder.intake.submissions import read_submission
from autograder.intake.work import find_work
from autograder.python.imports import imported_modules

_CODE = (".py", ".py.txt", ".ipynb")
_NEVER_HELPERS = {"autograder", "coursework", "solutions", "public"}


def own_submission(course: Course, name: str, path: Path | str | None = None) -> Submission:
    """The work at `path`. By default, each part's is in the current folder or else in coursework/<part>/."""
    parts = course.parts(name)
    if path is None:
        return _nearby(course, parts)
    given = Path(path).expanduser()
    if not given.exists():
        raise UserError(f"{given} does not exist. Give the path of your file, folder or zip.")
    given = given.resolve()
    for root in (given, *given.parents[:2]):
        ours = [root, root / "coursework", *(root / "coursework" / part.name for part in parts)]
        if (root / SETTINGS).is_file() and given in ours:
            return _read(root, [file for part in parts for file in _code_in(root / "coursework" / part.name)])
    if given.is_file() and given.suffix.lower() == ".py":
        tests = [given.with_name(file) for file in ("conftest.py", *(part.test_stub.name for part in parts))]
        # The file that was named wins over one beside it that has the part's own name.
        rivals = {part.name for part in parts if part.test_stub.name != given.name}
        return _read(given.parent, [given, *filter(Path.is_file, tests)], leave=rivals)
    return _without_packs(read_submission(given), given)


def _without_packs(submission: Submission, folder: Path) -> Submission:
    """An earlier pack that lies beside the work is out of date."""
    zips = {file.partition(".zip/")[0] + ".zip" for file in submission.files if ".zip/" in file}
    packs = tuple(f"{each}/" for each in zips if stamp(folder / each).startswith("Deckmark pack"))
    loose = {file: data for file, data in submission.files.items() if not file.startswith(packs)}
    return replace(submission, files=loose or submission.files)


def _nearby(course: Course, parts: list[Part]) -> Submission:
    here = Path.cwd().resolve()
    # A notebook that is named after the part is its lesson.
    held = {plain(file.name) for file in _code_in(here) if file.suffix != ".ipynb"}
    away = [part for part in parts if part.name.lower() not in held]
    if not away:
        return _read(here, _code_in(here))
    if not here.is_relative_to(course.root):
        found = _read(here, _code_in(here))
        if any(find_work(found, part).main for part in parts):
            return found
        if course.root == bundled_root():
            raise UserError(
                f"There is no {away[0].stub.name} in this folder. "
                "Change to the folder that holds your work, or add its path to the command."
            )
    folders = dict.fromkeys(part.public if part in away else here for part in parts)
    return _read(course.root, [file for folder in folders for file in _code_in(folder)])


def _code_in(folder: Path) -> list[Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return [file for file in files if file.name.lower().endswith(_CODE) and file.is_file()]


def _read(base: Path, files: list[Path], leave: set[str] | None = None) -> Submission:
    """`files`, and the modules and packages beside them that they import."""
    queue = [(file, file.parent) for file in files if not is_litter(file.name)]
    read: dict[Path, Submission] = {}
    for file, folder in queue:
        if file in read:
            continue
        read[file] = read_submission(file)
        code = "\n".join(map(text_of, read[file].files.values()))
        words = {name.rpartition(".")[2][:100] for name in imported_modules(code)}
        for word in sorted(words - _NEVER_HELPERS - (leave or set())):
            helpers = [folder / f"{word}.py", *sorted((folder / word).glob("**/*.py"))]
            queue += [(helper, folder) for helper in helpers if helper.is_file()]
    return Submission(
        student=Student(id=base.name),
        files={
            (file.parent.relative_to(base) / name).as_posix(): data
            for file, each in read.items()
            for name, data in each.files.items()
        },
        notes=tuple(note for each in read.values() for note in each.notes),
    )
