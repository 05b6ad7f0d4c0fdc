"""A function's instructions, and where its loops start."""

import builtins
import dis
import importlib.util
from dataclasses import dataclass
from types import CodeType
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # See values.py.

_ITERATING = ("FOR_ITER", "GET_ANEXT", "SEND")
# What a backward jump can begin with.
MAY_JUMP_BACK = {dis.EXTENDED_ARG, *(code for name, code in dis.opmap.items() if "BACKWARD" in name)}


def _own_dis() -> Any:
    """A copy with the real built-in functions, so that a spy on `len` sees only the student's calls."""
    assert dis.__spec__ and dis.__spec__.loader
    module = importlib.util.module_from_spec(dis.__spec__)
    vars(module)["__builtins__"] = globals()["__builtins__"]
    dis.__spec__.loader.exec_module(module)
    return module


_get_instructions = _own_dis().get_instructions


@dataclass(frozen=True)
class Bytecode:
    # Held, so that its id stays its own.
    code: CodeType
    instructions: list[dis.Instruction]
    # Where each backward jump leads, by each offset of it.
    jumps: dict[int, int]
    # The starts of the loops that have no iterator.
    whiles: set[int]


_known: dict[int, Bytecode] = {}


def is_known(code: CodeType) -> bool:
    return id(code) in _known


def bytecode_of(code: CodeType) -> Bytecode:
    if id(code) not in _known:
        instructions = [*_get_instructions(code)]
        # An instruction with a large argument begins at the prefixes that carry it.
        meant: dict[int, dis.Instruction] = {}
        for each in reversed(instructions):
            meant[each.offset] = meant[each.offset + 2] if each.opcode == dis.EXTENDED_ARG else each
        jumps = {at: each.argval for at, each in meant.items() if "BACKWARD" in each.opname}
        whiles = {start for start in jumps.values() if meant[start].opname not in _ITERATING}
        _known[id(code)] = Bytecode(code, instructions, jumps, whiles)
    return _known[id(code)]
