"""How a function returns, as far as its source tells."""

import ast
from collections.abc import Iterator

from autograder.source.definitions import FUNCTIONS, Function


def returns_a_value(function: Function) -> bool:
    return any(node.value and ast.unparse(node.value) != "None" for node in _returns(function))


def lacks_a_return(function: Function) -> bool:
    """Say whether the function can run off its end, and has no `return` that gives None."""
    gives_none = any(not node.value or ast.unparse(node.value) == "None" for node in _returns(function))
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    return not (gives_none or yields) and can_end(function.body)


def _returns(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, (*FUNCTIONS, ast.expr)):
            yield from _returns(child)


def can_end(body: list[ast.stmt]) -> bool:
    """Say whether Python may go on to what follows the body's last statement."""
    match body[-1:]:
        case [ast.Return() | ast.Raise()]:
            return False
        case [ast.If(body=inner, orelse=otherwise)]:
            return can_end(inner) or can_end(otherwise)
        case [ast.With(body=inner)]:
            return can_end(inner)
        case [ast.Try(body=inner, handlers=handlers, orelse=otherwise)]:
            return can_end(otherwise or inner) or any(can_end(handler.body) for handler in handlers)
        case [ast.While(ast.Constant(True)) as loop]:
            return any(isinstance(node, ast.Break) for node in ast.walk(loop))
    return True
