"""Putting a notebook's variables back as they were, after a test has used them.

The test gets the real objects, because it could tell copies from them and then give another verdict than the
same cell does on the screen. A fork would leave them alone too, but Windows has none, and libraries with
thread pools, such as scikit-learn, hang in one.
"""

import contextlib
import io
import pickle
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from autograder.bridge.objects import is_library
from autograder.marking.feedback.values import is_table

_UNCHANGING = {type(None), bool, int, float, complex, str, bytes, range}
# A subclass comes before its base.
_CONTAINERS = (OrderedDict, dict, list, set, deque, bytearray)
_UNSET = object()


class CannotPutBack(Exception):
    """The test can reach a generator or another iterator, which it would use up for good."""


class Snapshot:
    """The state of a namespace, and of everything that some code can reach from it by name."""

    def __init__(self, namespace: dict[str, Any], code: Iterable[CodeType]) -> None:
        self._undo: list[Callable[[], object]] = []
        # The objects are kept as well, so that no other takes one's id.
        self._seen: dict[int, object] = {}
        self._keep_names(namespace)
        self._keep_shared_generators()
        waiting = [value for piece in code for value in _globals_named(piece, namespace)]
        while waiting:
            value = waiting.pop()
            if type(value) not in _UNCHANGING and id(value) not in self._seen:
                self._seen[id(value)] = value
                waiting += self._keep(value)

    def restore(self) -> None:
        for undo in self._undo:
            # One object that refuses, such as a file that the test closed, must not stop the others.
            with contextlib.suppress(Exception):
                undo()

    def _keep_names(self, namespace: dict[str, Any]) -> None:
        """Keep what each name stands for. Most of those objects are out of the test's reach."""
        if id(namespace) not in self._seen:
            self._seen[id(namespace)] = namespace
            self._keep_container(namespace)

    def _keep_shared_generators(self) -> None:
        self._undo.append(partial(random.setstate, random.getstate()))
        if shared := sys.modules.get("numpy.random"):
            self._undo.append(partial(shared.set_state, shared.get_state()))

    def _keep(self, value: Any) -> Iterable[Any]:
        """Note how to put this one object back, and give the objects that it holds."""
        if isinstance(value, ModuleType | FunctionType | type):
            module = value.__name__ if isinstance(value, ModuleType) else value.__module__
            return () if is_library(str(module)) else self._keep_definition(value)
        if isinstance(value, MethodType):
            return value.__self__, value.__func__
        if isinstance(value, CellType):
            return self._keep_attributes(value, ["cell_contents"])
        if self._keep_by_its_own_means(value):
            return ()
        is_own = not is_library(str(type(value).__module__))
        if isinstance(value, Iterator) and not is_own:
            raise CannotPutBack
        held: list[Any] = []
        if isinstance(value, _CONTAINERS):
            held += self._keep_container(value)
        elif isinstance(value, tuple | frozenset):
            held += value
        if is_own or _is_data(value):
            held += self._keep_instance(value)
        return held

    def _keep_by_its_own_means(self, value: Any) -> bool:
        """Keep an object whose state is not in attributes, and say whether it was one."""
        numpy = sys.modules.get("numpy")
        generators = sys.modules.get("numpy.random")
        if numpy and isinstance(value, numpy.ndarray):
            self._undo.append(partial(value.__setitem__, ..., value.copy()))
        elif is_table(value):
            self._undo.append(partial(_restore_table, value, value.copy(deep=True)))
        elif generators and isinstance(value, generators.Generator):
            self._keep_attributes(value.bit_generator, ["state"])
        elif generators and isinstance(value, generators.RandomState):
            self._undo.append(partial(value.set_state, value.get_state()))
        elif type(value) is random.Random:
            self._undo.append(partial(value.setstate, value.getstate()))
        elif isinstance(value, io.IOBase):
            with contextlib.suppress(OSError, ValueError):
                self._undo.append(partial(value.seek, value.tell()))
        else:
            return False
        return True

    def _keep_definition(self, definition: Any) -> list[Any]:
        """Keep a module, a class or a function that the student or the course wrote."""
        if isinstance(definition, FunctionType):
            self._keep_names(definition.__globals__)
            held = [definition.__defaults__, definition.__kwdefaults__, definition.__closure__]
            return [*held, vars(definition), *_globals_named(definition.__code__, definition.__globals__)]
        members = {name: member for name, member in vars(definition).items() if not name.startswith("__")}
        self._undo.append(partial(_restore_members, definition, members))
        if isinstance(definition, ModuleType):
            return list(members.values())
        # A property or a class method holds its function.
        inside = [getattr(member, "__func__", member) for member in vars(definition).values()]
        inside += [member.fget for member in inside if isinstance(member, property)]
        return [*members.values(), *definition.__bases__, *(m for m in inside if type(m) is FunctionType)]

    def _keep_instance(self, instance: Any) -> list[Any]:
        slots = [
            name
            for owner in type(instance).__mro__
            for name, member in vars(owner).items()
            if isinstance(member, MemberDescriptorType) and "__slots__" in vars(owner)
        ]
        held = [type(instance), *self._keep_attributes(instance, slots)]
        with contextlib.suppress(AttributeError):
            held.append(object.__getattribute__(instance, "__dict__"))
        return held

    def _keep_attributes(self, owner: Any, names: list[str]) -> list[Any]:
        values = []
        for name in names:
            # A slot or a closure's variable may be empty.
            with contextlib.suppress(AttributeError, ValueError):
                values.append(object.__getattribute__(owner, name))
                self._undo.append(partial(object.__setattr__, owner, name, values[-1]))
        return values

    def _keep_container(self, container: Any) -> list[Any]:
        before = _contents(container)
        self._undo.append(partial(_restore_container, container, before))
        return before


def _globals_named(code: CodeType, namespace: dict[str, Any]) -> list[Any]:
    found = [namespace[name] for name in code.co_names if name in namespace]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found += _globals_named(inner, namespace)
    return found


def _base_of(container: Any) -> Any:
    """Give the built-in class whose methods are used, since the student's subclass may have changed them."""
    return next(base for base in _CONTAINERS if isinstance(container, base))


def _contents(container: Any) -> list[Any]:
    """List a container's items, or a dictionary's keys and values in turn."""
    base = _base_of(container)
    is_mapping = issubclass(base, dict)
    return list(chain.from_iterable(base.items(container)) if is_mapping else base.__iter__(container))


def _restore_container(container: Any, before: list[Any]) -> None:
    if list(map(id, _contents(container))) == list(map(id, before)):
        return
    base = _base_of(container)
    base.clear(container)
    if issubclass(base, dict):
        base.update(container, zip(before[::2], before[1::2], strict=True))
    elif base is set:
        base.update(container, before)
    else:
        base.extend(container, before)


def _restore_members(owner: Any, before: dict[str, Any]) -> None:
    for name in [name for name in vars(owner) if name not in before and not name.startswith("__")]:
        delattr(owner, name)
    for name, member in before.items():
        if vars(owner).get(name, _UNSET) is not member:
            setattr(owner, name, member)


def _restore_table(table: Any, before: Any) -> None:
    def labels(of: Any) -> list[Any]:
        return [of.name if of.ndim == 1 else None, *(list(axis.names) for axis in getattr(of, "axes", ()))]

    if not (table.equals(before) and labels(table) == labels(before)):
        table.__setstate__(before.__getstate__())


class _DataTester(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A lambda cannot be pickled, but says nothing about the object that holds it.
        return (int, ()) if isinstance(value, FunctionType) else NotImplemented


class _Nowhere:
    def write(self, data: Any) -> None:
        pass


def _is_data(value: Any) -> bool:
    """Say whether a library's object is plain data, as a graph or a fitted model is.

    One that cannot be pickled, or that has its own way to be, may stand for something outside, such as a
    connection, a widget or a log. Setting its attributes back would break it.
    """
    has_its_own_way = any("__reduce__" in vars(kind) for kind in type(value).__mro__[:-1])
    if has_its_own_way or not hasattr(value, "__dict__"):
        return False
    try:
        _DataTester(_Nowhere(), pickle.HIGHEST_PROTOCOL).dump(value)
    except Exception:
        return False
    return True
