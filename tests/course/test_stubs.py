"""Stubs come from the marked regions of a reference."""

import pytest

from autograder.course.stubs import make_stub, parse_source, without_markers
from autograder.errors import UserError

REFERENCE = """\
# BEGIN HIDDEN
import secret
# END HIDDEN
# STUB: import given
def f(x):
    kept = x
    # BEGIN SOLUTION: add one.
    return secret.plus(kept)
    # END SOLUTION
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "m.py").write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        REFERENCE,
        REFERENCE.replace("\n", "\r\n"),
        REFERENCE.replace("# BEGIN", "#begin"),
        REFERENCE.replace("BEGIN ", "BEGIN\xa0"),
    ],
)
def test_regions_become_tasks_or_vanish(saved, text):
    stub = "import given\ndef f(x):\n    kept = x\n    # TODO: add one.\n    raise NotImplementedError\n"
    assert make_stub(saved(text)) == stub


def test_without_markers_it_is_what_a_student_might_write():
    assert (
        without_markers(REFERENCE) == "import secret\ndef f(x):\n    kept = x\n    return secret.plus(kept)\n"
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("    # END SOLUTION\n", "", "line 7: BEGIN SOLUTION is never closed"),
        ("# END HIDDEN\n", "", "line 1: BEGIN HIDDEN is never closed"),
        ("# BEGIN HIDDEN", "# BEGIN HIDEN", "line 3: END HIDDEN has no BEGIN HIDDEN"),
        ("# END SOLUTION", "# END HIDDEN", "line 9: END HIDDEN has no BEGIN HIDDEN"),
        ("kept = x", "kept = x  # BEGIN SOLUTION", "line 6: a marker needs a line of its own"),
    ],
)
def test_a_misplaced_marker_is_an_error(saved, old, new, said):
    with pytest.raises(UserError, match=f"m.py, {said}"):
        make_stub(saved(REFERENCE.replace(old, new)))


@pytest.mark.parametrize(("text", "line"), [("x = 1\ndef f(:\n", 2), ("\n\nreturn 1\n", 3), ("x\0y", 1)])
def test_a_syntax_error_names_its_line(saved, text, line):
    with pytest.raises(UserError, match=f"m.py, line {line}: "):
        parse_source(saved(text))
