"""Turning a test cell's saved output, which otter compares as text, into an `assert`."""

import ast
import re
from typing import Any

from autograder.importing.otter.blocks import NotUnderstood
from autograder.source.definitions import last_word
from autograder.source.file import parse
from autograder.source.notebook import Cell

# NumPy 2 shows its numbers and truth values in a way of its own, though they equal Python's.
_NUMPY_VALUE = re.compile(r"""\bnp\.(True|False)_|\bnp\.(?:u?int\d+|float\d+|str_)\(('[^']*'|[^()]*)\)""")
_GIVE_TRUE_OR_FALSE = {
    "all",
    "allclose",
    "any",
    "array_equal",
    "callable",
    "hasattr",
    "isclose",
    "isinstance",
}


def with_expected_output(statements: list[ast.stmt], cell: Cell) -> list[ast.stmt]:
    printed, shown = _saved_output(cell)
    *earlier, last = statements
    if isinstance(last, ast.Expr) and shown is not None:
        statements = [*earlier, _comparison(last.value, shown)]
    elif isinstance(last, ast.Expr) and not (printed or cell.run_number) and _is_for_its_output(last.value):
        # With nothing to compare, everybody would pass.
        raise NotUnderstood(cell, "this test has no saved output to expect. Run the master, and save it.")
    elif isinstance(last, ast.Expr) and not printed and not _is_an_assertion(last.value):
        statements = [*earlier, _comparison(last.value, "None")]
    elif shown is not None:
        raise NotUnderstood(cell, "its saved output is not from this code. Run the master, and save it.")
    if not printed:
        return statements
    check = parse(
        "import contextlib, io\n"
        "with contextlib.redirect_stdout(io.StringIO()) as printed: pass\n"
        f"assert printed.getvalue().splitlines() == {printed.splitlines()!r}"
    ).body
    assert isinstance(check[1], ast.With)
    check[1].body = statements
    return check


def _is_for_its_output(value: ast.expr) -> bool:
    return not isinstance(value, ast.Call) or last_word(value.func) == "print"


def _saved_output(cell: Cell) -> tuple[str, str | None]:
    """Give what the cell printed, and the text of its value if it showed one."""
    printed, shown = "", None
    for output in cell.outputs:
        match output:
            case {"output_type": "stream", "name": "stderr"}:
                pass  # A warning is no part of what is expected.
            case {"output_type": "stream", "text": text}:
                printed += "".join(text)
            case {"output_type": "execute_result", "data": {"text/plain": text}}:
                shown = "".join(text)
            case {"output_type": "error", "ename": error}:
                raise NotUnderstood(
                    cell, f"this test ended in {error}. Correct it, run it and save the master."
                )
            case _:
                raise NotUnderstood(
                    cell, "this test displays something, which cannot be compared. Use `assert`."
                )
    return printed, shown


def _comparison(value: ast.expr, shown: str) -> ast.Assert:
    expected: Any
    plain = _NUMPY_VALUE.sub(lambda found: found[1] or found[2], shown)
    try:
        expected = ast.literal_eval(plain)
    except (ValueError, SyntaxError, TypeError):
        as_text, expected = ("str", plain) if plain in ("inf", "-inf", "nan") else ("repr", shown)
        value = ast.Call(ast.Name(as_text, ast.Load()), [value], [])
    # A long value is shown with a part left out, and so can only be compared as text.
    if "..." in shown and not isinstance(expected, str):
        value, expected = ast.Call(ast.Name("repr", ast.Load()), [value], []), shown
    if expected is True and _is_true_or_false(value):
        return ast.Assert(value)
    sign = ast.Is() if expected is None else ast.Eq()
    return ast.Assert(ast.Compare(value, [sign], [ast.parse(repr(expected), mode="eval").body]))


def _is_true_or_false(value: ast.expr) -> bool:
    """Say whether a bare `assert` will do. Otherwise an answer such as "yes" would pass for True."""
    match value:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(map(_is_true_or_false, values))
        case ast.Call(func=function):
            return last_word(function) in _GIVE_TRUE_OR_FALSE
    return False


def _is_an_assertion(call: ast.expr) -> bool:
    return isinstance(call, ast.Call) and last_word(call.func).startswith("assert")
