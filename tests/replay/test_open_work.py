import pytest

import autograder
from tests.replay.shown import Shown

SOURCE = """\
import random

def createDeck(ncards=13, suits="AB"):
    value = random.randrange(10**9)
    return [value]

def displayCard(card):
    return card[5]

def unfilled(T):
    while T:
        pass
"""


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "trash.py").write_text(SOURCE, encoding="utf-8")
    return lambda: autograder.open_work("trash", tmp_path / "trash.py", seed=3)


def test_one_call_of_a_seeded_run_is_recorded_the_second_time(opened):
    with opened() as work:
        decks = [work.module.createDeck() for _ in range(3)]
    with opened() as work:
        work.module.createDeck()
        with work.recording() as recorded:
            work.module.createDeck()
        assert work.module.createDeck() == decks[2]
        with work.recording() as nothing:
            pass
    shown = Shown(recorded.replay)
    assert shown.calls == ["createDeck"] and shown.variables(-1)["value"] == str(decks[1][0])
    assert nothing.replay is None
    assert autograder.replay_view(recorded.replay).replay == recorded.replay
    with pytest.raises(autograder.UserError, match="no replay"):
        autograder.replay_view(nothing.replay)


def test_a_call_that_raises_or_is_stopped_is_recorded(opened):
    with opened() as work:
        with pytest.raises(IndexError), work.recording() as raised:
            work.module.displayCard((1, "A"))
        with pytest.raises(autograder.Stopped), work.recording() as stopped:
            work.module.unfilled([1])
    assert Shown(raised.replay).jump.label == "the exception"
    assert [name for _, name in Shown(stopped.replay).jump.stuck] == ["T"]
