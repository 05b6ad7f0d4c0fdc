import ast
import re
from itertools import count, product
from pathlib import Path

import pytest

from autograder.course.layout import load_course
from autograder.course.stubs import without_markers
from autograder.files import read_text
from autograder.kinds.comments.marker import Sifter, mark_comments, remarks_in
from autograder.source.rescue import read_python

PARTS = load_course(Path(__file__).parents[2]).parts("games")
WORDS = ["apple", "brook", "cedar", "dune", "ember", "fern", "grove", "heath", "isle", "jade"]


@pytest.fixture(params=PARTS, ids=lambda part: part.name)
def part(request):
    return request.param


def mark(part, text):
    item = next(item for item in part.items if item.kind == "comments")
    return mark_comments(part, item, [read_python(part.stub.name, text)[0]])


def reference(part):
    return without_markers(read_text(part.reference))


def commented(code, comment):
    """With the `comment(n)` under each def line."""
    numbers = count()
    return re.sub(r"(?m)^( *)def .*:$", lambda at: f"{at[0]}\n{at[1]}    # {comment(next(numbers))}", code)


def bare(part):
    """The reference with no comment or docstring."""
    return re.sub(r'(?s)\n *""".*?"""', "", "\n" + ast.unparse(ast.parse(reference(part))))


def different(n):
    return f"{WORDS[n % 10]} then{WORDS[n // 10]} {WORDS[n % 10]}s{WORDS[n // 10]}"


def test_the_reference_earns_all_provisionally_and_the_stub_nothing(part):
    full, stub = mark(part, reference(part)), mark(part, read_text(part.stub))
    assert (full.score, full.status, stub.score) == (full.max, "provisional", 0)
    assert "provisional" in full.feedback
    assert "Functions with a comment" in full.details[0]


def test_the_stubs_own_text_earns_nothing_even_when_it_is_moved_or_rewrapped(part):
    said = [" ".join(each.text.split()) for each in remarks_in(read_text(part.stub))]
    assert mark(part, commented(bare(part), lambda n: said[n % len(said)].replace("TODO: ", ""))).score == 0


@pytest.mark.parametrize(
    "comment",
    [
        lambda n: f"print({WORDS[n % 10]}, {WORDS[n // 10]}s)",
        lambda n: f"for {WORDS[n % 10]} in {WORDS[n // 10]}s:",
        lambda n: "this is a comment",
        lambda n: f"this is comment number {n}",
        lambda n: f"{WORDS[n % 10]} " * 20,
        lambda n: f"TODO {different(n)}",
        lambda n: "-" * 40,
    ],
)
def test_code_and_filler_earn_nothing(part, comment):
    assert mark(part, commented(bare(part), comment)).score == 0


def test_comments_without_code_earn_nothing(part):
    assert mark(part, commented(read_text(part.stub), different)).score == 0
    assert mark(part, "\n\n".join(f"# {different(n)}" for n in range(90))).score == 0


def test_half_of_the_comments_earn_part_of_the_mark(part):
    result = mark(part, commented(bare(part), lambda n: different(n) if n % 4 == 0 else ""))
    assert 0 < result.score < result.max
    assert any(line.startswith("Without one: ") for line in result.details)


def test_syntax_errors_cost_no_comments(part):
    result = mark(part, reference(part).replace("return ", "return ) '"))
    assert result.score == result.max


@pytest.mark.parametrize(
    "text",
    [
        "# 检查每一行是否包含所有数字",
        "# 各行に重複がないか調べる",
        "# ตรวจสอบทุกแถว",
        "# проверяем каждую строку",
        "# हर पंक्ति जाँचें",
        "x = 1  # rows first",
        "# Note: ties",
        "# return the winner",
        "# deck is empty",
        "# swap (in place)",
        "# Aces count 1, so 1 + 10 = 11 at most.",
        "def f():\n    '''Counts the rows.'''",
    ],
)
def test_prose_in_any_language_counts(text):
    assert len(Sifter("").sift(remarks_in(text))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "print('# not a comment at all')",
        'menu = """\n# not a comment at all\n"""',
        '"""\nfor row in rows:\n    total += sum(row)\nelse:\n    return total\n"""',
        "# if ready and not done:\n#     cards = [make(suit,\n#         rank)]",
        "# -*- coding: utf-8 -*-",
    ],
)
def test_other_text_does_not(text):
    assert Sifter("").sift(remarks_in(text)) == []


def test_awkward_files_are_read_without_error(part):
    for start, body in product(['"""', "'", "# "], ["(" * 50_000, "\\" * 50_001, '"""\n' * 9_000]):
        assert mark(part, start + body).score == 0


def test_the_stubs_own_text_is_in_no_count(part):
    result = mark(part, part.stub_source)
    assert (result.score, result.for_staff) == (0, ())
    assert not any("Not counted" in line for line in result.details)


@pytest.mark.parametrize(
    "body",
    [
        "return 0",
        "return False",
        "x = 1; y = x + 1",
        "print('todo')",
        "return None; print(len([]))",
        "x = []; return x",
    ],
)
def test_comments_on_functions_that_do_nothing_earn_nothing(part, body):
    idle = part.stub_source.replace("raise NotImplementedError", body)
    pairs = list(product(WORDS, repeat=2))
    assert mark(part, commented(idle, lambda n: "about the {} and its {}x".format(*pairs[4 * n]))).score == 0
