"""The files in the folder that a submission runs in: the course's, and the student's own data."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from autograder.course import given
from autograder.course.part import Part
from autograder.intake import names
from autograder.intake.records import Submission
from autograder.source.file import Note
from autograder.words import all_of, folded

# The same code is searched for each file in turn.
_folded_code = lru_cache(maxsize=4)(folded)


def is_named(path: str, code: str) -> bool:
    """Say whether `code` could be naming this file: by its name, its folder or its kind, as in "*.csv".

    Capitals and accents count as they do on macOS.
    """
    file = PurePosixPath(folded(path))
    signs = [_sign_of(file.name)]
    signs += [rf"""['"/]{re.escape(folder)}['"/\\]""" for folder in file.parts[:-1]]
    signs += [rf"""[*}}'"]{re.escape(file.suffix)}\\?['"]"""] if file.suffix else []
    return bool(re.search("|".join(signs), _folded_code(code)))


def _has_its_name(path: str, code: str) -> bool:
    name, text = folded(names.base(path)), _folded_code(code)
    return name in text and bool(re.search(_sign_of(name), text))


def _sign_of(name: str) -> str:
    return rf"(?<![\w.-]){re.escape(name)}\\?['\")]"


@dataclass
class Data:
    files: dict[str, bytes]
    used: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # Each doubt says why a loss of marks may be due to which files are there.
    doubts: list[str] = field(default_factory=list)


def find_data(submission: Submission, part: Part, home: str, code: str, sources: set[str]) -> Data:
    """Find the files for the folder that the code runs in.

    `home` is the folder of the student's main file. `code` is all that is run, from the files in `sources`.
    """
    found = Data(dict(part.given_files))
    modules = set(re.findall(r"\w+", code))
    given_names = {folded(name): name for name in part.given_digests}
    own: dict[str, bytes] = {}
    for path, data in (submission.files | submission.data).items():
        name = path.removeprefix(home)
        if path in sources or not path.startswith(home):
            continue
        if folded(name) in given_names:
            name = name if name in part.given_digests else given_names[folded(name)]
            found.used.append(path)
            if given.digest(data) != part.given_digests[name] and (
                is_named(name, code) or names.stem(name) in modules or is_named(name, part.course_code)
            ):
                text = f"{path} is not as it was handed out. Marks are given with the course's copy."
                found.notes.append(Note(text=text, file=path))
                found.doubts.append(text)
        elif names.suffix(name) not in ("py", "ipynb"):
            own[name] = data
    renamed = _renamed(own, found, home, code)
    for name, data in own.items():
        place = renamed.get(name, name)
        if is_named(place, code) and _has_room(place, found.files):
            found.used.append(home + name)
            found.files[place] = data
    return found


def _renamed(own: dict[str, bytes], found: Data, home: str, code: str) -> dict[str, str]:
    """Give the name that the code uses for a file, such as mine-1.csv, that Canvas or a browser numbered."""
    taken = {folded(names.base(name)) for name in (*own, *found.files)}
    copies: dict[str, list[str]] = defaultdict(list)
    for name in own:
        original = _original_name(name, code)
        if original and folded(names.base(original)) not in taken:
            copies[original].append(name)
    renamed = {}
    for original, fitting in copies.items():
        paths = [home + name for name in fitting]
        if len({own[name] for name in fitting}) > 1:
            found.doubts.append(f"The code names {original}, which could be any of {all_of(paths)}.")
            continue
        renamed[fitting[0]] = original
        text = f"There is no {original}, which the code names, so {paths[0]} was used in its place."
        found.notes.append(Note(text=text, file=paths[0]))
    return renamed


def _original_name(name: str, code: str) -> str:
    """Give the name without its number, if the code uses that and not the name as it is.

    Otherwise give "".
    """
    stem, dot, suffix = name.rpartition(".")
    if not dot or _has_its_name(name, code):
        return ""
    meant = names.plain(name)
    shorter = (f"{stem[:length]}.{suffix}" for length in range(len(stem) - 1, stem.rfind("/") + 1, -1))
    return next(
        (other for other in shorter if names.plain(other) == meant and _has_its_name(other, code)), ""
    )


def _has_room(name: str, files: dict[str, bytes]) -> bool:
    """Say whether a file of this name can be written beside the others.

    No other file may be where it needs a folder, nor the reverse. Windows reads a colon as a drive.
    """
    clash = any(name.startswith(f"{other}/") or other.startswith(f"{name}/") for other in files)
    return not clash and ":" not in name
