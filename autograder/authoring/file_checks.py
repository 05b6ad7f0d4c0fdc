"""The checks that only read a part's files."""

import ast
from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.stubs import generated_files
from autograder.course.faults import load_faults
from autograder.course.part import Part
from autograder.course.stubs import parse_source
from autograder.files import read_text
from autograder.marking.seams import reviewers_of
from autograder.source.definitions import (
    FUNCTIONS,
    Function,
    definitions,
    listed_parameters,
    named_statements,
)
from autograder.source.file import find_problem, parse
from autograder.source.ipython.translation import translate


def check_files(part: Part) -> list[str]:
    """Give what is wrong with the part's files. Raise UserError for a file that cannot be read at all."""
    if not part.has_code:
        return []
    part.check_given_sizes()
    if missing := list(_missing(part)):
        return [*part.unrun_checks(), *missing]
    for path in part.correct_solutions:
        part.read_solution(path)
    return [
        *part.unrun_checks(),
        *(list(stale_stubs(part)) or _signatures(part)),
        *_rubric(part),
        *(mistake for reviewer in reviewers_of(part, public=False) for mistake in reviewer.rubric_mistakes()),
        *_faults(part),
    ]


def _missing(part: Part) -> Iterator[str]:
    wanted = {part.secret / file: "the reference" for file in part.modules.values()}
    for module, file in part.modules.items():
        # Students may have to make a notebook's module from nothing.
        if not part.is_notebook or module == part.name:
            wanted[part.public / file] = "the stub (`autograder stubs` makes it)"
    if part.items_of("tests"):
        wanted |= {
            part.model_tests: "your model tests",
            part.test_stub: "the test stub (`autograder stubs` can make it)",
        }
    for path, what in wanted.items():
        if not path.is_file():
            yield f"{path} is missing. Add {what}."
    if sign := part.sign_of_mislaid_tests():
        yield sign


def stale_stubs(part: Part) -> Iterator[str]:
    for path, text in generated_files(part).items():
        found = read_text(path) if path.exists() else ""
        pairs = zip([*found.split("\n"), None], [*text.split("\n"), None], strict=False)
        if line := next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 0):
            solution = part.secret / path.relative_to(part.public) if path.suffix == ".py" else part.reference
            yield (
                f"{path}:{line}: this is not what the markers in {solution} give. "
                f"Make any change there, then run `autograder stubs {part.name}`."
            )


def _signatures(part: Part) -> Iterator[str]:
    for module, file in part.modules.items():
        if file.endswith(".py") and (part.public / file).is_file():
            yield from _signatures_in(part.public / file, part.secret / file, part.owned_in(module))


def _signatures_in(path: Path, solution: Path, owned: set[str]) -> Iterator[str]:
    stub, reference = definitions(parse_source(path)), definitions(parse_source(solution))
    for name, node in reference.items():
        if name not in stub and name in owned and isinstance(node, FUNCTIONS):
            yield f"{path}: {_spelled(name, node)} is marked, but is not in the stub. Add it."
    for name, node in stub.items():
        in_reference = _spelled(name, reference[name]) if name in reference else f"no {name}"
        if (in_stub := _spelled(name, node)) != in_reference:
            yield f"{path}:{node.lineno}: it has {in_stub}, but the reference has {in_reference}. Match them."


def _spelled(name: str, node: ast.stmt) -> str:
    return f"{name}({', '.join(listed_parameters(node))})" if isinstance(node, FUNCTIONS) else name


def _rubric(part: Part) -> Iterator[str]:
    path = part.public / "rubric.toml"
    defined: dict[str, ast.stmt] = {}
    for piece, text in part.read_solution(part.reference).items():
        found = named_statements(parse(part.as_python(text)))
        elsewhere = {name for module in part.modules if module != piece for name in part.owned_in(module)}
        defined |= {name: node for name, node in found.items() if part.is_notebook or name not in elsewhere}
    named = [("`entry`", part.rubric.entry)] if part.rubric.entry else []
    for item in part.items:
        named += [(f"`functions` of {item.id}", name) for name in item.owns]
        named += [(f"`show_docstrings` of {item.id}", name) for name in item.show_docstrings]
        for name, listed in item.owns.items():
            node = defined.get(name)
            if listed is not None and isinstance(node, FUNCTIONS) and listed != (real := _taken(name, node)):
                yield (
                    f"{path}: `functions` of {item.id} has {name}({', '.join(listed)}), "
                    f"but the reference has {name}({', '.join(real)}). Match them."
                )
    for key, name in named:
        if name not in defined:
            yield f"{path}: the reference does not define {name}. Define it, or correct {key}."


def _taken(name: str, node: Function) -> list[str]:
    """Give the parameters as a rubric lists them, without self."""
    bound = "." in name and "staticmethod" not in map(ast.unparse, node.decorator_list)
    parameters = listed_parameters(node)
    return parameters[1:] if bound else parameters


def _faults(part: Part) -> Iterator[str]:
    faults = load_faults(part)
    for fault in faults:
        if error := find_problem(translate(fault.source).code if part.is_notebook else fault.source):
            yield f"{part.faults}: the fault {fault.name!r} is not Python ({error.message}). Correct `new`."
    for behaviour in part.rubric.behaviours:
        if not any(fault.behaviour == behaviour for fault in faults):
            yield f'{part.faults}: no fault has behaviour = "{behaviour}". Add one that breaks it.'
    if not part.rubric.behaviours and part.items_of("tests"):
        yield f'{part.public / "rubric.toml"}: an item of kind "tests" needs a [behaviours] table. Add one.'
