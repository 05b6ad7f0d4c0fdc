"""Which parts of a path the student wrote, as opposed to those that a test or a library chose."""

import re
from collections.abc import Iterable
from types import CodeType

# Code that uses one of these asks for the home folder without writing "~".
_WORDS_FOR_HOME = {"home", "HOME", "USERPROFILE"}


def steps_of(path: str) -> list[str]:
    """Split a path into its folders and its name, whichever system's separator it has."""
    return [step for step in re.split(r"[/\\]", path) if step]


class Spelling:
    """The strings in the student's code. They are read only once a path has failed, which is rare."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        self._unread: list[CodeType] = []
        self._steps: set[str] = set()
        self._beside_backslash: set[str] = set()
        self._joins_by_backslash = False

    def add(self, file: str, statements: Iterable[CodeType]) -> None:
        self.files.add(file)
        self._unread += statements

    def has(self, *steps: str) -> bool:
        self._catch_up()
        return self._steps.issuperset(steps)

    def has_backslashes_of(self, path: str) -> bool:
        self._catch_up()
        return self._joins_by_backslash or not self._beside_backslash.isdisjoint(steps_of(path))

    def _catch_up(self) -> None:
        while self._unread:
            code = self._unread.pop()
            if not _WORDS_FOR_HOME.isdisjoint(code.co_names):
                self._steps.add("~")
            self._read(code.co_consts)

    def _read(self, constants: Iterable[object]) -> None:
        for constant in constants:
            if isinstance(constant, CodeType):
                self._unread.append(constant)
            elif isinstance(constant, tuple | frozenset):
                self._read(constant)
            elif isinstance(constant, str) and "\n" not in constant:
                self._steps.update(["~"] if constant in _WORDS_FOR_HOME else [], steps_of(constant))
                if constant == "\\":
                    self._joins_by_backslash = True
                elif "\\" in constant:
                    self._beside_backslash.update(steps_of(constant))


# There is one student in a child.
spelling = Spelling()
