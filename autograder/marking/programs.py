"""Getting a part's source ready for the sandbox."""

import ast
from collections.abc import Callable

from autograder.course.layout import Part
from autograder.python.imports import imported_libraries
from autograder.python.source import Source
from autograder.sandbox.limits import Limits
from autograder.sandbox.program import Program, compile_program


def program_of(
    part: Part, main: Source, helpers: dict[str, Source], edit: Callable[[ast.Module], None] | None = None
) -> Program:
    return compile_program(
        part.name,
        main,
        helpers,
        wanted={name.partition(".")[0] for item in part.items for name in item.owns},
        preloaded=imported_libraries(part.stub_source),
        edit=edit,
        load_seconds=max(item.cpu_seconds for item in part.items),
        watched=tuple(sorted({name for item in part.items for name in item.forbidden})),
    )


def widest_limits(part: Part) -> Limits:
    return Limits(
        *(max(getattr(item, key) for item in part.items) for key in ("cpu_seconds", "memory_mb", "output_mb"))
    )
