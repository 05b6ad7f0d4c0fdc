"""A loop that is back in the same state is stopped at once, and no loop that would end ever is."""

import pytest

from autograder.sandbox.session import Session

TESTS = """
@item("f")
def test_f(ex):
    assert ex.f() == 1
"""
# Enough rounds for several looks at the loop.
ROUNDS = 400_000


@pytest.fixture
def mark(marker_for):
    marker = marker_for({"f": "cpu_seconds = 20"}, "def f():\n    return 1\n", TESTS)
    return lambda source: marker(source).items[0]


ENDLESS = {
    "nothing": "def f():\n    while True:  # here\n        pass\n",
    "one line": "def f():\n    while True: pass  # here\n",
    "forgotten step": """
def f():
    import random
    i, total, rows = 0, 0, [[1, 2], [3, 4]]
    while i < len(rows):  # here
        if sorted(rows[i]) != rows[i]:
            return random.random()
        total = sum(rows[i])
    print(total)
""",
    "continue": """
def f():
    for row in range(5):
        i = 0
        while i < 3:  # here
            if row == 2:
                continue
            i += 1
""",
    "a search that stops halving": """
import math
def f():
    low, high = 0, 1000
    while low < high:  # here
        middle = math.floor((low + high) / 2)
        if middle * middle < 500:
            low = middle
        else:
            high = middle
""",
    "round a ring": """
class Node:
    def __init__(self):
        self.next = None
    def following(self):
        return self.next
def f():
    nodes = [Node() for _ in range(5)]
    for at, each in enumerate(nodes):
        each.next = nodes[at - 1]
    node = nodes[0]
    while node is not None:  # here
        node = node.following()
""",
    "swapping for ever": """
def fits(card, layout):
    return any(card == each for each in range(len(layout)))
def f():
    card, layout = 1, [0, 1, 2]
    while fits(card, layout):  # here
        layout[card], card = card, layout[card]
""",
    "after slow work": """
def f():
    n = sum(i for i in range(1_000_000))
    while n:  # here
        n = n | 1
""",
}


NO_CAUSE = ": it came round again with every value just as it was before."
SAME = ". Every round that was watched began with the same value for"
WATCHED = ". In the rounds that were watched,"
CAUSES = {
    "nothing": ". This loop has no break or return.",
    "one line": ". This loop has no break or return.",
    "forgotten step": ". Nothing in this loop changes 'i'.",
    "continue": f"{WATCHED} 'i' stayed the same: the change on line 8 was not reached.",
    "a search that stops halving": f"{SAME} 'low' and 'high'.",
    "after slow work": f"{SAME} 'n'.",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_loop_in_the_same_state_is_named_with_its_line(mark, name):
    (failure,) = (result := mark(ENDLESS[name])).failures
    message = "It is stuck in a loop that never ends" + CAUSES.get(name, NO_CAUSE)
    assert (result.score, result.doubts, failure.message) == (0, (), message)
    assert failure.code.endswith("# here")


# Each has a state that its own variables do not show.
ENDING = {
    "a global": "n = 0\ndef more():\n    global n\n    n += 1\n    return n < N",
    "a list": "n = [[0]]\ndef more():\n    n[0][0] += 1\n    return n[0][0] < N",
    "a closure": """
def counter():
    n = 0
    def more():
        nonlocal n
        n += 1
        return n < N
    return more
more = counter()
""",
    "a default": "def more(n=[0]):\n    n[0] += 1\n    return n[0] < N",
    "a function's attribute": "def more():\n    more.n += 1\n    return more.n < N\nmore.n = 0",
    "a library's attribute": "import math\nmath.n = 0\ndef more():\n    math.n += 1\n    return math.n < N",
    "a class's attribute": """
class Base:
    n = 0
class C(Base):
    def __bool__(self):
        Base.n += 1
        return self.n < N
more = C
""",
    "an object's attribute": """
class C:
    n = 0
    @property
    def more(self):
        self.n += 1
        return self.n < N
c = C()
more = lambda: c.more
""",
    "a slot": """
class C:
    __slots__ = ("n",)
c = C()
c.n = 0
def more():
    c.n += 1
    return c.n < N
""",
    "a name in a string": """
class C:
    n = 0
def more():
    setattr(C, "n", getattr(C, "n") + 1)
    return getattr(C, "n") < N
""",
    "__dict__": "def more():\n    more.__dict__['n'] += 1\n    return more.__dict__['n'] < N\nmore.n = 0",
    "an iterator": "ones = iter([1] * N)\ndef more():\n    for one in ones:\n        return one",
    "a generator": """
def many():
    for _ in [0] * N:
        yield 1
ones = many()
more = lambda: any(ones)
""",
    "a bound method": "more = [0, *[1] * N].pop",
    "chance": "import random\nrandom.seed(1)\nmore = lambda: random.random() > 1 / N",
    "an import": "def more():\n    from random import random\n    return random() > 1 / N",
    "the clock": """
import time
end = None
def more():
    global end
    end = end or time.time() + 0.3
    return time.time() < end
""",
    "a file": "import io\ntext = io.StringIO('x' * N)\nmore = lambda: text.read(1)",
    "an array": "import array\nn = array.array('i', [0])\ndef more():\n    n[0] += 1\n    return n[0] < N",
    "a float's last digits": "n = [1.0]\ndef more():\n    n[0] += 2**-50\n    return n[0] < 1 + N * 2**-50",
}


@pytest.mark.parametrize("more", ENDING.values(), ids=ENDING)
def test_a_loop_that_ends_by_something_out_of_sight_is_not_stopped(mark, more):
    assert mark(f"N = {ROUNDS}\n{more}\ndef f():\n    while more():\n        pass\n    return 1\n").full


WHOLE = {
    "for, over equal things": "for _ in [0] * N * 10:\n        pass",
    "while, inside such a for": """for _ in [0] * N:
        i = 0
        while i < 3:
            i += 1""",
    "a handler, inside such a for": """for _ in [0] * N:
        try:
            int("x")
        except ValueError:
            x = 0
        x = 1""",
    "an endless generator": """def ones():
        while True:
            yield 1
    sum(one for one, _ in zip(ones(), [0] * N))""",
    "many calls": """def three():
        i = 0
        while i < 3:
            i += 1
    [three() for _ in [0] * N]""",
    "comprehensions": "[[0 for _ in range(2)] for _ in range(N)]",
    "for, on one line": "for _ in [0] * N * 10: pass",
    "while True, first in a for": """for _ in [0] * N:
        while True:
            if N: break""",
    "a long jump": "for _ in [0] * (N // 10):" + "\n        x = 1" * 127,
    "a class pattern": """class Pile:
        pass
    def step(pile):
        match pile:
            case Pile(cards=rest):
                return rest.pop()
    pile = Pile()
    vars(pile)["cards"] = [0, *[1] * N]
    while step(pile):
        pass""",
    "a Counter's attribute": """from collections import Counter
    c = Counter()
    c.n = 0
    while c.n < N:
        c.n += 1""",
    "inside a loop over locals()": """a = b = 1
    for _ in locals().items():
        i = 0
        while i < N:
            i += 1""",
    "a thread": """import threading
    done = []
    threading.Timer(0.3, done.append, [1]).start()
    while not done:
        pass""",
    "an alarm": """import signal
    done = []
    signal.signal(signal.SIGALRM, lambda *_: done.append(1))
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    while not done:
        pass""",
    "a set that is popped in turn": """cards = set(range(200))
    def is_last():
        sum(range(30_000))
        cards.add(card := cards.pop())
        return card == 199
    while not is_last():
        pass""",
}


@pytest.mark.parametrize("body", WHOLE.values(), ids=WHOLE)
def test_rounds_that_only_look_alike_are_not_stopped(mark, body):
    assert mark(f"N = {ROUNDS}\ndef f():\n    {body}\n    return 1\n").full


def test_a_loop_that_waits_on_the_test_is_not_stopped(marker_for):
    tests = """
    @item("f")
    def test_f(ex):
        answers = [False, *[True] * 3000]
        assert ex.f(lambda: answers.pop()) == 1
    """
    source = "def f(more):\n    while more():\n        pass\n    return 1\n"
    assert marker_for({"f": "cpu_seconds = 20"}, source, tests)(source).items[0].full


def test_looking_at_a_loop_does_not_keep_an_unclosed_file_from_being_flushed(mark):
    source = """
    def save(n):
        out = open("lines.txt", "w")
        while n:
            out.write("line\\n")
            n -= 1
    def f():
        for _ in range(100):
            save(3000)
            with open("lines.txt") as file:
                assert len(file.readlines()) == 3000
        return 1
    """
    assert mark(source).full


def test_a_spy_on_a_built_in_function_sees_nothing_of_a_look(marker_for):
    tests = """
    from unittest.mock import patch
    @item("f")
    def test_f(ex):
        with patch("builtins.repr") as spy:
            assert ex.f() == 1
        assert not spy.called
    """
    source = "def f():\n    xs = [1] * 2_000_000\n    while xs:\n        xs.pop()\n    return 1\n"
    assert marker_for({"f": ""}, "def f():\n    return 1\n", tests)(source).items[0].full


def test_a_loop_that_counts_gets_its_whole_limit(marker_for):
    mark = marker_for({"f": "cpu_seconds = 0.3"}, "def f():\n    return 1\n", TESTS)
    (failure,) = mark("def f():\n    n = 0\n    while True:\n        n += 1\n").items[0].failures
    assert "ran out of its 0.3 seconds" in failure.message


@pytest.mark.parametrize("public", [True, False])
def test_check_alone_does_not_wait_in_full_for_the_caller_of_a_loop(marker_for, monkeypatch, public):
    given, load = [], Session.load
    monkeypatch.setattr(Session, "load", lambda *args: given.append(args[3:4]) or load(*args))
    right = "def f():\n    return 1\ndef g():\n    return f()\n"
    tests = TESTS + TESTS.replace("f(", "g(").replace('"f"', '"g"')
    mark = marker_for({"f": "", "g": "cpu_seconds = 8"}, right, tests, public=public)
    mark(right)
    given.clear()
    wrong = right.replace("return 1", "while True: pass").replace("return f()", "return -f()")
    f, g = mark(wrong).items
    assert (f.status, g.status, g.uses, (8,) in given) == ("failed", "failed", ("f",) * public, not public)
