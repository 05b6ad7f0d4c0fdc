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
from autograder.bridge.routines import was_raised_on_purpose
from autograder.sandbox.limits import Dismissed, Doubt, Stopped, place_of, without_addresses


@functools.lru_cache(maxsize=256)
def called_from(module: str, function: str) -> Callable[[str, Any, list[Any]], Any]:
    """Give a copy of `_on_lent_object` that has the name of the student's function.

    A spy that looks at its caller's frame then finds the student's function there.
    """
    code = _on_lent_object.__code__.replace(co_name=function, co_filename=f"<{module}.py>")
    return FunctionType(code, globals())


def _on_lent_object(operation: str, target: Any, arguments: list[Any]) -> Any:
    return ON_OBJECTS[operation](target, *arguments)


def lacks_prompt(target: Any, arguments: list[Any]) -> bool:
    """Say whether the student's code calls a fake `input` without a prompt that the fake requires.

    Python's own `input` needs no prompt, so a student cannot know to give one.
    """
    if target is not builtins.input or type(target) is not FunctionType or arguments != [(), ()]:
        return False
    return target.__code__.co_argcount == 1 and not target.__defaults__


def log(listener: str, name: str, level: int, text: str) -> None:
    """Pass a log message to one logger's handlers. The child has already applied levels and propagation."""
    logging = importlib.import_module("logging")
    record = logging.LogRecord(name, level, "", 0, text, None, None)
    for handler in logging.getLogger(listener).handlers:
        if level >= handler.level and not isinstance(handler, logging.FileHandler):
            handler.handle(record)


def is_for_student_code(error: BaseException) -> bool:
    """Say whether an exception from the test's side should be raised in the student's code.

    It should not if a spy has judged the student, or is broken. Student code must not get to catch that.
    """
    if place_of(error) and not isinstance(error, Stopped):
        return True
    if isinstance(error, NameError | ImportError | KeyboardInterrupt):
        return was_raised_on_purpose(error) and not isinstance(error, Dismissed)
    return isinstance(error, Exception | SystemExit) and not isinstance(error, AssertionError | Stopped)


def failed_helper(error: BaseException) -> Iterator[Doubt]:
    """Yield a doubt if one of the test's own functions went wrong.

    A function that raised on purpose, or that ran out of answers, did not go wrong.
    """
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
