"""The changes to a student's code by which a child watches it. The code cannot notice them."""

import ast
from collections.abc import Collection

from autograder.sandbox.child.server import CAUGHT, WATCHED
from autograder.sandbox.statements import deep_recursion

_NEVER_REFUSALS = {"ValueError", "TypeError", "KeyError", "IndexError", "StopIteration", "RecursionError"}


def instrument(tree: ast.Module, code: str, watched: Collection[str]) -> None:
    """`tree` is that of `code`, which is quicker to search."""
    if "except" in code or (watched and " is " in code):
        _watch_statements(tree, watched)
    names = {name[2:] for name in watched if name.startswith("*.") and name[2:] in code}
    if names and any(_name_of(node) in names for node in ast.walk(tree)):
        with deep_recursion():
            _LibraryWatch(tree, names).visit(tree)


def _name_of(node: ast.AST) -> str:
    fields = vars(node)
    return fields.get("id") or fields.get("attr") or fields.get("name") or ""


class _LibraryWatch(ast.NodeTransformer):
    """For "*.shuffle". The methods of a compiled class, such as NumPy's generators, cannot be patched."""

    def __init__(self, tree: ast.Module, names: set[str]) -> None:
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.alias) and node.name in names)
        self._names = {name: name for name in names} | {each.asname or "": each.name for each in imports}

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        return self._watch(node, node.attr)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._watch(node, node.id)

    def visit_MatchValue(self, node: ast.AST) -> ast.AST:
        return node  # A pattern may hold no call.

    visit_MatchClass = visit_MatchMapping = visit_MatchValue

    def _watch(self, node: ast.Name | ast.Attribute, name: str) -> ast.AST:
        if name not in self._names or not isinstance(node.ctx, ast.Load):
            return node
        call = ast.Call(ast.Name(WATCHED, ast.Load()), [node, ast.Constant(self._names[name])], [])
        return ast.fix_missing_locations(ast.copy_location(call, node))


def _watch_statements(tree: ast.Module, watched: Collection[str]) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.ExceptHandler(caught) if not (
                isinstance(caught, ast.Name) and caught.id in _NEVER_REFUSALS
            ):
                # A refusal by the sandbox is to be seen even if their code catches it.
                call = ast.Expr(ast.Call(ast.Name(CAUGHT, ast.Load()), [], []))
                node.body.insert(0, ast.fix_missing_locations(ast.copy_location(call, node)))
            case ast.Compare(
                ast.Call(ast.Name("type")), [ast.Is() | ast.IsNot() as test], [ast.Name(name)]
            ) if name in watched:
                # A watched class equals the real one, but is another object.
                node.ops = [ast.Eq() if isinstance(test, ast.Is) else ast.NotEq()]
