"""Finding the file that a path means on the student's own computer.

macOS and Windows ignore capitals and how an accent is composed, Windows takes backslashes, and a full path
names folders that only the student has. If such a path fits just one file here, that file is used.

Only what the student's code spells is ever changed. So a path that a test chooses, perhaps because the file
is missing, is taken as it is, and so is a path that a library tries for itself.
"""

import os
import re
import sys
from collections.abc import Callable
from enum import Enum, auto
from types import FrameType

from autograder.bridge.constants import MISPLACED
from autograder.bridge.messages import Line
from autograder.child.places import running_at
from autograder.child.written_paths import spelling, steps_of
from autograder.words import folded, same_start

# These are saved at import, since they get wrapped, and a test may patch them too.
_access, _getcwd, _listdir, _scandir = os.access, os.getcwd, os.listdir, os.scandir
# This matches a drive, a share or a home folder. Such a path may exist under `check`, but not in grading.
_PERSONAL = re.compile(r"[A-Za-z]:[/\\]|\\\\|~[/\\]|/(?:Users|home|root)/")
# These modules look for a file on their caller's behalf.
_GO_BETWEENS = ("autograder", "genericpath", "glob", "ntpath", "os", "pathlib", "posixpath")


class PathUse(Enum):
    # The code only looks, as `os.path.exists` does.
    LOOK = auto()
    READ = auto()
    # The code appends, or both reads and writes.
    UPDATE = auto()
    REPLACE = auto()


class Paths:
    """A corrector of the student's paths. Make it while the work folder is the current folder.

    It calls `opened` with the student's line and the file that was used for it.
    """

    def __init__(self, doubt: Callable[[str], None], opened: Callable[[Line, str], None]) -> None:
        self._doubt, self._opened = doubt, opened
        self._scratch = _getcwd().rpartition(os.sep)[0] + os.sep
        self._home = os.environ["HOME"] + os.sep
        self._told: set[Line] = set()

    def meant(self, path: str, use: PathUse) -> str | None:
        """Give the path to use instead of this one, or None."""
        is_personal = _PERSONAL.match(path) and not path.startswith(self._scratch)
        if (not is_personal and _exists(path)) or not _student_is_running():
            return None
        # The code may have made the path absolute, as `Path.resolve` does.
        path = path.removeprefix(_getcwd() + os.sep)
        if path.startswith(self._scratch):
            found = self._nearby(self._scratch, path.removeprefix(self._scratch), use)
            if not found and path.startswith(self._home) and not _exists(path):
                found = self._from_elsewhere("~/" + path.removeprefix(self._home), use)
        elif _PERSONAL.match(path) or (path.startswith("/") and not _exists(path.rpartition("/")[0] or "/")):
            found = self._from_elsewhere(path, use)
        else:
            found = None if path.startswith("/") else self._nearby("", path, use)
        if not found or found == path:
            return None
        self._tell(found)
        return found

    def pattern_meant(self, pattern: str) -> str:
        """Turn the student's backslashes into slashes for `glob`, which has to see where the folders end."""
        is_for_windows = os.sep == "/" and "\\" in pattern
        if is_for_windows and _student_is_running() and spelling.has_backslashes_of(pattern):
            pattern = pattern.replace("\\", "/")
            self._tell(pattern)
        return pattern

    def _nearby(self, start: str, path: str, use: PathUse) -> str | None:
        """Find the file for a path that is right except for its backslashes, capitals and accents."""
        is_theirs = "\\" not in path or spelling.has_backslashes_of(path)
        found, steps = start, steps_of(path)
        for step in steps:
            if _exists(found + step):
                found += step + os.sep
                continue
            is_theirs = is_theirs and spelling.has(step)
            # A program may write or look for thousands of new files, and each search lists them all.
            fitting = _names_like(step, found or ".") if is_theirs or use is PathUse.READ else []
            if len(fitting) > 1:
                self._doubt(f"The path {path} fits several files: {', '.join(fitting)}.")
            if len(fitting) != 1:
                if (
                    use in (PathUse.UPDATE, PathUse.REPLACE)
                    and "\\" in path
                    and spelling.has_backslashes_of(path)
                ):
                    self._doubt(f"{MISPLACED} {path}, which is in a folder only on Windows.")
                return None
            found += fitting[0] + os.sep
        found = found.removesuffix(os.sep)
        if "\\" not in path and steps_of(found.removeprefix(start)) == steps:
            return None  # The path failed for another reason, such as a slash after a file's name.
        if not is_theirs:
            self._doubt(f"The path {path} leads to a file on Windows, but not here.")
            return None
        if use is PathUse.REPLACE and steps_of(found)[-1] != steps[-1]:
            self._doubt(f"{MISPLACED} {path}, which on macOS and Windows would replace another file.")
            return None
        return found

    def _from_elsewhere(self, path: str, use: PathUse) -> str | None:
        """Find the file for a full path on another computer.

        Nothing is written to a file that only has the same name.
        """
        steps = steps_of(path)
        if not (steps and spelling.has(steps[0]) and _getcwd().startswith(self._scratch)):
            return None
        writes = use in (PathUse.UPDATE, PathUse.REPLACE)
        fitting = [] if writes else _ending_like(steps)
        if len(fitting) == 1:
            changed = set(steps) - set(steps_of(fitting[0]))
            return fitting[0] if spelling.has(*changed) else None
        if not spelling.has(*steps[:-1]) or (_exists(path) and not writes):
            return None
        # pandas looks for the folder before it writes.
        may_write = writes or (use is PathUse.LOOK and _library_is_asking())
        subject = f"{MISPLACED} {path}, which" if may_write else f"The path {path}"
        self._doubt(f"{subject} is on the student's own computer, and no single file here stands for it.")
        return None

    def _tell(self, found: str) -> None:
        if (place := running_at(spelling.files)) not in self._told:
            self._told.add(place)
            self._opened(place, found.replace(os.sep, "/"))


def _exists(path: str) -> bool:
    return _access(path, os.F_OK)


def _names_like(name: str, folder: str) -> list[str]:
    try:
        return sorted(other for other in _listdir(folder) if folded(other) == folded(name))
    except OSError:
        return []


def _ending_like(steps: list[str]) -> list[str]:
    """Find the files and folders under the current one that share the most with the end of a path."""
    backwards = [folded(step) for step in reversed(steps)]
    shared: dict[str, int] = {}
    folders = [""]
    for folder in folders:
        try:
            with _scandir(folder or ".") as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            path = folder + entry.name
            shared[path] = same_start(backwards, steps_of(folded(path))[::-1])
            if entry.is_dir(follow_symlinks=False):
                folders.append(path + os.sep)
    most = max(shared.values(), default=0)
    best = [path for path, length in shared.items() if most and length == most]
    # For "C:/lab/a.txt", "a.txt" fits as a whole, and "old/a.txt" does not.
    return [path for path in best if len(steps_of(path)) == most] or best


def _student_is_running() -> bool:
    """Say whether student code is on the stack.

    This runs for each missing file, and is quicker than finding the student's line.
    """
    caller: FrameType | None = sys._getframe()
    while caller and caller.f_code.co_filename not in spelling.files:
        caller = caller.f_back
    return caller is not None


def _library_is_asking() -> bool:
    caller: FrameType | None = sys._getframe()
    while caller and caller.f_globals.get("__name__", "").partition(".")[0] in _GO_BETWEENS:
        caller = caller.f_back
    return not (caller and caller.f_code.co_filename in spelling.files)
