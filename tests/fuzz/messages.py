"""Fuzzes how the grader reads a child's messages: `python tests/fuzz/messages.py [SECONDS]`.

Real replies are damaged at random. Whatever arrives, a call must give a value, a StudentError or Stopped, and
the value must be safe to compare and to show.
"""

import json
import random
import resource
import sys
import time

from autograder.marking.feedback.values import draw
from autograder.sandbox.limits import FROM_STUDENT_CODE, Limits
from autograder.sandbox.processes import Sandbox
from autograder.sandbox.program import compile_program
from autograder.sandbox.session import start_session
from autograder.sandbox.trusted_wire import snapshot
from autograder.source.file import Source

CODE = """
import collections, datetime, decimal, enum, fractions, json, numpy, warnings
class Oops(ValueError): pass
class Suit(enum.IntEnum): CLUB = 1
class Hand(list):
    def __eq__(self, other): return False
def f(n, given, spy):
    given.append({1: {2}})
    print("hello")
    if n == 0: raise Oops("no", [1])
    if n == 1: return spy(given, key=input("?"))
    if n == 2: json.loads("")
    if n == 3: return warnings.warn("old"), Hand([spy]), Hand, int
    return [Suit.CLUB, collections.Counter("ab"), numpy.eye(2), 10**30, b"x", 1j, range(3),
            frozenset([(1, 2)]), Oops, fractions.Fraction(1, 3), decimal.Decimal(1),
            datetime.date(2031, 3, 4), (x for x in ()), spy, given]
"""
WORDS = [
    *(
        "tuple",
        "ref",
        "object",
        "container",
        "class",
        "library class",
        "error",
        "list",
        "dict",
        "set",
        "array",
    ),
    *("int", "range", "Fraction", "return", "raise", "call", "stop", "import", "pickle", "function"),
    *("UseLent", "AskInput", "Warn", "Log", "ReachStatement", "ImportLibrary", "PathGuessed"),
]
ODD = [
    None,
    True,
    -1,
    -2,
    0,
    1,
    7,
    10**30,
    1e999,
    float("nan"),
    "",
    "O",
    "KeyboardInterrupt",
    "SystemExit",
    "eval",
    [],
    {},
]


def damage(node, chance):
    if isinstance(node, list) and node and chance.random() < 0.85:
        at = chance.randrange(len(node))
        edit = chance.choice([[damage(node[at], chance)]] * 8 + [[], [node[at]] * 2, [chance.choice(node)]])
        return node[:at] + edit + node[at + 1 :]
    return chance.choice([*ODD, *WORDS, [node], ["tuple", node], ["ref", -1], ["ref", 1]])


def try_once(sandbox, program, seed):
    chance, session = random.Random(seed), start_session(sandbox, program, Limits())
    function, exchange = session.load(0).f, sandbox.child.exchange
    session.console.type("yes")

    def damaged(*sent):
        message = json.loads(exchange(*sent))
        for _ in range(chance.randrange(3)):
            message = damage(message, chance)
        return json.dumps(message).encode()

    sandbox.child.exchange = damaged
    given = [1]
    try:
        result = function(seed % 6, given, lambda *args, **keywords: None)
        assert result != "something else"
        draw(snapshot([result, given]))
    except FROM_STUDENT_CODE as error:
        str(error)
    session.conversation.wire.restore()
    assert given == [1]


def main(seconds):
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    program = compile_program("ex", Source(file="ex.py", text=CODE, code=CODE), {}, preloaded=["numpy"])
    faults, seed, end = {}, 0, time.monotonic() + seconds
    with Sandbox(preload=["numpy", "decimal", "fractions"]) as sandbox:
        while time.monotonic() < end:
            try:
                try_once(sandbox, program, seed := seed + 1)
            except BaseException as error:
                faults.setdefault(repr(error)[:70], seed)
    print(f"{seed} cases, {len(faults)} kinds of fault", *faults.items(), sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 120))
