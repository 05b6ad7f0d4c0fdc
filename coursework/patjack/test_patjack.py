"""Your tests for patjack.py. README.md lists what they should cover. Run them with: pytest test_patjack.py

Test each class alone, then the classes together.
"""

import patjack


def test_example():
    """A player keeps their name. (Say like this what each test shows: it goes into your test document.)"""
    player = patjack.Player("Ann")
    assert player.name == "Ann"


# TODO: add your tests. Each is a function whose name starts with test_.
