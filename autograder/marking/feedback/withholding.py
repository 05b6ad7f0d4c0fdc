"""Feedback on a hidden test that has something to keep secret: the right answer, or its data.

A student may see the right value of an example, which is what their code does with input that the test gave
it. Knowing that `double(2)` is 4 does not write `double`. A value that depends on no input, such as a
variable's, is the whole answer, which they could just copy.

The failure is built anew from what is known to be safe, so that a new field stays back by default.
"""

import builtins
import traceback
from collections.abc import Container, Iterator
from typing import Any

import pytest
from msgspec.structs import replace

from autograder.bridge.proxies import is_remote, label_of
from autograder.marking.feedback import hints
from autograder.marking.feedback.explain import NOT_RIGHT, missed_exception, subject_of
from autograder.marking.feedback.values import clip, draw, write
from autograder.marking.pytest_adapter import asserts
from autograder.marking.pytest_adapter.asserts import Mismatch, unittest_mismatch
from autograder.marking.pytest_adapter.operands import operands_of
from autograder.marking.results import Failure
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.limits import Place, Stopped, place_of, without_addresses
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.shipping import ASSERT
from autograder.sandbox.steps import Step
from autograder.source.definitions import FUNCTIONS, listed_parameters
from autograder.source.state import names_in

ANSWER_WITHHELD = "The right value is not shown, since it is the whole answer."
DATA_WITHHELD = "This test uses secret data, so no values are shown."
_FAILED_CHECK = (AssertionError, pytest.fail.Exception)
# Feedback on these exceptions quotes nothing of their text.
_UNQUOTED = (Stopped, SystemExit, NotImplementedError, RecursionError)


def is_an_example(error: BaseException, session: Session) -> bool:
    """Say whether the test that raised `error` failed on an example."""
    conversation = session.conversation
    if not (
        conversation.steps.given_arguments or _gave_other_input(conversation) or _gave_input_inside(session)
    ):
        return False
    if not (answers := answers_read(conversation)):
        return True
    call = next((step for step in reversed(conversation.steps.latest) if step.kind == "call"), None)
    if not (call and _is_the_students(call, conversation.program)):
        return False
    if place_of(error):
        return call is conversation.steps.latest[-1] and call.result is None
    for value in compared_values(error):
        if any(answer.kind == "getattr" and answer.result is value for answer in answers):
            return False
        if value is call.result and _has_arguments(call) and not isinstance(call.target, type):
            return True
    # What was compared has been worked out from something, which must not be any of the answers.
    return all(_is_only_input(answer, call) for answer in answers)


def answers_read(conversation: Conversation) -> list[Step]:
    """Give the student's variables that the test read, and the functions that it called with no input."""
    variables = [
        step for step in conversation.steps.variables.values() if _read_a_value(step, conversation.program)
    ]
    if _gave_other_input(conversation):
        return variables
    # A function that the test also calls with arguments is only being tried on its defaults.
    calls = [
        step
        for name, step in conversation.steps.bare_calls.items()
        if name not in conversation.steps.given_arguments
    ]
    return [*(step for step in calls if step.result is not None or step.printed), *variables]


def compared_values(error: BaseException) -> Iterator[Any]:
    """Give those of the two compared values that may be just as the student's code gave them."""
    if operands := operands_of(error):
        yield from (operands.left, operands.right)
    elif isinstance(mismatch := unittest_mismatch(error) or error, Mismatch):
        sides = zip((mismatch.left, mismatch.right), mismatch.forms, strict=True)
        yield from (value for value, form in sides if form == "plain")


def _gave_other_input(conversation: Conversation) -> bool:
    """Say whether the test typed lines, gave a command line, set a variable or patched, say, `input`."""
    if run := conversation.run:  # An earlier run may have left a file for this one.
        return bool(run.typed or (run.done and run.done.args[1:]) or conversation.calls > 1)
    patched = {name for _, name in conversation.surroundings.patched} if conversation.surroundings else set()
    return bool(conversation.console.typed or conversation.steps.set_a_variable or patched - {"print"})


def _gave_input_inside(session: Session) -> bool:
    """Say whether a test's function that ran in the child gave the student's code any input.

    What it does there cannot be seen, so this goes by the names that it uses.
    """
    used = [node for name, node in session.program.definitions.items() if name in session.touched]
    return session.conversation.steps.ran_inside and any(
        not isinstance(node, FUNCTIONS) or listed_parameters(node) for node in used
    )


def _read_a_value(step: Step, program: Program) -> bool:
    value = step.result
    if value is None:  # Libraries such as Hypothesis ask for names that are not there, which gives nothing.
        return step.args[0] in names_in(program.trees.values())
    # A function, class, module or member of an enum has its name as its label.
    return not is_remote(value) or (label_of(value).startswith("<") and not callable(value))


def _has_arguments(call: Step) -> bool:
    return bool(call.args or call.keywords)


def _is_the_students(call: Step, program: Program) -> bool:
    """Say whether the call was to the student's own code.

    It may instead be to a library's method, such as a fitted model's `score`, or to a given checker.
    """
    return is_remote(call.target) and label_of(call.target).partition(".")[0] in program.definitions


def _is_only_input(answer: Step, call: Step) -> bool:
    """Say whether the test took this answer only to make the later call."""
    if answer is call or answer.after > call.after:
        return False
    is_new_object = answer.kind == "call" and is_remote(answer.result)
    passed = (*call.args, *(value for _, value in call.keywords))
    return is_new_object or any(value is answer.result for value in passed)


def without_the_answer(failure: Failure, error: BaseException, conversation: Conversation) -> Failure:
    """Give the failure with what the student's code gave, but nothing that it was compared with.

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
    """Say only which function failed, how, and on which line. `literals` are the strings in the tests."""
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
    place = place_of(error) or Place(failure.file, failure.line, failure.code)
    return Failure(
        test=failure.test,
        message=f"{problem} {DATA_WITHHELD}",
        call=call,
        **vars(place),
        hints=_hints_on_return(calls[-1], conversation) if failure.subject == "returned" and calls else (),
    )


def _step_in_question(error: BaseException, conversation: Conversation) -> Step | None:
    """Find the step that the student's wrong value came from."""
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
    """Give only the hints that need no right value, such as that a `return` is missing."""
    hint = hints.in_return(..., step.result, step, conversation.program) if step.kind == "call" else ""
    return (hint,) if hint else ()


def _class_name(error: BaseException, conversation: Conversation) -> str:
    """Name the exception's nearest known class. One made at run time could be named after the data."""
    known = {*vars(builtins), *conversation.program.definitions}
    return next(kind.__name__ for kind in type(error).__mro__ if kind.__name__ in known)


def _is_a_librarys(error: BaseException, conversation: Conversation) -> bool:
    """Say whether a library's assertion failed. Those of unittest, NumPy and pandas quote both values."""
    if place_of(error):  # If the student has imported the library, a test cell uses the student's import.
        called = [step.target for step in conversation.steps.latest if step.kind == "call"]
        return isinstance(error, AssertionError) and bool(called) and "assert" in write(called[-1])
    return type(error) in _FAILED_CHECK and _authors_message(error) != clip(str(error).strip())


def _authors_message(error: BaseException) -> str:
    """Give what the test's own code said of its failure, without anything that a library has added."""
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
