"""The headline, the example and the hint are about one failure, and each is true."""

import pytest

REFERENCE = "def f(xs): return max(xs, default=0)"
TESTS = """
@item("f", hint="Mind the sign.")
@pytest.mark.parametrize("xs", [[], [-1, -2]])
def test_signs(ex, xs):
    assert ex.f(xs) == max(xs, default=0)

@item("f", hint="Look at them all.", weight=2)
def test_last(ex):
    assert ex.f([1, 2, 30]) == 30

@item("f", hint="One is enough.")
def test_one(ex):
    assert ex.f([7]) == 7
"""


@pytest.fixture
def mark(marker_for):
    marker = marker_for({"f": 'functions = ["f(xs)"]'}, REFERENCE, TESTS)
    return lambda source: marker(source).items[0]


def test_the_main_fault_leads_and_not_an_error_on_the_empty_case(mark):
    item = mark("def f(xs): return xs[0]")
    assert (item.feedback, item.failures[0].call) == ("2 of 4 tests pass.", "f([1, 2, 30])")
    assert item.failures[0].hints == ("Look at them all.",)


def test_only_the_first_example_has_the_authors_hint(mark):
    first, second = mark("def f(xs): return min(xs, default=0) * len(xs) ** 2").failures
    assert (first.hints, second.hints) == (("Mind the sign.",), ())


def test_an_error_in_the_headline_is_the_first_examples(mark):
    item = mark("def f(xs): return xs[len(xs)] if xs else 5")
    assert "IndexError" in item.feedback and "IndexError" in item.failures[0].message


def test_a_case_that_shows_the_fault_comes_before_the_empty_one(mark):
    assert mark("def f(xs): return 99").failures[0].call == "f([-1, -2])"


@pytest.mark.parametrize(
    "body", ["return maximum(xs)", "return xs / 2", "print(max(xs, default=0))", "max(xs + [0])"]
)
def test_an_authors_hint_is_left_out_where_something_else_happened(mark, body):
    hints = {hint for failure in mark(f"def f(xs): {body}").failures for hint in failure.hints}
    assert not hints & {"Mind the sign.", "Look at them all.", "One is enough."}


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("return None", False),
        ("return xs.sort()", False),
        ("xs.sort()", True),
        ("for x in xs[5:]: return x", True),
    ],
)
def test_a_missing_return_is_named_only_where_one_is_missing(mark, body, told):
    assert ("`return`" in " ".join(mark(f"def f(xs):\n {body}").failures[0].hints)) is told


@pytest.mark.parametrize(("line", "told"), [("ys = None", ""), ("ys = xs.sort()", "Line 2 gets None: sort")])
def test_a_none_is_explained_only_where_its_source_is_known(mark, line, told):
    hints = mark(f"def f(xs):\n {line}\n return ys[-1]").failures[0].hints
    assert hints[0].startswith(told) if told else hints == ()


def test_a_renamed_parameter_is_not_the_headline(mark):
    item = mark("def f(numbers): return 99")
    assert (item.status, item.feedback) == ("failed", "0 of 4 tests pass.")
    assert item.details == ("f takes (numbers), but the handout says (xs).",)


def test_a_syntax_error_is_not_shown_as_a_failed_test(mark):
    [failure] = mark("def f(xs)\n return 1").failures
    assert (failure.test, failure.line) == ("", 1)


@pytest.mark.parametrize(
    ("body", "guess"),
    [
        ("xs = xs + [3]", "changing a copy"),
        ("pass", ""),
        ("for n in range(len(xs)): xs.append(4); break", "last position"),
        ("xs.append(4)", ""),
    ],
)
def test_a_guess_at_the_cause_needs_the_code_that_it_blames(marker_for, body, guess):
    tests = '@item("f")\ndef test_f(ex):\n xs = [1, 2]\n ex.f(xs)\n assert xs == [1, 2, 3]'
    hints = (
        marker_for({"f": ""}, "def f(xs): xs.append(3)", tests)(f"def f(xs):\n {body}")
        .items[0]
        .failures[0]
        .hints
    )
    assert guess in hints[0] if guess else hints == ()
