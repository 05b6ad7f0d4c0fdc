"""What a test did to the student's code, kept for feedback."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograder.sandbox.child.objects import TEST_FILE
from autograder.sandbox.child.proxies import is_remote, label_of
from autograder.sandbox.handles import snapshot


@dataclass
class Step:
    """A call, or a look at an attribute or a change to one."""

    kind: str
    target: Any
    # As they are now, and as they were before.
    args: tuple[Any, ...]
    before: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...] = ()
    result: Any = None
    printed: str = ""
    # How many calls the test had made before it.
    after: int = 0


class Steps:
    def __init__(self) -> None:
        self.latest: deque[Step] = deque(maxlen=16)
        # The test's own functions that run inside. What led up to a call of one explains nothing.
        self.unlisted: list[Any] = []

    def add(self, kind: str, target: Any, *rest: Any) -> Step | None:
        args, keywords = rest if kind == "call" else (rest, ())
        if any(target is each for each in self.unlisted):
            self.latest.clear()
            return None
        if is_remote(target) and label_of(target) == TEST_FILE:
            return None  # A function that one of those returned.
        if kind == "getattr" and args[0].startswith("_") and args[0] != "__doc__":
            return None  # Most likely a library is probing.
        self.latest.append(step := Step(kind, target, args, snapshot(args), snapshot(keywords)))
        return step

    def printed(self, text: str) -> None:
        if self.latest and len(self.latest[-1].printed) < 10_000:
            self.latest[-1].printed += text


class Retouch:
    """Stands between the student's code and one test. This one changes nothing."""

    def printed(self, text: str) -> str:
        return text

    def answer(self, kind: str, arguments: tuple[Any, ...], ask: Callable[[], Any]) -> Any:
        """What the test gets from a step, which `ask` takes."""
        return ask()
