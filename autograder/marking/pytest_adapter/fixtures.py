"""All that a test's author uses: the `item` decorator and the fixtures."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pytest

from autograder.sandbox.script import run_script
from autograder.sandbox.session import Session

MARK = "rubric_item"


def item(id: str, *, weight: float = 1, aspect: str = "", hint: str = "") -> pytest.MarkDecorator:
    """Tie a test to a rubric item. The cases of a parametrized test share its `weight`."""
    if not weight > 0:
        raise ValueError(f"A test's weight must be above 0, not {weight!r}.")
    return getattr(pytest.mark, MARK)(id=id, weight=weight, aspect=aspect, hint=hint)  # type: ignore[no-any-return]


Fixtures = dict[str, Callable[[Session], Any]]


def fixtures_of(part_name: str) -> Fixtures:
    return {
        "console": lambda session: session.console,
        "inside": lambda session: session.inside,
        "script": lambda session: partial(run_script, session),
        part_name: lambda session: session.module,
    }


def make_plugin(fixtures: Fixtures, current: Callable[[], Session]) -> object:
    """The same, for pytest."""

    def as_fixture(name: str) -> object:
        return pytest.fixture(name=name)(lambda self: fixtures[name](current()))

    return type("Plugin", (), {name: as_fixture(name) for name in fixtures})()
