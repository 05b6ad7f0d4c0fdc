"""A handout's limits. `check` has no reference to fit them to, so its rubric must state them."""

from contextlib import closing, suppress

from autograder.authoring.stubs import rubric_text
from autograder.course.layout import Course
from autograder.course.part import Part
from autograder.course.rubric import Item
from autograder.course.toml import read_table
from autograder.errors import UserError
from autograder.grading.pool import pool_for_one
from autograder.grading.worker import WorkerDied
from autograder.marking.marker import Marker


def fitted_rubrics(course: Course, name: str) -> dict[str, bytes]:
    """Give new text for each rubric that lacks the limits that `grade` would apply, by path in the course."""
    rubrics = {}
    for part in course.parts(name):
        if all(item.states_limits for item in part.items_of("code")):
            continue
        path = part.public / "rubric.toml"
        table = read_table(path)
        raised = [_raised(*pair) for pair in zip(part.items, _fitted(course, part).items, strict=True)]
        if any(raised):
            table["item"] = [item | limits for item, limits in zip(table["item"], raised, strict=True)]
            rubrics[path.relative_to(course.root).as_posix()] = rubric_text(table).encode()
    return rubrics


def _raised(written: Item, fitted: Item) -> dict[str, float]:
    keys = ("cpu_seconds", "memory_mb")
    return {key: getattr(fitted, key) for key in keys if getattr(fitted, key) != getattr(written, key)}


def _fitted(course: Course, part: Part) -> Part:
    # A handout may go out before its hidden tests work. `verify` says what is wrong with them.
    with closing(pool_for_one(course, part.name)) as pool, suppress(UserError, WorkerDied):
        return pool.call(Marker.fitted_part, part.name)
    return part.with_default_limits()
