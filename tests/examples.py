"""The examples of `autograder new`, as courses for tests to hand work in to."""

import contextlib
from textwrap import dedent

from autograder.authoring.new import new
from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.intake.submissions import read_submission
from autograder.marking.marker import Marker


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(dedent(content).encode() if isinstance(content, str) else content)
    return folder


def solved(part):
    return part.as_handed_in(part.read_solution(part.reference, markers=False))


def scores(result):
    return {item.id: item.score for item in result.items}


def held(result):
    return [item.id for item in result.items if item.doubts]


def item_of(result, id):
    return next(item for item in result.items if item.id == id)


class Example:
    """Its part is called `lab`."""

    def __init__(self, root, marker):
        self._root, self._marker, self._count = root, marker, 0
        self.part = load_course(root).part("lab")
        self.right = {name: data.decode() for name, data in solved(self.part).items()}

    def changed(self, old, new, file="lab.py"):
        assert old in self.right[file]
        return self.right | {file: self.right[file].replace(old, new)}

    def mark(self, files):
        self._count += 1
        folder = write(self._root / "work" / str(self._count), files)
        return self._marker.mark(read_submission(folder) if files else Submission())


@contextlib.contextmanager
def example(root, kind, files=()):
    """`files` are added to the course, or replace the example's."""
    new("lab", course=root, kind=kind)
    write(root, dict(files))
    with Marker(load_course(root), "lab") as marker:
        yield Example(root, marker)
