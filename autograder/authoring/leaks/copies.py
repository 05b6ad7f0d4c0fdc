"""Whole files that belong in solutions/: copies of what is there, and pictures that only a secret shows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from autograder.authoring.leaks.markers import marked_regions
from autograder.authoring.leaks.texts import Section
from autograder.course import given
from autograder.course.part import Part
from autograder.course.stubs import BACKUP_SUFFIX
from autograder.files import files_under, read_text, readable_files_under
from autograder.intake.own_folder import is_an_answer
from autograder.source.imports import imported_modules, without_prose

# This matches what stands before the target of a link or a picture, in Markdown or HTML.
_LINK = r"""(\]\(<?|\]: *|(src|href)=["']?)(\./)?"""
_WRITES = re.compile(r"""["'][wax][bt+]*["']|\b(to_\w+|save\w*|write\w*|dump)\(""")


def copied_files(root: Path, parts: Sequence[Part], files: Mapping[str, bytes]) -> Iterator[str]:
    """Report copies of files in solutions/, under any name.

    A file that students need is no secret, even if solutions/ has it too.
    """
    # The parts that go out must be read in full. Another's fault stops nothing.
    own = [file for part in parts for file in files_under(part.secret) if file.is_file()]
    # A copy may differ in its line ends and its last blank lines, but a far larger file need not be read.
    most_bytes = 2 * max(map(len, files.values()), default=0) + 1_000_000
    originals: dict[str, list[Path]] = {}
    for file in dict.fromkeys([*own, *readable_files_under(root / "solutions")]):
        if file.suffix != BACKUP_SUFFIX and file.stat().st_size <= most_bytes:
            originals.setdefault(given.digest(file.read_bytes()), []).append(file)
    # An empty file says nothing.
    originals.pop(given.digest(b""), None)
    for name, data in files.items():
        # Every original counts, or a draft's copy of hidden data could pass for data that students need.
        secret = [
            original
            for original in originals.get(given.digest(data), [])
            if not any(_is_for_students(part, root / name, original) for part in parts)
        ]
        for original in secret[:1]:
            yield (
                f"{name} holds a copy of {original.relative_to(root).as_posix()}. Delete it. "
                "If students are meant to have it, delete the one in solutions/, or name it in README.md."
            )


def secret_pictures(root: Path, parts: Sequence[Part], files: Mapping[str, bytes]) -> Iterator[str]:
    """Report each file that a mark scheme or written solution links to, and nothing for students names."""
    for part in parts:
        for number, text in _secret_prose(part):
            for name in files:
                path = root / name
                if not path.is_relative_to(part.public):
                    continue
                file = path.relative_to(part.public).as_posix()
                is_linked = re.search(_LINK + re.escape(file), unquote(text))
                if is_linked and path != part.stub and not _names(_what_students_read(part), path.name):
                    yield (
                        f"{name} holds what only a secret of cell {number} in "
                        f"{part.reference.relative_to(root).as_posix()} shows. "
                        f"Move it to solutions/{part.name}/."
                    )


def _secret_prose(part: Part) -> Iterator[tuple[int, str]]:
    for cell in part.fullest_cells:
        if cell.kind != "code" and cell.role == "answer":
            yield cell.number, cell.source
        else:
            for _, _, text in marked_regions(Section(cell.source, cell.kind == "code")):
                yield cell.number, text


def _is_for_students(part: Part, path: Path, original: Path) -> bool:
    if not path.is_relative_to(part.public):
        return False
    file = path.relative_to(part.public).as_posix()
    # What a stub or a public test shares with the secrets is judged by its functions.
    if path in part.generated_stubs or file == "ruff.toml" or re.fullmatch(r"public/.*\.py", file):
        return True
    if file == "README.md" or is_an_answer(file, part):
        return False
    reference, students = _reference_code(part), _what_students_read(part)
    lines = [line for line in reference.split("\n") if _names(line, path.name)]
    if lines and all(map(_WRITES.search, lines)):
        return False  # The reference wrote it, so it is an answer.
    if (
        lines
        or _names(students, path.name)
        or given.module_name(file) in set(imported_modules(reference + students))
    ):
        return True
    # A file may be read by its folder, or by a pattern such as "*.csv" or f"{city}.csv".
    folders = [re.escape(folder) for folder in file.split("/")[:-1]]
    patterns = [rf"""["'/]{folder}["'/]""" for folder in folders] + [
        rf"""[*}}"']{re.escape(path.suffix)}["']"""
    ]
    is_read = any(re.search(pattern, reference + students) for pattern in patterns)
    return is_read and not original.is_relative_to(part.hidden_tests)


def _names(text: str, file: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(file)}(?![\w-])", unquote(text)))


def _reference_code(part: Part) -> str:
    modules = [part.secret / file for file in part.modules.values() if file.endswith(".py")]
    sources = [read_text(module) for module in modules if module.is_file()]
    sources += part.solved_cells
    return without_prose("\n".join(sources)) + "\n"


def _what_students_read(part: Part) -> str:
    """Give the text of the task, the stubs, the public tests and the given code."""
    sources = [
        read_text(file)
        for file in files_under(part.public)
        if file.suffix == ".py" or file.name == "README.md"
    ]
    sources += [cell.source for cell in part.stub_cells]
    return "\n".join(sources)
