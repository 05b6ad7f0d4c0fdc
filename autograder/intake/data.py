"""The files in the folder that a submission runs in: the course's, and the student's own data."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autograder.course import given
from autograder.course.layout import Part
from autograder.intake import names
from autograder.intake.records import Submission
from autograder.python.source import Note


def is_named(path: str, code: str) -> bool:
    """Whether `code` could be naming this file: by its name, its folder or its kind, as in "*.csv"."""
    file = PurePosixPath(path)
    signs = [rf"(?<![\w.-]){re.escape(file.name)}\\?['\")]"]
    signs += [rf"""['"/]{re.escape(folder)}['"/\\]""" for folder in file.parts[:-1]]
    signs += [rf"""[*}}'"]{re.escape(file.suffix)}\\?['"]"""] if file.suffix else []
    return bool(re.search("|".join(signs), code))


@dataclass
class Data:
    files: dict[str, bytes]
    used: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def find_data(submission: Submission, part: Part, home: str, code: str, sources: set[str]) -> Data:
    """`home` is the folder of their main file. `code` is all that is run, from the files in `sources`."""
    found, modules = Data(dict(part.given_files)), set(re.findall(r"\w+", code))
    for path, data in (submission.files | submission.data).items():
        name = path.removeprefix(home)
        if path in sources or not path.startswith(home):
            continue
        if name in part.given_digests:
            found.used.append(path)
            if given.digest(data) != part.given_digests[name] and (
                is_named(name, code) or names.stem(name) in modules or is_named(name, part.course_code)
            ):
                text = f"{path} is not as it was handed out. Marks are given with the course's copy."
                found.notes.append(Note(text=text, file=path))
        elif (
            names.suffix(name) not in ("py", "ipynb")
            and is_named(name, code)
            and _has_room(name, found.files)
        ):
            found.used.append(path)
            found.files[name] = data
    return found


def _has_room(name: str, files: dict[str, bytes]) -> bool:
    """No other file is where it needs a folder, nor the reverse. Windows reads a colon as a drive."""
    clash = any(name.startswith(f"{other}/") or other.startswith(f"{name}/") for other in files)
    return not clash and ":" not in name
