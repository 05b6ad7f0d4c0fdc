"""Making a test's `assert` hand over the values that it compared, and never its own source."""

import ast
import builtins
import operator
import traceback
from collections.abc import Callable
from typing import Any

from autograder.marking.pytest_adapter.operands import keep_operands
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
    "startswith": lambda text, start: text.startswith(start),
    "endswith": lambda text, end: text.endswith(end),
    "Truth": lambda value, wanted: bool(value) is wanted,
}


_UNITTEST = {
    **{f"assert{kind}Equal": "Eq" for kind in ("", "List", "Tuple", "Dict", "Set", "MultiLine")},
    "assertNotEqual": "NotEq",
    "assertIs": "Is",
    "assertIn": "In",
    "assertNotIn": "NotIn",
}


class Mismatch(AssertionError):
    """`forms` says how each side was written; see `_form`."""

    def __init__(self, relation: str, left: Any, right: Any, forms: tuple[str, str]) -> None:
        super().__init__()
        self.relation, self.left, self.right, self.forms = relation, left, right, forms


def check(relation: str, left: Any, right: Any, forms: tuple[str, str]) -> None:
    if relation == "Message":
        raise AssertionError(left)
    if not _TESTS[relation](left, right):
        raise Mismatch(relation, left, right, forms)


def unittest_mismatch(error: BaseException) -> Mismatch | None:
    """Give the two values, if `assertEqual` or its like has failed with no message from the author."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        name, given = frame.f_code.co_name, frame.f_locals
        if frame.f_globals.get("__name__") == "unittest.case" and name in _UNITTEST and not given.get("msg"):
            left, right = (given[parameter] for parameter in frame.f_code.co_varnames[1:3])
            return (
                Mismatch(_UNITTEST[name], left, right, ("plain", "plain"))
                if isinstance(error, AssertionError)
                else None
            )
    return None


def rewrite_asserts(node: ast.AST, keeps_operands: bool = True) -> None:
    """Rewrite each `assert`. Visiting only statements is several times quicker than every node."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        if not isinstance(block := getattr(node, field, None), list):
            continue
        for index, statement in reversed(list(enumerate(block))):
            if isinstance(statement, ast.Assert):
                new = _rewrite(statement.test, statement.msg, keeps_operands)
                block[index : index + 1] = [
                    ast.fix_missing_locations(ast.copy_location(n, statement)) for n in new
                ]
            else:
                rewrite_asserts(statement, keeps_operands)


def _rewrite(test: ast.expr, message: ast.expr | None, keeps_operands: bool) -> list[ast.stmt]:
    if message:
        return [ast.If(ast.UnaryOp(ast.Not(), test), [_call("Message", message, ast.Constant(None))], [])]
    match test:
        case ast.BoolOp(ast.And(), conditions):
            return [
                statement
                for condition in conditions
                for statement in _rewrite(condition, None, keeps_operands)
            ]
        case ast.Compare(left, [relation], [right]):
            return [_call(type(relation).__name__, left, right)]
        case ast.Call(
            ast.Attribute(text, "startswith" | "endswith" as method),
            [ast.Constant() | ast.JoinedStr() | ast.Name() as end],
            [],
        ):
            return [_call(method, text, end)]
        case ast.UnaryOp(ast.Not(), value):
            return [_call("Truth", value, ast.Constant(False))]
    check = _call("Truth", test, ast.Constant(True))
    return [keep_operands(check, test) if keeps_operands else check]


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
        case ast.Attribute(attr="returncode"):
            return "returncode"
        case ast.Name() | ast.Attribute() | ast.Call():
            return "plain"
    return "other"
