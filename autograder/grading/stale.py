"""Tables and pages that could not be replaced, because a program such as a spreadsheet has them open.

A notice lies in the folder of marks for as long as each is out of date. People see it, and so does the next
command, which tries again.
"""

import warnings
from contextlib import suppress
from pathlib import Path

from autograder.files import PATIENCE, InUse, holds, write_atomically

_PREFIX, _SUFFIX = "OUT OF DATE - ", ".txt"
# This stands for "/" in a notice's name.
_SEPARATOR = " - "


class OutOfDate(UserWarning):
    """The marks are stored, but a file that shows them is behind."""


class StaleFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, path: Path, content: str | bytes) -> None:
        """Replace the file if it differs, or leave a notice."""
        notice = self._notice(path)
        known = notice.exists()
        try:
            if not holds(path, content):
                write_atomically(path, content, patience=0 if known else PATIENCE)
        except InUse:
            if not known:
                write_atomically(notice, self._words([path]) + "\n", durable=True)
        else:
            if known:
                self.forget(path)

    def forget(self, path: Path) -> None:
        with suppress(OSError):
            self._notice(path).unlink()

    def paths(self) -> list[Path]:
        names = (notice.stem.removeprefix(_PREFIX) for notice in self._folder.glob(f"{_PREFIX}*{_SUFFIX}"))
        return sorted(self._folder.joinpath(*name.split(_SEPARATOR, 1)) for name in names)

    def pages(self) -> list[Path]:
        """Give the students' feedback pages that are out of date."""
        return [path for path in self.paths() if path.parent != self._folder]

    def message(self) -> str:
        """Say which files are out of date, or give "" if none is."""
        return self._words(paths) if (paths := self.paths()) else ""

    def warn(self) -> None:
        """Warn of any files that are out of date, pointing at the code that called this method's caller."""
        if message := self.message():
            warnings.warn(message, OutOfDate, stacklevel=3)

    def _notice(self, path: Path) -> Path:
        return self._folder / f"{_PREFIX}{_SEPARATOR.join(path.relative_to(self._folder).parts)}{_SUFFIX}"

    def _words(self, paths: list[Path]) -> str:
        verb, them = ("is", "it") if len(paths) == 1 else ("are", "them")
        folder = f'"{self._folder}"' if " " in str(self._folder) else self._folder
        return (
            f"{' and '.join(map(str, paths))} {verb} OUT OF DATE: another program, such as a spreadsheet, "
            f"has {them} open or has made {them} read-only. Every mark is saved. "
            f"Close {them}, then run `autograder review {folder}`."
        )
