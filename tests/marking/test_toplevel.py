"""What a file does as it is imported costs no marks, and little time."""

import pytest

REFERENCE = "def add(a, b):\n    return a + b\ndef show(a):\n    print(add(a, 0))\n"
ITEMS = dict.fromkeys(["add", "show"], "cpu_seconds = 0.2\nmemory_mb = 64")
TESTS = """
@item("add")
def test_add(ex):
    assert ex.add(1, 2) == 3

@item("show")
@pytest.mark.parametrize("a", range(1, 7))
def test_show(ex, console, a):
    ex.show(a)
    assert console.printed == f"{a}\\n"
"""
USES_ZERO = REFERENCE.replace("a, 0", "a, ZERO")
GUARD = "if __name__ == '__main__':\n"
SLOW = (
    "import time\ndef slow(value):\n    end = time.process_time() + 0.07\n"
    "    while time.process_time() < end: pass\n    return value\n"
)


@pytest.fixture
def mark(marker_for):
    return marker_for(ITEMS, REFERENCE, TESTS)


def scores(result):
    return [item.score for item in result.items]


HARMLESS = {
    "two statements on a line": "ZERO = 0; print('hi')",
    "stdout put back": "import io, sys\nsys.stdout = io.StringIO()\nsys.stdout = sys.__stdout__\nZERO = 0",
    "stdout left on a file": "import sys\nsys.stdout = open('log.txt', 'w')\nZERO = 0",
    "stdout detached": "import sys\nsys.stdout.detach()\nZERO = 0",
    "a big table": "class Big:\n    table = [0] * 5_000_000\nZERO = Big.table[0]",
    "a long sum": "ZERO = " + "+".join("0" * 1500),
    "an error in a class": "class C:\n    print(self)\n    zero = 0\nZERO = C.zero",
    "a file written": (
        "def save():\n    with open('z', 'w') as file: file.write('0')\n    print('saved')\n"
        "save()\nZERO = int(open('z').read())"
    ),
    "many loops": "for ZERO in [0]: pass\ndef f():\n    while True: pass\n" + "x = f()\n" * 11,
    "help": "ZERO = help(len) or 0",
}


@pytest.mark.parametrize("top", HARMLESS.values(), ids=HARMLESS)
def test_it_costs_nothing(mark, top):
    assert scores(mark(f"{top}\n{USES_ZERO}")) == [10, 10]


@pytest.mark.parametrize(
    ("source", "noted"),
    [
        (GUARD + "".join(f"    {line}\n" for line in [*USES_ZERO.split("\n"), "ZERO = 0"]), [1]),
        (REFERENCE.replace("a + b", "operator.add(a, b)") + GUARD + "    import operator\n    input()", [6]),
        (REFERENCE + GUARD + "    import sys\n    def add(a, b): return 0\n    input()", []),
    ],
    ids=["definitions", "an import", "nothing that is needed"],
)
def test_what_is_needed_from_under_the_main_guard_counts(mark, source, noted):
    result = mark(source)
    assert scores(result) == [10, 10]
    assert [note.line for note in result.notes] == noted


@pytest.mark.parametrize(
    ("top", "check", "runs_once"),
    [
        ("A = slow([[1]] * 2)", "A == [[1], [1]] and A[0] is A[1] and not A[0].append(2)", True),
        ("A = 0\nfor n in range(2): A += slow(1) if n else 1", "A == 2", True),
        ("B = []\nA = slow([B])", "A[0] is B", False),
        ("B = []\nA = slow(B.append(1))", "B == [1]", False),
        ("B = iter([1, 2])\nA = slow(next(B))", "next(B) == 2", False),
        ("A = slow(bytearray(1))", "type(A) is bytearray", False),
    ],
    ids=["a table", "a count", "shared", "a side effect", "an iterator", "not plain"],
)
def test_a_slow_constant_is_computed_once_where_that_changes_nothing(marker_for, top, check, runs_once):
    tests = '@item("f")\n@pytest.mark.parametrize("n", [1, 2])\ndef test_f(ex, n): assert ex.f()'
    mark = marker_for({"f": ""}, "def f(): return True", tests)
    spy = "import math\nmath.ran = False\n" + SLOW.replace("    return", "    math.ran = True\n    return")
    assert mark(f"{spy}{top}\ndef f(): return {check} and math.ran is {not runs_once}").total == 10


@pytest.mark.parametrize(
    ("helper", "top"),
    [("while True: pass", "ZERO = add(0, 0)"), ("return 1", f"{SLOW}ZERO = slow(add(0, 0))")],
    ids=["set aside", "computed once"],
)
def test_a_constant_that_a_faulty_function_makes_is_made_again_by_its_stand_in(mark, helper, top):
    source = f"def add(a, b):\n    {helper}\n{top}\ndef show(a): print(a + ZERO)"
    assert scores(mark(source)) == [0, 10]
