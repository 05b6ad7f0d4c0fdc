"""What a test can ask to have done with the student's objects."""

import builtins
import functools
import importlib
import inspect
import marshal
import operator
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

_BUILTINS = (
    "getattr setattr delattr str repr format len bool iter next reversed int float isinstance issubclass"
)
_unmarshal = functools.lru_cache(maxsize=32)(marshal.loads)


def operation(name: str) -> Callable[..., Any]:
    return _OPERATIONS.get(name) or getattr(operator, name)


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


def _state(value: Any) -> tuple[type, dict[str, Any]]:
    """An object's class and attributes, for the test's side to compare."""
    state = object.__getstate__(value)
    parts = state if isinstance(state, tuple) else (state,)
    return type(value), {name: each for part in parts if part for name, each in part.items()}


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


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(builtins, name) for name in _BUILTINS.split()},
    "call": lambda function, args, keywords: function(*args, **dict(keywords)),
    "describe": _describe,
    "state": _state,
    "define": _define,
    "import": importlib.import_module,
}
