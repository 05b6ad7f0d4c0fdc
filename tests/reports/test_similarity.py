"""Which pairs are found, in made-up classes."""

import random
from itertools import combinations

import pytest

from autograder.reports.similarity import MOST_PAIRED, Pair, SimilarityIndex
from tests.benchmarks.made_up import disguised, program, statements, usual

BUBBLE = """def by_age(people):
    swapped = True
    while swapped:
        swapped = False
        for i in range(len(people) - 1):
            if people[i][1] < people[i + 1][1]:
                people[i], people[i + 1] = people[i + 1], people[i]
                swapped = True
    return people
"""
MERGE = """def by_age(people):
    if len(people) <= 1:
        return people
    middle = len(people) // 2
    return merge(by_age(people[:middle]), by_age(people[middle:]))

def merge(left, right):
    merged = []
    while left and right:
        if left[0][1] > right[0][1]:
            merged.append(left.pop(0))
        else:
            merged.append(right.pop(0))
    return merged + left + right
"""


def indexed(files, given=""):
    index = SimilarityIndex(given)
    for student, text in files.items():
        index.add(student, [text])
    return index


def compare(files, given=""):
    return indexed(files, given).compare()


def pairs(files, given=""):
    return {pair[:2] for group in compare(files, given).groups for pair in group.pairs}


def others(count):
    return {f"s{n:03}": program(n) for n in range(count)}


@pytest.mark.parametrize("seed", range(2))
def test_every_copy_is_found_whatever_the_ids(seed):
    texts = [program(n) for n in range(110)]
    texts += [*texts[:20], *(disguised(texts[n], n) for n in range(20, 40))]
    ids = [f"s{n:03}" for n in random.Random(seed).sample(range(150), 150)]
    found = compare(dict(zip(ids, texts, strict=True)))
    assert {pair for group in found.groups for pair in group.pairs} == {
        Pair(*sorted((ids[n], ids[110 + n])), 1) for n in range(40)
    }
    assert not found.unjudged


def test_four_identical_files_in_a_class_of_seven_are_one_group():
    (group,) = compare(others(3) | dict.fromkeys("abcd", program("ring"))).groups
    assert group.students == list("abcd")
    assert group.pairs == [Pair(*both, 1) for both in combinations("abcd", 2)]


def test_a_ring_whose_members_each_add_something_does_not_look_usual():
    ring = {f"r{n:02}": disguised(program("ring") + statements(n, 2), n) for n in range(30)}
    assert pairs(others(60) | ring) == set(combinations(ring, 2))


def test_a_huge_ring_is_one_group_without_every_pair():
    ring = {f"r{n:03}": program("ring", 2) for n in range(MOST_PAIRED + 1)}
    (group,) = compare(others(5) | ring).groups
    assert group.students == list(ring) and len(group.pairs) < 2 * len(ring)


def test_padding_does_not_hide_a_copy():
    assert pairs(others(9) | {"copy": program(3) + program("padding", 12)}) == {("copy", "s003")}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("print (len (at))", "print(len(at))"),
        ("at = 100.00 + 2.50", "at = 100.0 + 2.5"),
        ("self.size = size", "self.size = value"),
        ("if at: pass\nelif best: pass", "if at: pass\nelse:\n    if best: pass"),
        ("at = [f'{at}', ]", 'at = [\n    "other"\n]'),
    ],
)
def test_another_spelling_hides_nothing(one, other):
    work = {"a": f"{one}\n{program('copy')}", "b": f"{other}\n{program('copy')}"}
    assert compare(others(5) | work).groups[0].pairs == [Pair("a", "b", 1)]


@pytest.mark.parametrize("size", [4, 100])
@pytest.mark.parametrize("sort", [BUBBLE, MERGE], ids=["bubble", "merge"])
def test_a_textbook_sort_is_not_judged_however_few_chose_it(sort, size):
    found = compare(others(size) | {"a": sort, "b": sort, "c": disguised(sort, 1)})
    assert (found.groups, found.unjudged) == ([], ["a", "b", "c"])


def test_short_code_is_paired_only_if_the_files_are_identical():
    short = statements("short", 8)
    assert pairs(others(20) | {"a": short, "b": short}) == {("a", "b")}
    assert compare(others(20) | {"a": short, "b": disguised(short, 1)}).unjudged == ["a", "b"]
    assert compare(others(20) | dict.fromkeys("ab", statements("tiny", 3))).unjudged == ["a", "b"]


def test_where_everyone_is_much_alike_only_the_copy_stands_out():
    files = usual(100, functions=12, ways=4, lines=4)
    assert pairs(files | {"twin": disguised(files["s000"], 1)}) == {("s000", "twin")}


def test_code_that_is_fairly_usual_is_paired_if_it_has_the_same_rare_words():
    files = usual(100, functions=4, ways=4, lines=2)
    assert not pairs(files | {"twin": disguised(files["s000"], 1)})
    note = "# Beware: fencepost wobble whenever teh quokka overflows, ask Maud tomorrow.\n"
    noted = {"s000": note + files["s000"], "twin": note + disguised(files["s000"], 1)}
    assert pairs(files | noted) == {("s000", "twin")}


def test_identical_files_that_are_not_short_are_paired_however_usual_their_code():
    lecture = program("lecture")
    files = {f"s{n}": lecture + program(n, 1) for n in range(12)} | {"a": lecture, "b": lecture}
    found = compare(files | {"c": disguised(lecture, 1)})
    assert [group.pairs for group in found.groups] == [[Pair("a", "b", 1)]] and "c" in found.unjudged


def test_what_was_handed_out_is_no_evidence():
    stub = program("stub", 12)
    files = {student: stub + program(student, 1) for student in "ab"} | {"c": stub, "d": stub}
    assert pairs(files)
    assert not pairs(files, stub)


def test_what_most_of_the_class_shares_is_no_evidence():
    assert not pairs({f"s{n}": program("lecture", 12) + program(n, 1) for n in range(12)})


def test_those_who_handed_in_together_are_paired_only_with_outsiders():
    index = indexed(others(5))
    for student in "ab":
        index.add(student, [program("team")], team=("a", "b"))
    assert not index.compare().groups
    index.add("c", [program("team")])
    assert index.compare().groups[0].pairs == [Pair("a", "c", 1), Pair("b", "c", 1)]


def test_a_copy_spread_over_several_files_is_found():
    index = indexed(others(5))
    index.add("copy", program(2).split("\n\n\n")[::-1])
    assert index.compare().groups[0].pairs == [Pair("copy", "s002", 1)]


def test_the_copied_lines_are_the_ones_marked():
    shared, own = program("shared", 1, 30), "import os\n" * 10
    index = indexed({"a": shared, "b": own + shared + own})
    (group,) = index.compare().groups
    lines = set(range(11, 11 + shared.count("\n"))) - {12}
    assert index.shared_positions(group, [own + shared + own]) == [lines]


def test_empty_and_broken_files_match_nothing():
    files = {"a": "", "b": "", "c": "'''open", "d": "def f(:\n\0", "e": "\ud800 = 1"}
    assert compare(files) == ([], list("abcde"), 5)
