"""Packing a test's function, compiled and with only what it uses, to run next to the student's code."""

import dis
import functools
import marshal
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.bridge.objects import TEST_FILE
from autograder.bridge.proxies import is_remote
from autograder.sandbox.trusted_wire import import_path, snapshot
from autograder.sandbox.work_module import WorkImports

# In a test file, `assert` becomes a call of this name.
ASSERT = "_assert_"


def ship(function: Any) -> tuple[bytes, tuple[Any, ...]]:
    """Give the compiled functions, and the constants that they refer to by position."""
    if type(function) is not FunctionType:
        raise TypeError("`inside` takes a plain function.")
    # What a function at a file's top level uses is the same for every student.
    pack = _pack if "<locals>" in function.__qualname__ else _pack_once
    shipped, constants = pack(function)
    return shipped, tuple(map(snapshot, constants))


def _pack(function: FunctionType) -> tuple[bytes, tuple[Any, ...]]:
    functions, constants = [function], []

    def how(value: Any) -> tuple[Any, ...]:
        if imported := import_path(value):
            return "import", *imported
        if type(value) is ModuleType:
            raise TypeError(
                f"`inside` cannot take along {value.__name__}. Use `from {value.__name__} import ...`."
            )
        if type(value) is FunctionType:
            if value not in functions:
                functions.append(value)
            return "function", functions.index(value)
        if isinstance(value, type) and not is_remote(value):
            raise TypeError(f"Define the class {value.__name__} in the function that is given to `inside`.")
        constants.append(value)
        return "constant", len(constants) - 1

    def used_globals(function: FunctionType) -> dict[str, tuple[Any, ...]]:
        names, own = _globals(function.__code__), function.__globals__
        imports = own.get("__builtins__")
        found = (
            {name: ("import", *imports.names[name]) for name in names if name in imports.names}
            if isinstance(imports, WorkImports)
            else {}
        )
        return found | {name: how(own[name]) for name in names if name in own}

    specs = [
        (
            _anonymous(function.__code__),
            used_globals(function),
            [how(cell.cell_contents) for cell in function.__closure__ or ()],
            [how(value) for value in function.__defaults__ or ()],
            {name: how(value) for name, value in (function.__kwdefaults__ or {}).items()},
        )
        for function in functions  # The list grows as `how` finds more functions.
    ]
    return marshal.dumps(specs), tuple(constants)


@functools.lru_cache(maxsize=256)
def _anonymous(code: CodeType) -> CodeType:
    """Give the code without its file name, its docstring and the names of the functions around it."""
    used = {step.arg for step in dis.get_instructions(code) if step.opcode in dis.hasconst}
    constants = [
        _anonymous(constant) if isinstance(constant, CodeType) else constant for constant in code.co_consts
    ]
    kept = tuple(constant if position in used else None for position, constant in enumerate(constants))
    return code.replace(co_filename=TEST_FILE, co_qualname=code.co_name, co_consts=kept)


_pack_once = functools.lru_cache(maxsize=256)(_pack)


@functools.lru_cache(maxsize=256)
def mentioned_names(shipped: bytes) -> set[str]:
    return {name for code, *_ in marshal.loads(shipped) for inner in _nested(code) for name in inner.co_names}


@functools.lru_cache(maxsize=256)
def _globals(code: CodeType) -> list[str]:
    steps = [step for inner in _nested(code) for step in dis.get_instructions(inner)]
    names = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
    if ASSERT in names:
        raise TypeError(
            f"{code.co_name} runs beside student code, so it may not assert. Return a value instead."
        )
    return [name for name in names if not name.startswith("__")]


def _nested(code: CodeType) -> list[CodeType]:
    return [
        code,
        *(nested for inner in code.co_consts if isinstance(inner, CodeType) for nested in _nested(inner)),
    ]
