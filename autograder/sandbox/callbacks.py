"""Doing, on the test's side, what student code asks of it."""

import builtins
import functools
import importlib
import traceback
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from autograder.bridge.objects import is_library
from autograder.bridge.operations import ON_OBJECTS
from autograder.bridge.shared import was_raised_on_purpose
from autograder.sandbox.limits import Dismissed, Doubt, Stopped, place_of, without_addresses


@functools.lru_cache(maxsize=256)
def called_from(module: str, function: str) -> Callable[[str, Any, list[Any]], Any]:
    """`_on_lent_object`, in a frame with the name of the student's, for a spy that looks at its caller."""
    code = _on_lent_object.__code__.replace(co_name=function, co_filename=f"<{module}.py>")
    return FunctionType(code, globals())


def _on_lent_object(operation: str, target: Any, arguments: list[Any]) -> Any:
    return ON_OBJECTS[operation](target, *arguments)


def lacks_prompt(target: Any, arguments: list[Any]) -> bool:
    """A fake `input` may need a prompt. Python's own does not, so a student cannot know to give one."""
    if target is not builtins.input or type(target) is not FunctionType or arguments != [(), ()]:
        return False
    return target.__code__.co_argcount == 1 and not target.__defaults__


def log(listener: str, name: str, level: int, text: str) -> None:
    """To the handlers of that logger alone: the child has seen to levels and propagation."""
    logging = importlib.import_module("logging")
    record = logging.LogRecord(name, level, "", 0, text, None, None)
    for handler in logging.getLogger(listener).handlers:
        if level >= handler.level and not isinstance(handler, logging.FileHandler):
            handler.handle(record)


def is_for_student_code(error: BaseException) -> bool:
    """Not if a spy has judged the student, or is broken. Student code must not get to catch that."""
    if place_of(error) and not isinstance(error, Stopped):
        return True
    if isinstance(error, NameError | ImportError | KeyboardInterrupt):
        return was_raised_on_purpose(error) and not isinstance(error, Dismissed)
    return isinstance(error, Exception | SystemExit) and not isinstance(error, AssertionError | Stopped)


def failed_helper(error: BaseException) -> Iterator[Doubt]:
    """A function of the test's that went wrong: not one that raised on purpose, or ran out of answers."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    modules = [str(frame.f_globals.get("__name__")) for frame in frames]
    own = [
        frame
        for frame, module in zip(frames, modules, strict=True)
        if not is_library(module) and not module.startswith("autograder.")
    ]
    ran_out = isinstance(error, StopIteration) or str(error).startswith("pop from")
    if (
        own
        and not place_of(error)
        and not ran_out
        and not (frames[-1] is own[-1] and was_raised_on_purpose(error))
    ):
        text = f"The test's helper {own[-1].f_code.co_name} raised {type(error).__name__}: {error}."
        yield Doubt(without_addresses(text[:500]))
