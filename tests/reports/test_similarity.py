import random
import re

from autograder.gradebook.record import make_record
from autograder.reports.overview import class_report
from autograder.reports.similarity import SimilarityIndex, SimilarPair


def program(seed, lines=25):
    """Made-up code that no other seed resembles."""
    pick = random.Random(seed).choice

    def value():
        return pick(["a", "len(a)", "a[b]", "(a, b)", "f(a)", "[b]", "not a", "a.b", "-b"])

    return "".join(f"a = ({value()}) {pick('+-*/%<>')} ({value()})\n" for _ in range(lines))


def pairs(files, stub=""):
    index = SimilarityIndex(stub)
    for student, text in files.items():
        index.add(student, text)
    return index, index.pairs()


def test_a_disguised_copy_is_found_among_many():
    files = {f"s{n:03}": program(n) for n in range(200)}
    renamed = re.sub(r"\ba\b", "total", files["s007"])
    files["s150"] = '"""My own work."""\n' + renamed.replace("\n", "  # it's mine\n\n")
    assert pairs(files)[1] == [SimilarPair(("s007", "s150"), 1)]


def test_the_stub_is_no_evidence():
    stub = program("stub", 100)
    files = {student: stub + program(student, 5) for student in "ab"}
    assert pairs(files)[1]
    assert not pairs(files, stub)[1]


def test_what_most_of_the_class_shares_is_no_evidence():
    files = {f"s{n}": program("lecture", 100) + program(n, 10) for n in range(12)}
    assert not pairs(files)[1]


def test_everyone_in_a_large_ring_is_listed():
    files = {f"s{n:03}": program("ring" if n % 5 == 0 else n) for n in range(150)}
    assert {student for pair in pairs(files)[1] for student in pair.students} == set(list(files)[::5])


def test_the_copied_lines_are_the_ones_marked():
    copy = "\n" + "pass\n" * 10 + program("shared", 40) + "pass\n" * 10
    index, (pair,) = pairs({"a": program("shared", 40), "b": copy})
    assert set(range(13, 51)) <= index.shared_lines(pair, copy) <= set(range(12, 52))


def test_empty_and_broken_files_match_nothing():
    assert not pairs({"a": "", "b": "", "c": "'''open", "d": "def f(:\n\0"})[1]


def test_the_report_shows_a_pair_side_by_side(item, result, page):
    records = [make_record(result(item(), student=f"s{n}", source=program(n % 4))) for n in range(5)]
    html = class_report(lambda: iter(records), str, {"shapes": ""}, "Shapes")
    assert "100% of shapes: s0 and s4" in page(html).text
    assert html.count('<div class="code">') == 2 and html.count("class=marked") >= 48
