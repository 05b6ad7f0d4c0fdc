"""Choosing the files that go with a notebook."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from autograder.course.given import MAX_FILES, refuse_over_the_limit
from autograder.errors import UserError
from autograder.files import read_text
from autograder.importing.drafts import DraftPart
from autograder.intake.names import is_litter
from autograder.source.imports import imported_modules

_HIDES_A_SOLUTION = re.compile(r"# *BEGIN (SOLUTION|HIDDEN)")


def files_in(path: Path, ignored: Sequence[str] = ()) -> Iterator[Path]:
    """Yield a file, or a folder's files. Links are followed, since courses often share data that way."""
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if _is_wanted(name, ignored))
        yield from (Path(folder, name) for name in sorted(names) if _is_wanted(name, ignored))


def _is_wanted(name: str, ignored: Sequence[str]) -> bool:
    return not (is_litter(name) or any(fnmatch(name, pattern) for pattern in ignored))


def files_named_by(text: str, folder: Path, ignored: Sequence[str]) -> list[Path]:
    """Give the files and folders that a notebook's text names or imports, and those that they name in turn.

    A notebook by itself may lie anywhere, as among downloads, so its neighbours are not all its own.
    """
    others = [path for path in sorted(folder.iterdir()) if _is_wanted(path.name, ignored)]
    others = [path for path in others if path.suffix != ".ipynb"]
    named: list[Path] = []
    texts = [text]
    for code in texts:
        modules = {module.partition(".")[0] for module in imported_modules(code)}
        for path in others:
            # A folder may well have the name of an ordinary word, so it counts only as a part of a path.
            before, after = (r"""["'/(]""", r"""["'/]""") if path.is_dir() else (r"(?<![\w.-])", r"(?![\w-])")
            is_named = re.search(before + re.escape(path.name) + after, code) and (
                path.suffix or path.is_dir()
            )
            if path not in named and (is_named or path.name.removesuffix(".py") in modules):
                named.append(path)
                modules_in_it = (file for file in islice(files_in(path), MAX_FILES) if file.suffix == ".py")
                texts += map(read_text, modules_in_it)
    return [file for path in named for file in islice(files_in(path, ignored), MAX_FILES + 1)]


def give(part: DraftPart, files: Iterable[Path]) -> None:
    """Add the files to the part. A module that has solution regions is one that students fill in."""
    folder = part.source.parent
    # A link that leads back to its own folder would give files without end.
    by_name = {file.relative_to(folder).as_posix(): file for file in islice(files, MAX_FILES + 1)}
    if len(by_name) > MAX_FILES:
        raise UserError(f"{folder} gives over {MAX_FILES} files, the limit for one part. Join some of them.")
    if missing := [file for file in by_name.values() if not file.is_file()]:
        raise UserError(f"{missing[0]} is missing, or is a link that leads nowhere. Put the file there.")
    refuse_over_the_limit(folder, {name: file.stat().st_size for name, file in by_name.items()})
    for name, file in by_name.items():
        if name == "rubric.toml":
            raise UserError(f"{file} has the name of the rubric that is written here. Rename it.")
        is_solution = file.suffix == ".py" and _HIDES_A_SOLUTION.search(read_text(file))
        (part.secret if is_solution else part.public)[name] = file
