"""Functions that run in the sandbox beside the student's `play`, and tell the lesson what it calls."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import signature
from numbers import Integral
from typing import Any


def plain(value: Any) -> Any:
    """A copy made of lists, tuples, numbers and text, whatever classes the student keeps them in."""
    if isinstance(value, dict):
        return plain(value.get("current"))
    if isinstance(value, Integral):
        return value if isinstance(value, bool) else int(value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return None if value is None else str(value)
    return (tuple if isinstance(value, tuple) else list)(map(plain, value))


def listen(module: Any, names: tuple[str, ...], tell: Callable[[str], None]) -> None:
    """After each call of these, `tell` gets the text of: name, arguments, result, arguments afterwards."""
    under_way: set[str] = set()

    def telling(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def told(*arguments: Any, **named: Any) -> Any:
            if name in under_way:  # A function that calls itself still takes one step.
                return function(*arguments, **named)
            given = in_order(function, arguments, named)
            before = plain(given)
            under_way.add(name)
            try:
                result = function(*arguments, **named)
            finally:
                under_way.remove(name)
            tell(repr((name, before, plain(result), plain(given))))
            return result

        return told

    for name in names:
        if hasattr(module, name):
            setattr(module, name, telling(name, getattr(module, name)))


def in_order(function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
    parameters = [*signature(function).parameters, *named] if named else []
    return [*arguments, *(named[name] for name in dict.fromkeys(parameters) if name in named)]
