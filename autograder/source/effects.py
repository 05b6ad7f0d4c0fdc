"""What a function does, as far as its source tells: anything at all, and how it returns."""

import ast
from collections.abc import Iterator

from autograder.source.definitions import FUNCTIONS, Function, is_placeholder

_BLANK = (None, 0, 1, "")


def does_nothing(function: Function) -> bool:
    """It has no effect, beyond printing fixed text, and gives a constant or an argument as it came.

    Without parameters, returning a number or text of its own may be all that is asked of it.
    """
    parameters = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    nodes = [node for statement in _reached(function.body) for node in ast.walk(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {each.id for each in names if not isinstance(each.ctx, ast.Load)}
    uses_input = any(each.id in parameters or each.id not in {*assigned, "print", "set"} for each in names)
    has_answer = not parameters and any(
        isinstance(node, ast.Constant) and node.value not in _BLANK for node in nodes
    )
    for node in nodes:
        match node:
            case ast.Call(ast.Name("print" | "set"), arguments) if all(map(_is_literal, arguments)):
                pass
            case ast.Return(ast.Name(name)) if name in parameters - assigned:
                pass
            case ast.Return(value) if value:
                if has_answer or (uses_input and not _is_literal(value)):
                    return False
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                return False
            case ast.Call() | ast.Global() | ast.Yield() | ast.YieldFrom() | ast.Assert() | ast.Raise():
                return False
            case ast.AugAssign(ast.Name(name)) if name in parameters:
                return False
    chooses = any(isinstance(node, ast.If | ast.For | ast.While | ast.Match | ast.Try) for node in nodes)
    return not (chooses and uses_input and any(isinstance(node, ast.Return | ast.Call) for node in nodes))


def returns_a_value(function: Function) -> bool:
    return any(each.value and ast.unparse(each.value) != "None" for each in _returns(function))


def lacks_a_return(function: Function) -> bool:
    """It can run off its end, and has no `return` that gives None."""
    gives_none = any(not each.value or ast.unparse(each.value) == "None" for each in _returns(function))
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    return not (gives_none or yields) and can_end(function.body)


def _reached(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if not is_placeholder(statement):
            yield statement
        if isinstance(statement, ast.Return | ast.Raise):
            return


def _is_literal(node: ast.expr) -> bool:
    return ast.unparse(node) == "set()" or not any(isinstance(each, ast.Name) for each in ast.walk(node))


def _returns(node: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, (*FUNCTIONS, ast.expr)):
            yield from _returns(child)


def can_end(body: list[ast.stmt]) -> bool:
    """Python may go on to what follows its last statement."""
    match body[-1:]:
        case [ast.Return() | ast.Raise()]:
            return False
        case [ast.If(body=inner, orelse=otherwise)]:
            return can_end(inner) or can_end(otherwise)
        case [ast.With(body=inner)]:
            return can_end(inner)
        case [ast.Try(body=inner, handlers=handlers, orelse=otherwise)]:
            return can_end(otherwise or inner) or any(can_end(each.body) for each in handlers)
        case [ast.While(ast.Constant(True)) as loop]:
            return any(isinstance(node, ast.Break) for node in ast.walk(loop))
    return True
