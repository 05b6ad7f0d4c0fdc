"""Putting correct stand-ins in the place of a student's failing functions and methods."""

import contextlib
import copy
import sys
from collections.abc import Callable, Container
from types import CodeType, ModuleType
from typing import Any

from autograder.bridge.constants import PRIVATE_HELPER, STAND_IN_FILE, STUDENT_MODULE
from autograder.bridge.messages import StandInCode


class StandIns:
    """One module's stand-ins.

    `install` runs after each student statement, so later ones use the stand-ins.
    """

    def __init__(self, module: ModuleType, helpers: Container[str], code: StandInCode) -> None:
        self._module, self._helpers = module, helpers
        self._waiting, self._names, self._keep_init = code
        self._own: dict[str, Any] = {
            STUDENT_MODULE: module,
            PRIVATE_HELPER: _refuse_others,
            "__name__": module.__name__,
        }
        self._own["__package__"], self._own["__file__"] = module.__package__, module.__file__
        self._installed: dict[str, Any] = {}

    def install(self, mentioned: Container[str], last: bool = False) -> None:
        """`mentioned` are the names in the statement that has just run."""
        self._set_definitions(last=False)
        self._waiting = [code for code in self._waiting if not self._ran(code)]
        self._set_definitions(last)
        for name in self._names:
            if name in self._own and not callable(self._own[name]):
                self._set_variable(name, again=name in mentioned)

    def _set_definitions(self, last: bool) -> None:
        """Put the stand-in functions, classes and methods in place.

        This also runs between the stand-ins' own statements, since one class may derive from another.
        """
        for name in self._names:
            top, _, member = name.partition(".")
            if not callable(self._own.get(top)):
                continue
            if not member:
                # If the function came from another of the student's modules, its callers there need it too.
                home = getattr(getattr(self._module, top, None), "__globals__", {})
                if home is not self._own and home.get("__name__") in self._helpers:
                    home[top] = self._own[top]
                setattr(self._module, top, self._own[top])
                continue
            if last and not isinstance(getattr(self._module, top, None), type):
                setattr(self._module, top, type(top, (), {}))
            theirs = getattr(self._module, top, None)
            if isinstance(theirs, type) and member in vars(self._own[top]):
                self._replace(name, theirs, member, vars(self._own[top])[member])

    def _set_variable(self, name: str, again: bool) -> None:
        """Give the module a copy of the variable, since the student's next line may change it in place."""
        if again or name not in self._installed or self._installed[name] is not self._own[name]:
            value = self._installed[name] = self._own[name]
            with contextlib.suppress(Exception):
                value = copy.deepcopy(value)
            setattr(self._module, name, value)

    def _ran(self, code: CodeType) -> bool:
        """Run a stand-in's statement. Return False while it needs a name that the student's module lacks."""
        with contextlib.suppress(Exception):
            exec(code, self._own)
            self._set_definitions(last=False)
            return True
        return False

    def _replace(self, name: str, theirs: type, member: str, correct: Any) -> None:
        if name in self._installed and vars(theirs).get(member) is self._installed[name]:
            return
        if "__class__" in getattr(getattr(correct, "__code__", None), "co_freevars", ()):
            correct.__closure__[correct.__code__.co_freevars.index("__class__")].cell_contents = theirs
        if member == "__init__" and self._keep_init and member in vars(theirs):
            correct = _after(vars(theirs)[member], correct)
        with contextlib.suppress(TypeError, AttributeError):
            setattr(theirs, member, correct)
        self._installed[name] = correct


def _refuse_others() -> None:
    """Refuse any caller but a stand-in.

    Otherwise a student could answer an item with a stand-in's helpers.
    """
    if sys._getframe(2).f_code.co_filename != STAND_IN_FILE:
        raise PermissionError("this function is private")


def _after(theirs: Callable[..., None], correct: Callable[..., None]) -> Callable[..., None]:
    """Make an `__init__` that runs the student's first, so that their other methods keep their attributes."""

    def __init__(*args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(Exception):
            theirs(*args, **kwargs)
        correct(*args, **kwargs)

    return __init__
