"""The `item` decorator, and offering the kit's fixtures to pytest."""

from collections.abc import Callable
from typing import Any

import pytest

MARK = "rubric_item"


def item(id: str, *, weight: float = 1, aspect: str = "", hint: str = "") -> pytest.MarkDecorator:
    """Tie a test to a rubric item. The cases of a parametrized test share its `weight`."""
    if not weight > 0:
        raise ValueError(f"A test's weight must be above 0, not {weight!r}.")
    return getattr(pytest.mark, MARK)(id=id, weight=weight, aspect=aspect, hint=hint)  # type: ignore[no-any-return]


# This maps each fixture's name to the function that makes it.
Fixtures = dict[str, Callable[[], Any]]


def make_plugin(fixtures: Fixtures) -> object:
    """Make a pytest plugin that offers these fixtures."""

    def as_fixture(name: str) -> object:
        return pytest.fixture(name=name)(lambda self: fixtures[name]())

    return type("Plugin", (), {name: as_fixture(name) for name in fixtures})()
