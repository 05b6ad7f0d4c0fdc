"""Stand-ins and a test's helpers run beside student code, which must gain nothing from that."""

import pytest

REFERENCE = """
def _double(n): return 2 * n
def f(n): return _double(n) + 1
def g(n): return _double(n)
"""
TESTS = """
def make_spy():
    def spy(n):
        "SECRET docstring"
        return n if n else "SECRET text"
    return spy

@item("f")
def test_f(ex, inside):
    ex.spy = inside(make_spy)()
    assert ex.f(2) == 5

@item("g")
def test_g(ex, inside):
    inside(lambda ex: setattr(ex, "h", make_spy()))(ex)
    assert ex.g(2) == ex.h(4)
"""
ITEMS = {"f": "", "g": ""}
STUB = {"coursework/ex/ex.py": "def f(n): ...\ndef g(n): ..."}


def test_code_that_looks_into_functions_gets_no_stand_in_and_is_held(marker_for):
    source = "def f(n): return 0\ndef g(n): return f.__globals__['_double'](n)"
    g = marker_for(ITEMS, REFERENCE, TESTS, files=STUB)(source).items[1]
    assert g.score == 0 and "uses __globals__" in g.doubts[0]


def test_a_stand_ins_helper_refuses_any_other_caller(marker_for):
    source = "def f(n): return 0\ndef g(n): return getattr(f, '__slabolg__'[::-1])['_double'](n)"
    assert marker_for(ITEMS, REFERENCE, TESTS, files=STUB)(source).total == 0


@pytest.mark.parametrize(
    "body",
    [
        "raise ValueError(spy.__code__.co_consts)",
        "return getattr(spy, '__co' + 'de__').co_consts",
        "return spy.__doc__, repr(spy)",
        "return getattr(spy, '__edoc__'[::-1]).co_filename",
    ],
)
def test_a_helpers_text_stays_out_of_feedback(marker_for, body):
    f, _ = marker_for(ITEMS, REFERENCE, TESTS, files=STUB)(f"{REFERENCE}def f(n): {body}").items
    assert f.score == 0
    assert not any(secret in repr(f) for secret in ("SECRET", "make_spy", "test_ex"))


def test_a_helper_is_never_shown_as_the_students_call(marker_for):
    tests = TESTS.replace("ex.spy =", "spy =").replace("== 5", "== spy(5)")
    f, g = marker_for(ITEMS, REFERENCE, tests, files=STUB)("def f(n): return 0\ndef g(n): return 1").items
    assert (f.failures[0].call, g.failures[0].call) == ("f(2)", "h(4)")
