"""Getting a part's source ready for the sandbox."""

import ast
from collections.abc import Callable

from autograder.course.part import Part
from autograder.features import load
from autograder.intake.records import Work
from autograder.sandbox.limits import Limits
from autograder.sandbox.program import Program, compile_program
from autograder.source.imports import imported_libraries


def program_of(part: Part, work: Work, edit: Callable[[ast.Module], None] | None = None) -> Program:
    assert work.main
    program = compile_program(
        part.main_module,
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
    if part.FEATURE.complete_program and not work.main.refused:
        program = load(part.FEATURE.complete_program)(program, part)
    return program


def libraries_of(part: Part) -> set[str]:
    """Those that its stubs import."""
    own = {name.partition(".")[0] for name in (*part.modules, *part.given_modules)}
    return imported_libraries("\n".join(part.stub_sources.values())) - own


def widest_limits(part: Part) -> Limits:
    return Limits(
        *(max(getattr(item, key) for item in part.items) for key in ("cpu_seconds", "memory_mb", "output_mb"))
    )
