"""What a test did to the student's code, kept for feedback."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from subprocess import CompletedProcess
from types import ModuleType
from typing import Any

from autograder.bridge.objects import TEST_FILE
from autograder.bridge.proxies import is_remote, label_of
from autograder.sandbox.limits import Place
from autograder.sandbox.trusted_wire import snapshot


@dataclass
class Step:
    """A call, or a look at an attribute or a change to one."""

    kind: str
    target: Any
    # `args` are the live arguments, and `before` is a copy from before the step.
    args: tuple[Any, ...]
    before: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...] = ()
    result: Any = None
    printed: str = ""
    # The test had made this many calls before this step.
    after: int = 0


class Steps:
    def __init__(self) -> None:
        self.latest: deque[Step] = deque(maxlen=16)
        # These functions of the test's run inside the child. The steps before a call of one explain nothing.
        self.unlisted: list[Any] = []
        # The rest covers the whole test, of which `latest` may hold only the end.
        self.set_a_variable = self.ran_inside = False
        # The test has called the functions with these labels with arguments.
        self.given_arguments: set[str] = set()
        # This holds the test's last look at each variable of a module or class, by name.
        self.variables: dict[str, Step] = {}
        # This holds its last call of each function that it gave no arguments, by name.
        self.bare_calls: dict[str, Step] = {}

    def add(self, kind: str, target: Any, *rest: Any) -> Step | None:
        args, keywords = rest if kind == "call" else (rest, ())
        if any(target is function for function in self.unlisted):
            self.latest.clear()
            self.ran_inside = True
            return None
        if is_remote(target) and label_of(target) == TEST_FILE:
            return None  # One of the unlisted functions returned this function.
        if kind == "getattr" and args[0].startswith("_") and args[0] != "__doc__":
            return None  # Most likely a library is probing.
        self.latest.append(step := Step(kind, target, args, snapshot(args), snapshot(keywords)))
        self._note_input(step)
        return step

    def _note_input(self, step: Step) -> None:
        if step.kind == "setattr":
            self.set_a_variable = True
        elif step.kind == "getattr" and isinstance(step.target, ModuleType | type):
            self.variables[step.args[0]] = step
        elif step.kind == "call" and is_remote(step.target):
            label = label_of(step.target)
            if step.args or step.keywords:
                self.given_arguments.add(label)
            elif "." not in label and not isinstance(step.target, type):
                self.bare_calls[label] = step

    def printed(self, text: str) -> None:
        if self.latest and len(self.latest[-1].printed) < 10_000:
            self.latest[-1].printed += text


class Retouch:
    """A hook between the student's code and one test. This base class changes nothing."""

    def printed(self, text: str) -> str:
        return text

    def answer(self, kind: str, arguments: tuple[Any, ...], ask: Callable[[], Any]) -> Any:
        """Give what the test gets from a step. Calling `ask` carries the step out."""
        return ask()


@dataclass
class ScriptRun:
    """A run of the script, kept for feedback. A run that was stopped has only its command and input."""

    command: str
    typed: str
    done: "CompletedProcess[str] | None" = None
    screen: str = ""
    # If an exception ended the run, it was raised on this line of the student's.
    raised_at: Place | None = None
