"""The checks that only read files."""

import pytest

from autograder.authoring.file_checks import check_files
from autograder.errors import UserError

REFERENCE, STUB = "solutions/words/words.py", "coursework/words/words.py"
RUBRIC, FAULTS = "coursework/words/rubric.toml", "solutions/words/faults.toml"


def findings(draft):
    return draft.shown(check_files(draft.part))


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (STUB, "are vowels.", "are not.", f"{STUB}:5: this is not what the markers"),
        (REFERENCE, "in either case.", "in any case.", "then run `autograder stubs words`"),
        (RUBRIC, "(word)", "(text)", "has count_vowels(text), but the reference has count_vowels(word)"),
        (RUBRIC, "(word)", "(word='')", "has count_vowels(word=''), but"),
        (
            RUBRIC,
            "count_vowels(word)",
            "count(word)",
            "does not define count. Define it, or correct `functions`",
        ),
        (
            RUBRIC,
            "total = 10",
            'total = 10\nentry = "main"',
            "does not define main. Define it, or correct `entry`",
        ),
        (
            RUBRIC,
            "marks = 4",
            'marks = 4\nshow_docstrings = ["f"]',
            "correct `show_docstrings` of count_vowels",
        ),
        (
            RUBRIC,
            "marks = 4",
            'marks = 4\nforbidden = ["sorted", "shuffle"]',
            "has 'shuffle', which is no library",
        ),
        (RUBRIC, "total = 10", 'total = 10\n[behaviours]\nties = "x"', 'no fault has behaviour = "ties"'),
        (FAULTS, 'new = "word"', 'new = "word("', "the fault 'forgets capitals' is not Python"),
    ],
)
def test_one_mistake_gives_one_finding(draft, file, old, new, said):
    draft.edit(file, old, new)
    (finding,) = findings(draft)
    assert said in finding


def test_a_stub_that_is_cut_short_or_too_long_is_stale(draft):
    text = draft.part.stub.read_text()
    for changed in (text[: text.index("\n\ndef most")], text + "x = 1\n"):
        draft.part.stub.write_text(changed)
        assert "this is not what the markers" in findings(draft)[0]


def test_a_stub_saved_on_windows_is_not_stale(draft):
    draft.part.stub.write_bytes(b"\xef\xbb\xbf" + draft.part.stub.read_bytes().replace(b"\n", b"\r\n"))
    assert findings(draft) == []


def test_a_stub_written_by_the_author_needs_the_same_signatures(draft):
    draft.edit(REFERENCE, "# BEGIN SOLUTION", "#")
    draft.edit(REFERENCE, "# END SOLUTION", "#")
    draft.part.stub.write_text("def count_vowels(word: str) -> int: ...\ndef most_vowels(words): ...\n")
    assert findings(draft) == []
    draft.part.stub.write_text("def count_vowels(w): ...\ndef extra(): ...\n")
    assert findings(draft) == [
        f"{STUB}: most_vowels(words) is marked, but is not in the stub. Add it.",
        f"{STUB}:1: it has count_vowels(w), but the reference has count_vowels(word). Match them.",
        f"{STUB}:2: it has extra(), but the reference has no extra. Match them.",
    ]


def test_marking_their_tests_needs_model_tests_a_stub_and_behaviours(draft):
    draft.edit(RUBRIC, "total = 10", "total = 12")
    draft.add(RUBRIC, '[[item]]\nid = "testing"\nmarks = 2\nkind = "tests"\n')
    missing = [each.partition(" is missing")[0] for each in findings(draft)]
    assert missing == ["solutions/words/test_words.py", "coursework/words/test_words.py"]
    for name in missing:
        draft.add(name, "import words\n")
    assert "needs a [behaviours] table" in findings(draft)[0]


def test_a_syntax_error_in_a_correct_solution_names_its_line(draft):
    draft.edit("solutions/words/correct/*.py", "count = 0", "count = = 0")
    with pytest.raises(UserError, match=r"with_loops\.py, line 5"):
        findings(draft)
