import copy
import shutil

import pytest

from tests.grading.desk.screens import Screen
from tests.grading.desk.tabs import Tab, essay_class
from tests.notebooks.conftest import PATIENCE, browser, chromium  # noqa: F401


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


@pytest.fixture
def screens(browser):  # noqa: F811
    """Gives a function that opens a marker's tab on a folder. The test fails if the desk's script does."""
    errors = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda failure: errors.append(failure.error))

        def open_screen(folder, who="Mo"):
            screen = Screen(context, folder, who)
            screen.settle()
            return screen

        yield open_screen
    assert errors == []
