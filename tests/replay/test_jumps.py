"""Beginners' mistakes whose jump could easily go to the wrong line, or say what is not so."""

import pytest

from tests.replay.shown import Shown

TESTS = """
@item("slots")
def test_slots(ex):
    assert ex.slots(2) == [[False, 0], [False, 1]]

@item("apart")
def test_apart(ex):
    table = ex.apart(2)
    if len({tuple(slot) for slot in table}) < 2:
        pytest.fail("A card is there twice.")

@item("label")
def test_label(ex):
    assert ex.label(3) == "1 2 3 "

@item("Player")
def test_start(ex):
    assert ex.Player().total == 0

@item("Player")
def test_take(ex):
    player = ex.Player()
    player.take(ex.Card(4))
    assert player.total == 4
"""
RIGHT = {
    "slots": "def slots(size):\n    return [[False, k] for k in range(size)]\n",
    "apart": "def apart(size):\n    return [[False, k] for k in range(size)]\n",
    "label": "def label(n):\n    return ''.join(f'{k + 1} ' for k in range(n))\n",
    "Player": """\
class Card:
    def __init__(self, value):
        self.value = value

class Player:
    def __init__(self):
        self.total = 0

    def take(self, card):
        self.total = card.value
""",
}
ITEMS = {
    "slots": 'functions = ["slots(size)"]',
    "apart": 'functions = ["apart(size)"]',
    "label": 'functions = ["label(n)"]',
    "Player": 'functions = ["Player.__init__()", "Player.take(card)"]',
}


@pytest.fixture
def shown(marker_for):
    mark = marker_for(ITEMS, "\n".join(RIGHT.values()), TESTS, public=True, near_miss=0.5, replays=True)

    def shown(id, source):
        (item,) = (item for item in mark("\n".join((RIGHT | {id: source}).values())).items if item.id == id)
        return Shown(item.failures[0].replay)

    return shown


SHARED = """\
def NAME(size):
    table = [[False, None]] * size
    for k in range(size):
        table[k][1] = k
    same = table
    return same
"""


def test_the_jump_names_the_sharing_that_is_the_mistake(shown):
    unknown, known = (shown(id, SHARED.replace("NAME", id)) for id in ("apart", "slots"))
    assert unknown.code(unknown.jump.step - 1) == "table = [[False, None]] * size"
    assert known.code(known.jump.step - 1) == "table[k][1] = k"
    for found in (unknown, known):
        assert found.jump.note.startswith("`table[0]` and `table[1]` are one and the same list")


def test_a_sharing_that_does_not_last_is_not_blamed(shown):
    source = "def apart(size):\n    rows = [[0]] * size\n    return [[False, len(row)] for row in rows]\n"
    assert shown("apart", source).jump is None


def test_a_list_of_the_wrong_length_is_followed_to_its_first_wrong_item_or_to_its_end(shown):
    source = "def slots(size):\n    T = []\n    for k in {}:\n        T.append([False, k])\n    return T\n"
    long, short = (shown("slots", source.format(values)) for values in ("(0, 1, 7, 8)", "(0,)"))
    assert long.variables(long.jump.step)["k"] == "7"
    assert short.jump.step == len(short.steps) - 1 and "missing" in short.jump.note


def test_a_text_is_followed_to_its_first_wrong_piece(shown):
    source = (
        "def label(n):\n    text = ''\n    for k in (1, 5, 3):\n        text += f'{k} '\n    return text\n"
    )
    found = shown("label", source)
    assert found.variables(found.jump.step)["text"] == "'1 5 '"


def test_only_a_call_that_reaches_no_return_is_said_to(shown):
    assert "without reaching" in shown("label", "def label(n):\n    print(n)\n").jump.note
    source = "def label(n):\n    try:\n        return print(n)\n    finally:\n        n = 0\n"
    assert "without reaching" not in shown("label", source).jump.note


def test_an_attribute_that_the_call_never_sets_is_not_traced_to_its_start(shown):
    found = shown("Player", RIGHT["Player"].replace("self.total = card", "total = card"))
    assert found.jump.step == len(found.steps) - 1 and "changed the attribute `total`" in found.jump.note


@pytest.mark.parametrize(
    ("id", "right", "wrong", "called"),
    [("label", "label", "lable", "label"), ("Player", "def take", "def Take", "Player.Take")],
)
def test_a_misspelt_def_replays_a_call_of_that_function(shown, id, right, wrong, called):
    found = shown(id, RIGHT[id].replace(right, wrong))
    assert found.calls == [called] and found.jump.label == "the name"
    assert wrong in found.view(0).lines[0][1]


def test_a_recursion_that_begins_late_and_goes_through_two_functions(shown):
    source = """\
def label(n):
    for k in range(400):
        pass
    return there([n])

def there(seen):
    return back(seen + [0])

def back(seen):
    return there(seen)
"""
    found = shown("label", source)
    assert found.view(found.jump.step).name == "there" and "`len(seen)` is 1, 2, 3, 4," in found.jump.note
