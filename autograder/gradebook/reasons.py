"""What a student is shown as the reasons for a mark that staff gave."""

from fractions import Fraction

from msgspec import Struct


class Criterion(Struct, frozen=True, kw_only=True):
    """Marks to add or take off, with the words that the student reads as the reason."""

    id: str
    text: str
    marks: Fraction
    removed: bool = False

    @property
    def counts(self) -> Fraction:
        return Fraction() if self.removed else self.marks


class LineComment(Struct, frozen=True, kw_only=True):
    file: str
    # 0 for a passage of a written answer. Then `file` is that answer's title, and `code` is the passage.
    line: int
    text: str
    # Such as "lab.ipynb, cell 4, line 2", and that line as it was. A new submission may have moved it.
    place: str = ""
    code: str = ""
