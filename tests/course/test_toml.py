"""A mistake in a rubric or course.toml names the file, the key and the fix."""

from fractions import Fraction

import pytest

from autograder.course.rubric import Rubric
from autograder.course.settings import CourseSettings
from autograder.course.toml import read_toml
from autograder.errors import UserError

RUBRIC = 'title = "Café"\ntotal = 0.3\n[[item]]\nid = "a"\nmarks = 0.1\n[[item]]\nid = "b"\nmarks = 0.2\n'
COURSE = 'title = "t"\n[[assignment]]\nname = "a"\nparts = ["a"]\n'


def refusal(tmp_path, kind, text):
    path = tmp_path / "settings.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(UserError) as caught:
        read_toml(path, kind)
    assert str(caught.value).startswith(str(path))
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (RUBRIC.replace("0.3", "6"), "`total` is 6 but the items' `marks` add up to 0.3. Change one"),
        (RUBRIC.replace('"b"', '"a"'), "two items have 'a' in `id`"),
        (RUBRIC.replace('"b"', '"b c"'), "item number 2 (b c), key `id`: expected one word"),
        (RUBRIC.replace("0.2", "-1"), "item number 2 (b), key `marks`: expected a number >= 0"),
        (RUBRIC.replace("0.2", '"2"'), "key `marks`: expected a number, got text in quotes"),
        (RUBRIC.replace("0.2", "0,2"), "Write a decimal with a point"),
        (RUBRIC.replace('"b"', "“b”"), "line 7: `id = “b”` is not valid TOML (Invalid value). Use straight"),
        (RUBRIC.replace('"b"', "b"), "Put text in quotes"),
        (RUBRIC.replace("total = ", "total =\xa0"), "It holds a special space"),
        (RUBRIC.replace('id = "b"\n', ""), "item number 2: the key `id` is missing. Add it."),
        (RUBRIC + "marks = 3", "That key is given twice"),
        (RUBRIC + "functions = [", "Close each quote and bracket"),
        (RUBRIC + "Kind = 1", "`Kind` is not a known key. Did you mean `kind`?"),
        (RUBRIC + "points = 1", "`points` is not a known key. The keys are: id, marks,"),
        (RUBRIC + 'entry = "main"', "`entry` is not a known key. Move it to the top of the file"),
        (
            RUBRIC + 'kind = "test"',
            "key `kind`: 'test' is not allowed. Use one of 'code', 'comments', 'manual'",
        ),
        (RUBRIC + 'functions = "f"', "key `functions`: expected a list in [brackets]"),
        (RUBRIC + 'functions = ["f(x"]', "`functions` holds 'f(x'. Use a form such as"),
        (RUBRIC + 'functions = ["a"]', "two items have 'a' in `functions`"),
        (RUBRIC + 'functions = ["a.m"]', "holds both a and a.m. List the class or its methods"),
        (RUBRIC + "aspects = { x = 0 }", "key `aspects`: expected a number > 0"),
        ('title = "t"\ntotal = 1\n[item]\nid = "a"\nmarks = 1', "Write [[item]] above each one"),
        ("format = 2\n" + RUBRIC, "Upgrade Deckmark"),
        ('format = "1"\n' + RUBRIC, "Write format = 1"),
        ("", "the key `title` is missing"),
    ],
)
def test_a_mistake_in_a_rubric(tmp_path, text, said):
    assert said in refusal(tmp_path, Rubric, text)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            COURSE + "deadline = 2031-03-04",
            "key `deadline`: expected a date and time such as 2031-03-04T17:00:00",
        ),
        (COURSE + 'deadline = "4 March"', "key `deadline`: expected a date and time such as"),
        (COURSE + "deadline = 4/3/2031", "Write a time in full"),
        (COURSE + "late = { percent_per_day = 10 }", "key `late`: the key `max_days` is missing"),
        (
            COURSE + "late = { percent_per_day = 110, max_days = 1 }",
            "`percent_per_day`: expected a number <= 100",
        ),
        (COURSE + "late = { percent_per_day = 1, max_day = 1 }", "Did you mean `max_days`?"),
        (COURSE + 'feedback = "all"', "Use one of 'description', 'example', 'mark'"),
        (COURSE + 'timezone = "UTC"', "Move it to the top of the file"),
        ('timezone = "London"\n' + COURSE, "`timezone` is 'London', not a known zone. Use a name such as"),
        ('timezone = "../x"\n' + COURSE, "not a known zone"),
        (COURSE.replace('["a"]', '["a.py"]'), "assignment number 1 (a), key `parts`: expected one word"),
        (COURSE.replace('["a"]', "[]"), "key `parts`: expected at least one entry"),
        (COURSE.replace('["a"]', '["a", "a"]'), "lists a part twice"),
        (COURSE + COURSE.partition("\n")[2], "two assignments have the same `name`. Rename one"),
    ],
)
def test_a_mistake_in_the_course(tmp_path, text, said):
    assert said in refusal(tmp_path, CourseSettings, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    (path := tmp_path / "rubric.toml").write_bytes(RUBRIC.replace("\n", line_end).encode(encoding))
    rubric = read_toml(path, Rubric)
    assert (rubric.title, [item.max for item in rubric.items]) == ("Café", [Fraction(1, 10), Fraction(1, 5)])
