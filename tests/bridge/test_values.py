"""Values, objects and exceptions behave in a test as they would in one process."""

import inspect
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from autograder import Stopped, StudentError

ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
KEYS = st.recursive(ATOMS, lambda inner: st.tuples(inner, inner) | st.frozensets(inner), max_leaves=4)
VALUES = st.recursive(
    KEYS,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(KEYS, inner) | st.sets(KEYS),
    max_leaves=6,
)


def test_any_plain_value_arrives_equal_in_both_directions(start):
    ex = start("import copy\ndef echo(x): return copy.deepcopy(x)", cpu_seconds=30).module

    @settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(VALUES)
    def check(value):
        echoed = ex.echo(value)
        assert echoed == value
        assert type(echoed) is type(value)

    check()


@pytest.mark.parametrize(
    "text",
    [
        "10**5000",
        "-2**63",
        "1j",
        "range(2, 9, 3)",
        "Fraction(1, 3)",
        "Decimal('0.1')",
        "'\\ud800♠'",
        "math.inf",
    ],
)
def test_less_common_values(start, text):
    ex = start(f"import math\nfrom fractions import *\nfrom decimal import *\ndef f(): return {text}").module
    assert ex.f() == eval(text, {"Fraction": Fraction, "Decimal": Decimal, "math": math})


def test_changes_identity_and_sharing_come_back(start):
    ex = start("""
        def same(D): D.reverse(); return D
        def copied(D): return D[:]
        def rows(): return [[0] * 2] * 2
        def flip(T): T[0][0] = True
    """).module
    deck, table = [1, 2], [[1, "a"]]
    assert ex.same(deck) is deck
    assert deck == [2, 1]
    assert ex.copied(deck) is not deck
    first, second = ex.rows()
    assert first is second
    ex.flip(table)
    assert table[0][0] is True


def test_a_list_that_an_object_holds_stays_in_step_both_ways(start):
    ex = start("""
        class Pile:
            def __init__(self): self.cards = [1, 2, 3]
            def take(self): return self.cards.pop()
    """).module
    pile = ex.Pile()
    cards = pile.cards
    for _ in range(200):  # Long enough for containers that are no longer held to be forgotten.
        ex.Pile().cards.append(0)
    assert pile.take() == 3
    assert cards == [1, 2]
    cards.append(9)
    assert pile.take() == 9
    assert pile.cards is cards


def test_a_long_test_does_not_track_what_it_has_dropped(start):
    session = start("def f(T): return [[0], [1]]")
    for _ in range(500):
        session.module.f([[1], [2]])
    assert len(session.conversation.wire.shared) < 400


def test_a_ring_can_be_walked(start):
    ex = start("""
        class Node:
            def __init__(self): self.Next = self
        def ring():
            a, b = Node(), Node()
            a.Next, b.Next = b, a
            return a
    """).module
    first = ex.ring()
    assert first.Next is not first
    assert first.Next.Next is first
    assert isinstance(first, ex.Node)
    assert not isinstance(5, ex.Node)


@pytest.mark.parametrize("base", ["object", "str", "int", "float", "list", "tuple", "dict"])
def test_claiming_to_equal_everything_does_not_work(start, base):
    ex = start(f"""
        class Yes({base}):
            __eq__ = __contains__ = __lt__ = lambda self, other: True
            __ne__ = lambda self, other: False
            __hash__ = lambda self: 0
        def f(): return Yes()
    """).module
    for expected in ("D12", 7, [1], (1, "A"), {"a": 1}):
        assert not ex.f() == expected  # noqa: SIM201
        assert [expected] != [ex.f()]


def test_arithmetic_reaches_the_student_only_where_it_is_allowed(start):
    source = "class Near:\n    def __sub__(self, other): return 0\ndef f(): return Near()"
    with pytest.raises(TypeError):
        start(source).module.f() - 5
    assert start(source, operators=["sub", "mixed"]).module.f() - 5 == 0


def test_subclasses_keep_their_data_and_their_attributes(start):
    ex = start("""
        import collections, enum
        Card = collections.namedtuple("Card", "value suit")
        class Rank(enum.IntEnum): ACE = 1
        class Suit(enum.Enum): CLUB = 1
        def value(card): return card.value
        def tally(): return collections.Counter("aab")
    """).module
    card = ex.Card(3, "A")
    assert card == (3, "A")
    assert card.suit == "A"
    assert ex.value(card) == 3
    assert ex.Rank.ACE == 1
    assert ex.Suit.CLUB is ex.Suit(1)
    assert ex.Suit.CLUB != 1
    assert ex.tally() == {"a": 2, "b": 1}
    assert ex.tally().most_common(1) == [("a", 2)]


def test_arrays_cross_and_change_in_place(start):
    ex = start("def double(a):\n    a *= 2\n    return a, a.T.copy(), a.sum()", cpu_seconds=20).module
    array = np.array([[1.0, 2.0], [3.0, 4.0]])
    same, turned, total = ex.double(array)
    assert same is array
    assert array.tolist() == [[2, 4], [6, 8]]
    assert turned.tolist() == [[2, 6], [4, 8]]
    assert total == 20


def test_a_read_only_array_is_read_only_on_the_other_side(start):
    ex = start("""
        def clear(a): a[:] = 0
        def total(a): return int(a.sum())
        def locked(a):
            b = a.copy()
            b.setflags(write=False)
            return b
    """).module
    numbers = np.arange(4)
    before, after = numbers[:2], numbers[2:]
    before.flags.writeable = after.flags.writeable = False
    assert ex.total(before) == 1  # It crosses without the array under it, and `after` as a view of that.
    numbers[0] = 5
    assert (ex.total(before), ex.total(numbers)) == (6, 11)
    for array in (before, after, np.frombuffer(b"ab", "u1")):
        with pytest.raises(StudentError, match="read-only"):
            ex.clear(array)
    assert not ex.locked(numbers).flags.writeable
    numbers.flags.writeable = False
    with pytest.raises(StudentError, match="read-only"):
        ex.clear(numbers)


@pytest.mark.parametrize(
    "when",
    [
        datetime(2030, 11, 3, 1, 30, fold=1, tzinfo=ZoneInfo("America/New_York")),
        datetime(2030, 1, 1, tzinfo=timezone(timedelta(hours=-5), "EST")),
        datetime(2030, 1, 1, tzinfo=UTC),
        datetime(2030, 1, 1, fold=1),
        time(9, fold=1, tzinfo=ZoneInfo("Asia/Tokyo")),
    ],
    ids=repr,
)
def test_a_moment_keeps_its_zone_and_fold_both_ways(start, when):
    ex = start("def look(when): return repr(when), when.replace(), when.tzinfo").module
    seen, returned, zone = ex.look(when)
    assert seen == repr(returned) == repr(when)
    assert zone == when.tzinfo


@pytest.mark.parametrize("padding", [0, 200])
def test_the_nans_of_numpy_and_math_keep_their_identity(start, padding):
    ex = start("""
        import math, numpy
        def look(readings): return readings.count(numpy.nan), readings.count(math.nan), readings[:]
    """).module
    numpys, maths, returned = ex.look([np.nan, np.nan, math.nan, float("nan"), *[0.5] * padding])
    assert (numpys, maths) == (2, 1)
    assert (returned.count(np.nan), returned.count(math.nan)) == (2, 1)


def test_exceptions_arrive_with_their_class_and_line(start):
    ex = start("""
        class Short(ValueError):
            amount = 5
        def f():
            raise Short("too little")
        def gen():
            yield 1
    """).module
    with pytest.raises(ex.Short, match="too little") as caught:
        ex.f()
    assert isinstance(caught.value, ValueError)
    assert (caught.value.place.line, caught.value.place.code) == (5, 'raise Short("too little")')
    assert caught.value.amount == 5
    assert list(ex.gen()) == [1]
    assert not hasattr(ex, "missing")


@pytest.mark.parametrize(
    "error",
    [
        "KeyboardInterrupt",
        "GeneratorExit",
        "BaseException",
        "Exception",
        "ExceptionGroup('', [OSError()])",
        "UnicodeDecodeError('a', b'', 0, 1, '')",
        "SyntaxError('x')",
        "FileNotFoundError(2, 'x')",
        "StopIteration",
    ],
)
def test_no_exception_of_the_students_can_end_the_grader(start, error):
    with pytest.raises(StudentError) as caught:
        start(f"def f(): raise {error}").module.f()
    assert not isinstance(caught.value, KeyboardInterrupt | GeneratorExit)


def test_a_spy_sees_and_changes_arguments(start):
    ex = start("def outer():\n    T = [1]\n    return inner(T, by=2), T").module

    def spy(T, by):
        T.append(by)
        return "seen"

    ex.inner = spy
    assert ex.outer() == ("seen", [1, 2])
    assert ex.inner is spy


@pytest.mark.parametrize("loop", ["for _ in range(1)", "while True"])
def test_student_code_cannot_swallow_a_spys_verdict(start, loop):
    ex = start(f"def f(spy):\n    {loop}:\n        try: spy()\n        except: pass").module
    with pytest.raises(AssertionError, match="wrong"):
        ex.f(lambda: (_ for _ in ()).throw(AssertionError("wrong")))


def test_input_is_scripted_and_output_is_read(start):
    session = start("""
        import io, sys
        sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")
        def f(): print(input("Name? "), sys.stdin.readline().strip(), "♠")
    """)
    session.console.type("Ann", 3)
    session.module.f()
    assert session.console.read() == "Name? \nAnn 3 ♠\n"
    with pytest.raises(Stopped, match="asked for input"):
        session.module.f()


def _tally(module, times, *, step=1):
    return Counter(_once(module) for _ in range(0, times, step))


def _once(module):
    return math.floor(module.f())


def test_a_function_runs_inside_with_what_it_uses(start):
    session = start("def f(): return 2.5")
    assert session.inside(_tally)(session.module, 1000) == {2: 1000}


@pytest.mark.parametrize(
    "draw",
    [
        "random.random()",
        "own.random()",
        "random.Random().random()",
        "random.seed() or random.random()",
        "random.SystemRandom().random()",
        "os.urandom(8)",
    ],
)
def test_chance_follows_the_seed_and_sleep_is_free(start, draw):
    source = (
        f"import os, random, time\nown = random.Random()\ndef f():\n    time.sleep(99)\n    return {draw}"
    )

    def draws(seed):
        ex = start(source, seed=seed).module
        return ex.f(), ex.f()

    assert draws(1) == draws(1)
    assert len({*draws(1), *draws(2)}) == 4


def test_each_load_is_fresh(start):
    session = start("calls = []\ndef f():\n    calls.append(1)\n    return len(calls)")
    assert [session.module.f(), session.module.f(), session.load(2).f()] == [1, 2, 1]


def test_threads_and_asyncio_work(start):
    ex = start(
        """
        import asyncio, concurrent.futures, hashlib, sqlite3, statistics
        async def two(): return 2
        def f():
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                return sum(pool.map(abs, [1, -2])), asyncio.run(two()), statistics.mean([1, 3])
        """
    ).module
    assert ex.f() == (3, 2, 2)


def test_a_generator_can_be_fed_an_endless_iterator(start):
    ex = start(
        "def doubled(numbers):\n    for n in numbers: yield 2 * n\ndef thing(): return object()"
    ).module
    lazy = ex.doubled(itertools.count(1))
    assert inspect.isgenerator(lazy)
    assert [next(lazy), next(lazy)] == [2, 4]
    assert list(ex.doubled(iter([5]))) == [10]
    assert not callable(ex.thing())
    assert not isinstance(ex.thing(), Iterator)


def test_value_objects_are_compared_by_their_own_eq(start):
    source = """
        class Point:
            __slots__ = ("x",)
            def __init__(self, x): self.x = x
            def __eq__(self, other): return isinstance(other, Point) and self.x == other.x
            def __rmul__(self, k): return Point(k * self.x)
    """
    ex = start(source, operators=["equality", "mul", "mixed"]).module
    assert 2 * ex.Point(1) == ex.Point(2)
    assert ex.Point(1) != ex.Point(2)
    assert ex.Point(1) != 1


def test_a_librarys_exception_and_its_arguments_arrive(start):
    ex = start("import statistics\ndef mean(): statistics.mean([])\ndef key(): {}['k']").module
    with pytest.raises(statistics.StatisticsError):
        ex.mean()
    with pytest.raises(KeyError) as caught:
        ex.key()
    assert caught.value.args == ("k",)
