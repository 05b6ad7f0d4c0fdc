"""Neither addresses nor the clock can give one file two verdicts, and the code cannot tell why."""

import ast
import random
import time
from textwrap import dedent

import pytest

from autograder import Stopped
from autograder.sandbox.instrument import instrument

# `litter` moves the addresses of what is made after it, as whatever ran earlier would.
CARDS = """
import datetime, os, random, time
from dataclasses import dataclass

class Card:
    def __init__(self, rank): self.rank = rank
class Slim:
    __slots__ = ("rank",)
    def __init__(self, rank): self.rank = rank
@dataclass(eq=False, slots=True)
class Record:
    rank: int
class ById(Card):
    def __hash__(self): return hash(id(self))
    def __lt__(self, other): return id(self) < id(other)
class Explicit(Card):
    def __eq__(self, other): return self is other
    __hash__ = object.__hash__

def litter(count):
    global kept
    kept = [kind(0) for kind in (Card, Slim, Record, ById, Explicit) for _ in range(count)][::3]
def deal(kind): return [kind(rank) for rank in range(30)]
def ranks(cards): return [card.rank for card in cards]
"""


def answers(start, source, ask=lambda ex: ex.answer()):
    found = []
    for count in (0, 7, 500):
        ex = start(CARDS + dedent(source), cpu_seconds=20).module
        ex.litter(count)
        found.append(ask(ex))
    return found


@pytest.mark.parametrize(
    "cards",
    [
        *(f"set(deal({kind}))" for kind in ("Card", "Slim", "Record", "ById", "Explicit")),
        "sorted(deal(Card), key=id)",
        "sorted(deal(Card), key=lambda card: (0, -id(card)))",
        "sorted(deal(ById))",
    ],
)
def test_an_order_by_address_repeats_and_is_not_the_order_of_making(start, cards):
    first, *others = answers(start, f"def answer(): return ranks({cards})")
    assert others == [first, first]
    assert first != sorted(first) == list(range(30))


def test_a_set_that_the_test_makes_of_the_students_objects_repeats(start):
    first, *others = answers(start, "", lambda ex: ex.ranks(set(ex.deal(ex.Card))))
    assert others == [first, first]


@pytest.mark.parametrize(
    "seeding",
    [
        "random.seed(time.time()); rng = random",
        "rng = random.Random(time.time_ns())",
        "rng = random.Random(datetime.datetime.now().microsecond + os.getpid())",
        "rng = random.Random(id(Card(0)))",
        "from time import perf_counter as clock; now = clock(); print(now); rng = random.Random(now)",
        "import numpy as np; np.random.seed(int(time.time())); rng = np.random",
    ],
)
def test_a_seed_from_the_clock_or_an_address_repeats(start, seeding):
    first, *others = answers(start, f"def answer():\n    {seeding}\n    return rng.random()")
    assert others == [first, first]


def test_a_seed_from_the_clock_differs_between_calls_and_tests_as_no_seed_does(start):
    source = "import random, time\ndef draw():\n    random.seed(int(time.time()))\n    return random.random()"
    draws = []
    for seed in (1, 2):
        ex = start(source, seed=seed).module
        draws += [ex.draw(), ex.draw()]
    assert len(set(draws)) == 4


def test_other_uses_of_the_clock_and_of_id_are_real(start):
    ex = start("""
        import random, time
        class Garden:
            def seed(self, when): return when
        def planted(): return Garden().seed(time.time())
        def started():
            now = time.time()
            random.seed(now)
            return now
        def draw():
            random.seed(time.time())
            return random.random()
        def ranked(rows):
            ranks = {id(row): -at for at, row in enumerate(rows)}
            return sorted(rows, key=lambda row: ranks[id(row)])
        def by(rows, id): return sorted(rows, key=id)
    """).module
    assert [ex.planted(), ex.started()] == pytest.approx([time.time()] * 2, abs=600)
    assert ex.ranked([[1], [2]]) == [[2], [1]]
    assert ex.by(["bb", "a", "ccc"], len) == ["a", "bb", "ccc"]
    ex.time.time = lambda: 42
    assert ex.draw() == random.Random(42).random()


def test_classes_behave_as_they_were_written(start):
    ex = start("""
        import enum, typing
        from dataclasses import dataclass
        class Mixin: pass
        class Pair(Mixin, tuple): pass
        class Row(Mixin, list): pass
        class Suit(Mixin, enum.Enum): HEARTS = 1
        class Equal(Mixin):
            def __eq__(self, other): return isinstance(other, Equal)
        @dataclass
        class Loose(Mixin): x: int
        @dataclass(frozen=True)
        class Frozen(Mixin): x: int
        class Late: x: int
        Late = dataclass(frozen=True)(Late)
        @typing.runtime_checkable
        class HasX(typing.Protocol): x: int

        def facts():
            return [
                Pair((1, 2)) in {(1, 2)},
                hash(Suit.HEARTS) == hash("HEARTS"),
                Row.__hash__ is Equal.__hash__ is Loose.__hash__ is None,
                len({Frozen(1), Frozen(1), Late(1), Late(1)}) == 2,
                isinstance(Loose(1), HasX),
            ]
    """).module
    assert ex.facts() == [True] * 5
    assert "__hash__" not in vars(ex.Mixin)
    assert ex.Mixin.__hash__ is object.__hash__
    assert ex.Mixin.__bases__ == (object,)
    assert ex.Pair((1, 2)) in {(1, 2)}


@pytest.mark.parametrize("slots", ["", "__slots__ = ('load',)"])
def test_objects_that_were_hashed_are_freed(start, slots):
    source = f"""
        class Crate:
            {slots}
            def __init__(self, size): self.load = b"x" * size
        def churn(count, size): return sum(len({{Crate(size)}}) for _ in range(count))
    """
    ex = start(source, memory_mb=50, cpu_seconds=20).module
    assert ex.churn(300, 1_000_000) == 300


def test_a_very_large_set_still_finds_its_members(start):
    source = """
        def answer():
            cards = [Card(0) for _ in range(30_000)]
            kept = set(cards)
            kept -= set(cards[:20_000])
            del cards[:20_000]
            return all(card in kept for card in cards)
    """
    assert start(CARDS + dedent(source), cpu_seconds=20).module.answer()


def test_a_loop_over_hashed_objects_is_still_seen_to_be_stuck(start):
    source = """
        class Node: pass
        def walk():
            node, seen = Node(), set()
            while node not in seen:
                pass
    """
    with pytest.raises(Stopped) as caught:
        start(source, cpu_seconds=5).module.walk()
    assert caught.value.reason == "stuck"


def test_a_class_gets_the_slower_hash_only_if_some_file_has_a_set():
    code = "class Node: pass\nranks = {Node(): 1}  # a set of ranks"
    for others, decorators in (([], 0), (["seen = set()"], 1)):
        tree = ast.parse(code)
        instrument(tree, code, (), others)
        assert len(tree.body[0].decorator_list) == decorators


@pytest.mark.exhaustive
def test_a_lucky_file_gets_the_same_marks_whoever_was_marked_before(marker_for):
    lucky = CARDS + dedent("""
        def by_set(): return ranks(set(deal(Card)))[0] % 2
        def by_id(): return min(deal(Slim), key=id).rank % 2
        def by_clock(): return random.Random(time.time_ns()).randrange(2)
    """)
    names = ("by_set", "by_id", "by_clock")
    reference = "".join(f"def {name}(): return 0\n" for name in names)
    tests = "".join(f"@item('{name}')\ndef test_{name}(ex): assert ex.{name}() == 0\n" for name in names)
    marks = set()
    for count in range(12):
        mark = marker_for(dict.fromkeys(names, ""), reference, tests)
        for earlier in range(count % 3):
            mark(f"{lucky}\nlitter({100 * count + earlier})")
        marks.add(tuple(item.score for item in mark(lucky).items))
    assert len(marks) == 1
