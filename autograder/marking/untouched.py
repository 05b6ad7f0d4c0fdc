"""Items that the student has not begun, where no public test can show it."""

from msgspec.structs import replace

from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.intake.records import Work
from autograder.marking.results import ItemResult, without_tests


def not_begun(part: Part, item: Item, feedback: str) -> ItemResult:
    """Make `check`'s result for such an item. It fails no public test, but the student is warned."""
    return replace(without_tests(part.name, item, "unchecked", feedback), answered=False)


def cells_are_as_given(part: Part, item: Item, work: Work) -> bool:
    """Say whether the item is about answer cells, and none of them has been changed."""
    given = {cell.grade_id: [cell.source.strip()] for cell in part.stub_cells}
    cells = part.cells_tested_by(item, public=True)
    return bool(cells) and all(
        [answer.source.strip() for answer in work.answers.get(cell, ())] == given[cell] for cell in cells
    )
