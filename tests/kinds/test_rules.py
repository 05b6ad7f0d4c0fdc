"""Rules about the source: forbidden constructs and imports, and required recursion."""

from textwrap import dedent

import pytest

from autograder.course.part import Part
from autograder.course.rubric import Item, Rubric
from autograder.intake.records import Work
from autograder.kinds.rules import reviewer as rules
from autograder.source.rescue import read_python

LOOP = "for _ in []: pass"


@pytest.fixture
def lines(tmp_path):
    """The lines at which the first item breaks its rule. A second item owns `other`."""

    def find(rule, source, owns=("f",), stub="", **helpers):
        (tmp_path / "ex.py").write_text(dedent(stub))
        rule = {"required" if rule == "recursion" else "forbidden": (rule,)}
        items = (Item(id="it", marks=1, functions=owns, **rule), Item(id="other", marks=1))
        part = Part("ex", Rubric(title="", total=2, items=items), tmp_path, tmp_path / "secret")
        sources = {name: read_python(f"{name}.py", dedent(text))[0] for name, text in helpers.items()}
        work = Work(main=read_python("ex.py", dedent(source))[0], helpers=sources)
        return [each.failure.line for each in rules.RuleChecker(part, work, public=False).breaches(items[0])]

    return find


@pytest.mark.parametrize(
    ("rule", "source", "line"),
    [
        ("for", f"def f():\n {LOOP}", 2),
        ("while", "def f():\n while 0: pass", 2),
        ("comprehension", "def f():\n return sum(x for x in [])", 2),
        ("lambda", "f = lambda: 1", 1),
        ("for", f"def h():\n {LOOP}\ndef f(): return map(h, [])", 2),
        ("for", f"def f():\n def h():\n  {LOOP}\n return h", 3),
        ("for", f"class C:\n def __init__(self):\n  {LOOP}\ndef f(): C()", 3),
        ("for", f"class C:\n def pop(self):\n  {LOOP}\ndef f():\n c = C()\n c.pop()", 3),
        ("for", "T = []\nfor x in [1]: T.append(x)\ndef f(): return T", 2),
        ("for", "f = 0\nfor x in [1]: f += x", 2),
        ("for", f"def F():\n {LOOP}", 2),
        ("for", f"if __name__ == '__main__':\n def f():\n  {LOOP}", 3),
        ("import", "import math\ndef f():\n return math.pi", 3),
        ("import", "from math import *\nfrom random import *\ndef f(): return pi", 3),
        ("import", "from functools import cache\n@cache\ndef f(): pass", 2),
        ("import", "from math import gcd as f", 1),
        ("import numpy", "import numpy as np\ndef f(): return np.sum([])", 2),
        ("import numpy", "def f():\n from numpy.linalg import inv as i\n return i", 3),
        ("import numpy", "import numpy.linalg\ndef f(): return numpy.e", 2),
        ("import numpy", "from numpy import *\ndef f(): return zeros(1)", 2),
        ("import numpy", "def f(): return __import__('numpy')", 1),
        ("import numpy", "try: import numpy\nexcept ImportError: numpy = None\ndef f(): numpy.e", 3),
        ("import os.path", "import os\ndef f(): return os.path.join", 2),
    ],
)
def test_what_breaks_a_rule(lines, rule, source, line):
    assert lines(rule, source) == [line]


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        ("for", "def f(): return [x for x in []]  # for"),
        ("for", f"def f(): pass\ndef unused():\n {LOOP}\n{LOOP}"),
        ("for", f"def f():\n def unused():\n  {LOOP}"),
        ("for", f"def f():\n {LOOP}\ndef f(): pass"),
        ("for", f"def h():\n {LOOP}\ndef other():\n {LOOP}\n h()\ndef f(): other()"),
        ("for", f"def Other():\n {LOOP}\ndef f(): Other()"),
        ("for", f"def h():\n {LOOP}\ndef f(h): return h()"),
        ("for", f"def h():\n {LOOP}\ndef f(): return [h for h in []]"),
        ("for", f"class C:\n def pop(self):\n  {LOOP}\ndef f(xs): C(); xs.pop()"),
        ("for", f"class C:\n def read(self):\n  {LOOP}\ndef f(file): file.read()"),
        ("for", f"class C:\n def __str__(self):\n  {LOOP}\ndef f(): C()"),
        ("for", f"class C:\n def __init__(self):\n  {LOOP}\ndef f(x): isinstance(x, (C, int))"),
        ("for", "T = []\ndef f(): return list(T)\nif __name__ == '__main__':\n for list in []: T.append(1)"),
        ("for", "f = 0\nfor x in [1]: f += x\nf = sum([1])\nfor x in [f]: print(f.real)"),
        ("for", "x = 1\nf = x\nfor x in []: pass"),
        ("for", f"def g():\n {LOOP}"),
        ("import", "import math\nfrom typing import List\ndef f(x: List):\n import os"),
        ("import", "import math\ndef f(math): return math"),
        ("import", "from math import *\ndef f(x): return len(x), __file__"),
        ("import numpy", "import numpy\nimport numpydoc\ndef f(): return numpydoc\ndef other(): numpy.e"),
        ("import numpy", "from numpy import *\nfrom math import *\ndef f(): return pi"),
        ("import os.path", "import os.path\ndef f(): return os.getcwd()"),
    ],
)
def test_what_breaks_none(lines, rule, source):
    assert lines(rule, source) == []


def test_a_rule_follows_the_students_modules(lines):
    tools = f"from numpy import e\ndef clean(): pass\ndef looped():\n {LOOP}"
    for source in ("import tools as t\ndef f(): t.looped()", "from tools import *\ndef f(): looped()"):
        assert lines("for", source, tools=tools) == [4]
        assert lines("import", source, tools=tools) == []
    assert (
        lines("for", "import tools\ndef looped(): pass\ndef f(): looped(); tools.clean()", tools=tools) == []
    )
    assert lines("import numpy", "from tools import e\ndef f(): return e", tools=tools) == [2]
    assert lines("for", "from tools import h\ndef f(): h()", tools="from ex import h") == []


def test_what_came_with_the_stub_costs_nothing(lines):
    stub = "import math\ndef given():\n for x in []: math.sin(x)\ndef f(xs):\n for x in xs:\n  given()\n"
    assert lines("for", stub.replace("for x in xs", "for each in xs"), stub=stub) == []
    assert lines("for", f"{stub} {LOOP}", stub=stub) == [7]
    assert lines("import", f"{stub} math.cos(1)", stub=stub) == []
    assert lines("import math", stub, stub=stub) == []
    assert lines("import math", f"{stub} math.cos(1)", stub=stub) == [7]
    given = "def given(n): return n and given(n - 1)\n"
    assert lines("recursion", f"{given}def f(n): return given(n)", stub=given) == [2]


def test_an_item_that_owns_nothing_is_judged_on_the_whole_program(lines):
    assert lines("for", f"if __name__ == '__main__':\n {LOOP}", owns=()) == [2]
    assert lines("for", f"class C:\n def m(self):\n  {LOOP}", owns=()) == [3]
    assert lines("for", "import tools", owns=(), tools=f"def h():\n {LOOP}") == [2]
    assert lines("for", "print(1)", owns=(), only_for_tests=LOOP) == []
    assert lines("for", f"def h():\n {LOOP}\ndef other():\n {LOOP}\n h()\nother()", owns=()) == []
    assert lines("import", "import math\nprint(1)", owns=()) == []
    assert lines("import", "if __name__ == '__main__':\n import math\n print(math.e)", owns=()) == [3]
    assert lines("recursion", "def h(n): return n and h(n - 1)\nprint(h(3))", owns=()) == []
    assert lines("recursion", "print(0)", owns=()) == [1]


@pytest.mark.parametrize(
    ("source", "recursive"),
    [
        ("def f(n): return n and f(n - 1)", True),
        ("def f(n): return n and other(n - 1)\ndef other(n): return f(n)", True),
        ("def h(n): return n and h(n - 1)\ndef f(n, go=h): return go(n)", True),
        ("def h(n): return n and h(n - 1)\ndef f(n, h=h): return h(n)", True),
        ("def f(n):\n def go(n): return n and go(n - 1)\n return go(n)", True),
        ("def f(n):\n go = lambda n: n and go(n - 1)\n return go(n)", True),
        ("def f(xs): return sum(map(f, xs))", True),
        ("def f(n):\n again = f\n return n and again(n - 1)", True),
        ("f = lambda n: n and f(n - 1)", True),
        ("def f(n): return n and f(n - 1)\nf = cache(f)", True),
        ("def f(x): return OPS.get(x[0])(x)\ndef neg(x): return -f(x[1])\nOPS = {'-': neg}", True),
        ("def f(n): return (lambda g: g(g, n))(lambda g, n: n and g(g, n - 1))", True),
        ("class T:\n def size(self): return self.rest and self.rest.size()\ndef f(t): return t.size()", True),
        ("def f(n):\n f.calls += 1\n print(f, f.__name__)\n unused = f\n return f", False),
        ("def f(f): return f(1)", False),
        ("def f(n):\n f = abs\n return f(n)", False),
        ("def f(x): return x.f()", False),
        ("def f(n):\n def unused(): unused()", False),
        ("def f(n): return n\ndef unused(): unused()", False),
        ("def f(n): return other(n)\ndef other(n): return n and other(n - 1)", False),
        ("def f(n): return n\nf = cache(f)", False),
    ],
)
def test_recursion_of_a_function(lines, source, recursive):
    assert bool(lines("recursion", source)) is not recursive


@pytest.mark.parametrize(
    ("start", "method", "recursive"),
    [
        ("self.left = None", "def size(self): return 1 + (self.left.size() if self.left else 0)", True),
        ("self.left = T()", "def insert(self, x):\n  if x: self.left.insert(x)", True),
        ("self.kids = []", "def count(self): return 1 + sum(k.count() for k in self.kids)", True),
        ("self.rest = x or ()", "def __len__(self): return 1 + len(self.rest)", True),
        ("self.rest = x", "def __str__(self): return f'({self.rest})'", True),
        ("self.rest = x", "def __iter__(self):\n  if self.rest: yield from self.rest", True),
        ("self.rest = x", "def __contains__(self, x): return self.rest and x in self.rest", True),
        ("self.rest = x", "@property\n def last(self): return self.rest.last if self.rest else self", True),
        ("pass", "def m(self): self.__go(3)\n def __go(self, n): n and self.__go(n - 1)", True),
        ("pass", "@staticmethod\n def m(n): return n and T.m(n - 1)", True),
        ("self.rest = x and T(x[1:])", "pass", True),
        ("self.items = []", "def pop(self):\n  if self.items: return self.items.pop()", False),
        ("self.items = list(x)", "def __len__(self): return 0 + len(self.items)", False),
        ("self.items = x or []", "def pop(self):\n  if self.items: return self.items.pop()", False),
        ("self.items = x", "def pop(self): return self.items.pop()", False),
        ("self.root = Node()", "def size(self): return self.root and self.root.size()", False),
        ("isinstance(x, T)", "def size(self): return 1 + super().size()", False),
        ("pass", "def sum(self): return 1 + numpy.sum(sum([]))", False),
    ],
)
def test_recursion_of_a_method(lines, start, method, recursive):
    above = "import numpy\nclass Node:\n def size(self): return 1\n" * ("Node" in start or "numpy" in method)
    source = f"{above}class T:\n def __init__(self, x=None): {start}\n {method}"
    assert bool(lines("recursion", source, owns=("T",))) is not recursive


EVEN = "def even(n): return n == 0 or odd(n - 1)\n"
ODD = "def odd(n): return n != 0 and even(n - 1)\n"
TESTS = """
@item("even")
def test_even(ex): assert ex.even(4) and not ex.even(3)
@item("odd")
def test_odd(ex): assert ex.odd(3) and not ex.odd(4)
"""
RULES = dict.fromkeys(["even", "odd"], 'required = ["recursion"]\nforbidden = ["while"]')
NO_STUB = {"coursework/ex/ex.py": ""}


@pytest.mark.parametrize("public", [False, True])
def test_a_broken_rule_costs_its_own_item_and_gives_the_line(marker_for, public):
    mark = marker_for(RULES, EVEN + ODD, TESTS, public=public, files=NO_STUB)
    assert mark(EVEN + ODD).total == 20
    even, odd = mark(f"{EVEN}def odd(n):\n    while n > 1: n -= 2\n    return n != 0 and even(n - 1)").items
    assert (even.score, odd.score, odd.status, odd.doubts) == (10, 0, "failed", ())
    assert odd.feedback == "odd uses a while loop, which earns nothing here."
    assert [(each.file, each.line, each.code) for each in odd.failures] == [
        ("ex.py", 3, "while n > 1: n -= 2")
    ]


def test_recursion_that_another_item_breaks_is_charged_once(marker_for):
    mark = marker_for(RULES, EVEN + ODD, TESTS, files=NO_STUB)
    even, odd = mark(f"{EVEN}def odd(n): return n % 2").items
    assert (even.score, odd.score, odd.doubts) == (10, 0, ())
    assert odd.feedback == "odd uses no recursion, and earns nothing without it."
    even, odd = mark(f"{EVEN}def odd(n): raise NotImplementedError").items
    assert (even.score, odd.status) == (10, "unwritten")
    even, odd = mark(
        "def even(n): return n == 0 or n > 1 and even(n - 2)\ndef odd(n): return not even(n)"
    ).items
    assert (even.score, odd.score) == (10, 0)
    assert "it calls even" in odd.doubts[0]


def test_a_grader_fault_stays_one(marker_for, monkeypatch):
    mark = marker_for(RULES, EVEN + ODD, TESTS.replace("ex.odd(3)", "ex.odd(2)"), files=NO_STUB)
    source = "def even(n): return n % 2 == 0\ndef odd(n): return n % 2"
    assert [item.score for item in mark(source).items] == [0, None]
    monkeypatch.setattr(rules, "parse", None)
    assert [item.status for item in mark(source).items] == ["fault", "fault"]
