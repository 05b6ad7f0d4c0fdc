"""When time is up, the running call gets a little longer, to tell slow calls from one that never ends."""

import builtins
from collections.abc import Container
from types import FrameType

from autograder.child.budget import set_timer
from autograder.child.places import own_frames

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

_SHARE, _MOST_SECONDS = 1 / 20, 0.2


class Overtime:
    def __init__(self, files: Container[str]) -> None:
        self._files = files
        self.allow(0)

    def allow(self, seconds: float) -> None:
        """Start the test's own time. With 0, stop the timer."""
        set_timer(seconds)
        self._seconds, self.begun = min(seconds * _SHARE + 0.001, _MOST_SECONDS), False
        self._call: list[FrameType] = []

    def begin(self) -> None:
        self._call, self.begun = [*own_frames(self._files)][-1:], True
        set_timer(self._seconds)

    @property
    def call_ended(self) -> bool:
        return self.begun and set(self._call).isdisjoint(own_frames(self._files))
