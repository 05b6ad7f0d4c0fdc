"""Getting a part's source ready for the sandbox."""

import ast
from collections.abc import Callable

from autograder.course.part import Part
from autograder.intake.records import Work
from autograder.marking.notebooks.program import with_visible_tests
from autograder.python.imports import imported_libraries
from autograder.sandbox.limits import Limits
from autograder.sandbox.program import Program, compile_program

# What a notebook's own names live in.
NOTEBOOK = "__main__"


def program_of(part: Part, work: Work, edit: Callable[[ast.Module], None] | None = None) -> Program:
    assert work.main
    program = compile_program(
        NOTEBOOK if part.is_notebook else part.name,
        work.main,
        work.helpers,
        owned={module: {name.partition(".")[0] for name in part.owned_in(module)} for module in part.modules},
        preloaded=libraries_of(part),
        edit=edit,
        load_seconds=max(item.cpu_seconds for item in part.items),
        watched=tuple(sorted({name for item in part.items for name in item.watched})),
        files=work.files,
        cells=work.lines,
        given=tuple(sorted(part.given_modules)),
        further=tuple(
            module for module in part.modules if module != part.name and not module.endswith(".__main__")
        ),
    )
    return with_visible_tests(program, part) if part.is_notebook and not work.main.refused else program


def libraries_of(part: Part) -> set[str]:
    """Those that its stubs import."""
    own = {name.partition(".")[0] for name in (*part.modules, *part.given_modules)}
    return imported_libraries("\n".join(part.stub_sources.values())) - own


def widest_limits(part: Part) -> Limits:
    return Limits(
        *(max(getattr(item, key) for item in part.items) for key in ("cpu_seconds", "memory_mb", "output_mb"))
    )
