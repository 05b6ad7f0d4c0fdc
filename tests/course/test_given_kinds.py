"""Which files of an unusual kind go to students."""

import pytest

from autograder.course.given import is_released
from tests.examples import write

CODE = 'shelve.open("films.db"); open("rain.tsv"); open("notes.txt")'


@pytest.mark.parametrize(
    ("name", "is_given"),
    [("snow.tsv", True), ("films.db.dir", True), ("other.db.dir", False), ("notes.txt.bak", False)],
)
def test_a_file_is_given_if_the_code_names_its_kind_or_opens_it_by_its_stem(tmp_path, name, is_given):
    write(tmp_path, {name: "", "notes.txt": ""})
    assert is_released(tmp_path / name, CODE) is is_given
