"""The checks that only read a part's files."""

import ast
import pkgutil
import re
from collections.abc import Iterator

from autograder.course.faults import load_faults
from autograder.course.layout import Part
from autograder.course.stubs import parse_source
from autograder.files import read_text
from autograder.python.definitions import FUNCTIONS, definitions, listed_parameters, named_statements
from autograder.python.source import find_problem


def check_files(part: Part) -> list[str]:
    """Raises UserError for a file that cannot be read at all."""
    if missing := list(_missing(part)):
        return missing
    for path in part.correct_solutions:
        parse_source(path)
    return [
        *(list(_stale_stubs(part)) or _signatures(part)),
        *_rubric(part),
        *_forbidden(part),
        *_faults(part),
    ]


def _missing(part: Part) -> Iterator[str]:
    wanted = {part.reference: "the reference", part.stub: "the stub (`autograder stubs` makes it)"}
    if part.items_of("tests"):
        wanted |= {
            part.model_tests: "your model tests",
            part.test_stub: "the test stub (`autograder stubs` can make it)",
        }
    for path, what in wanted.items():
        if not path.is_file():
            yield f"{path} is missing. Add {what}."


def _stale_stubs(part: Part) -> Iterator[str]:
    for path, text in part.generated_stubs.items():
        found = read_text(path) if path.exists() else ""
        pairs = zip([*found.split("\n"), None], [*text.split("\n"), None], strict=False)
        if line := next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 0):
            yield (
                f"{path}:{line}: this is not what the markers in {part.secret / path.name} give. "
                f"Make any change there, then run `autograder stubs {part.name}`."
            )


def _signatures(part: Part) -> Iterator[str]:
    stub, reference = (definitions(parse_source(path)) for path in (part.stub, part.reference))
    owned = {name for item in part.items for name in item.owns}
    for name, node in reference.items():
        if name not in stub and name in owned and isinstance(node, FUNCTIONS):
            yield f"{part.stub}: {_spelled(name, node)} is marked, but is not in the stub. Add it."
    for name, node in stub.items():
        ours = _spelled(name, reference[name]) if name in reference else f"no {name}"
        if (theirs := _spelled(name, node)) != ours:
            yield f"{part.stub}:{node.lineno}: it has {theirs}, but the reference has {ours}. Match them."


def _spelled(name: str, node: ast.stmt) -> str:
    return f"{name}({', '.join(listed_parameters(node))})" if isinstance(node, FUNCTIONS) else name


def _rubric(part: Part) -> Iterator[str]:
    path, defined = part.public / "rubric.toml", named_statements(parse_source(part.reference))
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


def _forbidden(part: Part) -> Iterator[str]:
    for item in part.items:
        for name in (each for each in item.forbidden if not re.fullmatch(r"\*\.\w+", each)):
            try:
                pkgutil.resolve_name(name if "." in name else f"builtins.{name}")
            except (ImportError, AttributeError, ValueError):
                yield (
                    f"{part.public / 'rubric.toml'}: `forbidden` of {item.id} has {name!r}, which is no "
                    'library function. Use a full name such as "random.shuffle", or "*.shuffle".'
                )


def _taken(name: str, node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    """The parameters as a rubric lists them, without self."""
    bound = "." in name and "staticmethod" not in map(ast.unparse, node.decorator_list)
    return listed_parameters(node)[bound:]


def _faults(part: Part) -> Iterator[str]:
    faults = load_faults(part)
    for fault in faults:
        if error := find_problem(fault.source):
            yield f"{part.faults}: the fault {fault.name!r} is not Python ({error.message}). Correct `new`."
    for behaviour in part.rubric.behaviours:
        if not any(fault.behaviour == behaviour for fault in faults):
            yield f'{part.faults}: no fault has behaviour = "{behaviour}". Add one that breaks it.'
    if not part.rubric.behaviours and part.items_of("tests"):
        yield f'{part.public / "rubric.toml"}: an item of kind "tests" needs a [behaviours] table. Add one.'
