"""All that some lines of the student's code can change or be steered by, as one value to compare.

Code reaches things by name, so only the names on those lines are followed. They must all lead to plain data,
the student's own functions and objects, or functions whose answer follows from their arguments. Anything
else, such as a random generator, the clock, a file or an iterator, may change unseen.
"""

import builtins
import dis
import importlib.util
import math
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from autograder.bridge.hashes import number_of

globals()["__builtins__"] = dict(vars(builtins))  # See bridge/values.py.

_ITERATING = ("FOR_ITER", "GET_ANEXT", "SEND")
# A backward jump begins with one of these opcodes.
MAY_JUMP_BACK = {dis.EXTENDED_ARG, *(code for name, code in dis.opmap.items() if "BACKWARD" in name)}

ATOMS = (int, str, float, bool, bytes, type(None))
_SEQUENCES, _TABLES = (list, tuple, deque, set, frozenset), (dict, defaultdict, Counter)
_PURE_NAMES = """
    abs all any bin callable chr divmod enumerate filter format hex isinstance issubclass len map max min oct
    ord pow range reversed round slice sorted sum type zip
"""
_PURE = {
    id(pure): pure
    for pure in (
        *(*ATOMS, *_SEQUENCES, *_TABLES, object, number_of),
        *(vars(builtins)[name] for name in _PURE_NAMES.split()),
        *(
            value
            for value in vars(builtins).values()
            if type(value) is type and issubclass(value, BaseException)
        ),
        *(value for name, value in vars(math).items() if name[0] != "_" and callable(value)),
    )
}
_BYTES_PER_STEP = 64
_ABSENT = object()


def _own_dis() -> Any:
    """Load a copy of `dis` with the real built-ins, so that a spy on `len` sees only the student's calls."""
    assert dis.__spec__ and dis.__spec__.loader
    module = importlib.util.module_from_spec(dis.__spec__)
    vars(module)["__builtins__"] = globals()["__builtins__"]
    dis.__spec__.loader.exec_module(module)
    return module


_get_instructions = _own_dis().get_instructions


@dataclass(frozen=True)
class Bytecode:
    # The code is kept alive, so that no other object gets its id.
    code: CodeType
    instructions: list[dis.Instruction]
    # This maps each offset of a backward jump, including its prefixes, to the jump's target.
    jumps: dict[int, int]
    # The loops that have no iterator start at these offsets.
    whiles: set[int]


_known: dict[int, Bytecode] = {}


def is_known(code: CodeType) -> bool:
    return id(code) in _known


def bytecode_of(code: CodeType) -> Bytecode:
    if id(code) not in _known:
        instructions = [*_get_instructions(code)]
        # An instruction with a large argument begins at the prefixes that carry it.
        meant: dict[int, dis.Instruction] = {}
        for instruction in reversed(instructions):
            meant[instruction.offset] = (
                meant[instruction.offset + 2] if instruction.opcode == dis.EXTENDED_ARG else instruction
            )
        jumps = {
            at: instruction.argval for at, instruction in meant.items() if "BACKWARD" in instruction.opname
        }
        whiles = {start for start in jumps.values() if meant[start].opname not in _ITERATING}
        _known[id(code)] = Bytecode(code, instructions, jumps, whiles)
    return _known[id(code)]


class Unknown(Exception):
    """Something may change unseen."""


class Names:
    """The names on the lines that have been added. `spend` is told how many steps the work takes."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        # The keys are the ids of the functions' code objects.
        self.variables: dict[int, set[str]] = defaultdict(set)
        self.attributes: set[str] = set()
        self.globals: dict[tuple[int, str], Mapping[str, Any]] = {}
        self._spend = spend

    def read(self, code: CodeType) -> Bytecode:
        self._spend(0 if is_known(code) else len(code.co_code) // 8)
        return bytecode_of(code)

    def add(self, code: CodeType, line: int, module: Mapping[str, Any]) -> None:
        for instruction in self.read(code).instructions:
            if instruction.positions and instruction.positions.lineno == line:
                self._add(instruction, code, module)

    def _add(self, instruction: dis.Instruction, code: CodeType, module: Mapping[str, Any]) -> None:
        name = instruction.argval
        if instruction.opname == "MATCH_CLASS":  # It reads attributes that no instruction names.
            raise Unknown
        if instruction.opcode in dis.haslocal or instruction.opcode in dis.hasfree:
            self.variables[id(code)].update(name if type(name) is tuple else [name])
        elif instruction.opcode in dis.hasname:
            if instruction.opname.startswith("IMPORT") or name.startswith("__"):
                raise Unknown
            if instruction.opname.endswith(("ATTR", "METHOD")):
                self.attributes.add(name)
            else:
                self.variables[id(code)].add(name)  # In a class's body, it may be local or global.
                self.globals[id(module), name] = module


class State:
    """A reader of the values that `names` lead to. `files` and `modules` are the student's."""

    def __init__(
        self, names: Names, files: Container[str], modules: Container[str], spend: Callable[[int], None]
    ) -> None:
        self._names, self._files, self._modules, self._spend = names, files, modules, spend

    def of(self, frame: FrameType, variables: Mapping[str, Any]) -> tuple[Any, ...]:
        waiting = [variables.get(name, _ABSENT) for name in self._names.variables[id(frame.f_code)]]
        for (_, name), module in self._names.globals.items():
            waiting.append(module.get(name, frame.f_builtins.get(name, _ABSENT)))
        return self.of_values(waiting)

    def of_values(self, values: Iterable[Any]) -> tuple[Any, ...]:
        waiting = list(values)
        # Objects are numbered as they come, so that the state shows when two names share one object.
        numbers: dict[int, int] = {}
        found: list[Any] = []
        for value in waiting:
            if (kind := type(value)) in ATOMS:
                self._spend(1 + sys.getsizeof(value) // _BYTES_PER_STEP)
                found.append((kind, value.hex() if kind is float else value))
            elif id(value) in numbers:
                found.append(numbers[id(value)])
            else:
                numbers[id(value)] = len(numbers)
                label, held = self._open(value)
                waiting += held
                found.append((label, len(waiting)))
        return tuple(found)

    def _open(self, value: Any) -> tuple[Any, Iterable[Any]]:
        """Give a label for what the value is, and the values that it holds."""
        kind = type(value)
        self._spend(1 + (len(value) // 4 if kind in _SEQUENCES or kind in _TABLES else 0))
        if value is _ABSENT or id(value) in _PURE:
            return id(value), ()
        if kind is set and "pop" in self._names.attributes:  # Each `pop` goes on from where the last one was.
            raise Unknown
        if kind in _SEQUENCES:
            return (kind, getattr(value, "maxlen", None)), value
        if kind in _TABLES:
            attributes = self._named(getattr(value, "__dict__", {}))
            return kind, chain([getattr(value, "default_factory", None), *attributes], *value.items())
        if kind is range:
            return kind, (value.start, value.stop, value.step)
        if kind is ModuleType and "__getattr__" not in vars(value):
            return id(value), self._named(vars(value))
        return self._open_own(value)

    def _open_own(self, value: Any) -> tuple[Any, Iterable[Any]]:
        kind = type(value)
        if kind is FunctionType and value.__code__.co_filename in self._files:
            held = value.__defaults__, value.__kwdefaults__, value.__closure__
            return value.__code__, (*held, *self._named(vars(value)))
        if kind is CellType:
            return kind, [value.cell_contents]
        if kind is MethodType:
            return kind, (value.__func__, value.__self__)
        if kind in (staticmethod, classmethod):
            return kind, [value.__func__]
        if kind is property:
            return kind, (value.fget, value.fset, value.fdel)
        if kind is type and value.__module__ in self._modules and "__del__" not in vars(value):
            # Python calls these without naming them.
            special = (member for name, member in vars(value).items() if name[:2] == "__" and _acts(member))
            return id(value), (*value.__bases__, *special, *self._named(vars(value)))
        if type(kind) is type and kind.__base__ and self._is_own_class(kind):
            return object, (kind, *self._named(object.__getattribute__(value, "__dict__")))
        raise Unknown

    def _is_own_class(self, kind: type) -> bool:
        return all(base.__module__ in self._modules for base in kind.__mro__[:-1])

    def _named(self, members: Mapping[str, Any]) -> list[Any]:
        return [members.get(name, _ABSENT) for name in self._names.attributes]


def _acts(member: Any) -> bool:
    return callable(member) or type(member) in (classmethod, property)
