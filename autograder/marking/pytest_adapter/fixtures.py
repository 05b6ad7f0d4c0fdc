"""All that a test's author uses: the `item` decorator and the fixtures."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from autograder.sandbox.console import Console
from autograder.sandbox.session import Session

MARK = "rubric_item"


def item(id: str, *, weight: float = 1, aspect: str = "", hint: str = "") -> pytest.MarkDecorator:
    """Tie a test to a rubric item. The cases of a parametrized test share its `weight`."""
    if not weight > 0:
        raise ValueError(f"A test's weight must be above 0, not {weight!r}.")
    return getattr(pytest.mark, MARK)(id=id, weight=weight, aspect=aspect, hint=hint)  # type: ignore[no-any-return]


class Captured(NamedTuple):
    out: str
    err: str


class _Capture:
    """pytest's `capsys`, for what the child prints."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def readouterr(self) -> Captured:
        return Captured(self._console.read(), "")


Fixtures = dict[str, Callable[[Session], Any]]


def fixtures_of(part_name: str) -> Fixtures:
    return {
        part_name: lambda session: session.module,
        "console": lambda session: session.console,
        "capsys": lambda session: _Capture(session.console),
        "inside": lambda session: session.inside,
    }


def make_plugin(fixtures: Fixtures, current: Callable[[], Session]) -> object:
    """The same, for pytest."""

    def as_fixture(name: str) -> object:
        return pytest.fixture(name=name)(lambda self: fixtures[name](current()))

    return type("Plugin", (), {name: as_fixture(name) for name in fixtures})()
