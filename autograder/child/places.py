"""Where in the student's files the child is, or an exception was."""

import builtins
import sys
import traceback
from collections.abc import Container, Iterable, Iterator
from types import FrameType

from autograder.bridge.messages import Line

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.


def own_frames(files: Container[str]) -> Iterator[FrameType]:
    """The innermost first."""
    return (each for each, _ in traceback.walk_stack(sys._getframe()) if each.f_code.co_filename in files)


def running_at(files: Container[str]) -> Line:
    return _own_line(traceback.walk_stack(sys._getframe()), files)


def raised_at(error: BaseException, files: Container[str]) -> Line:
    return _own_line(reversed([*traceback.walk_tb(error.__traceback__)]), files)


def _own_line(innermost_first: Iterable[tuple[FrameType, int]], files: Container[str]) -> Line:
    places = ((each.f_code.co_filename, line or each.f_code.co_firstlineno) for each, line in innermost_first)
    return next((place for place in places if place[0] in files), None)
