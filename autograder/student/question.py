"""`check_question`: one question's public tests, from inside the student's notebook."""

from pathlib import Path

from autograder.course.layout import Course, load_course, load_own_course
from autograder.course.libraries import require_libraries
from autograder.course.part import Part
from autograder.errors import UserError
from autograder.features import load
from autograder.files import in_words
from autograder.grading.pool import mark_in_worker
from autograder.intake.own_folder import own_submission
from autograder.reports.terminal import Screen, question_text


def check_question(question: str, part: str | None = None, *, course: Path | str | None = None) -> None:
    """Print how one item does: in the kernel if this is its notebook's, and otherwise in the saved work.

    By default, `part` is the one whose folder this is.
    """
    loaded = load_course(course) if part else load_own_course(course)
    chosen = _part_with(question, loaded, part).with_default_limits()
    require_libraries(loaded, chosen.name)
    item = next(item for item in chosen.items if item.id == question)
    if chosen.FEATURE.live_check and (text := load(chosen.FEATURE.live_check)(loaded, chosen, item)):
        print(text)
        return
    result = mark_in_worker(loaded, chosen.name, own_submission(loaded, chosen.name), public=True)
    screen = Screen()
    print(question_text(result, question, screen))
    for listing in result.listings:
        if listing.role == "main":
            print(screen.safe(f"This checked {listing.file} as it was last saved."))


def _part_with(question: str, course: Course, name: str | None) -> Part:
    here = Path.cwd().name
    faults: list[str] = []
    if name:
        parts = course.parts(name)
    elif here in course.part_names:
        parts = course.parts(here)
    else:
        parts, faults = _readable_parts(course)
    found = [part for part in parts if any(item.id == question for item in part.items)]
    if len(found) > 1:
        raise UserError(f"Several parts have a question {question}. Name one too, such as {found[0].name!r}.")
    if not found:
        known = ", ".join(item.id for part in parts for item in part.items)
        unknown = f"There is no question {question!r}." + (f" Choose from: {known}." if known else "")
        # The question may be in a part that cannot be read.
        raise UserError("\n".join([unknown, *faults]))
    return found[0]


def _readable_parts(course: Course) -> tuple[list[Part], list[str]]:
    """Give the parts that can be read, and the fault of each of the others."""
    parts, faults = [], []
    for name in course.part_names:
        try:
            parts.append(course.part(name))
        except (UserError, OSError) as error:
            faults.append(in_words(error))
    return parts, faults
