"""The Python files in a submission, and how much of a part each of them answers."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache

from autograder.intake import names
from autograder.intake.notebooks import read_notebook
from autograder.python.definitions import is_placeholder
from autograder.python.outline import outline
from autograder.python.rescue import MAX_CHARACTERS, limit_passed, read_cells
from autograder.python.source import Note, Source, decode_source, find_problem, parse

# Beyond this much source, files are told apart by name alone, and none is a helper.
MAX_TOTAL_CHARACTERS = 2_000_000

_NOTEBOOK = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat\w*)"\s*:')


@dataclass(eq=False)
class Candidate:
    path: str
    cells: list[str]
    encoding: str = "UTF-8"
    from_notebook: bool = False
    within_limit: bool = True

    @cached_property
    def text(self) -> str:
        return "\n".join(self.cells)

    @property
    def comparable(self) -> bool:
        return self.within_limit and not limit_passed(self.text)

    @cached_property
    def functions(self) -> dict[str, list[str]]:
        """The lines of each function and method that has more than a docstring and a placeholder."""
        if not self.comparable:
            return {}
        found = {}
        for block in (block for cell in self.cells for block in outline(cell) if block.head.kind):
            body = [line.code for line in block.lines if line.start > block.head.start]
            # A header that does not end in a colon has its body on the same line.
            if not block.head.code.endswith(":"):
                body.append(block.head.code.rpartition(":")[2].strip())
            found[block.name] = [code for code in body if not _is_placeholder(code)]
        return found

    @cached_property
    def rescued(self) -> tuple[Source, tuple[Note, ...]]:
        source, notes = read_cells(self.path, self.cells)
        if self.encoding != "UTF-8":
            notes = (Note(text=f"{self.path} was read as {self.encoding}.", file=self.path), *notes)
        if self.text.count("\0") > len(self.text) // 4:
            text = f"{self.path} looks like UTF-16 with no byte-order mark. Save it again as UTF-8."
            notes = (Note(text=text, file=self.path, review=True),)
        return source, notes

    def written(self, stub: "Candidate") -> set[str]:
        """The functions that the student has worked on."""
        return {name for name, body in self.functions.items() if body and body != stub.functions.get(name)}


@lru_cache(maxsize=256)
def _is_placeholder(code: str) -> bool:
    """For one logical line of a file that may not compile."""
    short = code.startswith(('"', 'r"', 'R"', "pass", "...", "raise")) and not find_problem(code)
    return short and all(map(is_placeholder, parse(code).body))


def find_candidates(files: dict[str, bytes], words: Collection[str]) -> tuple[list[Candidate], list[Note]]:
    """nbformat loads slowly, so a notebook is opened only if it defines one of `words` or a file."""
    wanted = re.compile(rf"%%(?:write)?file|(?:def|class) +(?:{'|'.join(map(re.escape, words))})")
    found: list[Candidate] = []
    notes = []
    for path, data in sorted(files.items(), key=lambda file: (file[0].count("/"), file[0])):
        if names.suffix(path) not in names.SOURCE_SUFFIXES or names.foreign_kind(path, data):
            continue
        text, encoding = decode_source(data)
        if not _NOTEBOOK.match(text) and not (
            names.suffix(path) == "ipynb" and text.lstrip().startswith("{")
        ):
            found.append(Candidate(path, [text], encoding))
        elif wanted.search(text):
            try:
                for name, cells in read_notebook(text, MAX_CHARACTERS).items():
                    found.append(Candidate(f"{path}/{name}" if name else path, cells, from_notebook=True))
            except ValueError as why:
                notes.append(Note(text=f"{path} was not read, because {why}.", file=path, review=True))
    size = 0
    for each in found:
        size += 0 if limit_passed(each.text) else len(each.text)
        each.within_limit = size <= MAX_TOTAL_CHARACTERS
    return found, notes


def mentioning(candidates: list[Candidate], words: Collection[str]) -> list[Candidate]:
    """Those that may define one of `words`: a quick look, before the slow one."""
    pattern = re.compile(rf"(?:def|class)\s+(?:{'|'.join(map(re.escape, words))})")
    return [each for each in candidates if pattern.search(each.text)]
