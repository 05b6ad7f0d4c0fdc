from contextlib import closing

import pytest

from autograder.authoring.new import new
from autograder.authoring.verifier import Verifier
from autograder.course.layout import load_course


class Draft:
    """The course that `new` makes, for a test to spoil."""

    def __init__(self, root):
        self.root = root
        new("words", course=root)

    @property
    def part(self):
        return load_course(self.root).part("words")

    def edit(self, pattern, old, new):
        (path,) = self.root.glob(pattern)
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def add(self, name, text):
        with (self.root / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def run(self, *trials):
        with closing(Verifier(load_course(self.root), "words")) as verifier:
            return self.shown([finding for trial in trials for finding in trial(verifier)])

    def shown(self, findings):
        return [each.replace("\\", "/").replace(f"{self.root.as_posix()}/", "") for each in findings]


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path.resolve())
