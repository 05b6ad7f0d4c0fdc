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


def make_fixtures(part_name: str, current: Callable[[], Session]) -> object:
    """A pytest plugin whose fixtures lead to the session that `current` gives."""

    class Fixtures:
        @pytest.fixture(name=part_name)
        def module(self) -> Any:
            return current().module

        @pytest.fixture
        def console(self) -> Console:
            return current().console

        @pytest.fixture
        def capsys(self) -> _Capture:
            return _Capture(current().console)

        @pytest.fixture
        def inside(self) -> Callable[[Any], Any]:
            return current().inside

    return Fixtures()
