"""The changes to a student's code by which a child watches it. The code cannot notice them."""

import ast
import builtins
from collections.abc import Collection, Iterable

from autograder.bridge.constants import CAUGHT, WATCHED
from autograder.sandbox.repeats import make_repeatable
from autograder.sandbox.statements import call_of, deep_recursion

_LEAVING = (ast.Return, ast.Break, ast.Continue)
_NEVER_REFUSALS = {"ValueError", "TypeError", "KeyError", "IndexError", "StopIteration", "RecursionError"}


def instrument(tree: ast.Module, code: str, watched: Collection[str], others: Iterable[str] = ()) -> None:
    """Change `tree` so that a child can watch it run.

    `code` is the text of `tree`, which is quicker to search. `others` is the code of the other modules.
    """
    with deep_recursion():
        make_repeatable(tree, code, others)
    names = [name for name in watched if _is_watched_in_place(name) and _last_word(name) in code]
    catches = "except" in code or "finally" in code or "__exit__" in code
    nodes = list(ast.walk(tree)) if names or catches or (watched and "type" in code) else []
    _watch_statements(nodes, watched)
    if names and not set(map(_last_word, names)).isdisjoint(map(_name_of, nodes)):
        with deep_recursion():
            _LibraryWatch(tree, names).visit(tree)


def _is_watched_in_place(name: str) -> bool:
    """Say whether the name is like "*.shuffle", or may be a method.

    Only the child, which imports the library, can be sure that it is a method.
    """
    first, *rest = name.split(".")
    return len(rest) > 1 or (len(rest) == 1 and (first == "*" or hasattr(builtins, first)))


def _last_word(name: str) -> str:
    return name.rpartition(".")[2]


def _name_of(node: ast.AST) -> str:
    fields = vars(node)
    return fields.get("id") or fields.get("attr") or fields.get("name") or ""


class _LibraryWatch(ast.NodeTransformer):
    """A transformer that wraps each use of a name such as "list.sort" or "*.shuffle" in a watching call.

    The code must be changed, because the methods of a compiled class cannot be patched.
    """

    def __init__(self, tree: ast.Module, names: list[str]) -> None:
        nodes = list(ast.walk(tree))
        self._names = names
        self._imported_as = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
        self._called = {node.func for node in nodes if isinstance(node, ast.Call)}

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        return self._watch(node, [name for name in self._names if _last_word(name) == node.attr])

    def visit_Name(self, node: ast.Name) -> ast.AST:
        spellings = (f"*.{node.id}", f"*.{self._imported_as.get(node.id)}")
        return self._watch(node, [name for name in self._names if name in spellings])

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(owner), word)) if word in map(_last_word, self._names):
                # The call graph knows by this shape that the statement changes `owner`. It is never run.
                shape = ast.Call(ast.Attribute(ast.Name(owner, ast.Load()), word, ast.Load()), [], [])
                both = ast.If(ast.Constant(False), [ast.Expr(shape)], [node])
                self.generic_visit(node)
                return ast.fix_missing_locations(ast.copy_location(both, node))
        return self.generic_visit(node)

    def visit_MatchValue(self, node: ast.AST) -> ast.AST:
        return node  # A pattern may hold no call.

    visit_MatchClass = visit_MatchMapping = visit_MatchValue

    def _watch(self, node: ast.Name | ast.Attribute, names: list[str]) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return node
        watched: ast.expr = node
        for name in names:
            arguments = [watched, ast.Constant(name), ast.Constant(node in self._called)]
            call = ast.Call(ast.Name(WATCHED, ast.Load()), arguments, [])
            watched = ast.fix_missing_locations(ast.copy_location(call, node))
        return watched


def _watch_statements(nodes: list[ast.AST], watched: Collection[str]) -> None:
    for node in nodes:
        match node:
            case ast.ExceptHandler(caught) if not (
                isinstance(caught, ast.Name) and caught.id in _NEVER_REFUSALS
            ):
                # The grader must see a refusal by the sandbox even if the student's code catches it.
                call = ast.Expr(ast.Call(ast.Name(CAUGHT, ast.Load()), [], []))
                node.body.insert(0, ast.fix_missing_locations(ast.copy_location(call, node)))
            case ast.Try(finalbody=[first, *_] as body) | ast.FunctionDef("__exit__", _, [first, *_] as body):
                # A `finally` block or an `__exit__` can swallow a refusal too. A docstring must stay first.
                position = 1 if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant) else 0
                if any(isinstance(inner, _LEAVING) for statement in body for inner in ast.walk(statement)):
                    body.insert(position, call_of(CAUGHT, first.lineno, False))
            case ast.Compare(
                ast.Call(ast.Name("type")), [ast.Is() | ast.IsNot() as test], [ast.Name(name)]
            ) if name in watched:
                # A watched class equals the real one, but is another object.
                node.ops = [ast.Eq() if isinstance(test, ast.Is) else ast.NotEq()]
