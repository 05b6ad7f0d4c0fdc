import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.reports.difference import compare, compare_grids


def drawn(side):
    return "\n".join("".join(f"<{text}>" if changed else text for text, changed in line) for line in side)


@pytest.mark.parametrize(
    ("expected", "got", "left", "right"),
    [
        ("(2, 'A')", "(12, 'A')", "(<2>, 'A')", "(<12>, 'A')"),
        ("[1, 2, 3]", "[1, 2]", "[1, 2<, 3>]", "[1, 2]"),
        ("'  a b'", "' a b'", "'·<·>a·b'", "'·a·b'"),
        ("'a'", "'a '", "'a'", "'a<·>'"),
        ("one\ntwo\nthree", "one\nthree", "one\n<two>\nthree", "one\nthree"),
        ("one\ntwo\nthree", "zero\none\ntwo", "one\ntwo\n<three>", "<zero>\none\ntwo"),
        ("a 1\nb 2", "a 1\nb 3", "a 1\nb <2>", "a 1\nb <3>"),
        ("put 1\nput 2\nend 3", "put 0\nend 2", "put <1>\n<put 2>\nend <3>", "put <0>\nend <2>"),
        ("[1, 2]", "None", "<[1, 2]>", "<None>"),
    ],
)
def test_only_the_difference_is_marked(expected, got, left, right):
    assert [drawn(side) for side in compare(expected, got)] == [left, right]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text("ab1 ,\\\n"), st.text("ab1 ,\\\n"))
def test_nothing_is_lost_and_a_difference_always_shows(expected, got):
    sides = compare(expected, got, space=" ")
    assert ["\n".join("".join(text for text, _ in line) for line in side) for side in sides] == [
        expected,
        got,
    ]
    assert any(changed for side in sides for line in side for _, changed in line) == (expected != got)


def test_one_change_in_a_long_value_is_found():
    numbers = list(range(5000))
    left, _ = compare(str(numbers), str([*numbers[:2500], 0, *numbers[2501:]]))
    assert [text for text, changed in left[0] if changed] == ["2500"]


def test_grids_are_compared_cell_by_cell():
    _, got = compare_grids("[[1, 2],\n [3, 4]]", "[[1, 2],\n [0, 4]]")
    assert got == [[("1", False), ("2", False)], [("0", True), ("4", False)]]


@pytest.mark.parametrize(
    "got", ["None", "[[1, 2],\n [3]]", "[(1, 2),\n (3, 4)]", "[(1, 2),\n (3, 5)]", "[[1, 2],\n ..."]
)
def test_a_difference_of_shape_or_brackets_is_not_hidden_in_a_grid(got):
    assert compare_grids("[[1, 2],\n [3, 4]]", got) is None
