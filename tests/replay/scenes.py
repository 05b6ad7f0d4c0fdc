"""Mistakes that a replay must make plain, each as the feedback page that its student would get."""

from pathlib import Path

from msgspec.structs import replace

from autograder.course.layout import load_course
from autograder.course.stubs import without_markers
from autograder.files import read_text
from autograder.gradebook.record import make_record
from autograder.intake.records import Submission
from autograder.marking.marker import Marker
from autograder.marking.results import Result
from autograder.reports.feedback import feedback_page

COURSE = load_course(Path(__file__).parents[2])
PICK_UP = "        uncovered = T[label - 1][1]\n"
PUT_DOWN = "        T[label - 1] = [True, c]\n"
# The part, its item, and the edit of its reference.
EDITS = {
    "chain": ("trash", "playTurn", PICK_UP + PUT_DOWN, PUT_DOWN + PICK_UP),
    "shared row": ("sudoku", "Initialize", "[[0, 0, 0, 0] for _ in range(4)]", "[[0, 0, 0, 0]] * 4"),
    "ring": (
        "patjack",
        "Patjack",
        "PlayerNode(Player(name), self.firstPlayer)",
        "PlayerNode(Player(name), self.firstPlayer and self.firstPlayer.Next)",
    ),
    "recursion": (
        "trash",
        "unfilled",
        "def unfilled(",
        "def any_down(slots):\n    first = slots[0]\n    if not first[0]:\n        return True\n"
        "    return any_down(slots[1:])\n\n\ndef unfilled(T):\n    return any_down(T)\n\n\ndef _unused(",
    ),
    "endless loop": (
        "trash",
        "unfilled",
        "def unfilled(",
        "def unfilled(T):\n    i = 0\n    up = 0\n    while i < len(T):\n        if T[i][0]:\n"
        "            up += 1\n    return up < len(T)\n\n\ndef _unused(",
    ),
}
# A scene that fails several tests shows only those that are described in these words.
ABOUT = {"ring": "in a ring"}


def work_of(scene):
    """What is handed in, its part, and the item that has the mistake."""
    name, item, old, new = EDITS[scene]
    reference = without_markers(read_text(COURSE.part(name).reference))
    assert reference.count(old) == 1
    return Submission(files={f"{name}.py": reference.replace(old, new).encode()}), name, item


def page_for(item):
    return feedback_page(
        make_record(Result(student="s1", assignment=item.part, items=(item,), sandbox="full"))
    )


def page_of(scene):
    """Marked by the public tests."""
    work, name, item = work_of(scene)
    with Marker(COURSE, name, public=True, replays=True) as marker:
        marked = marker.mark_item(work, name, item)
    about = ABOUT.get(scene, "")
    return page_for(replace(marked, failures=tuple(each for each in marked.failures if about in each.test)))
