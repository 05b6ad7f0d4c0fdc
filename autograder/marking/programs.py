"""Getting a part's source ready for the sandbox."""

import re
import sys

from autograder.course.layout import Part
from autograder.python.source import Source
from autograder.sandbox.limits import Limits
from autograder.sandbox.program import Program, compile_program


def program_of(part: Part, main: Source, helpers: dict[str, Source]) -> Program:
    stub = _stub_text(part)
    special = re.findall(r"def (__\w+__)", stub) + ["__eq__"] * ("@dataclass" in stub)
    special += ["__lt__", "__le__", "__gt__", "__ge__"] * ("order=True" in stub or "total_ordering" in stub)
    seconds = max(item.cpu_seconds for item in part.items)
    wanted = {name.partition(".")[0] for item in part.items for name in item.owns}
    return compile_program(
        part.name, main, helpers, wanted, load_seconds=seconds, operators=frozenset(special)
    )


def libraries_of(parts: list[Part]) -> list[str]:
    """The installed libraries that the stubs import, for the warm parent to import once."""
    names = {name for part in parts for name in re.findall(r"(?m)^(?:import|from) (\w+)", _stub_text(part))}
    return sorted(names - sys.stdlib_module_names)


def _stub_text(part: Part) -> str:
    """Read as text, not parsed: in a handout, it is the student's own file."""
    return part.stub.read_text("utf-8", "replace") if part.stub.exists() else ""


def widest_limits(part: Part) -> Limits:
    return Limits(
        *(max(getattr(item, key) for item in part.items) for key in ("cpu_seconds", "memory_mb", "output_mb"))
    )
