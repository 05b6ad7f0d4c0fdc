"""One small course with an item for each kind of call, marked by its hidden tests."""

import contextlib
from textwrap import dedent

import pytest

from autograder.course.layout import load_course
from autograder.intake.records import Submission
from autograder.marking.marker import Marker

REFERENCE = """\
LIMIT = 10


def total(numbers):
    return sum(numbers)


def mean(numbers):
    return total(numbers) / len(numbers)  # REFERENCE_LINE


def double_all(grid):
    for row in grid:
        row[:] = [2 * each for each in row]


def count_to(n):
    return n


def ask(source):
    return source.read() + 1


def greet():
    print("Hello,", input("Name? "))


def evens(n):
    yield from range(0, n, 2)


class Stack:
    def __init__(self):
        self.size = 0

    def push(self, value):
        self.size += 1


if __name__ == "__main__":
    print(2 * int(input()))
"""
TESTS = """\
import pytest
from autograder import item

@item("total")
def test_total(ex):
    assert ex.total([7770001]) == 7770001
    assert ex.total([1, 2, 3]) == 6

@item("mean")
def test_mean(ex):
    assert ex.mean([2, 4]) == 3

@item("double_all")
def test_double_all(ex):
    grid = [[1, 2], [3, 4]]
    ex.double_all(grid)
    assert grid == [[2, 4], [6, 8]]

@item("count_to")
@pytest.mark.parametrize("n", [5000])
def test_count_to(ex, n):
    assert ex.count_to(n) == n

class SecretSource:
    def __init__(self):
        self.secret_field = "SECRET_VALUE"

    def read(self):
        return 1

@item("ask")
def test_ask(ex):
    assert ex.ask(SecretSource()) == 2

def try_inside(ex):
    class SecretFake:
        def __init__(self):
            self.secret_field = "SECRET_VALUE"

        def read(self):
            secret_local = len("SECRET_VALUE")
            return secret_local - 11

    ex.total([7770002])
    return ex.ask(SecretFake())

@item("inside")
def test_inside(ex, inside):
    assert inside(try_inside)(ex) == 2

@item("greet")
def test_greet(ex, console):
    console.type("Ann")
    ex.greet()
    console.expect_lines("Hello, Ann")

@item("evens")
def test_evens(ex):
    assert list(ex.evens(5)) == [0, 2, 4]

@item("Stack")
def test_stack(ex):
    stack = ex.Stack()
    for value in [7770003, 1, 2, 3, 4, 5, 6]:
        stack.push(value)
    assert stack.size == 7

@item("LIMIT")
def test_limit(ex):
    assert ex.LIMIT == 10
"""
ITEMS = {
    "total": ["total(numbers)"],
    "mean": ["mean(numbers)"],
    "double_all": ["double_all(grid)"],
    "count_to": ["count_to(n)"],
    "ask": ["ask(source)"],
    "inside": [],
    "greet": ["greet()"],
    "evens": ["evens(n)"],
    "Stack": ["Stack.__init__()", "Stack.push(value)"],
    "LIMIT": [],
}


def write_course(root, feedback="example"):
    items = (
        f'[[item]]\nid = "{id}"\nmarks = 1\nfunctions = {owns}\ncpu_seconds = 0.3\n'
        + 'forbidden = ["random.shuffle"]\n' * (id == "total")
        for id, owns in ITEMS.items()
    )
    assignment = f'name = "ex"\nparts = ["ex"]\nfeedback = "{feedback}"\n'
    files = {
        "coursework/course.toml": f'title = "C"\n[[assignment]]\n{assignment}',
        "coursework/ex/rubric.toml": f'title = "Ex"\ntotal = {len(ITEMS)}\n' + "".join(items),
        "coursework/ex/ex.py": REFERENCE.removeprefix("LIMIT = 10"),
        "coursework/ex/public/test_ex.py": TESTS,
        "solutions/ex/ex.py": REFERENCE,
        "solutions/ex/hidden/test_ex.py": TESTS,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return load_course(root)


def work(source):
    """The student's definitions come first, so their lines count from 1, and take the reference's place."""
    source = dedent(source).lstrip("\n")
    heads = {line.partition("(")[0] for line in source.split("\n") if line.startswith(("def ", "class "))}
    heads |= {"LIMIT = 10"} if "LIMIT =" in source else set()
    others = [
        each for each in REFERENCE.split("\n\n\n") if each.partition("(")[0].partition("\n")[0] not in heads
    ]
    return Submission(files={"ex.py": "\n\n".join([source, *others]).replace("REFERENCE_LINE", "").encode()})


@pytest.fixture(scope="session")
def marker_with(tmp_path_factory):
    """Gives a function from a source, and perhaps an item's id, to the result."""

    @contextlib.contextmanager
    def opened(feedback="example", **settings):
        with Marker(write_course(tmp_path_factory.mktemp("course"), feedback), "ex", **settings) as marker:
            yield (
                lambda source, id="": (
                    marker.mark_item(work(source), "ex", id) if id else marker.mark(work(source))
                )
            )

    return opened


@pytest.fixture(scope="module")
def mark(marker_with):
    with marker_with(replays=True) as mark:
        yield mark
