"""Forbidden methods, which are watched as the code runs, and entries that name nothing."""

import pytest

from autograder.errors import UserError

ORDER = "def order(xs):\n    xs = list(xs)\n    return [xs.pop(xs.index(min(xs))) for _ in range(len(xs))]\n"
TESTS = '@item("order")\ndef test_order(ex):\n    [2, 1].sort()\n    assert ex.order([3, 1, 2]) == [1, 2, 3]'


def doing(line, above=""):
    return f"{above}\n" + ORDER.replace("\n", f"\n    {line}\n", 1)


def test_a_forbidden_method_earns_nothing_however_it_is_reached(marker_for):
    names = '["sorted", "list.sort", "str.split", "dict.get", "dict.fromkeys", "str.maketrans"]'
    mark = marker_for({"order": f"forbidden = {names}"}, ORDER, TESTS)
    for name, source in [
        ("sorted", doing("sorted(xs)")),
        ("list.sort", doing("xs.sort()")),
        ("list.sort", doing("list.sort(xs)")),
        ("list.sort", doing("f = xs.sort; f()")),
        ("list.sort", doing("Mine(xs).sort()", "class Mine(list): pass")),
        ("str.split", doing("cut('a b')", "cut = str.split")),
        ("str.split", doing("list(map(str.split, ['a b']))")),
        ("dict.get", doing("max({1: 2}, key={1: 2}.get)")),
        ("dict.fromkeys", doing("dict.fromkeys(xs)")),
        ("str.maketrans", doing("''.maketrans('a', 'b')")),
    ]:
        [item] = mark(source).items
        assert item.score == 0, source
        assert f"uses {name}, which earns nothing" in item.feedback
        assert item.failures[0].line == 3


def test_only_the_students_call_of_that_very_method_counts(marker_for):
    names = '["list.sort", "str.split", "collections.Counter.get"]'
    mark = marker_for({"order": f"forbidden = {names}"}, ORDER, TESTS)
    for source in [
        doing("Mine(xs).sort()", "class Mine(list):\n    def sort(self): pass"),
        doing("Mine().sort", "class Mine: sort = 1"),
        doing("b'a b'.split(); re.split(' ', 'a b')", "import re"),
        doing("heapq.nsmallest(2, [3, 2, 1, 0]); textwrap.wrap('a b')", "import heapq, textwrap"),
        doing("unused = xs.sort", "'a b'.split()"),
        doing("{}.get(1); dict.get({}, 1)"),
    ]:
        assert mark(source).total == 10, source


def test_a_watched_method_works_as_ever_in_an_item_that_allows_it(marker_for):
    free = """
class Table:
    find = {1: 2}.get
def free():
    return Table().find(1) == 2 and dict.get({}, 1, 5) == 5 and Table.find.__name__ == "get"
"""
    tests = TESTS + '\n@item("free")\ndef test_free(ex):\n    assert ex.free()'
    mark = marker_for({"order": 'forbidden = ["dict.get"]', "free": ""}, ORDER + free, tests)
    assert mark(ORDER + free).total == 20


def test_a_stand_in_keeps_the_watched_statement_that_builds_its_data(marker_for):
    reference = "DATA = [2, 1]\nDATA.sort()\ndef f(): return DATA[0]\ndef g(): return f() + 1"
    tests = '@item("f")\ndef test_f(ex): assert ex.f() == 1\n@item("g")\ndef test_g(ex): assert ex.g() == 2'
    files = {"coursework/ex/ex.py": ""}
    mark = marker_for({"f": "", "g": 'forbidden = ["list.sort"]'}, reference, tests, files=files)
    assert [item.score for item in mark("def f(): return 7\ndef g(): return f() + 1").items] == [0, 10]


@pytest.mark.exhaustive
def test_a_method_of_a_librarys_class(marker_for):
    mark = marker_for({"order": 'forbidden = ["pandas.DataFrame.head"]'}, "import pandas\n" + ORDER, TESTS)
    assert mark(doing("pd.DataFrame(xs).head()", "import pandas as pd")).total == 0
    assert (
        mark(doing("pd.Series(xs).head(); pd.Series.head(pd.Series(xs))", "import pandas as pd")).total == 10
    )


@pytest.mark.parametrize(
    "name", ["list.srot", "shuffle", "math.pi", "random", "for loops", "import nunpy", ""]
)
def test_grading_refuses_an_entry_that_names_nothing(marker_for, name):
    with pytest.raises(UserError, match=f"`forbidden` of order has '{name}', which is no library"):
        marker_for({"order": f'forbidden = ["{name}"]'}, ORDER, TESTS)


def test_check_works_without_a_library_that_is_forbidden(marker_for):
    mark = marker_for({"order": 'forbidden = ["absent.Table.sort", "absent.f"]'}, ORDER, TESTS, public=True)
    assert mark(ORDER).total == 10
