"""What a test can ask to have done with the student's objects."""

import builtins
import copy
import functools
import importlib
import inspect
import marshal
import operator
import types
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

from autograder.sandbox.child import figures
from autograder.sandbox.child.equality import agrees_with_everything, attributes_of
from autograder.sandbox.child.repeatable import written_names

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

_unmarshal = functools.lru_cache(maxsize=32)(marshal.loads)


def _describe(module: ModuleType, names: tuple[str, ...]) -> tuple[Any, ...]:
    """The parameters of each name: None if it is missing, False if they cannot be told. Then all names."""
    defined = [name for name, value in vars(module).items() if callable(value)]
    for name in defined[:]:
        if isinstance(kind := vars(module)[name], type) and kind.__module__ == module.__name__:
            defined += [f"{name}.{member}" for member in vars(kind)]
    return tuple(_parameters(module, name) for name in names), tuple(defined)


def _parameters(module: ModuleType, name: str) -> Any:
    try:
        function = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        return None
    if not isinstance(function, FunctionType):
        return False
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    listed = tuple(
        f"{stars.get(each.kind, '')}{each.name}"
        + ("" if each.default is each.empty else f"={each.default!r}")
        for each in inspect.signature(function).parameters.values()
    )
    owner, _, member = name.partition(".")
    takes_self = member and isinstance(inspect.getattr_static(getattr(module, owner), member), FunctionType)
    if takes_self and not listed:
        return ("<no self>",)
    return listed[1:] if takes_self else listed


def _subclass(name: str, bases: tuple[type, ...], members: tuple[tuple[str, str, Any], ...]) -> type:
    """A class that a test derives from the student's. Its methods run on the test's side."""
    wrappers: dict[str, Any] = {"staticmethod": staticmethod, "classmethod": classmethod}
    wrappers |= {"property": lambda parts: property(*parts), "": lambda value: value}
    names = {key: wrappers[wrapper](value) for key, wrapper, value in members}
    return types.new_class(name, bases, exec_body=lambda body: body.update(names, __module__="test"))


def _special(target: Any, name: str, *args: Any) -> Any:
    found = (vars(each)[name] for each in type(target).__mro__ if name in vars(each))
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


def _define(shipped: bytes, constants: tuple[Any, ...]) -> FunctionType:
    """Rebuild a test's function, and those that it uses, from their compiled code."""
    specs = _unmarshal(shipped)
    functions = [
        FunctionType(code, {"__builtins__": builtins}, closure=tuple(CellType() for _ in code.co_freevars))
        for code, *_ in specs
    ]

    def build(kind: str, *where: Any) -> Any:
        if kind == "import":
            return functools.reduce(getattr, where[1:], importlib.import_module(where[0]))
        return (functions if kind == "function" else constants)[where[0]]

    for function, (_, names, cells, defaults, keywords) in zip(functions, specs, strict=True):
        function.__globals__.update({name: build(*how) for name, how in names.items()}, __name__="test")
        for cell, how in zip(function.__closure__ or (), cells, strict=True):
            cell.cell_contents = build(*how)
        function.__defaults__ = tuple(build(*how) for how in defaults)
        function.__kwdefaults__ = {name: build(*how) for name, how in keywords.items()}
    return functions[0]


# What either side can ask of the other's objects.
ON_OBJECTS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (getattr, setattr, delattr, str, dir, copy.copy, copy.deepcopy)},
    "call": lambda function, args, keywords: function(*args, **dict(keywords)),
    "getitem": operator.getitem,
    "special": _special,
    "super": lambda target, below, name: getattr(super(below, target), name),
    "await": _await,
}
OPERATIONS: dict[str, Callable[..., Any]] = {
    **ON_OBJECTS,
    "agrees": agrees_with_everything,
    "subclass": _subclass,
    "names": written_names,
    "member": lambda owner, name: vars(owner)[name],
    "describe": _describe,
    "state": attributes_of,
    "define": _define,
    "import": importlib.import_module,
    "has drawn": figures.has_drawn,
    "keep figures": figures.keep,
    "figures": figures.listed,
    "picture": figures.picture,
}
