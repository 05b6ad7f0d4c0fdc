"""What either side can ask to have done with the other's objects."""

import builtins
import copy
import functools
import importlib
import operator
from collections.abc import Callable
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.


def _special(target: Any, name: str, *args: Any) -> Any:
    found = (vars(base)[name] for base in type(target).__mro__ if name in vars(base))
    if (method := next(found, None)) is None:
        raise TypeError(f"{type(target).__name__!r} object does not support {name}")
    return (method.__get__(target, type(target)) if hasattr(method, "__get__") else method)(*args)


def _await(awaitable: Any) -> Any:
    async def wait() -> Any:
        return await awaitable

    return _event_loop().run_until_complete(wait())


@functools.cache
def _event_loop() -> Any:
    return importlib.import_module("asyncio").new_event_loop()


# Either side can ask for these operations on the other's objects.
ON_OBJECTS: dict[str, Callable[..., Any]] = {
    **{
        function.__name__: function
        for function in (getattr, setattr, delattr, str, dir, copy.copy, copy.deepcopy)
    },
    "call": lambda function, args, keywords: function(*args, **dict(keywords)),
    "getitem": operator.getitem,
    "special": _special,
    "super": lambda target, below, name: getattr(super(below, target), name),
    "await": _await,
}
