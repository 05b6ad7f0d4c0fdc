"""What the Trash handout and stub tell students is true, and the solutions really play."""

import contextlib
import doctest
import io
import re
import runpy
import subprocess
import sys

import pytest

from autograder.course.layout import bundled_root, load_course
from autograder.course.stubs import make_stub

PART = load_course(bundled_root()).part("trash")
HANDOUT = (PART.public / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def reference():
    return runpy.run_path(str(PART.reference))


def run_examples(text, names):
    examples = doctest.DocTestParser().get_doctest(text, dict(names), "example", None, 0)
    return doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)


def test_stub_is_made_from_the_reference():
    assert PART.stub.read_text(encoding="utf-8") == make_stub(PART.reference)


@pytest.mark.parametrize("name", [item.id for item in PART.items])
def test_docstring_example_is_true(reference, name):
    failed, attempted = run_examples(runpy.run_path(str(PART.stub))[name].__doc__, reference)
    assert attempted and not failed


def test_handout_examples_are_true(reference):
    blocks = re.findall(r"```pycon\n(.*?)```", HANDOUT, re.DOTALL)
    assert len(blocks) == 10
    assert [run_examples(block, reference).failed for block in blocks] == [0] * 10


def test_worked_turn_is_what_the_reference_prints(reference):
    table = [[False, (5, "A")], [False, (1, "C")], [False, (4, "B")]]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        print(reference["viewGame"]({"scores": [0], "tables": [table]}, 0))
        reference["playTurn"](reference["drawCard"]([(6, "D")], [(2, "B")], 3, table), table)
    assert f"```text{printed.getvalue()}```" in HANDOUT


@pytest.mark.parametrize("item", PART.items, ids=lambda item: item.id)
def test_handout_agrees_with_the_rubric(item):
    assert f"### `{item.functions[0]}`" in HANDOUT
    assert f"| `{item.id}` | {item.marks:g} |" in HANDOUT
    usual, slowest, name, memory = re.search(
        r"share (\d+) seconds .*\((\d+) for `(\w+)`\) and (\d+) MB", HANDOUT
    ).groups()
    assert (item.cpu_seconds, item.memory_mb) == (int(slowest if item.id == name else usual), int(memory))


def test_running_the_file_plays_a_game():
    run = subprocess.run([sys.executable, PART.reference], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stderr) == (0, "")
    lines = run.stdout.splitlines()
    assert re.fullmatch(r"Player[12] will start the game\.", lines[0])
    assert re.fullmatch(r"The winner is Player[12], with a final score of \d+\.", lines[-1])
