"""The student's calls at one moment, each with its variables, for a replay."""

import builtins
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple

from autograder.bridge.objects import TEST_FILE
from autograder.child.toplevel import Unwind
from autograder.replay.child.sketch import Sketcher, Thing, is_data

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

TOP_LEVEL = "<module>"
# Of a deep stack, the outermost call and this many of the innermost are drawn.
_INNER_FRAMES = 7


class Running(NamedTuple):
    frame: FrameType
    number: int
    # This maps each line to the step at which it last ran, or to -1 if that was its first time.
    repeats: dict[int, int]


class Frames:
    def __init__(self, sketcher: Sketcher) -> None:
        self.stack: list[Running] = []
        self._sketcher = sketcher
        self._globals: dict[int, int] = {}
        # A function is drawn with the global variables that the code so far mentions, and not with all.
        self.mentioned: set[str] = set()

    def push(self, frame: FrameType) -> None:
        is_top = frame.f_code.co_name == TOP_LEVEL
        self.stack.append(
            Running(frame, self._of_globals(frame) if is_top else self._sketcher.new_number(), {})
        )

    def sketch(self) -> dict[int, Thing]:
        """Sketch the global variables, and then each call's own."""
        shown, things = self.stack[:1] + self.stack[1:][-_INNER_FRAMES:], {}
        outermost, innermost = shown[0].frame, shown[-1].frame
        self.mentioned.update(_names(innermost.f_code))
        is_program = outermost.f_code.co_name == TOP_LEVEL
        same_module = outermost.f_globals is innermost.f_globals
        one_per_module = [outermost] if same_module else [outermost, innermost]
        for frame in one_per_module:
            everything = is_program and frame is outermost
            variables = [
                (name, value)
                for name, value in list(frame.f_globals.items())
                if type(name) is str and (everything or name in self.mentioned)
                if not name.startswith("__") and is_data(value)
            ]
            if variables or everything:
                things[self._of_globals(frame)] = self._sketcher.frame("", variables)
        calls = shown[1:] if is_program else shown
        for frame, number, _ in calls:
            things[number] = self._sketcher.frame(title_of(frame.f_code), _variables(frame))
        return things

    def _of_globals(self, frame: FrameType) -> int:
        if id(frame.f_globals) not in self._globals:
            self._globals[id(frame.f_globals)] = self._sketcher.new_number()
        return self._globals[id(frame.f_globals)]


def in_words(error: BaseException, sketcher: Sketcher, from_test: bool) -> str:
    """Describe an exception, or give "" if the test stops the call.

    `str` is not used, since the exception's `__str__` may be the student's. A message from the test is left
    out.
    """
    if type(error) is Unwind:
        return ""
    name = str(sketcher.text(error)).strip("<>")
    trace, args = (vars(BaseException)[field].__get__(error) for field in ("__traceback__", "args"))
    while trace and trace.tb_frame.f_code.co_filename != TEST_FILE:
        trace = trace.tb_next
    if from_test or trace:
        return name if name.isidentifier() else "an exception"
    words = [arg if type(arg) is str and name != "KeyError" else sketcher.text(arg) for arg in args]
    return f"{name}: {said[:300]}" if (said := ", ".join(filter(None, words))) else name


def title_of(code: CodeType) -> str:
    return "" if code.co_name == TOP_LEVEL else code.co_qualname.rpartition("<locals>.")[2][:80]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _names(constant)


def _variables(frame: FrameType) -> list[tuple[str, Any]]:
    """Give the frame's variables: parameters first, then the others in the order of the source."""
    code, values = frame.f_code, frame.f_locals
    names = dict.fromkeys((*code.co_varnames, *code.co_cellvars, *code.co_freevars))
    return [(name, values[name]) for name in names if name in values and name != "__class__"]
