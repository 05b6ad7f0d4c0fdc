"""Telling a notebook by its name, when that name may end as a copy's does."""

import pytest

from autograder.intake.names import is_called, mentions


@pytest.mark.parametrize(
    ("path", "name", "is_it"),
    [
        ("work/problem_set_1 (2).ipynb", "Problem Set 1", True),
        ("Problem Set 1-1.ipynb", "Problem Set 1", True),
        ("Problem Set 2.ipynb", "Problem Set 1", False),
        ("Problem Set 12.ipynb", "Problem Set 1", False),
        ("01-sql copy.ipynb", "01-SQL", True),
        ("02-SQL.ipynb", "01-SQL", False),
        ("U\u0308bung 1.ipynb", "Übung 1", True),
    ],
)
def test_a_copy_has_the_name_and_another_weeks_notebook_has_not(path, name, is_it):
    assert is_called(path, name) is is_it


@pytest.mark.parametrize(
    ("path", "name", "holds_it"),
    [
        ("ann_problem-set-1_final.ipynb", "Problem Set 1", True),
        ("ann_lab12.ipynb", "lab1", False),
        ("11-SQL.ipynb", "1-SQL", False),
    ],
)
def test_a_longer_name_holds_the_notebooks_only_if_the_number_is_whole(path, name, holds_it):
    assert mentions(path, name) is holds_it
