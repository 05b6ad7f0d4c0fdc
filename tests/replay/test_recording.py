"""What a replay shows of each kind of call, and where its button jumps to."""

import pytest

from autograder.replay.packing import MOST_LETTERS
from tests.replay.shown import Shown


@pytest.fixture
def shown(mark):
    return lambda source, id: Shown(mark(source, id).failures[0].replay)


def test_a_function_is_followed_line_by_line_to_the_write_of_what_it_returns(shown):
    source = """
    def total(numbers):
        for n in numbers:
            answer = n
        result = answer
        return result
    """
    found = shown(source, "total")
    assert found.lines == [2, 3, 2, 3, 2, 3, 2, 4, 5, 5]
    assert found.value(0, "numbers") == ["1", "2", "3"]
    assert [found.variables(at).get("answer") for at in (1, 2, 4, 6)] == [None, "1", "2", "3"]
    assert (found.steps[-1].event, found.steps[-1].value) == ("return", "3")
    assert (found.jump.step, found.jump.cell[1]) == (6, "answer")


def test_the_jump_is_to_the_write_of_the_very_cell_that_is_wrong(shown):
    source = """
    def double_all(grid):
        grid[0][0] = 2
        grid[0][1] = 5
        grid[1] = [6, 8]
    """
    found = shown(source, "double_all")
    assert found.code(found.jump.step - 1) == "grid[0][1] = 5"
    assert found.things[-1][found.jump.cell[0]].cells[found.jump.cell[1]] == "5"


def test_a_cell_that_no_line_writes_is_pointed_out_at_the_end(shown):
    found = shown("def double_all(grid):\n    grid[0][:] = [2, 4]", "double_all")
    assert found.jump.step == len(found.steps) - 1 and "no line has changed" in found.jump.note
    assert found.things[-1][found.jump.cell[0]].values == ("3", "4")


def test_one_list_in_two_places_is_one_thing(shown):
    found = shown("def double_all(grid):\n    grid[:] = [[2, 4]] * 2", "double_all")
    first, second = found.things[-1][found.variables(-1)["grid"]].values
    assert first == second and isinstance(first, int)


def test_the_jump_is_to_where_the_exception_began_and_not_to_one_that_was_caught(shown):
    source = """
    def total(numbers):
        try:
            int("x")
        except ValueError:
            pass
        return from_(numbers, 0) if len(numbers) > 1 else numbers[0]

    def from_(numbers, at):
        return numbers[at] + from_(numbers, at + 1)
    """
    found = shown(source, "total")
    step = found.steps[found.jump.step]
    assert (step.event, step.value, step.depth) == ("raise", "IndexError: list index out of range", 5)
    assert found.variables(found.jump.step)["at"] == "3"


def test_the_jump_is_to_an_exception_whose_words_are_wrong(marker_for):
    tests = """
    @item("refuse")
    def test_refuse(ex):
        with pytest.raises(ValueError) as caught:
            ex.refuse()
        assert caught.value.args[0] == "no"
    """
    source = 'def refuse():\n    raise ValueError("no")\n'
    result = marker_for({"refuse": ""}, source, tests, replays=True)(source.replace("no", "never"))
    found = Shown(result.items[0].failures[0].replay)
    assert found.steps[found.jump.step].value == "ValueError: never"


def test_the_jump_is_to_the_return_of_a_property(marker_for):
    tests = '@item("Box")\ndef test_box(ex):\n    assert ex.Box().size == 1\n'
    source = "class Box:\n    @property\n    def size(self):\n        return 1\n"
    result = marker_for({"Box": ""}, source, tests, replays=True)(source.replace("1", "0"))
    found = Shown(result.items[0].failures[0].replay)
    assert found.code(found.jump.step) == "return 0" and found.jump.alarm


def test_an_object_is_shown_over_the_calls_that_the_example_lists(shown):
    source = """
    class Stack:
        shared = []

        def __init__(self):
            self.size = 0

        def push(self, value):
            if value != 4:
                self.size += 1
    """
    found = shown(source, "Stack")
    assert found.calls == ["Stack.push"] * 6 and found.replay.opening == found.replay.calls[-1]
    assert found.value(-1, "self") == {"size": "6", "Stack.shared": []}
    assert found.jump.cell[1] == "size"


def test_what_is_printed_and_typed_is_shown_as_at_a_terminal(shown):
    found = shown('def greet():\n    name = input("Name? ")\n    print("Hello", name)\n    return', "greet")
    assert [step.printed for step in found.steps] == ["", "Name? Ann\n", "Hello Ann\n", ""]
    assert found.jump.step == 2


def test_a_generator_is_followed_each_time_that_it_is_asked(shown):
    found = shown("def evens(n):\n    for i in range(1, n, 2):\n        yield i", "evens")
    ends = [(step.event, step.value) for step in found.steps if step.event != "line"]
    assert ends == [("yield", "1"), ("yield", "3"), ("return", "None")]


def test_a_variable_is_shown_as_the_top_level_makes_it(shown):
    found = shown("step = 3\nLIMIT = step * 3\nafter = 1", "LIMIT")
    assert found.code(found.jump.step - 1) == "LIMIT = step * 3"
    assert found.variables(-1) == {"step": "3", "LIMIT": "9", "after": "1"}


def test_a_line_that_makes_very_many_calls_is_not_slowed_and_its_result_is_shown(shown):
    slow = "import sys\nLIMIT = sum(not sys.gettrace() for _ in range(150_000)) > 0\nafter = 1"
    found = shown(slow, "LIMIT")
    assert found.code(found.jump.step - 1).startswith("LIMIT = sum(")
    assert found.variables(-1) == {"LIMIT": "True", "after": "1"}


def test_a_long_call_shows_its_start_its_end_and_each_line_once(shown):
    source = """
    def count_to(n):
        count = 0
        for i in range(n):
            count += 1
            if i == 2500:
                count -= 1
        return count
    """
    found = shown(source, "count_to")
    assert len(found.steps) < 700 and len(found.steps) + sum(step.number for step in found.steps) == 15_005
    assert found.lines[:4] == [2, 3, 4, 5] and 6 in found.lines
    assert found.code(found.jump.step - 1) == "count += 1" and not found.steps[found.jump.step].number
    assert found.variables(found.jump.step) == {"n": "5000", "count": "4999", "i": "4999"}


def test_a_call_that_is_too_long_to_count_still_shows_what_it_returns(shown):
    found = shown(
        "def count_to(n):\n    for i in range(n * 30):\n        last = i\n    return last", "count_to"
    )
    assert (found.steps[-1].event, found.steps[-1].value) == ("return", "149999")


@pytest.mark.parametrize(("head", "stuck"), [("while i < n:", ["i"]), ("while True:", [])])
def test_an_endless_loop_shows_a_few_rounds_and_what_never_changes(shown, head, stuck):
    source = f"""
    def count_to(n):
        i, seen, rows = 0, 0, [[0]]
        {head}
            for j in range(200):
                seen += 1
            rows[0][0] += 1
    """
    found = shown(source, "count_to")
    assert [name for _, name in found.jump.stuck] == stuck
    assert found.code(found.jump.step) == head
    assert found.lines[found.jump.step :].count(3) == 4 and found.replay.ending


@pytest.mark.parametrize("last", ["random.shuffle(numbers)", "input()", "sys.exit()"])
def test_a_loop_that_ended_before_the_call_was_stopped_is_not_called_endless(shown, last):
    source = f"""
    import random, sys

    def total(numbers):
        for n in range(20):
            answer = n
        {last}
    """
    found = shown(source, "total")
    assert found.code(found.jump.step) == last and "loop" not in found.jump.label + found.jump.note
    assert found.lines.count(5) == 20


def test_an_endless_recursion_shows_its_start_and_says_how_it_ends(shown):
    found = shown("def count_to(n):\n    return 1 + count_to(n + 1)", "count_to")
    assert [found.variables(at)["n"] for at in range(3)] == ["5000", "5001", "5002"]
    assert "too deep" in found.replay.ending and len(found.steps) == 10
    assert found.variables(found.jump.step)["n"] == "5003" and "`n` is 5000, 5001, 5002," in found.jump.note


def test_large_values_are_cut_and_the_replay_stays_small(mark):
    source = """
    import random

    def count_to(n):
        huge, text, many = 10**5000, "x" * 10**5, list(range(10**4))
        for i in range(150):
            noise = [random.random() for _ in range(60)]
    """
    packed = mark(source, "count_to").failures[0].replay
    found = Shown(packed)
    assert len(packed) <= MOST_LETTERS and found.steps[-1].event == "return"
    assert "5,000 digits" in found.value(-1, "huge") and "(100,000 long)" in found.value(-1, "text")
    assert found.value(-1, "many")[39:41] == ["39", "9980"]


def test_a_call_that_the_test_ends_shows_no_exception_of_the_graders_own(shown):
    found = shown("def greet():\n    input('Name? ')\n    input('Again? ')", "greet")
    assert [step.value for step in found.steps if step.event == "raise"] == [""]
