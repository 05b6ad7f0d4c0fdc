"""Small things that the grader and a child must do in just the same way."""

import builtins
import contextlib
import importlib
import inspect
import opcode
import os
import random
import sys
from collections.abc import Container, Iterable, Iterator
from types import TracebackType
from typing import Any

_FRAMES_PER_CALL = 20


def random_state() -> tuple[Any, Any]:
    """Give the state of the global generators of `random` and, if it is in use, NumPy."""
    numpy = sys.modules.get("numpy.random")
    if numpy and hasattr(numpy, "get_state"):
        name, key, *rest = numpy.get_state()
        return random._inst.getstate(), (name, key.tobytes(), *rest)
    return random._inst.getstate(), None


def seed_global_generators(seed: int) -> None:
    """Seed the generators from which a test draws, in whichever process it runs."""
    random.seed(seed)
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(seed)


def set_random_state(python: Any, numpy: Any) -> None:
    """Set the state of the two global generators. None leaves that generator as it is."""
    if python:
        random._inst.setstate(python)
    if numpy:
        name, key, *rest = numpy
        importlib.import_module("numpy.random").set_state((name, memoryview(key).cast("I").tolist(), *rest))


@contextlib.contextmanager
def spare_frames() -> Iterator[None]:
    """Raise the recursion limit, so that the frames that carry a call to the other process do not count."""
    sys.setrecursionlimit(sys.getrecursionlimit() + _FRAMES_PER_CALL)
    try:
        yield
    finally:
        with contextlib.suppress(RecursionError, ValueError):
            sys.setrecursionlimit(sys.getrecursionlimit() - _FRAMES_PER_CALL)


def was_raised_on_purpose(error: BaseException) -> bool:
    """Say whether a `raise` or `assert` statement raised this, and not an operation that went wrong."""
    last: TracebackType | None = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return bool(last and opcode.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS")


def command_line(modules: Container[str], module: str, arguments: Iterable[object]) -> tuple[str, list[str]]:
    """Give the module to run, which for a package is its `__main__`, and `sys.argv`."""
    name = f"{module}.__main__" if f"{module}.__main__" in modules else module
    words = [os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in arguments]
    return name, [f"{name.replace('.', '/')}.py", *words]


def find_callable(name: str) -> tuple[Any, Any] | None:
    """Find a library's function or method, such as "list.sort". Give its module or class, and itself."""
    steps = name.split(".")
    try:
        found = getattr(builtins, steps[0], None) or __import__(steps[0])
        owner: Any = builtins
        for end, step in enumerate(steps[1:], 2):
            if not hasattr(found, step):
                __import__(".".join(steps[:end]))
            owner, found = found, getattr(found, step)
    except (ImportError, AttributeError, ValueError):
        return None
    # A class's other members, such as pandas' `plot`, are not called in the form that the class holds.
    fits = inspect.isroutine(found) if isinstance(owner, type) else callable(found)
    return (owner, found) if fits else None
