"""`check`: the public tests, on a student's own work."""

from collections.abc import Callable
from pathlib import Path

from autograder.course.layout import load_course
from autograder.grading.pool import mark_once, pool_for_one
from autograder.intake.own_folder import own_submission
from autograder.marking.results import Result


def check(
    name: str,
    path: Path | str | None = None,
    *,
    course: Path | str | None = None,
    replays: bool = False,
    on_item: Callable[[str, float], object] | None = None,
) -> Result:
    """Run the public tests of an assignment or part on the work at `path`, by default the work nearby.

    `on_item` gets each item's id as its turn comes, and the share of the items that came before it.
    """
    loaded = load_course(course)
    submission = own_submission(loaded, name, path)
    total, begun = len(loaded.item_names(name)), set()

    def hear(item: str) -> None:
        begun.add(item)
        if on_item:
            on_item(item.partition(".")[2], (len(begun) - 1) / total)

    return mark_once(pool_for_one(loaded, name, hear, public=True, replays=replays), submission)
