"""Getting a part's source ready for the sandbox."""

import re

from autograder.course.layout import Part
from autograder.python.source import Source
from autograder.sandbox.limits import Limits
from autograder.sandbox.program import Program, compile_program


def program_of(part: Part, main: Source, helpers: dict[str, Source]) -> Program:
    stub = part.stub_source
    special = re.findall(r"def (__\w+__)", stub) + ["__eq__"] * ("@dataclass" in stub)
    special += ["__lt__", "__le__", "__gt__", "__ge__"] * ("order=True" in stub or "total_ordering" in stub)
    seconds = max(item.cpu_seconds for item in part.items)
    wanted = {name.partition(".")[0] for item in part.items for name in item.owns}
    return compile_program(
        part.name, main, helpers, wanted, load_seconds=seconds, operators=frozenset(special)
    )


def widest_limits(part: Part) -> Limits:
    return Limits(
        *(max(getattr(item, key) for item in part.items) for key in ("cpu_seconds", "memory_mb", "output_mb"))
    )
