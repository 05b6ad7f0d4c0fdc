"""Putting a slip right in a student's loaded module, to see whether it is all that is wrong."""

import ast
import builtins
import contextlib
import functools
import io
import sys
import traceback
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any


def apply_mend(module: ModuleType, kind: str, name: str, detail: str) -> None:
    """Put one slip right. It is safe to call this again, and before the name is defined."""
    outer, _, member = name.rpartition(".")
    owner = vars(module).get(outer) if outer else module
    if not isinstance(owner, type | ModuleType):
        return
    found = vars(owner).get(detail if kind == "alias" else member)
    with contextlib.suppress(AttributeError, TypeError):
        if kind == "alias" and type(found) is not _Alias:
            if detail in vars(owner):
                setattr(owner, member, found)
            setattr(owner, detail, _Alias(member))
        elif kind == "return" and type(found) is FunctionType and found.__code__.co_filename != __file__:
            setattr(owner, member, _returning(found, detail == "text"))


class _Alias:
    """A descriptor that passes the student's spelling on to the right name.

    Respelling the source would not do: `.value` may be the student's method in one place, and an enum's
    attribute in another.
    """

    def __init__(self, right: str) -> None:
        self._right = right

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(owner if instance is None else instance, self._right)

    def __set__(self, instance: object, value: object) -> None:
        object.__setattr__(instance, self._right, value)

    def __delete__(self, instance: object) -> None:
        delattr(instance, self._right)


def _returning(function: Callable[..., Any], as_text: bool) -> Callable[..., Any]:
    @functools.wraps(function)
    def returning(*args: Any, **kwargs: Any) -> Any:
        last: list[Any] = []

        def noting(*values: Any, **options: Any) -> None:
            last[:] = [value for value in values if type(value) is not str]
            real_print(*values, **options)

        real_print, builtins.print = builtins.print, noting
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                result = function(*args, **kwargs)
        finally:
            builtins.print = real_print
        rest = printed.getvalue()
        if result is None and rest:
            before, result = ("", rest.removesuffix("\n")) if as_text else _last_value(rest, last)
            # The student's other functions may count on this function to print.
            callers = traceback.walk_stack(sys._getframe())
            rest = rest if any(frame.f_globals is function.__globals__ for frame, _ in callers) else before
        sys.stdout.write(rest)
        return result

    return returning


def _last_value(printed: str, objects: list[Any]) -> tuple[str, Any]:
    """Give the text before the last line, and the only value in that line or else the line itself."""
    before, end, line = printed.rstrip("\n").rpartition("\n")
    values = objects or _literals([line]) or _literals(line.removesuffix(".").split())
    return before + end, values[0] if len(values) == 1 else line


def _literals(texts: list[str]) -> list[Any]:
    values = []
    for text in texts:
        with contextlib.suppress(ValueError, SyntaxError):
            values.append(ast.literal_eval(text))
    return values
