"""Hints for common mistakes, recognised from a wrong value. Each says only what is surely so."""

import ast
import re
from typing import Any

from autograder.bridge.proxies import is_remote, label_of
from autograder.marking.feedback.values import is_table
from autograder.sandbox.program import Program
from autograder.sandbox.steps import Step
from autograder.source.definitions import FUNCTIONS, Function
from autograder.source.returns import lacks_a_return, returns_a_value

PRINTED_NOT_RETURNED = "It printed the answer instead of returning it: use `return`, not `print`."
_SEQUENCES = (list, tuple)
_LAST = "Only the end is wrong: check that your loop reaches the last position (`range(n)` stops at n - 1)."
_OFF_BY_ONE = "It is off by one."
POSITIONS = "Positions run from 0 to len(...) - 1: check the last position, and an empty list."
_UNCHANGED = "The argument is as it was. If you meant to change it: changing a copy does not do that."
_SOME_PATH = "It returned None: check that every way through the function ends in a `return` with a value."
_BLAMED = {
    _LAST: r"\brange\(|\bwhile\b",
    _UNCHANGED: r"\[\S*:\S*\]|copy\(|\b(list|dict|set|sorted)\(|= \[.* for |\b(\w+) = \2 [+|]",
}


def is_certain(hint: str) -> bool:
    """Say whether the hint tells all that is wrong, so that any other hint would mislead."""
    return hint not in (_LAST, _OFF_BY_ONE, POSITIONS, _UNCHANGED, _SOME_PATH)


def fitting(hint: str, call: Step | None, program: Program) -> str:
    """Give the hint, or "" if it blames code that the called function, if there is one, does not have."""
    function = _called(call, program) if call else None
    return (
        hint if hint not in _BLAMED or (function and re.search(_BLAMED[hint], ast.unparse(function))) else ""
    )


def _called(call: Step, program: Program) -> Function | None:
    name = label_of(call.target) if is_remote(call.target) else ""
    found = program.definitions.get(name)
    return found if isinstance(found, FUNCTIONS) else None


def in_return(expected: Any, got: Any, call: Step, program: Program) -> str:
    if got is not None or expected is None:
        return in_value(expected, got)
    answer = "" if expected is ... or is_remote(expected) else str(expected).strip()
    if answer and re.search(rf"(?<![\w.-]){re.escape(answer)}\W*\Z", call.printed):
        return PRINTED_NOT_RETURNED
    function = _called(call, program)
    if function and re.search(r"return .*inplace=True\)$", ast.unparse(function), re.MULTILINE):
        return "With `inplace=True`, a method changes its table and returns None."
    if not (function and lacks_a_return(function)):
        return ""
    return _SOME_PATH if returns_a_value(function) else "It returned None, because it has no `return`."


def in_argument(expected: Any, got: Any, before: Any, call: Step) -> str:
    if not _equal(got, before):
        return in_value(expected, got)
    if _equal(call.result, expected):
        return "It returned the result, but left the argument as it was. Change the argument itself."
    return _UNCHANGED


def in_value(expected: Any, got: Any) -> str:
    if isinstance(expected, str) and isinstance(got, str):
        cut_short = got.strip() and expected.startswith(got) and " " in expected[len(got) - 1 :]
        return in_spelling(expected, got) or (_LAST if cut_short and "\n" not in expected[len(got) :] else "")
    if isinstance(expected, _SEQUENCES) and isinstance(got, _SEQUENCES):
        if _equal(list(got), list(expected)):
            kind = "list" if isinstance(expected, list) else "tuple"
            return f"The items are right, but they belong in a {kind}."
        if _equal(_as_lists(got), _as_lists(expected)):
            return "The values are right, but a tuple stands for a list, or a list for a tuple."
        ends_early = len(expected) - len(got) in (0, 1) and _equal(got[: len(expected) - 1], expected[:-1])
        return _LAST if isinstance(expected, list) and len(expected) > 1 and ends_early else ""
    if type(expected) is int and type(got) is int and abs(expected - got) == 1:
        return _OFF_BY_ONE
    if isinstance(got, str) and isinstance(expected, int | float) and got == str(expected):
        return f"It is the text {got!r}, not the value {expected!r}."
    return ""


def in_spelling(expected: str, got: str) -> str:
    if expected == got:
        return ""
    if expected.lower() == got.lower():
        return "Only capital and small letters differ."
    if "".join(expected.split()) == "".join(got.split()):
        return "Only the spaces or line breaks differ."
    return ""


def in_lines(expected: str, got: str) -> str:
    figures = [re.findall(r"-?\w*\d\w*(?:\.\d+)?", text) for text in (expected, got)]
    reworded = figures[0] and figures[0] == figures[1] and expected.count("\n") == got.count("\n")
    return in_spelling(expected, got) or (
        "The numbers are right, but the text around them must be exact too."
        if reworded and expected != got
        else ""
    )


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if type(value) in _SEQUENCES else value


def _equal(left: Any, right: Any) -> bool:
    """Say whether they are equal. The answer is no where == gives no plain boolean, as with arrays."""
    if is_table(left):
        return is_table(right) and left.equals(right)
    try:
        return (left == right) is True
    except ValueError:
        return False
