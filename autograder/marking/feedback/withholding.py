"""Feedback on a hidden test that has something to keep secret: the right answer, or its data.

The failure is built anew from what is known to be safe, so that a new field stays back by default.
"""

import builtins
import traceback
from collections.abc import Container

import pytest
from msgspec.structs import replace

from autograder.bridge.proxies import is_remote, label_of
from autograder.marking.feedback import hints
from autograder.marking.feedback.answers import answers_read, compared_values
from autograder.marking.feedback.explain import NOT_RIGHT, missed_exception, subject_of
from autograder.marking.feedback.values import clip, draw, write
from autograder.marking.pytest_adapter import asserts
from autograder.marking.results import Failure
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.limits import Stopped, place_of, without_addresses
from autograder.sandbox.shipping import ASSERT
from autograder.sandbox.steps import Step

ANSWER_WITHHELD = "The right value is not shown, since it is the whole answer."
DATA_WITHHELD = "This test uses secret data, so no values are shown."
_FAILED_CHECK = (AssertionError, pytest.fail.Exception)
# What feedback says of these quotes nothing of their text.
_UNQUOTED = (Stopped, SystemExit, NotImplementedError, RecursionError)


def without_the_answer(failure: Failure, error: BaseException, conversation: Conversation) -> Failure:
    """With what the student's code gave, but nothing that it was compared with.

    Not even the other side of the comparison is shown: `abs(total - 42)` would give the answer away.
    """
    step = _step_in_question(error, conversation)
    # The test may have made the right answer with a call, as in `origin == Point(0, 0)`.
    call = failure.call
    if conversation.steps.given_arguments:
        call = f"{write(step.target)}()" if step and step.kind == "call" else ""
    if failure.line or not (failure.expected or failure.got or _is_a_librarys(error, conversation)):
        return replace(failure, call=call)
    message = failure.message
    if isinstance(error, _FAILED_CHECK):
        message = _authors_message(error) or missed_exception(error) or f"{NOT_RIGHT} {ANSWER_WITHHELD}"
    told = Failure(test=failure.test, message=message, call=call, transcript=failure.transcript)
    if conversation.run or not step:
        return told
    if (
        step.kind == "call"
        and conversation.console.printed
        and (step.result is None or failure.subject == "printed")
    ):
        return replace(
            told, subject="printed", got=clip(without_addresses(conversation.console.printed.rstrip("\n")))
        )
    got = clip(without_addresses(draw(step.result, detailed=True)))
    return replace(told, subject=subject_of(step), got=got, hints=_hints_on_return(step, conversation))


def without_data(
    failure: Failure, error: BaseException, conversation: Conversation, literals: Container[str]
) -> Failure:
    """Which function failed, how, and on which line. `literals` are the strings in the tests' code."""
    calls = [step for step in conversation.steps.latest if step.kind == "call" and is_remote(step.target)]
    call = ""
    if calls:
        call = label_of(calls[-1].target) + ("(…)" if calls[-1].args or calls[-1].keywords else "()")
    if isinstance(error, _UNQUOTED) and place_of(error):
        problem = failure.message
    elif place_of(error):
        problem = f"It raised {_class_name(error, conversation)}."
    elif failure.line:
        problem = "The program ended with an exception."
    elif not isinstance(error, _FAILED_CHECK):  # The name of a file that is missing may come from the data.
        problem = NOT_RIGHT if isinstance(error, FileNotFoundError) else failure.message
    elif (said := _authors_message(error)) and said in literals:
        problem = said if said.endswith((".", "!", "?")) else f"{said}."
    elif failure.subject in ("returned", "printed") and failure.expected:
        problem = f"What it {failure.subject} is not right."
    else:
        problem = missed_exception(error) or NOT_RIGHT
    return Failure(
        test=failure.test,
        message=f"{problem} {DATA_WITHHELD}",
        call=call,
        file=failure.file,
        line=failure.line,
        code=failure.code,
        hints=_hints_on_return(calls[-1], conversation) if failure.subject == "returned" and calls else (),
    )


def _step_in_question(error: BaseException, conversation: Conversation) -> Step | None:
    """Where the student's wrong value came from."""
    answers = sorted(answers_read(conversation), key=lambda step: step.after)
    for value in compared_values(error):
        if compared := [step for step in answers if step.result is value]:
            return compared[-1]
    if not conversation.steps.given_arguments:
        answers += [
            step for step in conversation.steps.latest if step.kind != "getattr" or not callable(step.result)
        ]
    return answers[-1] if answers else None


def _hints_on_return(step: Step, conversation: Conversation) -> tuple[str, ...]:
    """Only those that need no right value, such as that a `return` is missing."""
    hint = hints.in_return(..., step.result, step, conversation.program) if step.kind == "call" else ""
    return (hint,) if hint else ()


def _class_name(error: BaseException, conversation: Conversation) -> str:
    """A class that is made as the code runs could be named after the data."""
    known = {*vars(builtins), *conversation.program.definitions}
    return next(kind.__name__ for kind in type(error).__mro__ if kind.__name__ in known)


def _is_a_librarys(error: BaseException, conversation: Conversation) -> bool:
    """The assertions of unittest, NumPy and pandas put both values in their message."""
    if place_of(error):  # Where the student has imported the library, a test cell uses theirs.
        called = [step.target for step in conversation.steps.latest if step.kind == "call"]
        return isinstance(error, AssertionError) and bool(called) and "assert" in write(called[-1])
    return type(error) in _FAILED_CHECK and _authors_message(error) != clip(str(error).strip())


def _authors_message(error: BaseException) -> str:
    """What the test's own code said of its failure, without anything that a library has added."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [at for at, frame in enumerate(frames) if ASSERT in frame.f_globals]
    library = frames[own[-1] + 1 :] if own else frames
    if not library or library[0].f_code is asserts.check.__code__:
        return clip(str(error).strip())
    module, given = library[0].f_globals.get("__name__", ""), library[0].f_locals
    if module == "unittest.case":  # It puts its own message in front of the author's.
        said = str(given.get("msg") or "").removeprefix(given.get("standardMsg") or "").removeprefix(" : ")
    elif module == "_pytest.outcomes":
        said = str(error)
    else:
        said = str(given.get("err_msg") or "") if module.startswith("numpy.") else ""
    return clip(said.strip())
