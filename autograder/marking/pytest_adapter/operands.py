"""Finding the two tables or arrays that a failed test compared."""

import ast
import re
import traceback
from types import FrameType
from typing import Any, NamedTuple

_ASSERTIONS = ("assert_frame_equal", "assert_series_equal", "assert_index_equal")
_OF_ARRAYS = ("allclose", "isclose", "array_equal")
_LEFT, _RIGHT, _AS_ARRAYS = "<left>", "<right>", "<as arrays>"
_RIGHT_ANSWER = re.compile(r"expect|want|correct|solution|reference", re.IGNORECASE)


class Operands(NamedTuple):
    left: Any
    right: Any
    # These say what pandas was asked to check, such as `check_dtype` and `rtol`.
    options: dict[str, Any]
    # The test has named these values as it would name a right answer.
    called_right: list[Any]
    # If NumPy's rules were used, labels and dtypes did not count, and small differences may not have.
    as_arrays: bool


def keep_operands(check: ast.stmt, test: ast.expr) -> ast.stmt:
    """`check` asserts `test`. If that is `a.equals(b)`, `(a == b).all()` or `np.allclose(a, b)`, it moves
    into a lambda that is given `a` and `b`, so that its traceback holds them."""
    if not (isinstance(check, ast.Expr) and (operands := _take_operands(test))):
        return check
    as_arrays = ast.Constant(any(getattr(node, "attr", "") in _OF_ARRAYS for node in ast.walk(test)))
    parameters = ast.arguments([], [*map(ast.arg, (_LEFT, _RIGHT, _AS_ARRAYS))], None, [], [], None, [])
    return ast.Expr(ast.Call(ast.Lambda(parameters, check.value), [*operands, as_arrays], []))


def _take_operands(test: ast.expr) -> list[ast.expr]:
    names = ast.Name(_LEFT, ast.Load()), ast.Name(_RIGHT, ast.Load())
    match test:
        case ast.Call(ast.Attribute(left, "equals") as method, [right], []) if type(right) is not ast.Starred:
            method.value, test.args[0] = names
            return [left, right]
        case ast.Call(ast.Attribute(ast.Name(), function), [left, right], keywords) if (
            function in _OF_ARRAYS
            and ast.Starred not in (type(left), type(right))
            and all(type(keyword.value) is ast.Constant for keyword in keywords)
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
            options = dict(frame.f_locals) if is_assertion else {}
            as_arrays = frame.f_locals.get(_AS_ARRAYS, False)
            return Operands(left, right, options, _called_right(frames[:at]), as_arrays)
    return None


def _called_right(frames: list[FrameType]) -> list[Any]:
    spaces = [
        space for frame in frames for space in (frame.f_globals, frame.f_locals) if isinstance(space, dict)
    ]
    return [value for space in spaces for name, value in dict.items(space) if _RIGHT_ANSWER.search(name)]
