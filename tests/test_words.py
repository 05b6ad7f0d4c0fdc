import pytest

from autograder.words import same_start


@pytest.mark.parametrize(
    ("texts", "length"),
    [
        ((), 0),
        (("deck",), 4),
        (("deck", ""), 0),
        (("deck", "decks"), 4),
        (("deck", "duck"), 1),
        (("a/b.py", "a/b.txt", "a/c.py"), 2),
        ((["one", "two"], ["one", "too"]), 1),
    ],
)
def test_same_start(texts, length):
    assert same_start(*texts) == length
