"""Each weakness of a course's tests is found, and its place is named."""

import random
import zlib

import pytest

from autograder.authoring.stubs import stubs
from autograder.authoring.trials import check_tests, trials

HIDDEN, PUBLIC = "solutions/words/hidden/test_marks.py", "coursework/words/public/test_examples.py"
RUBRIC, FAULTS = "coursework/words/rubric.toml", "solutions/words/faults.toml"
REFERENCE, OTHER = "solutions/words/words.py", "solutions/words/correct/with_loops.py"


def test_every_item_and_aspect_needs_tests(draft):
    draft.edit(PUBLIC, '@item("most_vowels")', '@item("count_vowels")')
    draft.edit(HIDDEN, '@item("count_vowels"', '@item("most_vowels"')
    draft.edit(RUBRIC, "marks = 6", "marks = 6\naspects = { logic = 2, printing = 1 }")
    assert draft.run(check_tests) == [
        'coursework/words/public: most_vowels has no test here. Add one with @item("most_vowels").',
        'solutions/words/hidden: count_vowels has no test here. Add one with @item("count_vowels").',
        'solutions/words/hidden: no test of most_vowels has aspect="printing". Add one.',
    ]


def test_tests_that_cannot_be_used_are_named(draft):
    draft.add(PUBLIC, "import nothing_of_the_kind\n")
    draft.add(HIDDEN, "def test_stray(words): ...\n")
    unreadable, stray = draft.run(check_tests)
    assert unreadable.startswith(f"{PUBLIC} cannot be collected")
    assert stray.startswith(f"{HIDDEN}::test_stray needs @item")


def test_the_reference_must_pass_the_public_tests(draft):
    draft.edit(PUBLIC, "== 3", "== 4")
    (finding,) = draft.run(check_tests)
    assert finding.startswith(f"{PUBLIC}:6: test_idea fails on {REFERENCE}.")
    assert "call: count_vowels('Idea')\nexpected: 4\ngot: 3" in finding


def test_a_test_that_passes_by_luck_is_found_by_another_seed(draft):
    first = random.Random(zlib.crc32(b"0 test_marks.py::test_luck")).random()
    lucky = "import random\n@item('most_vowels')\ndef test_luck(words):\n"
    draft.add(HIDDEN, f"{lucky}    assert random.random() == {first}\n")
    (finding,) = draft.run(check_tests)
    assert f"test_luck fails on {REFERENCE} with seed 1" in finding


def test_a_test_that_demands_more_than_the_handout_fails_another_solution(draft):
    draft.edit(HIDDEN, "raises(ValueError)", "raises(ValueError, match='max')")
    (finding,) = draft.run(check_tests, *trials(draft.part)["correct"])
    assert f"test_no_words fails on {OTHER}" in finding


def test_a_solution_that_lacks_a_function_gets_that_finding_alone(draft):
    draft.edit(OTHER, "def most_vowels", "def something_else")
    groups = trials(draft.part)
    (finding,) = draft.run(*groups["correct"], *groups["follow-through"])
    assert f"test_most fails on {OTHER}" in finding and "most_vowels" in finding


def test_the_stub_must_earn_nothing(draft):
    draft.edit(HIDDEN, "raises(ValueError)", "raises(Exception)")
    groups = trials(draft.part)
    whole, alone = draft.run(*groups["stub"], *groups["follow-through"])
    assert whole.startswith("coursework/words/words.py: the stub earns 1.5 of 6 on most_vowels.")
    assert alone.startswith("solutions/words/hidden: with all else correct, the stub earns 1.5 of 6")


def test_a_constant_may_earn_a_quarter_and_no_more(draft):
    draft.edit(HIDDEN, '("YOU") == 2', '("Y") == 0')
    draft.edit(HIDDEN, '("", 0)', '("aa", 2)')
    assert draft.run(*trials(draft.part)["stub"]) == []
    draft.edit(HIDDEN, '("aa", 2)', '("", 0)')
    (finding,) = draft.run(*trials(draft.part)["stub"])
    assert "always returning False earns 44% of count_vowels" in finding
    assert finding.endswith("to test_small_letters, test_capitals.")


def test_a_fault_must_lose_on_its_item_and_no_other(draft):
    draft.edit(FAULTS, 'new = "word"', 'new = "word.casefold()"')
    draft.edit(FAULTS, 'item = "most_vowels"', 'item = "count_vowels"')
    harmless, missed, elsewhere = draft.run(*trials(draft.part)["faults"])
    assert harmless.startswith(f"{FAULTS}: the fault 'forgets capitals' loses nothing on count_vowels.")
    assert "'takes the last of a tie' loses nothing on count_vowels" in missed
    assert "'takes the last of a tie' of count_vowels earns 4.5 of 6 on most_vowels" in elsewhere


COUNTER = """
class Tally:
    def __init__(self):
        self._count = 0

    def bump(self):
        # BEGIN SOLUTION
        self._count += 1
        return self._count
        # END SOLUTION

    def twice(self):
        # BEGIN SOLUTION
        return [self.bump(), self.bump()]
        # END SOLUTION
"""


def test_a_reference_that_leans_on_private_attributes_is_found(draft):
    draft.add(REFERENCE, COUNTER)
    draft.add(OTHER, COUNTER.replace("_count", "n"))
    stubs(course=draft.root)
    draft.edit(RUBRIC, "total = 10", "total = 12")
    for name, right in (("bump", 1), ("twice", [1, 2])):
        draft.add(RUBRIC, f'[[item]]\nid = "{name}"\nmarks = 1\nfunctions = ["Tally.{name}()"]\n')
        draft.add(
            HIDDEN, f'@item("{name}")\ndef test_{name}(words): assert words.Tally().{name}() == {right}\n'
        )
    (finding,) = draft.run(*trials(draft.part)["follow-through"][-2:])
    assert finding.startswith(f"{OTHER}: with only bump broken, it earns 0 of 1 on twice.")


def test_model_tests_earn_everything_and_their_stub_nothing(draft):
    draft.edit(
        RUBRIC, "total = 10", 'total = 12\n[behaviours]\ncase = "Capitals count."\nties = "First wins."'
    )
    draft.add(RUBRIC, '[[item]]\nid = "testing"\nmarks = 2\nkind = "tests"\n')
    draft.edit(FAULTS, 'new = "word"', 'new = "word"\nbehaviour = "case"')
    draft.add(FAULTS, 'behaviour = "ties"\n')
    for folder in ("solutions", "coursework"):
        draft.add(
            f"{folder}/words/test_words.py", "import words\ndef test_a(): assert words.count_vowels('A')\n"
        )
    model, stub = draft.run(*trials(draft.part)["own work"])
    assert model.startswith("solutions/words/test_words.py: it earns 1 of 2 on testing.")
    assert "First wins." in model
    assert stub.startswith("coursework/words/test_words.py: the stub earns 1 of 2 on testing.")


def test_the_reference_earns_the_marks_for_comments(draft):
    draft.edit(RUBRIC, "total = 10", "total = 12")
    draft.add(RUBRIC, '[[item]]\nid = "comments"\nmarks = 2\nkind = "comments"\n')
    (finding,) = draft.run(*trials(draft.part)["own work"])
    assert finding.startswith(f"{REFERENCE}: it earns 0 of 2 on comments.")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("test_marks.py", "\n@item('most_vowels')\ndef check_more(words): assert False\n"),
        ("test_marks.py", "\nclass More:\n    def test_more(self): assert False\n"),
        (
            "test_marks.py",
            "\nclass TestMore:\n    def __init__(self): pass\n    def test_more(self): assert False\n",
        ),
        ("test_marks.py", "\n@item('most_vowels')\ndef test_more(words): assert False\n" * 2),
        ("more.py", "def test_more(): assert False\n"),
    ],
    ids=["its name", "its class's name", "an __init__", "defined twice", "its file's name"],
)
def test_a_test_that_pytest_does_not_collect_is_named(draft, file, text):
    draft.add(f"solutions/words/hidden/{file}", text)
    [finding] = draft.run(check_tests)
    assert finding.startswith(f"solutions/words/hidden/{file}:") and "_more. Give it a name" in finding


def test_a_stub_that_is_a_near_miss_is_found(draft):
    stub = "coursework/words/words.py"
    draft.add(stub, "\ndef count_vowels(word):\n    print(sum(map(word.lower().count, 'aeiou')))\n")
    draft.edit(REFERENCE, "# BEGIN SOLUTION", "#")
    draft.edit(REFERENCE, "# END SOLUTION", "#")
    findings = draft.run(trials(draft.part)["stub"][0])
    assert "the stub earns 3 of 4 on count_vowels" in findings[0]
