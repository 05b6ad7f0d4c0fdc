"""Finding the student's notebook, for a part that is one."""

import re
from collections.abc import Collection

from autograder.course.layout import Part
from autograder.course.notebook import grade_id, role
from autograder.files import text_of
from autograder.intake import names
from autograder.intake.candidates import Candidate
from autograder.intake.cells import Arranged, arrange
from autograder.intake.choosing import is_for_another_part, rank
from autograder.python.exports import CELL_MARK
from autograder.python.notebook import Cell, read_notebook
from autograder.python.source import Note

MAX_CELLS = 2_000


class WantedNotebook:
    """The files that could be it, the best first, each as the code that would be run."""

    def __init__(self, part: Part, files: dict[str, bytes], candidates: list[Candidate]) -> None:
        self.part, self.module, self.file = part, part.name, part.stub.name
        self.notes: list[Note] = []
        self.arranged: dict[Candidate, Arranged] = {}
        for path in sorted(files, key=lambda path: (path.count("/"), path)):
            if not is_for_another_part(path, part) and (
                cells := self._cells_in(path, files[path], candidates)
            ):
                self._consider(path, cells, candidates[0].guarded if candidates else ())
        self.ranked = rank(list(self.arranged), self.file, self._fit, self.work)

    def work(self, file: Candidate) -> int:
        given = {cell.source.strip() for cell in self.part.stub_cells}
        answers = self.arranged[file].answers.values()
        return sum(any(cell.source.strip() not in given for cell in cells) for cells in answers)

    def _fit(self, file: Candidate) -> int:
        name = names.plain(file.path)
        exact = name == self.part.name.lower()
        return 2 * exact + (self.part.name.lower() in name) + (names.suffix(file.path) == "ipynb")

    def _cells_in(self, path: str, data: bytes, candidates: list[Candidate]) -> list[Cell]:
        is_notebook = ".ipynb" in path.lower() or data.lstrip().startswith(b"{") and b'"cells"' in data
        try:
            cells = read_notebook(text_of(data)) if is_notebook else self._exported(path, candidates)
            if len(cells) > MAX_CELLS:
                raise ValueError(f"it has more than {MAX_CELLS:,} cells")
            return cells
        except ValueError as why:
            self.notes.append(Note(text=f"{path} was not read, because {why}.", file=path, review=True))
            return []

    def _exported(self, path: str, candidates: list[Candidate]) -> list[Cell]:
        """An export has lost its metadata, but not its order."""
        if names.suffix(path) != "py" or self.part.name.lower() not in names.plain(path):
            return []
        texts = [text for each in candidates if each.path == path for text in each.cells]
        pieces = filter(None, (_unmarked(piece) for text in texts for piece in self._cut(text)))
        return [Cell(kind="code", source=piece, number=at) for at, piece in enumerate(pieces, 1)]

    def _cut(self, export: str) -> list[str]:
        """At its marks. Colab writes none, so also round each of the course's own cells."""
        ours = {each.source.strip() for each in self.part.stub_cells if each.kind == "code"}
        ours -= {"", *(each.source.strip() for each in self.part.stub_cells if role(each) == "answer")}
        cells = "".join(f"|{re.escape(text)}$" for text in sorted(ours, key=len, reverse=True))
        return re.split(rf"(?m)^((?={CELL_MARK.pattern}).*{cells})", export)

    def _consider(self, path: str, cells: list[Cell], guarded: Collection[str]) -> None:
        ours = {
            (grade_id(cell) if role(cell) != "plain" else "") or cell.source.strip()
            for cell in self.part.stub_cells
        }
        shared = (ours - {""}) & {key for cell in cells for key in (grade_id(cell), cell.source.strip())}
        if self.part.name.lower() in names.plain(path) or 2 * len(shared) >= len(ours):
            found = arrange(self.part.stub_cells, cells)
            sources, numbers = [cell.source for cell in found.code], [cell.number for cell in found.code]
            file = Candidate(path, sources, from_notebook=True, numbers=numbers, notebook=tuple(cells))
            file.guarded = guarded
            file.notes = tuple(Note(text=text, file=path) for _, text in found.repairs[:10])
            self.arranged[file] = found


def _unmarked(piece: str) -> str:
    """Without the marks and the Markdown that follow a cell as comments."""
    rows = piece.split("\n")
    while rows and rows[-1].strip()[:1] in ("", "#"):
        rows.pop()
    return "\n".join(rows).strip("\n")
