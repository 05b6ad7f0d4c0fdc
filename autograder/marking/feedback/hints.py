"""Hints for common mistakes, recognised from a wrong value or an exception."""

import re
from typing import Any

from autograder.sandbox.limits import message_of
from autograder.sandbox.steps import Step

_SEQUENCES = (list, tuple)
_LAST = "Only the end is wrong: check that your loop reaches the last position (`range(n)` stops at n - 1)."


def in_return(expected: Any, got: Any, call: Step) -> str:
    if (
        got is None
        and isinstance(expected, str | int | float)
        and str(expected).strip() in call.printed != ""
    ):
        return "It printed the answer instead of returning it: use `return`, not `print`."
    if got is None and expected is not None:
        return "It returned None, as a function does when it ends without reaching a `return`."
    return in_value(expected, got)


def in_argument(expected: Any, got: Any, before: Any, call: Step) -> str:
    if not _equal(got, before):
        return in_value(expected, got)
    if _equal(call.result, expected):
        return "It changed a copy and returned that. Change the argument itself."
    return "The argument is as it was. If you meant to change it: changing a copy does not do that."


def in_value(expected: Any, got: Any) -> str:
    if isinstance(expected, str) and isinstance(got, str):
        cut_short = got.strip() and expected.startswith(got) and " " in expected[len(got) - 1 :]
        return in_spelling(expected, got) or (_LAST if cut_short and "\n" not in expected[len(got) :] else "")
    if isinstance(expected, _SEQUENCES) and isinstance(got, _SEQUENCES):
        if _equal(list(got), list(expected)):
            kind = "list" if isinstance(expected, list) else "tuple"
            return f"The items are right, but they belong in a {kind}."
        ends_early = len(expected) - len(got) in (0, 1) and _equal(got[: len(expected) - 1], expected[:-1])
        return _LAST if isinstance(expected, list) and len(expected) > 1 and ends_early else ""
    if type(expected) is int and type(got) is int and abs(expected - got) == 1:
        return "It is off by one."
    if isinstance(got, str) and isinstance(expected, int | float) and got == str(expected):
        return f"It is the text {got!r}, not the value {expected!r}."
    return ""


def in_spelling(expected: str, got: str) -> str:
    if expected.lower() == got.lower():
        return "Only capital and small letters differ."
    if "".join(expected.split()) == "".join(got.split()):
        return "Only the spaces or line breaks differ."
    return ""


def in_error(error: BaseException, source: str) -> str:
    text = message_of(error)
    if isinstance(error, NameError | AttributeError) and (quoted := re.findall(r"'(\w+)'", text)):
        spellings = set(re.findall(rf"\b{quoted[-1]}\b", source, re.IGNORECASE)) - {quoted[-1]}
        if spellings and "'NoneType'" not in text:
            return f"Capital letters matter in Python: `{quoted[-1]}` is not `{min(spellings)}`."
    if isinstance(error, IndexError) and "out of range" in text:
        return "Positions run from 0 to len(...) - 1: check the last position, and an empty list."
    if "'NoneType'" in text:
        return "Something here is None: a function without a `return` gives None, and so does `.append()`."
    return ""


def _equal(left: Any, right: Any) -> bool:
    """False too where == gives something that is not a yes or no, as arrays do."""
    try:
        return (left == right) is True
    except ValueError:
        return False
