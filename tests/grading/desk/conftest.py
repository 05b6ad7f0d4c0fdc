import copy
import shutil

import pytest

from tests.grading.desk.tabs import Tab, essay_class


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    return essay_class(tmp_path_factory.mktemp("desk"))


@pytest.fixture
def room(graded, tmp_path):
    """Its own copy of the work and the marks."""
    room = copy.copy(graded)
    room.root = tmp_path
    room.work, room.out = (shutil.copytree(each, tmp_path / each.name) for each in (room.work, room.out))
    return room


@pytest.fixture
def tab(room):
    return Tab(room.out)


@pytest.fixture
def other(room):
    return Tab(room.out, "Pat")
