"""How a test ended, for the worker, and the guard against an `__eq__` that agrees with everything."""

import builtins
import contextlib
import functools
import reprlib
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from autograder.bridge.objects import error_text, is_library
from autograder.child.equality import agrees_with_everything
from autograder.child.places import raised_at
from autograder.child.work import ChildWork
from autograder.marking.plain.messages import Account
from autograder.marking.pytest_adapter import asserts
from autograder.sandbox.shipping import ASSERT

_build_class = builtins.__build_class__
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 600
_short.maxlist = _short.maxtuple = _short.maxdict = _short.maxset = 40
# This holds the file and name of each class whose `__eq__` agreed with everything in the current test.
_agreeable: list[tuple[str, str]] = []


def begin_test() -> None:
    _agreeable.clear()


def failure_of(work: ChildWork, error: BaseException | None) -> BaseException | None:
    """Give the exception that fails the test that has just ended with `error`, or None."""
    work.top.doubts.note_refusals(error)
    for file, name in _agreeable:
        if file in work.files:
            return AssertionError(f"The __eq__ of {name} says yes to everything, so nothing can be checked.")
    return error


def account(work: ChildWork, error: BaseException) -> Any:
    """Give an `Account` as the plain tuple that can be sent."""
    compared: tuple[str, ...] = ()
    with contextlib.suppress(Exception):
        if isinstance(found := asserts.unittest_mismatch(error) or error, asserts.Mismatch):
            compared = found.relation, _short.repr(found.left), _short.repr(found.right)
    kind = "" if isinstance(error, AssertionError) else type(error).__name__
    return tuple(Account(kind, error_text(error), raised_at(error, work.files), compared))


def _build_guarded_class(body: FunctionType, *arguments: Any, **keywords: Any) -> Any:
    """Build a class for a `class` statement, and guard its `__eq__`."""
    made = _build_class(body, *arguments, **keywords)
    equal = vars(made).get("__eq__") if isinstance(made, type) else None
    if type(equal) is FunctionType and not is_library(str(made.__module__)):
        made.__eq__ = _guarded(equal)
    return made


def _guarded(equal: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    checking = False

    @functools.wraps(equal)
    def guarded(self: Any, other: Any) -> Any:
        nonlocal checking
        answer = equal(self, other)
        # Comparisons that the student's own code makes are not checked.
        by_test = sys._getframe(1).f_code.co_filename != equal.__code__.co_filename
        if by_test and answer is True and self is not other and not checking:
            checking = True
            try:
                if agrees_with_everything(self, "__eq__", other):
                    _agreeable.append((equal.__code__.co_filename, type(self).__name__))
            finally:
                checking = False
        return answer

    return guarded


def install() -> None:
    vars(builtins).update({"__build_class__": _build_guarded_class, ASSERT: asserts.check})
