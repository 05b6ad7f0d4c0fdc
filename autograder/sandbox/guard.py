"""The `if __name__ == "__main__":` block, which does not run when a file is imported."""

import ast
from collections.abc import Iterable

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


def open_guards(tree: ast.Module, wanted: Iterable[str]) -> list[int]:
    """Drop each such block from `tree`, but for what the rest of the file or the tests need and lack.

    Gives the lines of what was kept.
    """
    guards = [node for node in tree.body if isinstance(node, ast.If) and _is_guard(node)]
    lacking: set[str] = set()
    if any(_bound(each) for guard in guards for each in guard.body):
        rest = [each for node in tree.body if node not in guards for each in ast.walk(node)]
        lacking = {*wanted, *(each.id for each in rest if isinstance(each, ast.Name))}
        lacking -= {name for each in rest for name in _bound(each)}
        lacking -= {each.id for each in rest if isinstance(each, ast.Name) and type(each.ctx) is ast.Store}
    lines = []
    for guard in guards:
        kept = [each for each in guard.body if _bound(each) & lacking]
        if any(isinstance(each, _DEFINITIONS) for each in kept):  # They may need the constants there too.
            kept = guard.body
        lines += [guard.lineno if kept is guard.body else each.lineno for each in kept[:1]]
        at = tree.body.index(guard)
        tree.body[at : at + 1] = kept
    return lines


def _is_guard(node: ast.If) -> bool:
    match node.test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]) | ast.Compare(
            ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]
        ):
            return not node.orelse
    return False


def _bound(node: ast.AST) -> set[str]:
    if isinstance(node, _IMPORTS):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return {node.name} if isinstance(node, _DEFINITIONS) else set()
