"""The child's end of the wire, and what a test can ask to have done with the student's objects."""

import builtins
import functools
import importlib
import inspect
import marshal
import types
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

from autograder.bridge.hashes import written_names
from autograder.bridge.messages import Description
from autograder.bridge.objects import ObjectWire, is_library
from autograder.bridge.operations import ON_OBJECTS
from autograder.child.equality import agrees_with_everything, attributes_of

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

_unmarshal = functools.lru_cache(maxsize=32)(marshal.loads)


def _describe(module: ModuleType, names: tuple[str, ...]) -> tuple[Any, ...]:
    defined = [name for name, value in vars(module).items() if type(name) is str and callable(value)]
    for name in defined[:]:
        if isinstance(kind := vars(module)[name], type) and kind.__module__ == module.__name__:
            defined += [f"{name}.{member}" for member in vars(kind)]
    return tuple(Description(tuple(_parameters(module, name) for name in names), tuple(defined)))


def _parameters(module: ModuleType, name: str) -> Any:
    try:
        function = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        return None
    if not isinstance(function, FunctionType):
        return False
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    listed = tuple(
        f"{stars.get(parameter.kind, '')}{parameter.name}"
        + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")
        for parameter in inspect.signature(function).parameters.values()
    )
    owner, _, member = name.partition(".")
    takes_self = member and isinstance(inspect.getattr_static(getattr(module, owner), member), FunctionType)
    if takes_self and not listed:
        return ("<no self>",)
    return listed[1:] if takes_self else listed


def _subclass(name: str, bases: tuple[type, ...], members: tuple[tuple[str, str, Any], ...]) -> type:
    """Make a class that a test derives from the student's. Its methods run on the test's side."""
    wrappers: dict[str, Any] = {"staticmethod": staticmethod, "classmethod": classmethod}
    wrappers |= {"property": lambda parts: property(*parts), "": lambda value: value}
    names = {key: wrappers[wrapper](value) for key, wrapper, value in members}
    return types.new_class(name, bases, exec_body=lambda body: body.update(names, __module__="test"))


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
}


class ChildWire(ObjectWire):
    def __init__(self, ask: Callable[..., Any], own: set[str]) -> None:
        super().__init__(-1, ask)
        self._own = own

    def is_library(self, module: str) -> bool:
        return module != "test" and module not in self._own and is_library(module)

    def make(self, number: int, kind: str, *details: Any) -> Any:
        if kind == "import":
            return functools.reduce(getattr, details[1:], importlib.import_module(details[0]))
        if kind == "pickle":
            return importlib.import_module("pickle").loads(details[0])
        if kind != "function":
            return super().make(number, kind, *details)

        # The callback is a real function, so that it binds like a method when it is set on a class.
        def callback(*args: Any, **keywords: Any) -> Any:
            return self.ask("call", callback, args, tuple(keywords.items()))

        callback.__name__ = callback.__qualname__ = details[0]
        if details[1:]:
            parameters = [inspect.Parameter(name, kind) for name, kind in details[1]]
            vars(callback)["__signature__"] = inspect.Signature(parameters)
        return callback
