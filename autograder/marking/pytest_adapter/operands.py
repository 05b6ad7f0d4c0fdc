"""Finding the two tables or arrays that a failed test compared."""

import ast
import re
import traceback
from types import FrameType
from typing import Any, NamedTuple

_ASSERTIONS = ("assert_frame_equal", "assert_series_equal", "assert_index_equal")
_LEFT, _RIGHT = "<left>", "<right>"
_RIGHT_ANSWER = re.compile(r"expect|want|correct|solution|reference", re.IGNORECASE)


class Operands(NamedTuple):
    left: Any
    right: Any
    # What pandas was asked to check, such as `check_dtype` and `rtol`.
    options: dict[str, Any]
    # The values that the test has named as it would name a right answer.
    called_right: list[Any]


def keep_operands(check: ast.stmt, test: ast.expr) -> ast.stmt:
    """`check` asserts `test`. If that is `a.equals(b)`, `(a == b).all()` or `np.allclose(a, b)`, it moves
    into a lambda that is given `a` and `b`, so that its traceback holds them."""
    if not (isinstance(check, ast.Expr) and (operands := _take_operands(test))):
        return check
    parameters = ast.arguments([], [ast.arg(_LEFT), ast.arg(_RIGHT)], None, [], [], None, [])
    return ast.Expr(ast.Call(ast.Lambda(parameters, check.value), operands, []))


def _take_operands(test: ast.expr) -> list[ast.expr]:
    names = ast.Name(_LEFT, ast.Load()), ast.Name(_RIGHT, ast.Load())
    match test:
        case ast.Call(ast.Attribute(left, "equals") as method, [right], []) if type(right) is not ast.Starred:
            method.value, test.args[0] = names
            return [left, right]
        case ast.Call(
            ast.Attribute(ast.Name(), "allclose" | "isclose" | "array_equal"), [left, right], keywords
        ) if not any(type(each) is ast.Starred for each in test.args) and all(
            type(each.value) is ast.Constant for each in keywords
        ):
            test.args[:] = names
            return [left, right]
        case ast.Compare(left, [ast.Eq()], [right]):
            test.left, test.comparators[0] = names
            return [left, right]
        case (
            ast.Call(ast.Name("all") | ast.Attribute(ast.Name(), "all"), [inner], [])
            | ast.Call(ast.Attribute(inner, "all"), [], [] | [ast.keyword(value=ast.Constant())])
            | ast.Attribute(inner, "values")
        ):
            return _take_operands(inner)
    return []


def operands_of(error: BaseException) -> Operands | None:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for at, frame in enumerate(frames):
        code = frame.f_code
        is_assertion = code.co_name in _ASSERTIONS and code.co_varnames[:2] == ("left", "right")
        if is_assertion or _LEFT in code.co_varnames:
            left, right = (frame.f_locals[name] for name in code.co_varnames[:2])
            return Operands(
                left, right, dict(frame.f_locals) if is_assertion else {}, _called_right(frames[:at])
            )
    return None


def _called_right(frames: list[FrameType]) -> list[Any]:
    spaces = [
        each for frame in frames for each in (frame.f_globals, frame.f_locals) if isinstance(each, dict)
    ]
    return [value for each in spaces for name, value in dict.items(each) if _RIGHT_ANSWER.search(name)]
