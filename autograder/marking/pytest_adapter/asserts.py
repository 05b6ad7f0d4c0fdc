"""Making a test's `assert` hand over the values that it compared, and never its own source."""

import ast
import builtins
import operator
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from autograder.sandbox.shipping import ASSERT

_TESTS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Is": operator.is_,
    "IsNot": operator.is_not,
    "In": lambda left, right: left in right,
    "NotIn": lambda left, right: left not in right,
    "Truth": lambda value, wanted: bool(value) is wanted,
}


class Mismatch(AssertionError):
    """`forms` says how each side was written; see `_form`."""

    def __init__(self, relation: str, left: Any, right: Any, forms: tuple[str, str]) -> None:
        super().__init__()
        self.relation, self.left, self.right, self.forms = relation, left, right, forms


def _check(relation: str, left: Any, right: Any, forms: tuple[str, str]) -> None:
    if relation == "Message":
        raise AssertionError(left)
    if not _TESTS[relation](left, right):
        raise Mismatch(relation, left, right, forms)


class AssertLoader(SourceFileLoader):
    """Imports a test file with its asserts rewritten. It leaves no compiled copy of a secret on disk."""

    def get_code(self, fullname: str) -> CodeType:
        tree = ast.parse(self.get_data(self.path), self.path)
        _rewrite_within(tree)
        return compile(tree, self.path, "exec", dont_inherit=True, optimize=0)

    def exec_module(self, module: ModuleType) -> None:
        setattr(module, ASSERT, _check)
        super().exec_module(module)


def _rewrite_within(node: ast.AST) -> None:
    """Visits statements only, which is several times quicker than every node."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        if not isinstance(block := getattr(node, field, None), list):
            continue
        for index, statement in reversed(list(enumerate(block))):
            if isinstance(statement, ast.Assert):
                new = _rewrite(statement.test, statement.msg)
                block[index : index + 1] = [
                    ast.fix_missing_locations(ast.copy_location(n, statement)) for n in new
                ]
            else:
                _rewrite_within(statement)


def _rewrite(test: ast.expr, message: ast.expr | None) -> list[ast.stmt]:
    if message:
        return [ast.If(ast.UnaryOp(ast.Not(), test), [_call("Message", message, ast.Constant(None))], [])]
    match test:
        case ast.BoolOp(ast.And(), conditions):
            return [statement for condition in conditions for statement in _rewrite(condition, None)]
        case ast.Compare(left, [relation], [right]):
            return [_call(type(relation).__name__, left, right)]
        case ast.UnaryOp(ast.Not(), value):
            return [_call("Truth", value, ast.Constant(False))]
    return [_call("Truth", test, ast.Constant(True))]


def _call(relation: str, left: ast.expr, right: ast.expr) -> ast.stmt:
    forms = ast.Tuple([ast.Constant(_form(left)), ast.Constant(_form(right))], ast.Load())
    return ast.Expr(ast.Call(ast.Name(ASSERT, ast.Load()), [ast.Constant(relation), left, right, forms], []))


def _form(node: ast.expr) -> str:
    match node:
        case ast.Constant() | ast.JoinedStr():
            return "literal"
        case ast.Call(ast.Name("len")):
            return "len"
        case ast.Call(ast.Name(name)) if name != "str" and hasattr(builtins, name):
            return "other"
        case ast.Name() | ast.Attribute() | ast.Call():
            return "plain"
    return "other"
