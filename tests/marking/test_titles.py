"""The sentences that marking writes call an item by its title."""

import pytest

ITEMS = {
    "q1": 'title = "1. What is  twice\\n`n`?"\nfunctions = ["double"]',
    "q2": 'title = "Question 2"\nfunctions = ["pair"]\nforbidden = ["while"]',
    "q3": 'title = "Question 3"\nfunctions = ["down"]\nrequired = ["recursion"]',
}
RIGHT = """
def double(n):
    return 2 * n

def pair(n):
    return [n, double(n)]

def down(n):
    return down(n - 1) if n else 0
"""
TESTS = """
@item("q1")
def test_double(ex):
    assert ex.double(4) == 8

@item("q2")
def test_pair(ex):
    assert ex.pair(4) == [4, 8]
    assert ex.pair(1) == [1, 2]

@item("q3")
def test_down(ex):
    assert ex.down(4) == 0
"""


@pytest.fixture
def mark(marker_for):
    return marker_for(ITEMS, RIGHT, TESTS, near_miss=0.5)


def test_each_result_has_its_title_on_one_line_and_keeps_its_id(mark):
    for source in (RIGHT, "", "def ("):
        assert [(item.id, item.label) for item in mark(source).items] == [
            ("q1", "1. What is twice `n`?"),
            ("q2", "Question 2"),
            ("q3", "Question 3"),
        ]


def test_follow_through_names_both_by_title_and_stores_the_id(mark):
    second = mark(RIGHT.replace("2 * n", "3 * n")).items[1]
    assert second.feedback == '"Question 2" is right, given a correct answer to "1. What is twice `n`?".'
    assert second.given == ("q1",)


@pytest.mark.parametrize(
    ("old", "new", "at", "said"),
    [
        ("[n, double(n)]", "(n, double(n))", 1, '"Question 2" is right, except that '),
        ("def pair", "def Pair", 1, '"Question 2" is right, except that '),
        ("return [n,", "while True: return [n,", 1, '"Question 2" uses a while loop'),
        ("down(n - 1) if n else 0", "0", 2, '"Question 3" uses no recursion'),
    ],
)
def test_a_slip_or_a_broken_rule_names_the_title(mark, old, new, at, said):
    assert mark(RIGHT.replace(old, new)).items[at].feedback.startswith(said)
