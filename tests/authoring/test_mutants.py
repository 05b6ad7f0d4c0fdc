"""What is mutated, and how survivors are held against their record."""

import ast

import pytest

from autograder.authoring.mutants import mutants
from autograder.authoring.verify import judge, load_allowed


def made(source, stub=""):
    return mutants(ast.parse(source), ast.parse(stub), "words")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a < b", {"a <= b", "a >= b"}),
        ("a is b in c", {"a is not b in c", "a is b not in c"}),
        ("a + b * c", {"a - b * c", "a + b / c"}),
        ("not a or b", {"not a and b", "a or b"}),
        ("True", {"False"}),
        ("0", {"1", "-1"}),
        ("a[1:b]", {"a[2:b]", "a[0:b]", "a[1:b - 1]"}),
        ("range(a, b)", {"range(a, b - 1)"}),
        ("range(3)", {"range(4)", "range(2)"}),
        ("max(a)", {"min(a)"}),
        ("f'{a - b} left'", {"f'{a + b} left'"}),
        ("input(a + 1)", set()),
    ],
)
def test_an_expression(old, new):
    found = made(f"def f():\n    while {old}: ...")
    assert {each.new for each in found} == {f"while {each}:" for each in new}
    assert all(each.new in each.source and (each.line, each.within) == (2, "f") for each in found)


def test_each_statement_is_dropped_in_turn():
    found = made("class C:\n  def f(s):\n    'doc'\n    g()\n    g()\n    s.n *= k\n    raise E(k + 1)")
    assert [(each.within, each.old, each.new, each.nth) for each in found] == [
        ("C.f", "g()", "pass", 1),
        ("C.f", "g()", "pass", 2),
        ("C.f", "s.n *= k", "s.n /= k", 1),
        ("C.f", "s.n *= k", "pass", 1),
        ("C.f", "raise E(k + 1)", "pass", 1),
    ]
    assert len({each.source for each in found}) == 5


def test_what_is_given_or_never_runs_is_left_alone():
    given = "import a\nSIZE = 4\nclass E:\n  A = 1\ndef f(n: T[1] = 2) -> T[3]:\n  x: T[4]\n"
    source = f"{given}OWN = a\nif __name__ == '__main__':\n  f(1)\n"
    assert [(each.within, each.old) for each in made(source, given)] == [("", "OWN = a")]


def test_a_change_that_does_not_compile_is_no_mutant():
    found = made("def f():\n  n = a\n  def g():\n    nonlocal n\n    n = b")
    assert [each.old for each in found] == ["n = b"]


def record(draft, alive, reason):
    """Paste in what the finding prints, as an author would."""
    (finding,) = judge(draft.part, (), 100, alive)[1]
    entry = finding.partition("\n")[2].replace('reason = ""', f'reason = "{reason}"')
    draft.part.survivors.write_text(f"format = 1\n{entry}\n", encoding="utf-8")
    return load_allowed(draft.part)


def test_a_record_outlasts_a_shift_of_lines_and_covers_no_other_mutant(draft):
    source = "def f():\n    g('♠\\n\"')\n    g('♠\\n\"')\n"
    allowed = record(draft, made(source)[1:], "Free.")
    first, second = made(f"\n\n{source}")
    survivors, findings = judge(draft.part, allowed, 100, [first, second])
    assert [(each.line, each.reason) for each in survivors] == [(4, ""), (5, "Free.")]
    assert [each.partition(" ")[0] for each in draft.shown(findings)] == ["solutions/words/words.py:4:"]


def test_a_record_needs_a_reason(draft):
    alive = made("f()")
    assert "no hidden test notices" in judge(draft.part, record(draft, alive, " "), 100, alive)[1][0]


def test_a_recorded_survivor_is_not_a_kill(draft):
    alive = made("f()")
    allowed = record(draft, alive, "Free.")
    assert judge(draft.part, allowed, 20, alive)[1] == []
    assert "kill 18 of 19 mutants, under 95%" in judge(draft.part, allowed, 19, alive)[1][0]


def test_a_stale_record_is_reported(draft):
    (finding,) = judge(draft.part, record(draft, made("f()"), "Free."), 100, [])[1]
    assert "survivors.toml: `f()` to `pass` is no longer a survivor" in finding
