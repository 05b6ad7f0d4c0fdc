"""`==` asks the student's `__eq__`, unless that agrees with everything."""

import pytest

REFERENCE = """
class Angle:
    def __init__(self, degrees): self.degrees = degrees % 360
    def __eq__(self, other): return isinstance(other, Angle) and self.degrees == other.degrees
    def half(self): return Angle(self.degrees // 2)
def right(): return 90
"""
EQ = "isinstance(other, Angle) and self.degrees == other.degrees"
ITEMS = {"eq": 'functions = ["Angle.__eq__"]', "half": 'functions = ["Angle.half"]', "right": ""}
TESTS = """
@item("eq")
def test_same(ex): assert ex.Angle(370) == ex.Angle(10)
@item("half")
def test_half(ex): assert ex.Angle(20).half() == ex.Angle(10)
@item("right")
def test_right(ex): assert ex.right() == 90
"""
AGREEING = ["True", "isinstance(other, Angle)", "self.degrees == self.degrees", "[other]"]


@pytest.fixture
def mark(marker_for):
    return marker_for(ITEMS, REFERENCE, TESTS)


def scores(result):
    return [item.score for item in result.items]


def test_an_eq_of_another_design_is_asked(mark):
    lazy = REFERENCE.replace(" % 360", "").replace(EQ, "(self.degrees - other.degrees) % 360 == 0")
    assert scores(mark(lazy)) == [10, 10, 10]


@pytest.mark.parametrize("answer", ["False", "NotImplemented", "1 / 0", *AGREEING])
def test_a_wrong_eq_costs_its_own_item_and_no_other(mark, answer):
    assert scores(mark(REFERENCE.replace(EQ, answer))) == [0, 10, 10]


@pytest.mark.parametrize("answer", AGREEING)
def test_an_eq_that_agrees_with_everything_lifts_no_other_item(mark, answer):
    result = mark(
        REFERENCE.replace(EQ, answer).replace("// 2", "* 2").replace("return 90", "return Angle(0)")
    )
    assert scores(result) == [0, 0, 0]
    assert "says yes to everything" in result.items[0].feedback


def test_an_object_is_not_asked_about_a_value_that_the_reference_gives_plain(mark):
    eager = REFERENCE.replace(EQ, f"type(other) is int or {EQ}").replace("return 90", "return Angle(0)")
    assert scores(mark(eager)) == [10, 10, 0]


def test_feedback_shows_both_objects(mark):
    [failure] = mark(REFERENCE.replace("// 2", "* 2")).items[1].failures
    assert (failure.expected, failure.got) == ("Angle(degrees=10)", "Angle(degrees=40)")


@pytest.mark.parametrize(
    ("parts", "same"),
    [
        ("1, 1", "self.a * other.b == self.b * other.a"),
        ("'Ab', None", "self.a.lower() == other.a.lower()"),
        ("[], {}", "(self.a, self.b) == (other.a, other.b)"),
        ("Suit.A, 3", "self.a is other.a"),
        ("Suit.A, 3", "self.a.value == other.a.value"),
        ("True, 0", "self.a == other.a"),
    ],
)
def test_a_sound_eq_is_not_taken_for_one_that_agrees(marker_for, parts, same):
    source = f"""
        import enum
        Suit = enum.Enum("Suit", "A B")
        class Pair:
            def __init__(self): self.a, self.b = {parts}
            def __eq__(self, other): return {same}
    """
    tests = '@item("Pair")\ndef test_pair(ex): assert ex.Pair() == ex.Pair()'
    assert marker_for({"Pair": ""}, source, tests)(source).total == 10
