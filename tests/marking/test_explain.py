"""What a failed test tells the student."""

import pytest

REFERENCE = "def f(T):\n    T.append([3])\n    return 'a b c'\n"
TESTS = '''
@item("f", hint="Append a row.")
def test_f(ex):
    """Adds a row.

    SECRET REMARK
    """
    secret_name = [[1], [2]]
    assert 'a b c' == ex.f(secret_name)
    assert secret_name == [[1], [2], [3]]
'''
ITEMS = {"f": 'functions = ["f(T)"]'}


def failure_of(result):
    assert "SECRET" not in repr(result.items)
    assert "secret_name" not in repr(result.items)
    return result.items[0].failures[0]


def test_the_call_the_expected_value_and_what_came(marker_for):
    failure = failure_of(marker_for(ITEMS, REFERENCE, TESTS)("def f(T): T.clear(); return 'x'"))
    assert (failure.test, failure.call, failure.subject) == ("Adds a row.", "f([[1], [2]])", "returned")
    assert (failure.expected, failure.got, failure.hints) == ("'a b c'", "'x'", ("Append a row.",))


def test_a_changed_argument_is_named_and_drawn_as_a_grid(marker_for):
    failure = failure_of(marker_for(ITEMS, REFERENCE, TESTS)("def f(T): T.reverse(); return 'a b c'"))
    assert (failure.subject, failure.got) == ("T afterwards", "[[2],\n [1]]")


def test_the_students_own_line_is_shown_even_when_a_library_raised(marker_for):
    failure = failure_of(
        marker_for(ITEMS, REFERENCE, TESTS)("import random\ndef f(T):\n    random.choice([])")
    )
    assert (failure.file, failure.line, failure.code) == ("ex.py", 3, "random.choice([])")
    assert failure.message.startswith("It raised IndexError")


@pytest.mark.parametrize(
    ("body", "slip"),
    [
        ("print('a b c')", "printed the answer instead of returning"),
        ("T.append(1)", "returned None"),
        ("T = T + [[3]]; return 'a b c'", "changing a copy"),
        ("T += [[n] for n in range(4, 5)]; return 'a b c'", "last position"),
        ("return ' '.join('abc'[n] for n in range(2))", "last position"),
        ("return T[len(T)]", "len(...) - 1"),
        ("return 'A b c'", "capital and small"),
        ("return 'a b c '", "spaces"),
        ("return t", "Did you mean `T`?"),
    ],
)
def test_common_slips_are_named(marker_for, body, slip):
    assert slip in failure_of(marker_for(ITEMS, REFERENCE, TESTS)(f"def f(T): {body}")).hints[0]


def test_the_instructor_chooses_how_much_is_shown(marker_for):
    wrong = "def f(T): raise ValueError(T)"
    described = marker_for(ITEMS, REFERENCE, TESTS, 'feedback = "description"')(wrong)
    assert failure_of(described).test == "Adds a row."
    assert "[1]" not in repr(described.items)
    [item] = marker_for(ITEMS, REFERENCE, TESTS, 'feedback = "mark"')(wrong).items
    assert (item.feedback, item.failures, item.details) == ("0 of 1 tests pass.", (), ())


def test_a_message_keeps_the_right_value_secret(marker_for):
    tests = '@item("f")\ndef test_f(ex): assert ex.f() == 288, "Count again."'
    result = marker_for({"f": ""}, "def f(): return 288", tests)("def f(): return 1")
    assert failure_of(result).message == "Count again."
    assert "288" not in repr(result)


def test_the_smallest_case_is_shown(marker_for):
    tests = (
        '@item("f")\n@pytest.mark.parametrize("n", [9, 2, 5])\ndef test_f(ex, n): assert ex.f([0] * n) == n'
    )
    result = marker_for({"f": ""}, "def f(T): return len(T)", tests)("def f(T): return len(T) - 1")
    assert [failure.call for failure in result.items[0].failures] == ["f([0, 0])"]


def test_a_generated_example_is_shrunk(marker_for):
    tests = """
        from hypothesis import given, strategies as st
        @item("f")
        @given(st.lists(st.integers()))
        def test_f(ex, numbers): assert ex.f(numbers) == len(numbers)
    """
    mark = marker_for({"f": ""}, "def f(T): return len(T)", tests)
    assert failure_of(mark("def f(T): return len(set(T))")).call == "f([0, 0])"


def test_an_objects_history_is_shown(marker_for):
    source = "class Jar:\n    def add(self, n): self.held += n"
    tests = """
        @item("Jar")
        def test_jar(ex):
            jar = ex.Jar()
            jar.held = 5
            jar.add(2)
            assert jar.held == 7
    """
    failure = failure_of(marker_for({"Jar": ""}, source, tests)(source.replace("+=", "=")))
    assert failure.call == "Jar()\nJar.held = 5\nJar.add(2)"
    assert (failure.subject, failure.expected, failure.got) == ("Jar.held", "7", "2")


def test_extra_lines_are_free_and_missing_ones_are_shown(marker_for):
    tests = '@item("f")\ndef test_f(ex, console):\n    ex.f(2)\n    console.expect_lines("one", "two")'
    mark = marker_for({"f": ""}, "def f(n): print('one\\ntwo')", tests)
    [chatty] = mark("def f(n): print('one\\ndebug\\ntwo ')").items
    assert chatty.score == 10
    assert "'debug'" in chatty.details[0]
    failure = failure_of(mark("def f(n): print('two\\none')"))
    assert (failure.subject, failure.expected, failure.got) == ("printed", "one\ntwo", "two\none")


def test_a_long_value_is_cut_around_the_difference(marker_for):
    tests = '@item("f")\ndef test_f(ex): assert ex.f(5000) == list(range(5000))'
    mark = marker_for({"f": ""}, "def f(size): return list(range(size))", tests)
    failure = failure_of(mark("def f(size): return [-7 if n == 3000 else n for n in range(size)]"))
    assert "2999, -7, 3001" in failure.got
    assert len(failure.got) < 1500


def test_feedback_that_quotes_an_exception_ends_as_a_sentence(marker_for):
    [item] = marker_for(ITEMS, REFERENCE, TESTS)("def f(T): return T[9]").items
    assert item.feedback == "0 of 1 tests pass. It raised IndexError: list index out of range."
