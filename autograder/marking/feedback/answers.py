"""Telling an example, whose right value a student may see, from an answer, which they could just copy.

An example is what the student's code does with input that the test gave it. Knowing that `double(2)` is 4
does not write `double`. A value that depends on no input, such as a variable's, is the whole answer.
"""

from collections.abc import Iterator
from typing import Any

from autograder.bridge.proxies import is_remote, label_of
from autograder.marking.pytest_adapter.asserts import Mismatch, unittest_mismatch
from autograder.marking.pytest_adapter.operands import operands_of
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.limits import place_of
from autograder.sandbox.program import Program
from autograder.sandbox.session import Session
from autograder.sandbox.steps import Step
from autograder.source.definitions import FUNCTIONS, listed_parameters
from autograder.source.state import names_in


def is_an_example(error: BaseException, session: Session) -> bool:
    """Whether the test that raised `error` failed on one."""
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
    """The student's variables that the test has read, and their functions that it called with no input."""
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
    """Those of the two that may be just as the student's code gave them."""
    if operands := operands_of(error):
        yield from (operands.left, operands.right)
    elif isinstance(mismatch := unittest_mismatch(error) or error, Mismatch):
        sides = zip((mismatch.left, mismatch.right), mismatch.forms, strict=True)
        yield from (value for value, form in sides if form == "plain")


def _gave_other_input(conversation: Conversation) -> bool:
    """Typed lines, a command line, a variable that the test set, or a patch such as of `input`."""
    if run := conversation.run:  # An earlier run may have left a file for this one.
        return bool(run.typed or (run.done and run.done.args[1:]) or conversation.calls > 1)
    patched = {name for _, name in conversation.surroundings.patched} if conversation.surroundings else set()
    return bool(conversation.console.typed or conversation.steps.set_a_variable or patched - {"print"})


def _gave_input_inside(session: Session) -> bool:
    """What a test's function does in the child cannot be seen, so this goes by the names that it uses."""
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
    """As opposed to a library's method, such as a fitted model's `score`, or a checker that was given."""
    return is_remote(call.target) and label_of(call.target).partition(".")[0] in program.definitions


def _is_only_input(answer: Step, call: Step) -> bool:
    """The test took it only to make this later call."""
    if answer is call or answer.after > call.after:
        return False
    is_new_object = answer.kind == "call" and is_remote(answer.result)
    passed = (*call.args, *(value for _, value in call.keywords))
    return is_new_object or any(value is answer.result for value in passed)
