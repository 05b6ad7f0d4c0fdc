"""The names that a module or a class binds, and telling when two are spellings of one."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from autograder.source.definitions import DEFINITIONS, FUNCTIONS, last_word
from autograder.words import same_start

# Shorter names that differ by a letter are other names.
_LEAST_LETTERS = 3


class Binding(NamedTuple):
    # A function or class; a variable, attribute or property; or something imported.
    kind: Literal["definition", "data", "import"]
    line: int
    # The method that sets it, for an attribute.
    within: str = ""


def alike(one: str, other: str) -> bool:
    """They differ in case and underscores, and by at most one letter: added, changed or swapped."""
    one, other = (each.replace("_", "").lower() for each in (one, other))
    if min(len(one), len(other)) < _LEAST_LETTERS:
        return one == other
    for _ in range(2):
        shared = same_start(one, other)
        one, other = one[shared:][::-1], other[shared:][::-1]
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])


def bound_by(statement: ast.stmt) -> list[str]:
    """What one definition, import or assignment binds."""
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Import(names) | ast.ImportFrom(names=names):
            return [(each.asname or each.name).partition(".")[0] for each in names]
        case ast.Assign(targets):
            return [each.id for target in targets for each in ast.walk(target) if _is_assigned(each)]  # type: ignore[attr-defined]
        case ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def bindings(scope: ast.Module | ast.ClassDef) -> dict[str, Binding]:
    """Each name with its first binding. A class also has those that its methods assign on `self`."""
    found: dict[str, Binding] = {}
    # In a dataclass or a NamedTuple, an annotation alone makes an attribute.
    # The sandbox's own decorators, whose names start with "<", do not count.
    decorators = [node for node in getattr(scope, "decorator_list", ()) if last_word(node)[:1] != "<"]
    has_fields = isinstance(scope, ast.ClassDef) and bool(decorators or scope.bases)
    for node in reversed(list(_statements(scope.body))):
        if has_fields or getattr(node, "value", True):
            found |= dict.fromkeys(bound_by(node), Binding(_kind(node), node.lineno))
    methods = [node for node in scope.body if isinstance(node, FUNCTIONS) and isinstance(scope, ast.ClassDef)]
    for method in sorted(methods, key=lambda each: each.name != "__init__"):
        own = [each.arg for each in method.args.args[:1]]
        for each in ast.walk(method):
            match each:
                case ast.Attribute(ast.Name(owner), name, ast.Store()) if owner in own:
                    found.setdefault(name, Binding("data", each.lineno, method.name))
    return found


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield node
        if isinstance(node, ast.If | ast.Try):
            yield from _statements([*node.body, *node.orelse])


def _kind(node: ast.stmt) -> Literal["definition", "data", "import"]:
    if isinstance(node, DEFINITIONS):
        is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
        return "data" if is_property else "definition"
    return "import" if isinstance(node, ast.Import | ast.ImportFrom) else "data"


def _is_assigned(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
