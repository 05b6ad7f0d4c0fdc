"""Turning what a test raised into what the student reads. The test's own source never shows."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from types import ModuleType
from typing import Any

import pytest

from autograder.bridge.proxies import is_remote, label_of
from autograder.marking.cases import Case
from autograder.marking.feedback import errors, hints, printed, tables
from autograder.marking.feedback.values import clip, clip_pair, draw, is_table, write
from autograder.marking.pytest_adapter.asserts import Mismatch, unittest_mismatch
from autograder.marking.pytest_adapter.operands import Operands, operands_of
from autograder.marking.results import Failure
from autograder.sandbox.console import LinesMissing
from autograder.sandbox.limits import (
    FROM_STUDENT_CODE,
    Unsupported,
    place_of,
    without_addresses,
)
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.steps import Step
from autograder.source.file import NOTEBOOK

Signatures = dict[str, list[str] | None]

_WANTED = {
    "NotEq": "anything but ",
    "IsNot": "not the same object as ",
    "Lt": "less than ",
    "LtE": "at most ",
    "Gt": "more than ",
    "GtE": "at least ",
    "In": "one of ",
    "NotIn": "none of ",
    "Holds": "something that contains ",
    "Lacks": "something without ",
    "startswith": "text that starts with ",
    "endswith": "text that ends with ",
}
_MIRRORED = {"Lt": "Gt", "LtE": "GtE", "Gt": "Lt", "GtE": "LtE", "In": "Holds", "NotIn": "Lacks"}
_HISTORY = 6
NOT_RIGHT = "The result is not right."


def explain(error: BaseException, case: Case, session: Session, signatures: Signatures) -> Failure:
    steps = [step for step in session.conversation.steps.latest if not _is_plumbing(step)]
    fields: dict[str, Any]
    try:
        fields = {"call": _calls(steps)} | _what_happened(error, steps, session, signatures)
    except FROM_STUDENT_CODE:  # A value that cannot be shown is still a wrong one.
        fields = {"message": NOT_RIGHT}
    fields = {
        name: without_addresses(value) if isinstance(value, str) else value for name, value in fields.items()
    }
    advice = tuple(filter(None, [fields.pop("hint", "")]))
    typed = tuple(clip(answer, 80) for answer in session.console.typed[-20:])
    return Failure(test=case.description, typed=typed, hints=advice, **fields)


def _what_happened(
    error: BaseException, steps: list[Step], session: Session, names: Signatures
) -> dict[str, Any]:
    if place := place_of(error):
        return errors.raised(error, place, session.program)
    if isinstance(error, Unsupported):
        return {"message": "The test could not be run on your code."}
    if isinstance(error, ImportError) and error.name in session.program.sources:
        return {"message": f"The test {str(error).partition(' from ')[0]}."}
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str | PurePath):
        name = clip(PurePath(error.filename).name, 80)
        return {"message": f"The test looked for the file {name}, which was not written."}
    if (operands := operands_of(error)) and (
        fields := _tables_compared(operands, error, steps, session, names)
    ):
        return fields
    error = unittest_mismatch(error) or _array_mismatch(operands, error, steps) or error
    if isinstance(error, Mismatch):
        run = session.conversation.run
        output = run.done.stdout if run and run.done else session.console.printed
        return printed.missing_text(error, output) or _compared(error, steps, session, names)
    if isinstance(error, LinesMissing):
        return printed.missing_lines(error)
    if isinstance(error, AssertionError | pytest.fail.Exception):
        return {"message": missed_exception(error) or clip(str(error).strip()) or NOT_RIGHT}
    return _unusable(steps, session)


def missed_exception(error: BaseException) -> str:
    """Give a sentence if pytest or unittest says that an expected exception did not come, or else ""."""
    by_pytest = re.fullmatch(r"DID NOT RAISE (?:<class ')?(.*?)(?:'>)?", str(error))
    wanted = by_pytest or re.fullmatch(r"(\w+) not raised(?: by \S+)?", str(error))
    return f"It should have raised {wanted[1]}, but raised nothing." if wanted else ""


def _unusable(steps: list[Step], session: Session) -> dict[str, Any]:
    """Explain a value of the wrong shape. The test passes on the reference, so that is what broke it."""
    fields = {
        "message": "The test could not use the result: it is not of the form that the handout describes."
    }
    if steps and steps[-1].kind in ("call", "getattr"):
        fields |= {"subject": subject_of(steps[-1]), "got": clip(draw(steps[-1].result))}
        if steps[-1].kind == "call":
            fields["hint"] = hints.in_return(..., steps[-1].result, steps[-1], session.program)
    return fields


def _compared(error: Mismatch, steps: list[Step], session: Session, names: Signatures) -> dict[str, Any]:
    relation, got, expected, (form, other_form) = error.relation, error.left, error.right, error.forms
    traced = form == "plain" and _is_result(got, steps)
    if not traced and (form == "literal" or (other_form == "plain" and _is_result(expected, steps))):
        relation, got, expected, form = _MIRRORED.get(relation, relation), expected, got, other_form
    origin = _origin(got, steps) if form == "plain" else None
    if relation == "Truth" and not origin:
        return {"message": NOT_RIGHT}
    subject, hint = _source_and_hint(origin, expected, got, names, session.program)
    show: Callable[[Any], str] = partial(draw, detailed=True)
    if not origin and isinstance(got, str) and got and got in session.console.printed:
        subject, show = "printed", lambda value: value if isinstance(value, str) else draw(value)
    if relation == "Is" and draw(got) == draw(expected):
        hint = "It is an equal copy, not the very same object."
    elif relation not in ("Eq", "Is", "Truth"):
        hint = ""
    shown = clip_pair(_WANTED.get(relation, "") + show(expected), without_addresses(show(got)))
    subject = "number of items" if form == "len" else subject
    return {"subject": subject, "expected": shown[0], "got": shown[1], "hint": hint}


def _array_mismatch(operands: Operands | None, error: BaseException, steps: list[Step]) -> Mismatch | None:
    """Give the mismatch of two arrays, if the first is the last thing that the student's code gave.

    Otherwise either array could be the student's.
    """
    if operands and type(error) is Mismatch and _is_result(operands.left, steps[-1:]):
        return Mismatch("Eq", operands.left, operands.right, ("plain", "plain"))
    return None


def _tables_compared(
    operands: Operands, error: BaseException, steps: list[Step], session: Session, names: Signatures
) -> dict[str, Any]:
    """Explain how two tables differ. Give nothing unless a table was expected and compared as one."""

    def is_theirs(value: Any) -> tuple[bool, ...]:
        returned = any(step.result is value for step in steps)
        return returned, _is_result(value, steps), not any(value is right for right in operands.called_right)

    got, expected = sorted((operands.left, operands.right), key=is_theirs, reverse=True)
    if operands.as_arrays or not is_table(expected):
        return {}
    subject, hint = _source_and_hint(_origin(got, steps), expected, got, names, session.program)
    fields = {"subject": subject, "hint": hint}
    if not is_table(got):
        message = (
            "It could not be compared."
            if session.conversation.wire.uncopied
            else f"It should be {tables.a_kind_of(expected)}."
        )
        return fields | {"message": message, "expected": clip(write(expected)), "got": clip(draw(got))}
    fields |= tables.difference(expected, got, operands.options)
    # Otherwise pandas has seen something finer, such as a frequency, and says so in its own words.
    said = " ".join(str(error).split()) if operands.options else ""
    return fields | {"message": fields["message"] or clip(said, 300) or "The tables differ."}


def _is_result(value: Any, steps: list[Step]) -> bool:
    """Say whether the value is a result of the student's code, and not what the test expects.

    The test may expect an object that it has just constructed.
    """
    origin = _origin(value, steps)
    return bool(
        origin and not (isinstance(origin[0].target, type) and origin[0].kind == "call" and origin[1] is None)
    )


def _origin(value: Any, steps: list[Step]) -> tuple[Step, int | None] | None:
    """Find the step that gave `value`, or that was given it as the argument at some position."""
    mutable = isinstance(value, list | dict | set) or type(value).__name__ == "ndarray" or is_table(value)
    for step in reversed(steps):
        if step.result is value and step.kind != "setattr":
            return step, None
        if step.kind == "call" and mutable:
            for position, argument in enumerate(step.args):
                if argument is value:
                    return step, position
        # A small number or None could have come from anywhere.
        if step.kind == "call" and not mutable and not is_remote(value):
            return None
    return None


def _source_and_hint(
    origin: tuple[Step, int | None] | None, expected: Any, got: Any, names: Signatures, program: Program
) -> tuple[str, str]:
    if origin is None:
        return "result", hints.fitting(hints.in_value(expected, got), None, program)
    step, position = origin
    if position is None:
        hint = (
            hints.in_return(expected, got, step, program)
            if step.kind == "call"
            else hints.in_value(expected, got)
        )
        return subject_of(step), hints.fitting(hint, step, program)
    parameters = names.get(write(step.target)) or []
    name = parameters[position].partition("=")[0] if position < len(parameters) else "the argument"
    hint = hints.in_argument(expected, got, step.before[position], step)
    return f"{name} afterwards", hints.fitting(hint, step, program)


def subject_of(step: Step) -> str:
    if step.kind == "getattr":
        return _attribute(step)
    return "returned" if step.kind == "call" else f"str({write(step.target)})"


def listed_actions(steps: list[Step]) -> tuple[list[Step], bool]:
    """Give the steps to show, and whether there are more.

    For a function that is its last call. For objects it is the last few things done to them.
    """
    actions = [step for step in steps if step.kind in ("call", "setattr")]
    alone = actions and actions[-1].kind == "call" and "." not in write(actions[-1].target)
    if alone and not any(is_remote(value) for value in (actions[-1].result, *actions[-1].args)):
        actions = actions[-1:]
    return actions[-_HISTORY:], len(actions) > _HISTORY


def _calls(steps: list[Step]) -> str:
    actions, more = listed_actions(steps)
    lines = [clip(_action(step), 600) for step in actions]
    return "\n".join(["…", *lines] if more else lines)


def _action(step: Step) -> str:
    if step.kind == "setattr":
        return f"{_attribute(step)} = {write(step.before[1])}"
    arguments = [*map(write, step.before), *(f"{name}={write(value)}" for name, value in step.keywords)]
    return f"{write(step.target)}({', '.join(arguments)})"


def _attribute(step: Step) -> str:
    """Name the attribute or variable that a step read or set, as the student would."""
    owner = label_of(step.target).strip("<>")
    return str(step.args[0]) if owner == NOTEBOOK else f"{owner}.{step.args[0]}"


def _is_plumbing(step: Step) -> bool:
    """Say whether the step only fetches a function, or hands over a library or a function of the test's."""
    if step.kind == "setattr":
        value = step.args[1]
        return not is_remote(value) and (isinstance(value, ModuleType) or callable(value))
    return step.kind == "getattr" and is_remote(step.result) and not label_of(step.result).startswith("<")
