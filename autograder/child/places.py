"""Where in the student's files the child is, or an exception was."""

import builtins
import sys
import traceback
from collections.abc import Container, Iterable, Iterator
from types import FrameType

from autograder.bridge.messages import Line

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.


def own_frames(files: Container[str]) -> Iterator[FrameType]:
    """Give the running frames of the student's code, innermost first."""
    return (frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code.co_filename in files)


def running_at(files: Container[str]) -> Line:
    return _own_line(traceback.walk_stack(sys._getframe()), files)


def raised_at(error: BaseException, files: Container[str]) -> Line:
    return _own_line(reversed([*traceback.walk_tb(error.__traceback__)]), files)


def entered_at(error: BaseException, files: Container[str]) -> Line:
    """Give the outermost line of the student's that an exception came through."""
    return _own_line(traceback.walk_tb(error.__traceback__), files)


def running_from(files: Container[str]) -> Line:
    """Give the outermost line of the student's that is running."""
    return _own_line(reversed([*traceback.walk_stack(sys._getframe())]), files)


def _own_line(frames: Iterable[tuple[FrameType, int]], files: Container[str]) -> Line:
    places = ((frame.f_code.co_filename, line or frame.f_code.co_firstlineno) for frame, line in frames)
    return next((place for place in places if place[0] in files), None)
