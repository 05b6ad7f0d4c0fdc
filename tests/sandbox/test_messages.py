"""A child whose message does not have the promised types is ended, and the test sees only that."""

import json

import pytest

from autograder.sandbox.limits import Stopped

HEADER = ["return", [], False, 1.0, []]


def with_header(**fields):
    names = ["kind", "output", "output_dropped", "seconds_left", "doubts"]
    return [fields.get(name, usual) for name, usual in zip(names, HEADER, strict=True)]


def answer_with(session, header, value):
    """Call the student's function, and put this in place of what the child answers."""
    function, child = session.module.f, session.conversation.child
    exchange = child.exchange
    child.exchange = lambda *sent: exchange(*sent) and json.dumps([header, [], [], value]).encode()
    return function()


def test_a_well_formed_message_is_believed(start):
    assert answer_with(start("def f(): return 1"), HEADER, 2) == 2


MALFORMED = {
    "an unknown kind": (with_header(kind="pass"), 2),
    "a short header": (HEADER[:2], 2),
    "output that is no text": (with_header(output=[1]), 2),
    "time that is no number": (with_header(seconds_left="1"), 2),
    "a doubt that is no pair": (with_header(doubts=["text"]), 2),
    "a raise without its line": (with_header(kind="raise"), ["tuple", 1]),
    "a raise of no exception": (with_header(kind="raise"), ["tuple", 1, None]),
    "a stop with a number for its reason": (with_header(kind="stop"), ["tuple", 1, None, "", ""]),
    "an unknown callback": (with_header(kind="call"), ["tuple", "Reply"]),
    "a prompt that is no text": (with_header(kind="call"), ["tuple", "AskInput", 1, True, None]),
}


@pytest.mark.parametrize(("header", "value"), MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_message_ends_the_child(start, header, value):
    session = start("def f(): return 1")
    with pytest.raises(Stopped) as stopped:
        answer_with(session, header, value)
    assert (stopped.value.reason, session.running) == ("garbled", False)


def test_text_of_a_class_of_the_students_own_is_still_a_prompt(start):
    source = "class Text(str):\n    def __str__(self): return self\ndef f(): return input(Text('Name? '))"
    session = start(source)
    session.console.type("Al")
    assert session.module.f() == "Al"
